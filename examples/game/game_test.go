package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/pkwire/pk/examples/game/protocol"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/pipetest"
)

// These tests step the game themselves. The module clients plays it in real browsers.

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

// A guest is a client that has joined.
type guest struct {
	conn    *pipe.Conn
	link    *pipetest.Link
	welcome protocol.Welcome
	ended   chan error
}

func joinAs(t *testing.T, g *game, token uint64) *guest {
	link := pipetest.NewLink(1, pipetest.Conditions{})
	t.Cleanup(func() { link.Close() })
	conn, serverEnd, err := link.Connect(context.Background(), protocol.Game, pipe.Config{Timeout: time.Hour})
	check(err)
	go g.play(serverEnd)

	c := &guest{conn: conn, link: link, ended: make(chan error, 1)}
	welcomes := make(chan protocol.Welcome, 1)
	mux := pipe.NewMux[int](protocol.Game)
	pipe.On(mux, protocol.Welcomes, func(_ int, welcome protocol.Welcome) error {
		welcomes <- welcome
		return nil
	})
	pipe.On(mux, protocol.Chats, func(int, protocol.Chat) error { return nil })
	pipe.On(mux, protocol.Posted, func(int, uint32) error { return nil })
	must(protocol.Players.Receive(conn, 1000, nil))
	go func() { c.ended <- mux.Serve(context.Background(), conn, 0) }()
	check(protocol.Joins.SendNow(conn, protocol.Join{Name: "Ada", Token: token}))
	c.welcome = <-welcomes
	return c
}

// await waits for a condition, which runs under the game's lock.
func await(t *testing.T, g *game, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		g.mu.Lock()
		holds := condition()
		g.mu.Unlock()
		if holds {
			return
		}
	}
	t.Fatal("timed out")
}

func steps(g *game, count int) {
	for range count {
		check(g.step())
	}
}

func requireReason(t *testing.T, c *guest, want string) {
	t.Helper()
	err := <-c.ended
	var closed *pipe.CloseError
	if !errors.As(err, &closed) || closed.Reason != want {
		t.Fatalf("the connection ended with %v, and not for the reason %q", err, want)
	}
}

func TestChatDoesNotHoldUpSteering(t *testing.T) {
	g := must(newGame())
	c := joinAs(t, g, 0)
	var want []string
	for i := range 12 {
		want = append(want, fmt.Sprint("line ", i))
		check(protocol.Lines.Send(c.conn, protocol.Line{Text: want[i]}))
	}
	check(protocol.Lines.Send(c.conn, protocol.Line{Text: " \t"}))
	check(protocol.Moves.SendNow(c.conn, protocol.Move{X: 1}))
	await(t, g, func() bool {
		p := g.people[c.welcome.ID]
		return len(p.waiting) == 13 && p.move.X == 1
	})

	steps(g, lineInterval)
	if len(g.history) != 1 {
		t.Fatalf("%d lines were posted in one interval", len(g.history))
	}
	check(c.conn.Close())
	steps(g, 13*lineInterval)
	if !slices.EqualFunc(g.history, want, func(chat protocol.Chat, text string) bool { return chat.Text == text }) {
		t.Fatalf("these lines were posted: %v", g.history)
	}
}

func TestTooManyLines(t *testing.T) {
	g := must(newGame())
	c := joinAs(t, g, 0)
	for range maxWaiting {
		check(protocol.Lines.SendNow(c.conn, protocol.Line{Text: "spam"}))
	}
	await(t, g, func() bool { return len(g.people[c.welcome.ID].waiting) == maxWaiting })
	check(protocol.Lines.SendNow(c.conn, protocol.Line{Text: "spam"}))
	requireReason(t, c, "you have sent too many lines at once")
}

func TestTheLastMoveExpires(t *testing.T) {
	g := must(newGame())
	c := joinAs(t, g, 0)
	check(protocol.Moves.SendNow(c.conn, protocol.Move{X: 1}))
	p := g.people[c.welcome.ID]
	await(t, g, func() bool { return p.move.X == 1 })
	from := p.At
	steps(g, 3*moveLifetime)
	if walked := distance(from, p.At); walked < speed*moveLifetime-1 || walked > speed*moveLifetime+1 {
		t.Fatalf("the player walked %v", walked)
	}
}

// The server still believes in the first connection when the second arrives.
func TestRejoiningLeavesNoGhost(t *testing.T) {
	g := must(newGame())
	first := joinAs(t, g, 7)
	first.link.Set(pipetest.Conditions{Outage: true})
	second := joinAs(t, g, 7)
	if second.welcome != (protocol.Welcome{ID: first.welcome.ID, Resumed: true}) {
		t.Fatalf("the welcomes were %v and %v", first.welcome, second.welcome)
	}
	first.link.Set(pipetest.Conditions{})
	requireReason(t, first, reasonReplaced)
	await(t, g, func() bool { return len(g.people) == 1 && len(g.present()) == 1 })

	check(second.conn.Close())
	await(t, g, func() bool { return g.people[second.welcome.ID].client == nil })
	g.tick += rejoinWindow - 2
	for _, want := range []int{1, 0} {
		steps(g, 1)
		if len(g.people) != want {
			t.Fatalf("%d people are remembered at tick %d", len(g.people), g.tick)
		}
	}
}

// A page that is frozen for the Back button says that it closes, and then never hangs up.
func TestAClosingClientLeavesTheFieldAtOnce(t *testing.T) {
	g := must(newGame())
	c := joinAs(t, g, 7)
	c.link.SetDown(pipetest.Conditions{Outage: true})
	go func() { _ = c.conn.Close() }()
	await(t, g, func() bool { return len(g.present()) == 0 })
}

func TestClientsWithNoTokenAreDifferentPeople(t *testing.T) {
	g := must(newGame())
	first := joinAs(t, g, 0)
	second := joinAs(t, g, 0)
	if second.welcome.Resumed || second.welcome.ID == first.welcome.ID {
		t.Fatalf("the welcomes were %v and %v", first.welcome, second.welcome)
	}
}

func TestAColorCostsItsPrice(t *testing.T) {
	g := must(newGame())
	c := joinAs(t, g, 0)
	receipt := must(protocol.Buy.Call(context.Background(), c.conn, protocol.Order{Color: protocol.ColorGold}))
	if receipt.Paid != startCoins {
		t.Fatalf("the first color cost %d", receipt.Paid)
	}
	g.mu.Lock()
	g.people[c.welcome.ID].Coins += colorPrice - 1
	g.mu.Unlock()

	for color, want := range map[protocol.Color]string{
		protocol.ColorGold: "You have that color already.",
		protocol.ColorRose: "A color costs 3 coins, and you have 2. Catch some dots.",
	} {
		_, err := protocol.Buy.Call(context.Background(), c.conn, protocol.Order{Color: color})
		var refusal *pipe.CallError
		if !errors.As(err, &refusal) || refusal.Text != want {
			t.Errorf("ordering color %d gave %v", color, err)
		}
	}
}
