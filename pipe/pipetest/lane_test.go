package pipetest

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const ms = time.Millisecond

func at(d time.Duration) time.Time { return time.Time{}.Add(d) }

// drain returns all that arrives, and when.
func drain(l *Lane[int]) (values []int, times []time.Duration) {
	for now, ok := l.Next(); ok; now, ok = l.Next() {
		if v, arrived := l.Receive(now); arrived {
			values = append(values, v)
			times = append(times, now.Sub(time.Time{}))
		}
	}
	return values, times
}

func sendMany(seed uint64, c Conditions, reliably bool) ([]int, []time.Duration) {
	l := NewLane[int](seed, c)
	for i := range 10_000 {
		if reliably {
			l.SendReliably(at(time.Duration(i)*ms), i, 10)
		} else {
			l.Send(at(time.Duration(i)*ms), i, 10)
		}
	}
	return drain(l)
}

func TestChance(t *testing.T) {
	values, _ := sendMany(1, Conditions{Loss: 0.2}, false)
	require.InDelta(t, 8000, len(values), 200)
	values, _ = sendMany(1, Conditions{Duplicate: 0.1}, false)
	require.InDelta(t, 11_000, len(values), 200)
	values, _ = sendMany(1, Conditions{Reorder: 0.1}, false)
	require.Len(t, values, 10_000)
	require.False(t, slices.IsSorted(values))

	values, times := sendMany(1, Conditions{Delay: 20 * ms, Jitter: 10 * ms}, false)
	require.True(t, slices.IsSorted(values), "jitter keeps the order")
	for i := range times {
		times[i] -= time.Duration(i) * ms
	}
	require.InDelta(t, 22*ms, slices.Min(times), float64(2*ms))
	require.InDelta(t, 29*ms, slices.Max(times), float64(ms))
}

func TestTheSeedDecides(t *testing.T) {
	c := Conditions{Jitter: 5 * ms, Loss: 0.3, Duplicate: 0.1, Reorder: 0.1}
	first, firstTimes := sendMany(7, c, false)
	again, againTimes := sendMany(7, c, false)
	other, _ := sendMany(8, c, false)
	require.Equal(t, first, again)
	require.Equal(t, firstTimes, againTimes)
	require.NotEqual(t, first, other)
}

func TestAStreamLosesNothing(t *testing.T) {
	values, _ := sendMany(1, Conditions{Jitter: 50 * ms, Loss: 1, Duplicate: 1, Reorder: 1, MTU: 1, Rate: 1000, Buffer: 1}, true)
	require.Len(t, values, 10_000)
	require.True(t, slices.IsSorted(values))
}

func TestMTUAndBufferAtTheirBounds(t *testing.T) {
	l := NewLane[int](1, Conditions{MTU: 72, Rate: 1000, Buffer: 299})
	for i, size := range []int{73, 72, 72, 72, 71} {
		l.Send(at(0), i, size)
	}
	require.Equal(t, Stats{Datagrams: 5, Lost: 2, Bytes: 360, Queued: 299}, l.Stats())
	values, times := drain(l)
	require.Equal(t, []int{1, 2, 4}, values)
	require.Equal(t, []time.Duration{100 * ms, 200 * ms, 299 * ms}, times)
}

func TestANewRateAppliesToTheBuffer(t *testing.T) {
	l := NewLane[int](1, Conditions{Rate: 1000})
	l.Send(at(0), 0, 72)
	l.Set(at(50*ms), Conditions{Rate: 100})
	_, times := drain(l)
	require.Equal(t, []time.Duration{550 * ms}, times)
}

func TestAStreamLeavesRoomForDatagrams(t *testing.T) {
	l := NewLane[int](1, Conditions{Rate: 1000, Buffer: 400})
	for range 4 {
		l.SendReliably(at(0), 0, 60)
	}
	l.Send(at(0), 1, 172)
	values, _ := drain(l)
	require.Equal(t, []int{0, 0, 1, 0, 0}, values)
}

func TestOutage(t *testing.T) {
	l := NewLane[int](1, Conditions{Rate: 1000})
	l.Send(at(0), 0, 72)
	l.SendReliably(at(0), 1, 60)
	l.Set(at(10*ms), Conditions{Outage: true})
	l.Send(at(20*ms), 2, 72)
	l.SendReliably(at(20*ms), 3, 60)
	_, pending := l.Next()
	require.False(t, pending)

	l.Set(at(time.Second), Conditions{Rate: 1000})
	values, times := drain(l)
	require.Equal(t, []int{1, 3}, values)
	require.Equal(t, []time.Duration{1100 * ms, 1200 * ms}, times)
	require.EqualValues(t, 2, l.Stats().Lost)
}
