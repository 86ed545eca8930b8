package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
)

var protocol = pipe.MustProtocol([]pipe.Declaration{pipe.Declare[PhysicsState]("physics", 1), pipe.Declare[uint32]("tick", 2)})

// void is a transport that costs nothing, so that Send is measured alone.
type void struct{}

func (void) ReadPacket(int) ([]byte, error) { return nil, io.EOF }
func (void) WritePacket([]byte) error       { return nil }
func (void) Close() error                   { return nil }
func (void) Mode() pipe.Mode                { return pipe.Frames }

// sends times a tick's worth of messages at once. The flush that ends a tick is
// not timed, but a packet that fills up on the way is handed over within the time.
func (b *bench) sends() {
	const perTick = 256
	ctx, values := context.Background(), pool(perTick, newPhysicsState)
	codec, buffer := pk.MustCompile[PhysicsState](), make([]byte, 0, 16<<10)
	names := []string{"Codec.Append", "Codec.Append under a mutex", "Send into a buffer", "Send, with a packet filling up every 10"}
	var mu sync.Mutex
	works := []work{func(int) {
		out := buffer
		for i := range values {
			out = must(codec.Append(out, &values[i]))
		}
	}, func(int) {
		out := buffer
		for i := range values {
			mu.Lock()
			out = must(codec.Append(out, &values[i]))
			mu.Unlock()
		}
	}}
	var conns []*pipe.Conn
	for _, size := range []int{cap(buffer), pipe.DefaultSize} {
		conn := must(pipe.Open(ctx, void{}, protocol, pipe.Config{NoCheck: true, PacketSize: size}))
		defer conn.Close()
		physics := pipe.Get[PhysicsState](conn, "physics")
		conns, works = append(conns, conn), append(works, func(int) {
			for i := range values {
				check(physics.Send(values[i]))
			}
		})
	}
	times := make([][]time.Duration, len(works))
	for range 50 * b.rounds {
		for i, w := range works {
			times[i] = append(times[i], timed(w, 1))
		}
		for _, conn := range conns {
			check(conn.Drain(ctx))
		}
	}
	t := table{{"PhysicsState", "ns", "Ratio", "Allocations"}}
	for i, w := range works {
		slices.Sort(times[i])
		median := func(i int) float64 { return float64(times[i][len(times[i])/2]) / perTick }
		t.add("%s|%.1f|%.2f|%.2f", names[i], median(i), median(i)/median(0), allocations(w, 1)/perTick)
	}
	t.print(b.out, "Sending on a pipe")
}

func (b *bench) crowd() {
	const connections, ticks = 1000, 100
	result := must(crowd(connections, ticks, 50*time.Millisecond))
	t := table{{"Connections", "Ticks", "Messages sent", "Received in order", "Median tick ms", "Longest tick ms"}}
	t.add("%d|%d|%d|%d|%.1f|%.1f", connections, ticks, connections*ticks*(statesPerTick+2), result.received,
		result.ticks[ticks/2].Seconds()*1e3, result.ticks[ticks-1].Seconds()*1e3)
	t.print(b.out, "Loopback TCP at 20 ticks a second")
}

const statesPerTick = 8

// An end counts what one side of a connection receives.
type end struct {
	conn          *pipe.Conn
	ticks, states int
	isServer      bool
	last          int
}

func (e *end) state(PhysicsState) error {
	e.states++
	return nil
}

// tick checks the order. A client answers, and the server closes after the last answer.
func (e *end) tick(n uint32) error {
	if e.ticks++; int(n) != e.ticks {
		return fmt.Errorf("tick %d came in place of %d", n, e.ticks)
	}
	switch {
	case !e.isServer:
		return pipe.Get[uint32](e.conn, "tick").SendNow(n)
	case e.ticks == e.last:
		return e.conn.Close()
	default:
		return nil
	}
}

// A tally is what came of crowd.
type tally struct {
	received int
	ticks    []time.Duration // how long each took the server, shortest first
}

// crowd broadcasts some states and a number to many clients at each tick.
func crowd(connections, ticks int, interval time.Duration) (result tally, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	listener, mux := must(net.Listen("tcp", "127.0.0.1:0")), pipe.NewMux[*end](protocol)
	defer listener.Close()
	check(errors.Join(pipe.Handle(mux, "physics", (*end).state), pipe.Handle(mux, "tick", (*end).tick)))

	ends, ended := make([]end, 2*connections), make(chan error, 2*connections)
	open := func(socket net.Conn) *pipe.Conn {
		return must(pipe.Open(ctx, pipe.Stream(socket), protocol, pipe.Config{MaxDelay: -1}))
	}
	conns := make([]*pipe.Conn, connections)
	for i := range conns {
		client, server := &ends[2*i], &ends[2*i+1]
		go func() {
			client.conn = open(must(net.Dial("tcp", listener.Addr().String())))
			ended <- mux.Serve(ctx, client.conn, client)
		}()
		conns[i] = open(must(listener.Accept()))
		*server = end{conn: conns[i], isServer: true, last: ticks}
		go func() { ended <- mux.Serve(ctx, server.conn, server) }()
	}

	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for n := range uint32(ticks) {
		<-ticker.C
		result.ticks = append(result.ticks, timed(func(int) { err = errors.Join(err, broadcastTick(conns, n+1)) }, 1))
	}
	for range ends {
		err = errors.Join(err, <-ended)
	}
	for _, e := range ends {
		result.received += e.ticks + e.states
	}
	slices.Sort(result.ticks)
	return result, err
}

func broadcastTick(conns []*pipe.Conn, n uint32) (err error) {
	for range statesPerTick {
		err = errors.Join(err, pipe.Broadcast(conns, "physics", PhysicsState{}))
	}
	err = errors.Join(err, pipe.Broadcast(conns, "tick", n))
	for _, conn := range conns {
		err = errors.Join(err, conn.Flush())
	}
	return err
}
