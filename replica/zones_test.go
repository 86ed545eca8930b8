package replica_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/pipe/pipetest"
	"github.com/pkwire/pk/replica"
)

// A sender that moves in every tick leaves more senders in flight than a receiver remembers.
func TestMovingBackAndForthOnABadLink(t *testing.T) {
	const size, hertz = 20, 128
	bad := pipetest.Conditions{Delay: 100 * time.Millisecond, Jitter: 50 * time.Millisecond, Loss: 0.2, Duplicate: 0.3, Reorder: 0.5}
	models := unitModels(t)
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 0))
		zones := [2][]Unit{unitsFrom(0, size), unitsFrom(size/2, size)}
		var worlds [2]*replica.World[uint16, Unit]
		for i := range worlds {
			worlds[i] = must(replica.NewWorld[uint16, Unit]())
		}
		zone := 0
		sender := must(worlds[zone].NewSender())
		receiver := must(replica.NewReceiver[uint16, Unit](size)) // with no room to spare
		down, up := pipetest.NewLane[replica.Packet[Unit]](seed, bad), pipetest.NewLane[replica.Ack](seed, bad)

		for tick := range 8 * hertz {
			now := time.Time{}.Add(time.Duration(tick) * time.Second / hertz)
			for p, ok := down.Receive(now); ok; p, ok = down.Receive(now) {
				must(receiver.Receive(p))
				up.Send(now, receiver.Ack(), 26)
			}
			for ack, ok := up.Receive(now); ok; ack, ok = up.Receive(now) {
				sender.Ack(ack)
			}
			if tick < hertz && r.IntN(1+int(seed)) == 0 {
				zone = 1 - zone
				require.NoError(t, sender.SetWorld(worlds[zone]))
				require.False(t, sender.Holds(size/2), "the key is in both worlds")
			}
			if seed%2 == 1 && tick%hertz == hertz/2 {
				model := models[tick/hertz%len(models)]
				require.NoError(t, errors.Join(receiver.Use(model), sender.Use(model)))
			}
			if tick < 4*hertz {
				zones[zone][r.IntN(size)].X++
			}
			require.NoError(t, worlds[zone].Commit(zones[zone]))
			if !sender.Skip(now) {
				p := must(sender.Next(seeing(zones[zone]), 60))
				p.Data = bytes.Clone(p.Data)
				down.Send(now, p, len(p.Data)+headers)
			}
		}
		for _, unit := range zones[zone] {
			require.Equal(t, &unit, receiver.Get(unit.ID), "seed %d", seed)
			require.True(t, sender.Holds(unit.ID), "seed %d", seed)
		}
	}
}

func TestALatePacketOfAZoneThatWasPassedThrough(t *testing.T) {
	for moves, want := range map[int]string{1: "", 255: "", 256: "-2:0 +1:0"} {
		r := newRig(t)
		late := r.tick(Unit{ID: 1})
		for range moves {
			r.world = must(replica.NewWorld[uint16, Unit]())
			require.NoError(t, r.sender.SetWorld(r.world))
		}
		r.sync(Unit{ID: 2})
		require.Equal(t, want, r.apply(late))
	}
}

// The newer sender hears nothing of its own packets, and so slows to a trickle.
func TestSwappedSendersAreSoonSetRight(t *testing.T) {
	for _, hertz := range []int{10, 30, 128} {
		r := newRig(t)
		older := r.tick(Unit{ID: 1})
		r.sender = must(r.world.NewSender())
		r.apply(r.tick(Unit{ID: 2}))
		r.apply(older)
		for tick := range 2 * hertz {
			if !r.sender.Skip(time.Time{}.Add(time.Duration(tick) * time.Second / time.Duration(hertz))) {
				r.sync(Unit{ID: 2})
			}
		}
		require.True(t, r.sender.Holds(2), "at %d Hz", hertz)
	}
}
