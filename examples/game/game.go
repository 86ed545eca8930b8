package main

import (
	"cmp"
	"context"
	"log"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/examples/game/protocol"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/replica"
)

const (
	tick      = 50 * time.Millisecond
	size      = 2048 // of the field
	sight     = 800
	speed     = 10 // a tick
	bots      = 300
	budget    = 500 // bytes a tick for each client
	chatEvery = 250 * time.Millisecond
)

// An actor is a bot, or a client that has connected.
type actor struct {
	protocol.Player
	move    protocol.Move
	conn    *pipe.Conn
	sender  *replica.ConnSender[uint16, protocol.Player] // nil until it has joined
	chatted time.Time
}

type game struct {
	mux   *pipe.Mux[*actor]
	world *replica.World[uint16, protocol.Player]

	mu     sync.Mutex
	actors map[uint16]*actor
	lastID uint16
}

func newGame() (g *game, err error) {
	g = &game{mux: pipe.NewMux[*actor](protocol.Game), actors: map[uint16]*actor{}}
	pipe.On(g.mux, protocol.Joins, g.join)
	pipe.On(g.mux, protocol.Moves, g.steer)
	pipe.On(g.mux, protocol.Chats, g.chat)
	for range bots {
		g.add(new(actor), size)
	}
	g.world, err = replica.NewWorld[uint16, protocol.Player]()
	return g, err
}

// add gives a an ID, and puts it somewhere in a square about the middle.
func (g *game) add(a *actor, square float32) {
	for g.lastID++; g.actors[g.lastID] != nil; {
		g.lastID++
	}
	a.ID, a.At = g.lastID, pk.Vector2{X: size/2 + square*(rand.Float32()-0.5), Y: size/2 + square*(rand.Float32()-0.5)}
	g.actors[a.ID] = a
}

// play serves one client until it leaves.
func (g *game) play(conn *pipe.Conn) {
	a := &actor{conn: conn}
	if err := g.mux.Serve(context.Background(), conn, a); err != nil {
		log.Printf("a client left: %q", err)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if a.sender != nil {
		delete(g.actors, a.ID)
	}
}

func (g *game) join(a *actor, m protocol.Join) (err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if a.sender != nil {
		return &pipe.CloseError{Reason: "you have joined already"}
	}
	if a.sender, err = protocol.Players.Sender(a.conn, g.world); err != nil {
		return err
	}
	a.Name = cmp.Or(strings.TrimSpace(m.Name), "nameless")
	g.add(a, 300)
	return protocol.Welcomes.Send(a.conn, protocol.Welcome{ID: a.ID})
}

func (g *game) steer(a *actor, m protocol.Move) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	a.move = m
	return nil
}

func (g *game) chat(a *actor, m protocol.Chat) error {
	time.Sleep(time.Until(a.chatted.Add(chatEvery))) // so that nobody can flood the others
	a.chatted = time.Now()
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, other := range g.actors {
		if a.sender != nil && other.sender != nil {
			_ = protocol.Chats.Send(other.conn, protocol.Chat{From: a.Name, Text: m.Text}) // play reports a connection that has failed
		}
	}
	return nil
}

func (g *game) run(ctx context.Context) error {
	for ticker := time.Tick(tick); ctx.Err() == nil; <-ticker {
		if err := g.step(); err != nil {
			return err
		}
	}
	return nil
}

func (g *game) step() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	players := make([]protocol.Player, 0, len(g.actors))
	for _, a := range g.actors {
		if a.conn == nil && rand.N(40) == 0 {
			a.move = protocol.Move{X: rand.Float32() - 0.5, Y: rand.Float32() - 0.5}
		}
		pace := speed / max(1, length(a.move.X, a.move.Y))
		a.At = pk.Vector2{X: min(max(a.At.X+pace*a.move.X, 0), size), Y: min(max(a.At.Y+pace*a.move.Y, 0), size)}
		players = append(players, a.Player)
	}
	slices.SortFunc(players, func(a, b protocol.Player) int { return cmp.Compare(a.ID, b.ID) })
	if err := g.world.Commit(players); err != nil {
		return err
	}
	for _, a := range g.actors {
		if a.sender != nil && a.sender.Send(visibleFrom(a.At, players), budget) == nil {
			_ = a.conn.Flush() // likewise
		}
	}
	return nil
}

// visibleFrom lists what can be seen from a place. Nearer players matter more.
func visibleFrom(eye pk.Vector2, players []protocol.Player) (visible []replica.Interest[uint16]) {
	for _, p := range players {
		if distance := length(p.At.X-eye.X, p.At.Y-eye.Y); distance < sight {
			visible = append(visible, replica.Interest[uint16]{Key: p.ID, Priority: 2 - distance/sight})
		}
	}
	return visible
}

func length(x, y float32) float32 { return float32(math.Hypot(float64(x), float64(y))) }
