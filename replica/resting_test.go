//go:build go1.25

package replica_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/pipetest"
	"github.com/pkwire/pk/replica"
	"github.com/pkwire/pk/snapshot"
)

// A camp is a world and a snapshot on one connection, at 60 ticks a second.
type camp struct {
	*testing.T
	link           *pipetest.Link
	client, server *pipe.Conn

	world    *replica.World[uint32, mover]
	movers   *replica.ConnSender[uint32, mover]
	receiver *replica.Receiver[uint32, mover]
	kits     *snapshot.ConnSender[uint32]

	tick        uint32 // of the last change
	isMoving    bool
	sendsInputs bool // the client does, in every other tick
}

// campOptions are the choices of a camp's protocol and connection.
type campOptions struct {
	isQuiet, rides bool
	hasPlainClient bool // whose definitions have neither choice
	config         pipe.Config
}

var campInputs = pipe.Define[uint16]("input", 7).Unreliable()

func runCamp(t *testing.T, o campOptions, run func(c *camp)) {
	movers := replica.Define[uint32, mover]("movers", 1, 2).FromServer().WithModels(5, 6)
	kits := snapshot.Define[uint32]("kit", 3, 4).FromServer()
	clientMovers, clientKits := movers, kits
	if o.isQuiet {
		movers, kits = movers.Quiet(), kits.Quiet()
	}
	if o.rides {
		movers, kits = movers.RidingAcks(), kits.RidingAcks()
	}
	if !o.hasPlainClient {
		clientMovers, clientKits = movers, kits
	}
	protocol := pipe.MustProtocol(pipe.List(movers, kits, campInputs))
	clientProtocol := pipe.MustProtocol(pipe.List(clientMovers, clientKits, campInputs))
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		c := &camp{T: t, link: pipetest.NewLink(1, pipetest.Conditions{Delay: 25 * time.Millisecond}), world: must(replica.NewWorld[uint32, mover]())}
		defer func() { cancel(); c.link.Close(); time.Sleep(time.Minute) }()
		clientEnd, serverEnd := c.link.Pair()
		serverConfig, accepted := o.config, make(chan *pipe.Conn)
		serverConfig.AsServer = true
		go func() { accepted <- must(pipe.Connect(ctx, serverEnd, protocol, serverConfig)) }()
		c.client = must(pipe.Connect(ctx, clientEnd, clientProtocol, o.config))
		c.server = <-accepted
		c.movers, c.kits = must(movers.Sender(c.server, c.world)), must(kits.Sender(c.server))
		c.receiver = must(clientMovers.Receive(c.client, 1, nil))
		handle(clientKits.Receive(c.client, func(*uint32) error { return nil }))
		go func() { _ = pipe.NewMux[int](clientProtocol).Serve(ctx, c.client, 0) }()
		go func() { _ = pipe.NewMux[int](protocol).Serve(ctx, c.server, 0) }()
		c.play(3)
		run(c)
	})
}

// traffic is what went one way in a second. The bytes are without the headers of IP, UDP and TCP.
type traffic struct{ packets, bytes float64 }

// play returns the datagrams, and the bytes by stream and by datagram, of each second.
func (c *camp) play(seconds int) (down, up traffic) {
	upBefore, downBefore := c.link.Stats()
	for i := range 60 * seconds {
		if c.isMoving {
			c.tick++
		}
		m := mover{ID: 1}
		m.moveTo(c.tick)
		handle(c.world.Commit([]mover{m}))
		require.NoError(c, errors.Join(c.movers.Send([]replica.Interest[uint32]{{Key: 1}}, 500), c.kits.Send(&c.tick), c.server.Flush()))
		if c.sendsInputs && i%2 == 0 {
			require.NoError(c, campInputs.SendNow(c.client, 0))
		}
		time.Sleep(time.Second / 60)
	}
	upAfter, downAfter := c.link.Stats()
	perSecond := func(before, after pipetest.Stats) traffic {
		return traffic{float64(after.Datagrams-before.Datagrams) / float64(seconds), float64(after.Bytes-before.Bytes) / float64(seconds)}
	}
	return perSecond(downBefore, downAfter), perSecond(upBefore, upAfter)
}

// With -v, this prints the figures of docs/worlds.md.
func TestRestingTraffic(t *testing.T) {
	measure := func(name string, o campOptions, isPlaying bool) (down, up traffic) {
		runCamp(t, o, func(c *camp) {
			c.isMoving, c.sendsInputs = isPlaying, isPlaying
			c.play(2)
			down, up = c.play(10)
			require.Zero(t, c.movers.Stats().Skipped+c.movers.Stats().Lost+c.kits.Stats().Skipped+c.kits.Stats().Lost)
		})
		t.Logf("| %s | %.0f | %.0f | %.0f | %.0f |", name, down.packets, down.bytes, up.packets, up.bytes)
		return down, up
	}
	down, usualUp := measure("At rest", campOptions{}, false)
	require.InDelta(t, 60, down.packets, 1)
	_, up := measure("At rest, `RidingAcks`", campOptions{rides: true}, false)
	require.Less(t, up.packets, 0.6*usualUp.packets)
	down, up = measure("At rest, `Quiet`", campOptions{isQuiet: true}, false)
	require.Equal(t, [2]float64{2, 2}, [2]float64{down.packets, up.packets}, "only the probes that go with pings")

	_, usualUp = measure("In play", campOptions{}, true)
	_, up = measure("In play, `RidingAcks`", campOptions{rides: true}, true)
	require.InDelta(t, 30, up.packets, 0.5, "only the inputs")
	require.LessOrEqual(t, up.bytes, usualUp.bytes)
}

func TestAQuietConnectionLivesUntilItsServerDies(t *testing.T) {
	runCamp(t, campOptions{isQuiet: true, rides: true, config: pipe.Config{IdleTimeout: 2 * time.Second}}, func(c *camp) {
		c.play(10)
		c.link.SetDown(pipetest.Conditions{Outage: true})
		time.Sleep(3 * time.Second)
		require.ErrorIs(c, c.client.Err(), pipe.ErrIdle)
	})
}

func TestAClientNeedNotKnowThatItsServerIsQuiet(t *testing.T) {
	runCamp(t, campOptions{isQuiet: true, rides: true, hasPlainClient: true}, func(c *camp) {
		c.isMoving = true
		c.play(1)
		c.isMoving = false
		c.play(1)
		down, _ := c.play(5)
		require.InDelta(c, 2, down.packets, 0.2)
		require.Equal(c, c.tick, c.receiver.Get(1).Stamp)
	})
}

func TestAConnectionWithNoPingsIsNeverQuiet(t *testing.T) {
	runCamp(t, campOptions{isQuiet: true, rides: true, config: pipe.Config{NoCheck: true, IdleTimeout: 2 * time.Second}}, func(c *camp) {
		c.play(7)
		require.Equal(c, [2]uint64{600, 600}, [2]uint64{c.movers.Stats().Packets, c.kits.Stats().Updates})
	})
}

func TestARestingClientGetsEachModel(t *testing.T) {
	runCamp(t, campOptions{isQuiet: true, rides: true}, func(c *camp) {
		for stride := range uint32(2) {
			learner := must(replica.NewLearner[uint32, mover]())
			for tick := range uint32(50) {
				handle(learner.Observe([]mover{{ID: 1, Stamp: tick << (4 * stride)}}))
			}
			model := must(learner.Model())
			handle(c.world.Use(model))
			c.play(1)
			require.Equal(c, model.ID, c.movers.Stats().Model)
		}
		c.isMoving = true
		c.play(1)
		c.isMoving = false
		c.play(1)
		require.Equal(c, c.tick, c.receiver.Get(1).Stamp)
	})
}

func TestRidingAcknowledgementsStillShowAFullLink(t *testing.T) {
	runCamp(t, campOptions{isQuiet: true, rides: true}, func(c *camp) {
		c.isMoving = true
		down, _ := c.play(3)
		const headers = 28
		c.link.SetDown(pipetest.Conditions{Delay: 25 * time.Millisecond, Rate: int(down.bytes+headers*down.packets) / 2, Buffer: 1 << 20})
		for range 10 {
			c.play(1)
			require.Less(c, c.tick-c.receiver.Get(1).Stamp, uint32(60))
		}
		require.Positive(c, c.movers.Stats().Skipped)
	})
}
