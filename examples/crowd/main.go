// Crowd sends a world of 2,000 entities to 64 bots, over loopback connections that
// lose 5% of their datagrams, in 500 bytes a tick. Each bot verifies every entity.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/pipetest"
	"github.com/pkwire/pk/replica"
)

func main() {
	if err := run(os.Stdout, 64, 150, time.Second/30); err != nil {
		fmt.Fprintln(os.Stderr, "crowd:", err)
		os.Exit(1)
	}
}

// A client is both ends of one bot's connection.
type client struct {
	server   *pipe.Conn
	sender   *replica.ConnSender[uint16, Entity]
	receiver *replica.Receiver[uint16, Entity]
	visible  []replica.Interest[uint16]
	joined   int // the ticks that it took to get all that it could see
	verified atomic.Int64
}

func (c *client) verify(e replica.Event[uint16, Entity]) error {
	if e.Change != replica.Removed && *e.Entity != entityAt(e.Key, e.Tick) {
		return fmt.Errorf("%+v is not the entity of tick %d", *e.Entity, e.Tick)
	}
	c.verified.Add(1)
	return nil
}

// join connects a bot, and serves both ends until ctx ends.
func join(ctx context.Context, stop context.CancelCauseFunc, server *pipe.Server, address string, world *replica.World[uint16, Entity]) (*client, error) {
	c := new(client)
	conn, err := pipe.DialTCP(ctx, address, nil, protocol, pipe.Config{})
	if err != nil {
		return nil, err
	}
	if c.receiver, err = entities.Receive(conn, population, c.verify); err != nil {
		return nil, err
	}
	if c.server, err = server.Accept(ctx); err != nil {
		return nil, err
	}
	c.sender, err = entities.Sender(c.server, world)
	for _, end := range []*pipe.Conn{conn, c.server} {
		go func() { stop(pipe.NewMux[*client](protocol).Serve(ctx, end, c)) }()
	}
	return c, err
}

// tick commits the world, and sends each client its part.
func tick(world *replica.World[uint16, Entity], all []Entity, clients []*client) error {
	err := world.Commit(all)
	for _, c := range clients {
		err = errors.Join(err, c.sender.Send(c.visible, budget), c.server.Flush())
	}
	return err
}

func run(out io.Writer, bots, ticks int, interval time.Duration) error {
	ctx, stop := context.WithCancelCause(context.Background())
	world, err := replica.NewWorld[uint16, Entity]()
	server, failed := pipe.NewServer(protocol, pipe.Config{})
	defer stop(nil)
	if err = errors.Join(err, failed); err != nil {
		return err
	}
	defer server.Close()
	address, err := server.ListenTCP("127.0.0.1:0", nil)
	if err != nil {
		return err
	}
	link := pipetest.NewLink(1, pipetest.Conditions{Loss: 0.05})
	var largest atomic.Int64
	link.Tap(func(_ bool, datagram []byte) { largest.Store(max(largest.Load(), int64(len(datagram)))) })
	down := func() int64 { _, stats := link.Stats(); return stats.Bytes }
	relay, err := link.Relay("127.0.0.1:0", address.String())
	if err != nil {
		return err
	}
	defer link.Close()
	clients := make([]*client, bots)
	for i := range clients {
		if clients[i], err = join(ctx, stop, server, relay.String(), world); err != nil {
			return err
		}
	}

	all, times, before, ticker := make([]Entity, population), []time.Duration{}, down(), time.Tick(interval)
	for n := 1; n <= ticks && ctx.Err() == nil; n++ {
		for id := range all {
			all[id] = entityAt(uint16(id), uint32(n))
		}
		for i, c := range clients {
			c.visible = visibleFrom(c.visible[:0], all[4*i].At, all)
		}
		start := time.Now()
		if err := tick(world, all, clients); err != nil {
			return errors.Join(context.Cause(ctx), err)
		}
		times = append(times, time.Since(start))
		<-ticker
		for _, c := range clients {
			if c.joined == 0 && !slices.ContainsFunc(c.visible, func(i replica.Interest[uint16]) bool { return c.receiver.Get(i.Key) == nil }) {
				c.joined = n
			}
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return report(out, clients, times, float64(down()-before)/interval.Seconds(), largest.Load())
}

// report takes the bytes of all clients and ticks, over the length of one tick.
func report(out io.Writer, clients []*client, times []time.Duration, rate float64, largest int64) error {
	verified, slowest := int64(0), 0
	for i, c := range clients {
		if verified, slowest = verified+c.verified.Load(), max(slowest, c.joined); c.joined == 0 {
			return fmt.Errorf("bot %d never had all that it could see", i)
		}
	}
	slices.Sort(times)
	fmt.Fprintf(out, "%d bots verified %d events of %d entities\n", len(clients), verified, population)
	fmt.Fprintf(out, "a client takes %.1f kbit/s, without IP headers\n", rate*8/1000/float64(len(clients)*len(times)))
	fmt.Fprintf(out, "the largest packet has %d bytes, of the %d allowed\n", largest, budget)
	fmt.Fprintf(out, "the slowest join took %d ticks\n", slowest)
	fmt.Fprintf(out, "the server's median tick takes %v\n", times[len(times)/2].Round(time.Microsecond))
	return nil
}
