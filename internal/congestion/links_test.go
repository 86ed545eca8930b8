package congestion_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/congestion"
	"github.com/pkwire/pk/pipe/pipetest"
)

var linkSeeds = flag.Int("links", 96, "how many random links to try")

const headers = 56

type (
	packet struct{ seq, tick int }
	ack    struct {
		seq    int
		missed uint64
	}
)

// A flow is a sender that wants the same bytes in each tick, and a receiver, on a simulated link.
type flow struct {
	congestion.Controller
	r             *rand.Rand
	hertz, demand int
	timed         bool
	path          pipetest.Conditions

	down             *pipetest.Lane[packet]
	up               *pipetest.Lane[ack]
	now              time.Time
	tick, seq, shown int
	last             ack
}

func newFlow(seed int) *flow {
	r := rand.New(rand.NewPCG(uint64(seed), 0))
	f := &flow{r: r, timed: seed/6%2 == 0, hertz: []int{10, 20, 30, 60, 128, 10 + r.IntN(119)}[seed%6]}
	// Half of this is at least 1,000 bytes a second, and holds the headers of packets that are not skipped.
	f.demand = max(30, 2000/f.hertz-headers) + r.IntN(r.IntN(900)+1)
	if !f.timed {
		f.demand += 100
	}
	f.path = pipetest.Conditions{
		Delay:   time.Duration(5+r.IntN(150)) * time.Millisecond,
		Jitter:  time.Duration(r.IntN(2)*r.IntN(40)) * time.Millisecond,
		Loss:    float64(r.IntN(2)) * r.Float64() * 0.05,
		Reorder: float64(r.IntN(2)) * 0.02,
		Buffer:  2000 << r.IntN(9),
	}
	f.down, f.up = pipetest.NewLane[packet](r.Uint64(), f.path), pipetest.NewLane[ack](r.Uint64(), f.path)
	return f
}

func (f *flow) String() string {
	return fmt.Sprintf("%d bytes at %d Hz, timed %v, %+v", f.demand, f.hertz, f.timed, f.path)
}

// setRoom gives the link a share of what the sender wants, or no limit for 0.
func (f *flow) setRoom(share float64) {
	c := f.path
	c.Rate = int(share * float64(f.hertz*(f.demand+headers)))
	f.down.Set(f.now, c)
	f.up.Set(f.now, f.path)
}

// A spell is what was seen in some seconds.
type spell struct {
	behind  float64 // seconds, at the worst
	data    float64 // that was sent, as a share of the demand
	offered float64 // the same, with headers
}

func (f *flow) run(seconds float64) (s spell) {
	ticks := int(seconds * float64(f.hertz))
	for range ticks {
		f.tick++
		f.now = time.Time{}.Add(time.Duration(f.tick) * time.Second / time.Duration(f.hertz))
		f.deliver()
		s.behind = max(s.behind, float64(f.tick-f.shown)/float64(f.hertz))
		if f.timed && f.Skip(f.now) {
			continue
		}
		size := min(f.demand, f.Allowance())
		f.Sent(size, size < f.demand)
		f.seq++
		f.down.Send(f.now, packet{f.seq, f.tick}, size+headers-28)
		s.data += float64(size) / float64(ticks*f.demand)
		s.offered += float64(size+headers) / float64(ticks*(f.demand+headers))
	}
	return s
}

func (f *flow) deliver() {
	for at, ok := f.down.Next(); ok && !at.After(f.now); at, ok = f.down.Next() {
		p, arrived := f.down.Receive(at)
		if !arrived {
			continue
		}
		if ahead := p.seq - f.last.seq; ahead > 0 {
			f.last, f.shown = ack{p.seq, ^(^f.last.missed<<ahead | 1<<(ahead-1))}, p.tick
		}
		f.up.Send(at, f.last, 26)
	}
	for a, ok := f.up.Receive(f.now); ok; a, ok = f.up.Receive(f.now) {
		f.Acknowledge(f.seq-a.seq, a.missed)
	}
}

// forRandomFlows requires that what try measures is at least typical in nine of ten flows, and least in all.
func forRandomFlows(t *testing.T, typical, least float64, try func(f *flow) float64) {
	// Two of these lose their first full packet, and one has jitter of several ticks and no clock.
	seeds := []int{397, 503, 528}
	for seed := range *linkSeeds {
		seeds = append(seeds, seed)
	}
	var results []float64
	for i, seed := range seeds {
		f := newFlow(seed)
		results = append(results, try(f))
		require.GreaterOrEqual(t, results[i], least, "seed %d: %v", seed, f)
	}
	slices.Sort(results)
	require.GreaterOrEqual(t, results[len(results)/10], typical)
}

func TestAGoodLinkHasNoLimit(t *testing.T) {
	forRandomFlows(t, 0.999, 0.999, func(f *flow) float64 {
		f.path = pipetest.Conditions{Delay: f.path.Delay}
		f.setRoom(0)
		require.Greater(t, f.run(3).data, 0.8, "while the window opens: %v", f)
		s := f.run(7)
		require.Zero(t, f.Stats().Limit)
		return s.data
	})
}

func TestHalfTheRoom(t *testing.T) {
	forRandomFlows(t, 0.97, 0.8, func(f *flow) float64 {
		f.run(4)
		f.setRoom(0.5)
		require.Less(t, f.run(3).behind, 1.0, "as the link narrows: %v", f)
		narrow := f.run(15)
		require.Less(t, narrow.behind, 1.0, "%v", f)
		require.InDelta(t, 0.525, narrow.offered, 0.15, "%v", f)
		require.NotZero(t, f.Stats().Limit)

		f.setRoom(0)
		f.run(5)
		require.Less(t, f.Stats().Limit, 10*(f.demand+headers), "a limit grows only while it is needed: %v", f)
		return f.run(2).data
	})
}

// A join may come at the start, or after a quiet time, as when a player changes zone.
func TestAJoinOfTenTimesTheRoom(t *testing.T) {
	for _, quiet := range []float64{0, 5} {
		forRandomFlows(t, 0.08, 0.05, func(f *flow) float64 {
			const full = 1100
			f.timed, f.demand = true, full
			f.setRoom(0.1)
			f.demand = 20
			f.run(quiet)
			f.demand = full
			s := f.run(20)
			packetTime := 10 / float64(f.hertz)
			require.Less(t, s.behind, 1.5+3*packetTime, "after %v s: %v", quiet, f)
			return s.offered
		})
	}
}

func TestOutages(t *testing.T) {
	forRandomFlows(t, 0.97, 0.7, func(f *flow) float64 {
		room := 1.25 + f.r.Float64()
		f.run(4)
		f.setRoom(room)
		f.run(1)
		switch outage := (pipetest.Conditions{Outage: true}); f.r.IntN(3) {
		case 0:
			f.up.Set(f.now, outage)
		case 1:
			f.down.Set(f.now, outage)
		default:
			f.setRoom(0.01) // which holds packets, and does not lose them
		}
		f.run(0.2 + 10*f.r.Float64()*f.r.Float64())
		f.setRoom(room)
		f.run(5)
		s := f.run(2)
		require.Less(t, s.behind, 0.7, "%v", f)
		return s.data
	})
}

func TestLossAndJitterAreNotCongestion(t *testing.T) {
	forRandomFlows(t, 0.85, 0.7, func(f *flow) float64 {
		f.path.Loss, f.path.Jitter = 0.3*f.r.Float64(), time.Duration(f.r.IntN(100))*time.Millisecond
		f.setRoom(0)
		f.run(5)
		return f.run(20).data
	})
}

func TestALongerRouteIsNotCongestion(t *testing.T) {
	forRandomFlows(t, 0.95, 0.7, func(f *flow) float64 {
		f.hertz = min(f.hertz, 50) // or the round trip would hold too many packets
		f.run(4)
		f.path.Delay += time.Duration(f.r.IntN(250)) * time.Millisecond
		f.setRoom(0)
		f.run(6)
		return f.run(3).data
	})
}

func TestAShallowBufferOverflowsLittle(t *testing.T) {
	f := newFlow(3)
	f.demand, f.path = 500, pipetest.Conditions{Delay: 30 * time.Millisecond, Buffer: 1200}
	f.setRoom(0.4)
	f.run(5)
	require.InDelta(t, 0.42, f.run(60).offered, 0.1)
}

func TestHoursOfChangingLinks(t *testing.T) {
	for _, seed := range []int{1, 7} {
		f := newFlow(seed)
		good := f.path
		for f.now.Before(time.Time{}.Add(2 * time.Hour)) {
			f.path = pipetest.Conditions{
				Delay: time.Duration(f.r.IntN(1000)) * time.Millisecond, Jitter: time.Duration(f.r.IntN(300)) * time.Millisecond,
				Loss: f.r.Float64() * f.r.Float64(), Reorder: 0.1, Buffer: 8000, Outage: f.r.IntN(8) == 0,
			}
			f.setRoom(2 * f.r.Float64() * f.r.Float64())
			f.run(30 * f.r.Float64())
			if f.r.IntN(4) == 0 {
				f.path = good
				f.setRoom(0)
				f.run(15)
				require.Greater(t, f.run(5).data, 0.8, "at %v", f.now)
			}
		}
	}
}
