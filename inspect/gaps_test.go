package inspect_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/inspect"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/replica"
)

// A player who is tapped once they have given their name has had packets, but none of the world.
func TestAWorldThatStartsAfterAGapIsWhole(t *testing.T) {
	for seed := range uint64(4) {
		v := voyage{seed: seed, version: 2, atClient: seed&1 != 0, learnsAt: 20, loss: 0.25, startsLate: true}
		entries, profile := messagesIn(t, v.record(t), fleet)
		n := checkValues(t, entries)
		require.Zero(t, n.stopped+n.unknown, "%+v: %v", v, profile.Notes)
		require.Greater(t, n.learned, 500)
	}
}

// The model went to the old connection before the capture began, but a newcomer is sent it too.
func TestAModelServesEveryConnectionOfAServer(t *testing.T) {
	r := newRecording(t, fleet, 2)
	newcomer := r.another()
	newcomer.add(pipe.EventSent, packetOf(3, models[2]()))
	newcomer.add(pipe.EventEnded, nil)
	voyage{version: 2, learnsAt: 20, gap: [2]int{0, 35}}.play(r)
	entries, _ := messagesIn(t, r.end(), fleet)
	lastZone := checkValues(t, entries[len(entries)-250:])
	require.Zero(t, lastZone.stopped)
	require.Positive(t, lastZone.learned)
}

func TestAModelTakesItsMemoryOnce(t *testing.T) {
	const crowd = 20
	model := models[2]()
	inspect.LimitMemory(t, uint64(2*128*len(model.Data)+crowd*12_000))
	r := newRecording(t, fleet, 2)
	for range crowd {
		voyage{version: 2, learnsAt: 4, steps: 10}.play(r.another())
	}
	entries, profile := messagesIn(t, r.end(), fleet)
	require.Empty(t, profile.Notes)
	require.Positive(t, checkValues(t, entries).learned)
}

// On bare UDP, a copy of packet 1 can arrive after a gap. Its state must not pass for that of packet 2.
func TestALateCopyIsNoBase(t *testing.T) {
	r := newRecording(t, fleet, 0)
	world := must(replica.NewWorld[uint8, ship]())
	sender, receiver := must(world.NewSender()), must(replica.NewReceiver[uint8, ship](1))
	var first []byte
	for _, shield := range []uint8{10, 20, 20, 21} {
		check(world.Commit([]ship{{ID: 7, Shield: shield}}))
		p := must(sender.Next([]replica.Interest[uint8]{{Key: 7, Priority: 1}}, 500))
		must(receiver.Receive(p))
		switch p.Seq {
		case 1:
			first = packetOf(1, p)
		case 2:
			r.gap()
			r.add(pipe.EventReceived, first)
			continue // The sender does not hear of packet 2 yet, so packet 3 builds on packet 1.
		default:
			r.add(pipe.EventReceived, packetOf(1, p))
			r.add(pipe.EventSent, packetOf(2, receiver.Ack()))
		}
		sender.Ack(receiver.Ack())
	}
	entries, _ := messagesIn(t, r.end(), fleet)
	require.Contains(t, entries[len(entries)-2].String(), "[slot 0].Shield=(code +1)")
}

// The receiver applies packets whose acknowledgements never arrive, or it acknowledges only now and then.
func TestAWorldWithFewAcknowledgements(t *testing.T) {
	for seed := range uint64(4) {
		v := voyage{seed: seed, version: 2, atClient: seed&1 != 0, learnsAt: 20, loss: 0.1, ackEvery: []int{3, 70}[seed>>1&1]}
		t.Run(fmt.Sprintf("%+v", v), func(t *testing.T) {
			entries, profile := messagesIn(t, v.record(t), fleet)
			require.Empty(t, profile.Notes)
			require.Zero(t, checkValues(t, entries).unknown)
		})
	}
}
