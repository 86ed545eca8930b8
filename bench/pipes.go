package main

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
)

var protocol = pipe.MustProtocol([]pipe.Declaration{pipe.Declare[PhysicsState]("physics", 1)})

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
