//go:build go1.25

package replica_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/pipetest"
	"github.com/pkwire/pk/replica"
)

// A walker gained its Y in version 3, and the game gained models in version 2.
type walker struct {
	ID uint16 `pk:"key"`
	X  uint32
	Y  uint32 `pk:"since=3"`
}

var (
	releasedWalkers = replica.Define[uint16, walker]("walkers", 1, 2).FromServer()
	walkers         = releasedWalkers.WithModels(3, 4).ModelsSince(2)
)

// A park is a world of walkers on lossy connections, in simulated time.
type park struct {
	*testing.T
	ctx      context.Context
	world    *replica.World[uint16, walker]
	visitors []*visitor
	all      []walker
	pace     uint32
}

type visitor struct {
	link           *pipetest.Link
	client, server *pipe.Conn
	sender         *replica.ConnSender[uint16, walker]
	receiver       *replica.Receiver[uint16, walker]
}

func inPark(t *testing.T, run func(p *park)) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		p := &park{T: t, ctx: ctx, world: must(replica.NewWorld[uint16, walker]()), all: make([]walker, 30), pace: 1000}
		defer func() {
			cancel()
			for _, v := range p.visitors {
				v.link.Close()
			}
			time.Sleep(time.Minute)
		}()
		run(p)
	})
}

// join connects a client that was built with the given definition and version.
func (p *park) join(definition replica.Definition[uint16, walker], version int) *visitor {
	conditions := pipetest.Conditions{Delay: 40 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.1, Reorder: 0.1}
	v := &visitor{link: pipetest.NewLink(uint64(len(p.visitors)), conditions)}
	p.visitors = append(p.visitors, v)
	near, far := v.link.Pair()
	ours, theirs := pipe.MustProtocol(pipe.List(walkers)), pipe.MustProtocol(pipe.List(definition), pk.Version(version))
	accepted := make(chan *pipe.Conn)
	go func() { accepted <- must(pipe.Connect(p.ctx, far, ours, pipe.Config{AsServer: true})) }()
	v.client = must(pipe.Connect(p.ctx, near, theirs, pipe.Config{}))
	v.server = <-accepted
	v.sender, v.receiver = must(walkers.Sender(v.server, p.world)), must(definition.Receive(v.client, len(p.all), nil))
	go func() { _ = pipe.NewMux[int](ours).Serve(p.ctx, v.server, 0) }()
	go func() { _ = pipe.NewMux[int](theirs).Serve(p.ctx, v.client, 0) }()
	return v
}

// play returns the bytes that the last visitor was sent.
func (p *park) play(seconds int) int {
	last := p.visitors[len(p.visitors)-1].link
	_, before := last.Stats()
	for range 30 * seconds {
		var visible []replica.Interest[uint16]
		for i, w := range p.all {
			p.all[i] = walker{uint16(i), w.X + p.pace, w.Y + p.pace*uint32(i)}
			visible = append(visible, replica.Interest[uint16]{Key: uint16(i)})
		}
		require.NoError(p, p.world.Commit(p.all))
		for _, v := range p.visitors {
			require.NoError(p, v.sender.Send(visible, 1000))
			require.NoError(p, v.server.Flush())
		}
		time.Sleep(time.Second / 30)
	}
	_, after := last.Stats()
	return int(after.Bytes - before.Bytes)
}

// requireCurrent lets the world rest, and requires that every visitor has all of it.
func (p *park) requireCurrent() {
	pace := p.pace
	p.pace = 0
	p.play(2)
	p.pace = pace
	for _, v := range p.visitors {
		require.NoError(p, v.client.Err())
		for _, w := range p.all {
			if v.client.Version() < 3 {
				w.Y = 0
			}
			require.Equal(p, &w, v.receiver.Get(w.ID))
		}
	}
}

func (p *park) learn() replica.Model {
	learned := make(chan replica.Model)
	go func() { learned <- must(p.world.Learn(p.ctx, 40)) }()
	p.play(4)
	return <-learned
}

func TestAWorldLearnsWhileItIsPlayed(t *testing.T) {
	inPark(t, func(p *park) {
		released, older, newest := p.join(releasedWalkers, 1), p.join(walkers, 2), p.join(walkers, 3)
		before := p.play(2)
		first := p.learn()
		require.Less(p, 2*p.play(2), before)
		require.Equal(p, first.ID, newest.sender.Stats().Model)
		require.NotContains(p, []uint32{0, first.ID}, older.sender.Stats().Model, "an older layout has a model of its own")
		require.Zero(p, released.sender.Stats().Model)
		p.requireCurrent()

		p.pace = 77
		second := p.learn()
		require.NotEqual(p, first.ID, second.ID)
		require.Equal(p, second.ID, newest.sender.Stats().Model)
		p.requireCurrent()
	})
}

func TestASavedModelAndZones(t *testing.T) {
	inPark(t, func(p *park) {
		var saved replica.Model
		require.NoError(p, pk.Unmarshal(must(pk.Marshal(randomModel[walker](p, 1))), &saved))
		require.NoError(p, p.world.Use(saved))
		older, newest := p.join(walkers, 2), p.join(walkers, 3)
		p.play(2)
		require.Zero(p, older.sender.Stats().Model, "its version has no model")
		require.Equal(p, saved.ID, newest.sender.Stats().Model)

		move := func() {
			p.world = must(replica.NewWorld[uint16, walker]())
			for _, v := range p.visitors {
				require.NoError(p, v.sender.SetWorld(p.world))
			}
		}
		move()
		p.play(1)
		require.Equal(p, saved.ID, newest.sender.Stats().Model, "a zone with no model leaves the client its own")

		// Models and zones change far more often than a receiver could follow.
		var last replica.Model
		for seed := range uint64(12) {
			if seed%3 == 0 {
				move()
			}
			if seed == 5 {
				newest.link.SetUp(pipetest.Conditions{Delay: 1500 * time.Millisecond})
			}
			last = randomModel[walker](p, 2+seed)
			require.NoError(p, p.world.Use(last))
			p.play(1)
		}
		newest.link.SetUp(wifi)
		p.play(8)
		require.Equal(p, last.ID, newest.sender.Stats().Model)
		p.requireCurrent()
	})
}

func TestAForgedModelEndsItsConnection(t *testing.T) {
	inPark(t, func(p *park) {
		v := p.join(walkers, 3)
		require.NoError(p, pipe.Get[uint32](v.client, "walkers.model.ack").SendNow(7))
		p.play(1)
		require.Zero(p, v.sender.Stats().Model, "a model that was never offered cannot be confirmed")

		require.NoError(p, pipe.Get[replica.Model](v.server, "walkers.model").SendNow(workedModel()))
		time.Sleep(time.Second)
		require.ErrorIs(p, v.client.Err(), pk.ErrType)
	})
}
