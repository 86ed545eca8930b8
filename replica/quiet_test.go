package replica_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/pipe/pipetest"
	"github.com/pkwire/pk/replica"
)

// requireRest stops the world, and checks that the client comes to have it, and is then sent nothing.
func (g *game) requireRest(seconds float64) {
	moving, lifetime := g.moving, g.lifetime
	g.requireConvergence()
	g.run(1)
	before := g.sender.Stats().Packets
	g.run(seconds)
	stats := g.sender.Stats()
	require.Equal(g, before, stats.Packets, "%v", g)
	require.Zero(g, stats.Unacknowledged+stats.Behind+stats.Waiting, "%+v", stats)
	g.moving, g.lifetime, g.wokeAt = moving, lifetime, g.tick
}

func TestAQuietWorldRestsAndWakes(t *testing.T) {
	forRandomGames(t, func(g *game) {
		g.isQuiet = true
		g.run(3)
		wide := g.run(3)
		for range 3 {
			g.requireRest(5 * g.r.Float64())
			g.requireCurrent(wide, "just after a rest")
		}

		g.requireRest(5)
		g.setRate(max(wide.rate/2, 1000))
		onset := g.run(6)
		require.Less(g, onset.firstAge, 1.5, "on a link that has narrowed during the rest: %v", g)
		g.setRate(0)
		g.requireRest(16) // Without Skip, time passes more slowly for the slowest games.
		require.Zero(g, g.sender.Stats().Limit)

		g.down.Set(g.now, pipetest.Conditions{Outage: true})
		g.run(3)
		g.setRate(0)
		g.run(5)
		g.requireCurrent(wide, "after waking into an outage")
	})
}

// Each change is the last for a while, so no later change can make up for its loss.
func TestAQuietWorldLosesNoLastChange(t *testing.T) {
	forRandomGames(t, func(g *game) {
		g.isQuiet, g.moving, g.lifetime = true, 0, 0
		g.path.Loss = 0.3
		g.setRate(0)
		g.up.Set(g.now, g.path)
		g.run(10)
		for range 10 {
			if i := g.r.IntN(len(g.movers)); g.r.IntN(2) == 0 {
				g.spawn(i)
			} else {
				g.movers[i].moveTo(g.tick)
			}
			g.run(2)
			g.requireConvergence()
		}
	})
}

func TestAQuietSenderTellsOfAnEmptyWorld(t *testing.T) {
	full, empty := must(replica.NewWorld[uint32, mover]()), must(replica.NewWorld[uint32, mover]())
	sender, receiver := must(full.NewSender()), must(replica.NewReceiver[uint32, mover](1))
	handle(full.Commit([]mover{{ID: 1}}))
	send := func(arrives bool) bool {
		p, isNeeded, err := sender.NextIfNeeded([]replica.Interest[uint32]{{Key: 1}}, 100)
		handle(err)
		if isNeeded && arrives {
			must(receiver.Receive(p))
			sender.Ack(receiver.Ack())
		}
		return isNeeded
	}
	require.Equal(t, []bool{true, false}, []bool{send(true), send(true)})
	handle(sender.SetWorld(empty))
	require.Equal(t, []bool{true, true, false}, []bool{send(false), send(true), send(true)})
	require.Zero(t, receiver.Len())
}

// tickQuietly runs a quiet sender on a good link, and returns how many packets it made.
func (r *rig) tickQuietly(ticks int, units []Unit) (packets int) {
	for range ticks {
		p, isNeeded, err := r.sender.NextIfNeeded(seeing(units), 100)
		require.NoError(r, err)
		if isNeeded {
			r.apply(p)
			r.sender.Ack(r.receiver.Ack())
			packets++
		}
	}
	return packets
}

// requireWonBack checks that the receiver comes to have units, and that the sender then rests.
func (r *rig) requireWonBack(units []Unit) {
	r.tickQuietly(40, units)
	require.Equal(r, &units[0], r.receiver.Get(units[0].ID))
	require.Equal(r, len(units), r.receiver.Len())
	for range 100 {
		r.sender.Ack(r.receiver.Ack())
		require.Zero(r, r.tickQuietly(1, units), "a repeated acknowledgement is no reason to wake")
	}
}

// newRigAfter returns a rig that has units from its second sender, and a packet of its first.
func newRigAfter(t *testing.T, units []Unit) (r *rig, late replica.Packet[Unit]) {
	r = newRig(t)
	late = r.tick(Unit{ID: 1})
	r.sender = must(r.world.NewSender())
	r.sync(units...)
	return r, late
}

func TestAnyAcknowledgementWinsBackAQuietSendersReceiver(t *testing.T) {
	units := []Unit{{ID: 2}}
	r, late := newRigAfter(t, units)
	require.Equal(t, "-2:0 +1:0", r.apply(late))
	require.Zero(t, r.tickQuietly(100, units), "with that acknowledgement lost, the sender has seen nothing happen")

	r.sender.Ack(r.receiver.Ack()) // as with the transport's next sign of life
	r.requireWonBack(units)
}

func TestAnOvertakenAcknowledgementDoesNotPutASenderToRest(t *testing.T) {
	units := []Unit{{ID: 2}}
	r, late := newRigAfter(t, units)
	r.apply(r.tick(units...))
	overtaken := r.receiver.Ack()
	require.Equal(t, "-2:0 +1:0", r.apply(late))
	r.sender.Ack(r.receiver.Ack())
	r.sender.Ack(overtaken)
	r.requireWonBack(units)
}

func TestAStrayAcknowledgementCostsAQuietSenderOnePacket(t *testing.T) {
	units := []Unit{{ID: 2}}
	r, late := newRigAfter(t, units)
	r.sender.Ack(replica.Ack{Sender: late.Sender, Seq: late.Seq})
	require.Equal(t, 1, r.tickQuietly(100, units))
}
