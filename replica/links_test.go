package replica_test

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/pipe/pipetest"
	"github.com/pkwire/pk/replica"
)

var linkSeeds = flag.Int("links", 12, "how many random links to try")

// A mover shows the tick of its last change, so that its age can be read at the client.
type mover struct {
	ID      uint32 `pk:"key"`
	Stamp   uint32
	X       uint16
	Ballast []byte
}

func (m *mover) moveTo(tick uint32) { m.Stamp, m.X = tick, uint16(m.ID*7+tick*(1+m.ID%9)) }

// A game is one server and one client, with a link between them, in simulated time.
type game struct {
	*testing.T
	r *rand.Rand

	hertz, budget int
	timed         bool // the server calls Skip
	isQuiet       bool // the server calls NextIfNeeded
	moving        int  // of the movers; the first is ten times as important as the others
	lifetime      int  // ticks between two replacements of a mover
	ballast       int
	path          pipetest.Conditions

	world    *replica.World[uint32, mover]
	sender   *replica.Sender[uint32, mover]
	receiver *replica.Receiver[uint32, mover]
	down     *pipetest.Lane[replica.Packet[mover]]
	up       *pipetest.Lane[replica.Ack]

	tick    uint32
	wokeAt  uint32 // the last tick of a rest, before which no state was out of date
	now     time.Time
	movers  []mover
	born    map[uint32]uint32
	visible []replica.Interest[uint32]
	stamps  map[uint32]uint32 // at the client
	lastID  uint32
}

const headers = 16 + 1 + 12 // of the connection, the pipe and the packet

func newGame(t *testing.T, seed uint64, timed bool) *game {
	r := rand.New(rand.NewPCG(seed, 0))
	g := &game{T: t, r: r, timed: timed, hertz: []int{10, 20, 30, 60, 128, 10 + r.IntN(119)}[seed%6], budget: 1100}
	g.moving, g.ballast = 4+r.IntN(40), r.IntN(40)
	if !timed {
		g.moving += 30 // or half of the room would not hold the headers of a packet a tick
	}
	g.lifetime = 1 + g.hertz/(1+r.IntN(4))
	g.path = pipetest.Conditions{
		Delay:     time.Duration(5+r.IntN(150)) * time.Millisecond,
		Jitter:    time.Duration(r.IntN(2)*r.IntN(40)) * time.Millisecond,
		Loss:      float64(r.IntN(2)) * r.Float64() * 0.05,
		Duplicate: float64(r.IntN(2)) * 0.02,
		Reorder:   float64(r.IntN(2)) * 0.02,
		Buffer:    2000 << r.IntN(9),
	}
	g.movers = make([]mover, g.moving+r.IntN(40))
	return g
}

func (g *game) start() *game {
	g.world = must(replica.NewWorld[uint32, mover]())
	g.sender = must(g.world.NewSender())
	g.sender.SkipTo(1<<24 - 500)
	g.receiver = must(replica.NewReceiver[uint32, mover](len(g.movers))) // with no room to spare
	g.down = pipetest.NewLane[replica.Packet[mover]](g.r.Uint64(), g.path)
	g.up = pipetest.NewLane[replica.Ack](g.r.Uint64(), g.path)
	g.stamps, g.born = map[uint32]uint32{}, map[uint32]uint32{}
	g.visible = make([]replica.Interest[uint32], len(g.movers))
	for i := range g.movers {
		g.spawn(i)
	}
	g.visible[0].Priority = 10
	return g
}

func (g *game) String() string {
	return fmt.Sprintf("%d Hz, %d of %d move, ballast %d, %+v", g.hertz, g.moving, len(g.movers), g.ballast, g.path)
}

func (g *game) spawn(i int) {
	g.lastID++
	delete(g.born, g.movers[i].ID)
	g.born[g.lastID] = g.tick
	g.movers[i] = mover{ID: g.lastID, Ballast: make([]byte, g.ballast)}
	g.movers[i].moveTo(g.tick)
	g.visible[i] = replica.Interest[uint32]{Key: g.lastID, Priority: 1}
}

func (g *game) setRate(rate float64) {
	c := g.path
	c.Rate = int(rate)
	g.down.Set(g.now, c)
}

func (g *game) step() {
	g.tick++
	end := time.Time{}.Add(time.Duration(g.tick) * time.Second / time.Duration(g.hertz))
	for at, ok := g.down.Next(); ok && !at.After(end); at, ok = g.down.Next() {
		if p, arrived := g.down.Receive(at); arrived {
			g.apply(p)
			g.up.Send(at, g.receiver.Ack(), 26)
		}
	}
	g.now = end
	for ack, ok := g.up.Receive(end); ok; ack, ok = g.up.Receive(end) {
		g.sender.Ack(ack)
	}

	for i := range g.moving {
		g.movers[i].moveTo(g.tick)
	}
	if g.lifetime > 0 && int(g.tick)%g.lifetime == 0 {
		g.spawn(1 + g.r.IntN(len(g.movers)-1))
	}
	handle(g.world.Commit(g.movers))
	if g.timed && g.sender.Skip(g.now) {
		return
	}
	p, isNeeded := g.nextPacket()
	if !isNeeded {
		return
	}
	if p.Data = bytes.Clone(p.Data); len(p.Data)+11 > g.budget {
		g.Fatalf("%d bytes of data pass the budget", len(p.Data))
	}
	g.down.Send(g.now, p, len(p.Data)+headers)
}

func (g *game) nextPacket() (replica.Packet[mover], bool) {
	if !g.isQuiet {
		return must(g.sender.Next(g.visible, g.budget)), true
	}
	p, isNeeded, err := g.sender.NextIfNeeded(g.visible, g.budget)
	handle(err)
	return p, isNeeded
}

// apply checks that each entity is as it was in some tick, and never goes back in time.
func (g *game) apply(p replica.Packet[mover]) {
	for _, e := range must(g.receiver.Receive(p)) {
		want := mover{ID: e.Key}
		want.moveTo(e.Entity.Stamp)
		stamp, had := g.stamps[e.Key]
		if e.Entity.X != want.X || len(e.Entity.Ballast) != g.ballast || e.Entity.Stamp < stamp || had == (e.Change == replica.Added) {
			g.Fatalf("wrong event %+v of %+v", e, e.Entity)
		}
		if g.stamps[e.Key] = e.Entity.Stamp; e.Change == replica.Removed {
			delete(g.stamps, e.Key)
		}
	}
}

// A spell is what was seen in some seconds. Ages are in seconds.
type spell struct {
	rate                  float64 // sent, with IP headers
	firstAge, oldestAge   float64 // at their worst, of the important mover and of any
	meanFirst, meanOthers float64
}

func (g *game) run(seconds float64) (s spell) {
	before, ticks := g.down.Stats(), int(seconds*float64(g.hertz))
	for range ticks {
		g.step()
		for i, m := range g.movers {
			stamp, has := g.stamps[m.ID]
			if !has {
				stamp = g.born[m.ID]
			} else if stamp == m.Stamp {
				continue
			}
			age := float64(g.tick-max(stamp, g.wokeAt)) / float64(g.hertz)
			s.oldestAge = max(s.oldestAge, age)
			if i == 0 {
				s.firstAge, s.meanFirst = max(s.firstAge, age), s.meanFirst+age/float64(ticks)
			} else if i < g.moving {
				s.meanOthers += age / float64(ticks*(g.moving-1))
			}
		}
	}
	after := g.down.Stats()
	sent := after.Datagrams - before.Datagrams
	s.rate = float64(after.Bytes-before.Bytes+28*sent) / seconds
	return s
}

// requireCurrent checks that the client is as current as it was on the wide link.
func (g *game) requireCurrent(wide spell, when string) {
	s := g.run(2)
	require.LessOrEqual(g, s.meanOthers, wide.meanOthers+0.1+1/float64(g.hertz), "%s: %+v, and at first %+v; %v", when, s, wide, g)
}

func (g *game) requireConvergence() {
	g.moving, g.lifetime = 0, 0
	g.run(3)
	require.Equal(g, len(g.movers), g.receiver.Len())
	for _, m := range g.movers {
		require.Equal(g, m.Stamp, g.receiver.Get(m.ID).Stamp)
		require.True(g, g.sender.Holds(m.ID))
	}
	require.Equal(g, len(g.movers), g.sender.Slots())
}

func forRandomGames(t *testing.T, run func(g *game)) {
	for seed := range uint64(*linkSeeds) {
		timed := seed/6%2 == 0
		t.Run(fmt.Sprint(seed), func(t *testing.T) { run(newGame(t, seed, timed).start()) })
	}
}

func TestCurrentWithinFiveSecondsOfAnOutage(t *testing.T) {
	forRandomGames(t, func(g *game) {
		g.run(3)
		wide := g.run(3)
		room := wide.rate * (1.25 + g.r.Float64())
		g.setRate(room)
		g.run(1 + g.r.Float64())

		outage := pipetest.Conditions{Outage: true}
		directions := 1 + g.r.IntN(3)
		if directions&1 != 0 {
			g.up.Set(g.now, outage)
		}
		if directions&2 != 0 {
			g.down.Set(g.now, outage)
		}
		length := 0.2 + g.r.Float64()*g.r.Float64()*20
		g.run(length)
		g.up.Set(g.now, g.path)
		g.setRate(room)
		g.run(5)
		g.requireCurrent(wide, fmt.Sprintf("after %.1f s without directions %02b, with room %.2f", length, directions, room/wide.rate))
		g.requireConvergence()
	})
}

func TestUnderASecondBehindWithHalfTheRoom(t *testing.T) {
	forRandomGames(t, func(g *game) {
		g.run(3)
		wide := g.run(3)
		room := max(wide.rate/2, 1000) // docs/worlds.md promises nothing below that
		g.setRate(room)
		onset := g.run(3)
		narrow := g.run(7)
		about := fmt.Sprintf("wide %+v\nonset %+v\nnarrow %+v\n%v", wide, onset, narrow, g)
		require.Less(g, narrow.firstAge, 1.0, about)
		require.Less(g, narrow.meanOthers, 1.0, about)
		require.Less(g, narrow.meanFirst, narrow.meanOthers+0.02, about)
		require.InDelta(g, 1, narrow.rate/min(room, wide.rate), 0.35, about)
		require.Less(g, onset.firstAge, 1.0, about)

		g.setRate(0)
		g.run(5)
		g.requireCurrent(wide, "once the link is wide again")
		g.requireConvergence()
	})
}

// The steady world is that of patches, so a round trip of more than 63 packets must not make it go whole.
func TestALongRoundTripKeepsItsPatches(t *testing.T) {
	g := newGame(t, 4, true)
	g.hertz, g.moving, g.movers, g.ballast, g.lifetime = 128, 10, make([]mover, 10), 50, 0
	g.path = pipetest.Conditions{Delay: 400 * time.Millisecond}
	g.start().run(4)
	s := g.run(2)
	require.Less(t, s.rate, 128*(28+headers+50.0), "less than one whole entity a tick")
	require.Less(t, s.oldestAge, 0.45)
}

func TestAnHourOfChangingLinks(t *testing.T) {
	g := newGame(t, 0, true)
	g.moving, g.movers, g.lifetime = 5, make([]mover, 8), 7
	g.start().run(3)
	wide := g.run(3)
	for g.now.Before(time.Time{}.Add(time.Hour)) {
		for _, lane := range []interface {
			Set(time.Time, pipetest.Conditions)
		}{g.down, g.up} {
			lane.Set(g.now, pipetest.Conditions{
				Delay: time.Duration(g.r.IntN(800)) * time.Millisecond, Jitter: time.Duration(g.r.IntN(200)) * time.Millisecond,
				Loss: g.r.Float64() * g.r.Float64(), Duplicate: 0.1, Reorder: 0.1, Rate: g.r.IntN(3) * 500, Buffer: 4000,
				MTU: g.r.IntN(2) * 150, Outage: g.r.IntN(8) == 0,
			})
		}
		g.run(1 + 30*g.r.Float64())
	}
	g.setRate(0)
	g.up.Set(g.now, g.path)
	g.run(10)
	g.requireCurrent(wide, "after an hour")
	g.requireConvergence()
}
