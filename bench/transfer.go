package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/pipetest"
	"github.com/pkwire/pk/pipe/wspipe"
)

var (
	fileParts = pipe.Define[[]byte]("part", 1).FromServer()
	states    = pipe.Define[PhysicsState]("state", 2).Unreliable().FromServer()
	downloads = pipe.MustProtocol(pipe.List(fileParts, states))
)

// A download is what a client sees of a file that arrives while a game goes on.
type download struct {
	missing  int // bytes
	finished chan time.Time

	lastState  time.Time
	longestGap time.Duration
}

func (d *download) receivePart(part []byte) error {
	d.missing -= len(part)
	if d.missing == 0 {
		d.finished <- time.Now()
	}
	return nil
}

func (d *download) receiveState(PhysicsState) error {
	now := time.Now()
	if !d.lastState.IsZero() {
		d.longestGap = max(d.longestGap, now.Sub(d.lastState))
	}
	d.lastState = now
	return nil
}

// transferFile sends size bytes through a real WebSocket behind a relay, beside 60 states
// a second. It returns how long the bytes took, and the longest gap between two states.
func transferFile(conditions pipetest.Conditions, size, partSize int) (elapsed, longestGap time.Duration) {
	ctx := context.Background()
	server := must(pipe.NewServer(downloads, pipe.Config{}))
	admitted := make(chan *pipe.Conn, 1)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		admitted <- must(wspipe.Admit(w, r, server))
	}))
	defer web.Close()
	link := pipetest.NewLink(1, conditions)
	defer link.Close()
	relay := must(link.Relay("127.0.0.1:0", web.Listener.Addr().String()))
	client := must(wspipe.Dial(ctx, fmt.Sprintf("ws://%s", relay), nil, downloads, pipe.Config{}))
	sender := <-admitted

	mux := pipe.NewMux[*download](downloads)
	pipe.On(mux, fileParts, (*download).receivePart)
	pipe.On(mux, states, (*download).receiveState)
	seen := &download{missing: size, finished: make(chan time.Time, 1)}
	served := make(chan error)
	go func() { served <- mux.Serve(ctx, client, seen) }()
	go sendStates(sender)

	// The game is under way before the transfer begins, and goes on after its end.
	const margin = 200 * time.Millisecond
	time.Sleep(margin)
	start := time.Now()
	part := make([]byte, partSize)
	for left := size; left > 0; left -= partSize {
		check(fileParts.Send(sender, part[:min(left, partSize)]))
		check(sender.Drain(ctx))
	}
	elapsed = (<-seen.finished).Sub(start)
	time.Sleep(margin)
	check(errors.Join(server.Close(), <-served))
	return elapsed, seen.longestGap
}

// sendStates sends 60 states a second, until conn ends.
func sendStates(conn *pipe.Conn) {
	ticker := time.NewTicker(time.Second / 60)
	defer ticker.Stop()
	for range ticker.C {
		if states.SendNow(conn, PhysicsState{}) != nil {
			return
		}
	}
}

func (b *bench) transfer() {
	const size, partSize, rate = 2_000_000, 16 << 10, 500_000
	t := table{{"Round trip ms", "Times the link's own time", "Longest gap between states ms"}}
	for _, roundTrip := range []time.Duration{80 * time.Millisecond, 160 * time.Millisecond} {
		// The buffer could hold the whole file, so only Drain keeps the queue short.
		conditions := pipetest.Conditions{Delay: roundTrip / 2, Rate: rate, Buffer: 2 * size}
		elapsed, gap := transferFile(conditions, size, partSize)
		t.add("%d|%.2f|%d", roundTrip.Milliseconds(), elapsed.Seconds()*rate/size, gap.Milliseconds())
	}
	t.print(b.out, "2 MB in parts of 16 KB, on a WebSocket of 500 KB/s")
}
