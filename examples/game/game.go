package main

import (
	"context"
	"log"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/examples/game/protocol"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/replica"
)

const (
	ticksPerSecond = 20
	moveLifetime   = ticksPerSecond // in ticks

	fieldSize = 2048
	sight     = 800
	reach     = 20 // within which a person catches a bot
	speed     = 10 // a tick

	budget = 500 // bytes a tick for each client
)

// botCounts has an element for each zone.
var botCounts = [...]int{protocol.ZoneMeadow: 300, protocol.ZoneCave: 80}

// An actor is a dot on the field: a bot, or the dot of a person.
type actor struct {
	protocol.Player
	move protocol.Move
}

// A game is the state that the tick and the handlers of all connections share.
// Handlers never wait while they hold mu, and sending never waits.
type game struct {
	mux    *pipe.Mux[*client]
	worlds [len(botCounts)]*replica.World[uint16, protocol.Player]

	// firstJoin is closed by noteJoin, once someone has joined.
	firstJoin chan struct{}
	noteJoin  func()

	mu      sync.Mutex
	tick    int
	lastID  uint16
	bots    []*actor
	people  map[uint16]*person // by ID, including people who may yet rejoin
	history []protocol.Chat    // the newest lines, oldest first
	serial  uint32             // of the newest line
}

func newGame() (*game, error) {
	g := &game{mux: pipe.NewMux[*client](protocol.Game), people: map[uint16]*person{}, firstJoin: make(chan struct{})}
	g.noteJoin = sync.OnceFunc(func() { close(g.firstJoin) })
	pipe.On(g.mux, protocol.Joins, g.join)
	pipe.On(g.mux, protocol.Moves, joined(g, g.steer))
	pipe.On(g.mux, protocol.Lines, joined(g, g.queueLine))
	pipe.On(g.mux, protocol.Travels, joined(g, g.travel))
	pipe.OnCall(g.mux, protocol.Buy, g.buy)

	for zone, count := range botCounts {
		world, err := replica.NewWorld[uint16, protocol.Player]()
		if err != nil {
			return nil, err
		}
		g.worlds[zone] = world
		for range count {
			g.lastID++
			bot := protocol.Player{ID: g.lastID, At: randomPlace(fieldSize), Zone: protocol.Zone(zone)}
			g.bots = append(g.bots, &actor{Player: bot})
		}
	}
	return g, nil
}

// run steps the game until ctx ends.
func (g *game) run(ctx context.Context) error {
	go g.learn(ctx)
	ticker := time.NewTicker(time.Second / ticksPerSecond)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			if err := g.step(); err != nil {
				return err
			}
		}
	}
}

func (g *game) step() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.tick++
	g.postLines()
	maps.DeleteFunc(g.people, func(_ uint16, p *person) bool { return p.isForgotten(g.tick) })

	var zones [len(botCounts)][]protocol.Player
	for _, bot := range g.bots {
		if rand.N(2*ticksPerSecond) == 0 {
			bot.move = protocol.Move{X: rand.Float32() - 0.5, Y: rand.Float32() - 0.5}
		}
		bot.advance()
		zones[bot.Zone] = append(zones[bot.Zone], bot.Player)
	}
	present := g.present()
	for _, p := range present {
		// A client that has frozen or lost its link cannot say that it has stopped.
		if g.tick-p.movedAt > moveLifetime {
			p.move = protocol.Move{}
		}
		p.advance()
		g.catchBots(p)
		zones[p.Zone] = append(zones[p.Zone], p.Player)
	}

	for zone, players := range zones {
		if err := g.worlds[zone].Commit(players); err != nil {
			return err
		}
	}
	for _, p := range present {
		err := p.client.sender.Send(visibleFrom(p.At, zones[p.Zone]), budget)
		if err != nil && p.client.conn.Err() == nil {
			log.Printf("sending to %q: %v", p.Name, err)
		}
		_ = p.client.conn.Flush() // play reports a connection that has failed
	}
	return nil
}

// present lists the people who are connected. It does not wait for Serve to return, which
// takes seconds if a page is frozen just after it has closed its connection.
func (g *game) present() []*person {
	people := slices.Collect(maps.Values(g.people))
	return slices.DeleteFunc(people, func(p *person) bool { return p.client == nil || p.client.conn.Err() != nil })
}

func (g *game) steer(p *person, move protocol.Move) error {
	p.move = move
	p.movedAt = g.tick
	return nil
}

// travel moves a person to another zone. The client keeps its connection and its
// receiver, which removes the players of the old zone and adds the players of the new zone.
func (g *game) travel(p *person, travel protocol.Travel) error {
	if travel.To == p.Zone {
		return nil
	}
	if err := p.client.sender.SetWorld(g.worlds[travel.To]); err != nil {
		return err
	}
	p.Zone = travel.To
	return nil
}

// catchBots pays a coin for each bot that a moving person touches. The bot reappears elsewhere.
func (g *game) catchBots(p *person) {
	if length(p.move.X, p.move.Y) < 0.1 {
		return
	}
	for _, bot := range g.bots {
		if bot.Zone == p.Zone && distance(bot.At, p.At) < reach {
			bot.At = randomPlace(fieldSize)
			p.Coins = min(p.Coins+1, maxCoins)
		}
	}
}

func (a *actor) advance() {
	// A diagonal move is no faster than a straight move.
	pace := speed / max(1, length(a.move.X, a.move.Y))
	a.At.X = min(max(a.At.X+pace*a.move.X, 0), fieldSize)
	a.At.Y = min(max(a.At.Y+pace*a.move.Y, 0), fieldSize)
}

// visibleFrom lists what can be seen from a place. Nearer players matter more.
func visibleFrom(eye pk.Vector2, players []protocol.Player) []replica.Interest[uint16] {
	var visible []replica.Interest[uint16]
	for _, p := range players {
		if away := distance(p.At, eye); away < sight {
			visible = append(visible, replica.Interest[uint16]{Key: p.ID, Priority: 2 - away/sight})
		}
	}
	return visible
}

// randomPlace returns a place in a square about the middle of the field.
func randomPlace(side float32) pk.Vector2 {
	return pk.Vector2{X: fieldSize/2 + side*(rand.Float32()-0.5), Y: fieldSize/2 + side*(rand.Float32()-0.5)}
}

func distance(a, b pk.Vector2) float32 { return length(a.X-b.X, a.Y-b.Y) }

func length(x, y float32) float32 { return float32(math.Hypot(float64(x), float64(y))) }
