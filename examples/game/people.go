package main

import (
	"cmp"
	"context"
	"log"
	"math"
	"strings"
	"sync"

	"github.com/pkwire/pk/examples/game/protocol"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/replica"
)

const (
	rejoinWindow = 5 * 60 * ticksPerSecond // in ticks
	maxPeople    = 4096                    // including people who may yet rejoin
	startSquare  = 300                     // people start near enough to see each other

	startCoins = 3
	maxCoins   = 9999
)

// The page knows this reason, and does not rejoin after it, or else two tabs would take turns for ever.
const reasonReplaced = "you have joined from somewhere else"

// A client is one connection.
type client struct {
	conn *pipe.Conn

	// Both are nil until the client has joined.
	person *person
	sender *replica.ConnSender[uint16, protocol.Player]
}

// A person outlives a connection, so that a client can rejoin as the same player.
type person struct {
	actor
	outbox
	token   uint64
	client  *client // nil while the person is away
	movedAt int     // the tick of the last Move
	leftAt  int     // the tick at which the last connection ended
}

func (p *person) isForgotten(tick int) bool {
	canRejoin := p.token != 0 && tick-p.leftAt < rejoinWindow
	return p.client == nil && len(p.waiting) == 0 && !canRejoin
}

// play serves one client until it leaves.
func (g *game) play(conn *pipe.Conn) {
	c := &client{conn: conn}
	if err := g.mux.Serve(context.Background(), conn, c); err != nil {
		log.Printf("a client left: %q", err)
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	if c.isPlaying() {
		c.person.client = nil
		c.person.leftAt = g.tick
	}
}

// isPlaying reports whether c has joined, and no newer connection has taken its person.
func (c *client) isPlaying() bool { return c.person != nil && c.person.client == c }

// joined makes a handler that runs under the game's lock, and ignores a client that is not playing.
func joined[T any](g *game, handle func(*person, T) error) func(*client, T) error {
	return func(c *client, message T) error {
		g.mu.Lock()
		defer g.mu.Unlock()
		if !c.isPlaying() {
			return nil
		}
		return handle(c.person, message)
	}
}

func (g *game) join(c *client, join protocol.Join) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if c.person != nil {
		return &pipe.CloseError{Reason: "you have joined already"}
	}
	p := g.personWith(join.Token)
	isResumed := p != nil
	if !isResumed {
		if len(g.people) >= maxPeople {
			return &pipe.CloseError{Reason: "the game is full"}
		}
		p = g.addPerson(join)
	}
	sender, err := protocol.Players.Sender(c.conn, g.worlds[p.Zone])
	if err != nil {
		return err
	}

	// A client often knows before the server that its old connection is dead.
	// Closing waits for an answer that may never come, so it gets a goroutine.
	if old := p.client; old != nil {
		go func() { _ = old.conn.CloseWithReason(reasonReplaced) }()
	}
	p.client = c
	c.person = p
	c.sender = sender
	g.noteJoin()

	if err := protocol.Welcomes.Send(c.conn, protocol.Welcome{ID: p.ID, Resumed: isResumed}); err != nil {
		return err
	}
	if isResumed {
		return g.sendMissedLines(p, join.Heard)
	}
	return nil
}

// personWith returns the person who has a token, or nil.
func (g *game) personWith(token uint64) *person {
	for _, p := range g.people {
		if token != 0 && p.token == token {
			return p
		}
	}
	return nil
}

func (g *game) addPerson(join protocol.Join) *person {
	// The bots have the lowest IDs.
	for {
		g.lastID = max(g.lastID%math.MaxUint16, uint16(len(g.bots))) + 1
		if g.people[g.lastID] == nil {
			break
		}
	}
	p := &person{token: join.Token}
	p.joinedAfter = g.serial
	p.Player = protocol.Player{
		ID:    g.lastID,
		At:    randomPlace(startSquare),
		Coins: startCoins,
		Name:  cmp.Or(strings.TrimSpace(join.Name), "nameless"),
	}
	g.people[p.ID] = p
	return p
}

// dismissAll tells each person why the connection ends, and waits until all have heard or timed out.
func (g *game) dismissAll(reason string) {
	var closing sync.WaitGroup
	g.mu.Lock()
	for _, p := range g.present() {
		conn := p.client.conn
		closing.Add(1)
		go func() {
			defer closing.Done()
			_ = conn.CloseWithReason(reason) // play reports a connection that has failed
		}()
	}
	g.mu.Unlock()
	closing.Wait()
}
