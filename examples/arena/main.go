// Arena runs a server and eight bots on loopback, through links that lose a
// fifth of all datagrams. Logins and chat are reliable, and inputs and states are
// not. One bot loses its connection, and rejoins. Each verifies all that it is told.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/pipetest"
)

func main() {
	if err := run(os.Stdout, 90, time.Second/30); err != nil {
		fmt.Fprintln(os.Stderr, "arena:", err)
		os.Exit(1)
	}
}

func run(out io.Writer, steps uint16, interval time.Duration) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	server, err := pipe.NewServer(protocol, pipe.Config{MaxMessageRate: 500, MaxByteRate: 20_000})
	if err != nil {
		return err
	}
	defer server.Close()
	address, err := server.ListenTCP("127.0.0.1:0", nil)
	if err != nil {
		return err
	}
	a := &arena{players: map[*player]bool{}}
	go a.serve(ctx, server)
	go a.tick(ctx, interval)

	all, results := make([]bot, bots), make(chan error, bots)
	for i := range all {
		link := pipetest.NewLink(uint64(i), pipetest.Conditions{Loss: 0.2})
		relay, err := link.Relay("127.0.0.1:0", address.String())
		if err != nil {
			return err
		}
		defer link.Close()
		all[i].number, all[i].steps, all[i].interval = uint8(i), steps, interval
		go func() { results <- all[i].play(ctx, relay.String()) }()
		if i == 0 {
			go func() {
				for ctx.Err() == nil && a.stepOf(0) < steps/3 {
					time.Sleep(interval)
				}
				link.Cut()
			}()
		}
	}
	for range all {
		if err := <-results; err != nil {
			return err
		}
	}
	for i := range all {
		b := &all[i]
		fmt.Fprintf(out, "bot %d: joined %d time(s), verified %3d states and %d lines; round trip %v, datagram loss %.0f%%\n",
			i, b.joins, b.states, b.lines, b.stats.RoundTrip.Round(10*time.Microsecond), 100*b.stats.Loss)
	}
	return nil
}

func (a *arena) stepOf(bot int) uint16 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.state.Bots[bot].Step
}
