package session

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/datagram"
)

func TestAPongConfirmsWhatCameBeforeItsPing(t *testing.T) {
	var f Flight
	f.Add(minFlight)
	require.Zero(t, f.Wait(epoch))
	first := f.Ping(datagram.Mark{At: epoch}, true)
	f.Add(1)
	require.Equal(t, UntilPong, f.Wait(epoch).Round(time.Second))

	for _, forged := range []uint64{0, first + 1} {
		_, ok := f.Pong(epoch, forged)
		require.False(t, ok)
		require.Zero(t, f.Confirmed())
	}
	ping, ok := f.Pong(epoch.Add(time.Second), first)
	require.True(t, ok && ping.IsPeriodic)
	require.EqualValues(t, minFlight, f.Confirmed())
	require.Zero(t, f.Wait(epoch.Add(time.Second)))
	smoothed, least := f.RoundTrips()
	require.Equal(t, []time.Duration{time.Second, time.Second}, []time.Duration{smoothed, least})
}

func TestAPeerThatNeverAnswersCostsBoundedMemory(t *testing.T) {
	var f Flight
	var last uint64
	for range 1000 {
		f.Add(1)
		last = f.Ping(datagram.Mark{At: epoch}, true)
	}
	require.Len(t, f.pings, maxPings)
	_, ok := f.Pong(epoch, last)
	require.False(t, ok)
	require.EqualValues(t, maxPings, f.Confirmed())
}

// transfer sends parts for a while over a link with one queue. It returns the share
// of the link that it used, and the longest wait in that queue in its second half.
func transfer(rate float64, roundTrip time.Duration, part int, duration time.Duration) (share float64, queue time.Duration) {
	type pong struct {
		at     time.Time
		serial uint64
	}
	var f Flight
	f.Pong(epoch, f.Ping(datagram.Mark{At: epoch.Add(-roundTrip)}, true))
	var pongs []pong
	now, free, end := epoch, epoch, epoch.Add(duration)
	for now.Before(end) {
		if wait := f.Wait(now); wait > 0 {
			now = now.Add(wait)
			if len(pongs) > 0 && !pongs[0].at.After(now) {
				now = pongs[0].at
				f.Pong(now, pongs[0].serial)
				pongs = pongs[1:]
			}
			continue
		}
		if free.Before(now) {
			free = now
		}
		if end.Sub(now) < duration/2 {
			queue = max(queue, free.Sub(now))
		}
		free = free.Add(timeFor(float64(part), rate))
		f.Add(part)
		if f.NeedsPing() {
			pongs = append(pongs, pong{free.Add(roundTrip), f.Ping(datagram.Mark{At: now}, false)})
		}
	}
	return float64(f.Confirmed()) / rate / duration.Seconds(), queue
}

func TestATransferFillsTheLinkAndNotItsQueue(t *testing.T) {
	for _, rate := range []float64{100e3, 500e3, 5e6} {
		for _, roundTrip := range []time.Duration{5 * time.Millisecond, 80 * time.Millisecond, 300 * time.Millisecond} {
			for _, part := range []int{1000, 16 << 10, 64 << 10} {
				share, queue := transfer(rate, roundTrip, part, time.Minute)
				require.Greater(t, share, 0.85, "%v %v %v", rate, roundTrip, part)
				allowed := roundTrip + 2*queueTarget + timeFor(float64(max(part, minFlight)), rate)
				require.Less(t, queue, allowed, "%v %v %v", rate, roundTrip, part)
			}
		}
	}
}
