package datagram

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const tick = time.Second / 2

// A trial plays a path against a link with no delay.
type trial struct {
	Path
	now     time.Time
	random  *rand.Rand
	mtu     int
	loss    float64
	answers bool
	count   uint64
	probed  int // bytes
}

func newTrial(mtu int, answers bool) *trial {
	x := &trial{Path: NewPath(MaxSealed, tick), now: epoch, random: rand.New(rand.NewPCG(1, 1)), mtu: mtu, answers: answers}
	if answers {
		x.Probed(SealSize + HeaderSize)
	}
	return x
}

func (x *trial) send(kind Kind, size int) {
	x.Sent(x.now, kind, size)
	if size > x.mtu || x.random.Float64() < x.loss {
		return
	}
	x.count++
	if kind == Probe && x.answers {
		x.Probed(size)
	}
}

// run sends some small packets and some of the greatest size in each interval.
func (x *trial) run(intervals, small, large int) {
	for range intervals {
		for i := 0; i < small+large && x.IsUsable(); i++ {
			if i < small {
				x.send(Packet, 40)
			} else {
				x.send(Packet, x.Size())
			}
		}
		x.now = x.now.Add(tick)
		if x.IsQuiet() {
			x.send(Probe, sealedChallengeSize)
		}
		x.EndTick()
		for _, size := range x.Report(x.now, x.Mark(x.now), x.count) {
			x.probed += size
			x.send(Probe, size)
		}
	}
}

func TestAPathIsGivenUpAtTheThirdMissThatHasHadItsTime(t *testing.T) {
	p := NewPath(100, tick)
	p.Count(1)
	p.Sent(epoch, Packet, 50)
	p.Sent(epoch, Packet, 50)
	p.Report(epoch, p.Mark(epoch.Add(time.Hour)), 1)
	require.True(t, p.IsUsable())
	p.Sent(epoch, Packet, 50)
	p.Report(epoch, p.Mark(epoch.Add(tick/4-1)), 1)
	require.True(t, p.IsUsable())
	p.Report(epoch, p.Mark(epoch.Add(tick/4)), 1)
	require.False(t, p.IsUsable())
	p.Count(2)
	require.True(t, p.IsUsable())
}

func TestPingsThatArriveTogetherShowNoLoss(t *testing.T) {
	p := NewPath(100, tick)
	var pings []Mark
	for i := range 5 {
		for range 30 {
			p.Sent(epoch.Add(time.Duration(i)*tick), Packet, 50)
		}
		pings = append(pings, p.Mark(epoch.Add(time.Duration(i+1)*tick)))
	}
	for _, ping := range pings {
		p.Report(epoch.Add(6*tick), ping, 150)
		require.True(t, p.IsUsable())
		require.Zero(t, p.Loss())
	}
}

func TestEveryMTUIsFoundAndLeftAgain(t *testing.T) {
	for mtu, want := range map[int]int{100: 64, 500: 384, 1231: 1024, 1232: 1232, 1471: 1392, 1472: 1472} {
		for _, small := range []int{0, 30} {
			x := newTrial(mtu, true)
			x.run(7, small, 1)
			require.Equal(t, want, x.Size(), "an MTU of %d", mtu)
			require.Equal(t, mtu < MaxSealed, x.probed > 0, "a good path pays for no probes")
			x.run(1000, small, 1)
			require.Equal(t, want, x.Size())
			x.mtu = MaxSealed
			x.run(lastClimbWait, small, 1)
			require.Equal(t, MaxSealed, x.Size())
		}
	}
}

func TestChanceAndOutagesSeldomShrinkAPath(t *testing.T) {
	x := newTrial(MaxSealed, true)
	x.loss = 0.2
	shrunk := 0
	for range 7200 { // an hour
		x.run(1, 15, 15)
		if x.Size() < MaxSealed {
			shrunk++
		}
	}
	require.Less(t, shrunk, 72)
	require.InDelta(t, 0.2, x.Loss(), 0.08)

	for _, answers := range []bool{false, true} {
		x := newTrial(MaxSealed, answers)
		for _, loss := range []float64{0, 1, 0, 1, 0, 1, 0} {
			x.loss = loss
			x.run(20, 15, 15)
			require.Equal(t, loss == 0, x.IsUsable())
			require.Equal(t, MaxSealed, x.Size())
		}
	}
}

func TestAnOlderPeerGetsTheSafeSize(t *testing.T) {
	for _, small := range []int{0, 30} {
		x := newTrial(1392, false)
		x.run(8, small, 15)
		require.Equal(t, 548, x.Size())
		require.Zero(t, x.probed)
	}
}

func TestProbesGetTheirTimeBeforeMoreAreSent(t *testing.T) {
	x := newTrial(600, true)
	for x.probed == 0 {
		x.run(1, 5, 5)
	}
	probedAt := x.now
	before := x.sizes
	require.Empty(t, x.Report(probedAt, x.Mark(probedAt.Add(tick/4-1)), x.count))
	require.Equal(t, before, x.sizes)
	x.Report(probedAt, x.Mark(probedAt.Add(tick/4)), x.count)
	require.NotEqual(t, before, x.sizes)
}

func TestAnOlderPeerGetsLargeDatagramsAgain(t *testing.T) {
	x := newTrial(1392, false)
	x.run(8, 30, 15)
	tries := 0
	for range 7200 { // an hour
		x.run(1, 30, 15)
		if x.Size() > safeSize {
			tries++
		}
	}
	require.InDelta(t, 9, tries, 1, "intervals in which large datagrams were lost")

	x.mtu = MaxSealed
	x.run(lastBlindWait, 30, 15)
	for range 100 {
		require.Equal(t, MaxSealed, x.Size())
		x.run(1, 30, 15)
	}
}
