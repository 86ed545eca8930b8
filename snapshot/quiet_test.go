package snapshot_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/snapshot"
)

// rest runs a quiet sender whose state does not change, and returns how many updates it sent.
func (f *feed) rest(seconds float64) (updates int) {
	for range int(seconds * float64(f.hertz)) {
		f.advance()
		if f.sender.Skip(f.now) {
			continue
		}
		u, isNeeded, err := f.sender.NextIfNeeded(&f.sent)
		if check(err); isNeeded {
			f.down.Send(f.now, u, len(u.Data)+23)
			updates++
		}
	}
	return updates
}

func TestAQuietSenderRestsAndWakes(t *testing.T) {
	for seed := range *linkSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			f := newFeed(t, seed)
			if seed%4 >= 2 {
				f.ackDelay = 60 * time.Millisecond
			}
			about := fmt.Sprintf("%d Hz, %d cells, %d of ballast, %+v", f.hertz, len(f.sent.Cells), len(f.sent.Ballast), f.path)
			f.run(3)
			usual, wide, _ := f.run(3)
			requireRest := func(seconds float64) {
				f.rest(3)
				require.Equal(t, f.sent.Tick, f.shown.Tick, about)
				require.Zero(t, f.rest(seconds), about)
				require.Zero(t, f.sender.Stats().Unacknowledged, about)
			}
			for range 4 {
				requireRest(12 * f.r.Float64())
				_, mean, _ := f.run(1 + f.r.Float64())
				require.Less(t, mean, wide+0.1+1/float64(f.hertz), "just after a rest: %s", about)
			}

			requireRest(5)
			f.setRate(usual / 2)
			_, _, worst := f.run(10)
			require.Less(t, worst, 1.5, "on a link that has narrowed during the rest: %s", about)
			requireRest(11)
			require.Zero(t, f.sender.Stats().Limit, about)
		})
	}
}

// The receiver may get the state in between, and lose the update that undoes it.
func TestAStateThatReturnsToItsBaselineIsSent(t *testing.T) {
	sender, receiver := pair[uint8](t)
	send := func(state uint8, arrives bool) bool {
		u, isNeeded, err := sender.NextIfNeeded(&state)
		check(err)
		if isNeeded && arrives {
			_, err = receiver.Receive(u)
			check(err)
		}
		return isNeeded
	}
	require.True(t, send(1, true))
	require.True(t, send(1, true), "with no acknowledgement")
	sender.Ack(receiver.Ack())
	require.False(t, send(1, true))

	require.True(t, send(2, true))
	require.True(t, send(1, false))
	require.True(t, send(1, true))
	sender.Ack(receiver.Ack())
	require.False(t, send(1, true))
}

func TestAnyAcknowledgementWinsBackAQuietSendersReceiver(t *testing.T) {
	earlier, _ := pair[uint8](t)
	next(t, earlier, 1)
	late := next(t, earlier, 1)

	sender, receiver := pair[uint8](t)
	state, shown := uint8(2), uint8(0)
	receive := func(u snapshot.Update[uint8]) {
		got, err := receiver.Receive(u)
		if check(err); got != nil {
			shown = *got
		}
	}
	run := func() (updates int) {
		for range 100 {
			u, isNeeded, err := sender.NextIfNeeded(&state)
			if check(err); isNeeded {
				receive(u)
				sender.Ack(receiver.Ack())
				updates++
			}
		}
		return updates
	}
	require.Equal(t, 1, run())
	overtaken := receiver.Ack()
	receive(late)
	require.Zero(t, run(), "with that acknowledgement lost, the sender has seen nothing happen")
	require.Equal(t, uint8(1), shown)

	sender.Ack(receiver.Ack()) // as with the transport's next sign of life
	sender.Ack(overtaken)
	require.Equal(t, 1, run())
	require.Equal(t, state, shown)
	sender.Ack(receiver.Ack())
	require.Zero(t, run(), "a repeated acknowledgement is no reason to wake")
}
