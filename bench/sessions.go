package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pkwire/pk/pipe"
)

var (
	events   = pipe.Define[uint32]("event", 1)
	poses    = pipe.Define[PhysicsState]("pose", 2).Unreliable()
	sessions = pipe.MustProtocol(pipe.List(events, poses))
)

// A load is what came of loadServer.
type load struct {
	events, poses atomic.Int64 // received
	elapsed       time.Duration
	ticks         []time.Duration // what the server took for each, shortest first
	bytesEach     float64         // of heap and stacks, for both ends of a connection
}

func inUse() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc + stats.StackInuse)
}

// loadServer sends each client a reliable event and an unreliable pose at each tick.
func loadServer(connections, ticks int, interval time.Duration) (*load, error) {
	ctx, result, before := context.Background(), new(load), inUse()
	server := must(pipe.NewServer(sessions, pipe.Config{MaxDelay: -1}))
	address := must(server.ListenTCP("127.0.0.1:0", nil)).String()
	mux, ended := pipe.NewMux[*uint32](sessions), make(chan error, 2*connections)
	pipe.On(mux, events, func(last *uint32, n uint32) error {
		if *last++; n != *last {
			return fmt.Errorf("event %d came in place of %d", n, *last)
		}
		result.events.Add(1)
		return nil
	})
	pipe.On(mux, poses, func(*uint32, PhysicsState) error {
		result.poses.Add(1)
		return nil
	})
	conns := make([]*pipe.Conn, connections)
	for i := range conns {
		client := must(pipe.DialTCP(ctx, address, nil, sessions, pipe.Config{}))
		conns[i] = must(server.Accept(ctx))
		for _, end := range []*pipe.Conn{client, conns[i]} {
			go func() { ended <- mux.Serve(ctx, end, new(uint32)) }()
		}
	}
	var err error
	start := time.Now()
	for n := range uint32(ticks) {
		time.Sleep(time.Until(start.Add(time.Duration(n+1) * interval))) // a late tick is made up for, as a game does
		began := time.Now()
		err = errors.Join(err, events.Broadcast(conns, n+1), poses.Broadcast(conns, PhysicsState{}))
		for _, conn := range conns {
			err = errors.Join(err, conn.Flush())
		}
		result.ticks = append(result.ticks, time.Since(began))
	}
	slices.Sort(result.ticks)
	result.elapsed, result.bytesEach = time.Since(start), (inUse()-before)/float64(connections)
	err = errors.Join(err, server.Close())
	for range cap(ended) {
		err = errors.Join(err, <-ended)
	}
	return result, err
}

func (b *bench) sessions() {
	const connections, ticks = 1000, 300
	result := must(loadServer(connections, ticks, time.Second/30))
	t := table{{"Connections", "Ticks a second", "Median tick ms", "Longest tick ms", "Sent of each kind", "Reliable received", "Unreliable received", "KB for both ends of one"}}
	t.add("%d|%.1f|%.1f|%.1f|%d|%d|%d|%.0f", connections, ticks/result.elapsed.Seconds(), result.ticks[ticks/2].Seconds()*1e3, result.ticks[ticks-1].Seconds()*1e3,
		connections*ticks, result.events.Load(), result.poses.Load(), result.bytesEach/1e3)
	t.print(b.out, "TCP with UDP on loopback, for 10 seconds")
}
