package snapshot_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/pipe/pipetest"
	"github.com/pkwire/pk/snapshot"
)

var linkSeeds = flag.Int("links", 18, "how many random links to try")

// A board has cells that change in every tick, and ballast that makes a whole state costly.
type board struct {
	Tick    uint32
	Cells   []byte
	Ballast []byte
}

// A feed is a sender and a receiver, with a link between them, in simulated time.
type feed struct {
	*testing.T
	r           *rand.Rand
	hertz       int
	path        pipetest.Conditions
	sender      *snapshot.Sender[board]
	receiver    *snapshot.Receiver[board]
	down        *pipetest.Lane[snapshot.Update[board]]
	up          *pipetest.Lane[snapshot.Ack]
	now         time.Time
	sent, shown board
	ticks       int

	ackDelay  time.Duration // for which an acknowledgement waits, so that later ones can leave with it
	heldAcks  []snapshot.Ack
	acksLeave time.Time
}

func newFeed(t *testing.T, seed int) *feed {
	r := rand.New(rand.NewPCG(uint64(seed), 0))
	f := &feed{T: t, r: r, hertz: []int{10, 20, 30, 60, 128, 10 + r.IntN(119)}[seed%6]}
	f.sender, f.receiver = pair[board](t)
	f.sent = board{Cells: make([]byte, 2000/f.hertz+r.IntN(100)), Ballast: make([]byte, r.IntN(800))}
	f.path = pipetest.Conditions{
		Delay: time.Duration(5+r.IntN(150)) * time.Millisecond, Jitter: time.Duration(r.IntN(2)*r.IntN(40)) * time.Millisecond,
		Loss: float64(r.IntN(2)) * r.Float64() * 0.05, Duplicate: 0.02, Reorder: float64(r.IntN(2)) * 0.02, Buffer: 4000 << r.IntN(8),
	}
	f.down, f.up = pipetest.NewLane[snapshot.Update[board]](r.Uint64(), f.path), pipetest.NewLane[snapshot.Ack](r.Uint64(), f.path)
	return f
}

func (f *feed) setRate(rate float64) {
	c := f.path
	c.Rate = int(rate)
	f.down.Set(f.now, c)
	f.up.Set(f.now, f.path)
}

// run returns the bytes a second that were sent, and how many seconds the receiver was behind, on average and at worst.
func (f *feed) run(seconds float64) (rate, mean, worst float64) {
	ticks := int(seconds * float64(f.hertz))
	for range ticks {
		f.sent.Tick++
		for i := range f.sent.Cells {
			f.sent.Cells[i] = byte(f.sent.Tick)
		}
		f.advance()
		behind := float64(f.sent.Tick-f.shown.Tick) / float64(f.hertz)
		mean, worst = mean+behind/float64(ticks), max(worst, behind)
		if f.sender.Skip(f.now) {
			continue
		}
		u, err := f.sender.Next(&f.sent)
		check(err)
		f.down.Send(f.now, u, len(u.Data)+23)
		rate += float64(len(u.Data)+23+28) / seconds
	}
	return rate, mean, worst
}

// advance moves on by a tick, and delivers what has arrived by then.
func (f *feed) advance() {
	f.ticks++
	f.now = time.Time{}.Add(time.Duration(f.ticks) * time.Second / time.Duration(f.hertz))
	for at, ok := f.down.Next(); ok && !at.After(f.now); at, ok = f.down.Next() {
		u, arrived := f.down.Receive(at)
		if !arrived {
			continue
		}
		f.releaseAcks(at)
		state, err := f.receiver.Receive(u)
		if check(err); state != nil {
			if state.Tick < f.shown.Tick || state.Cells[0] != byte(state.Tick) {
				f.Fatalf("a wrong or older state, of tick %d", state.Tick)
			}
			f.shown = *state
			if len(f.heldAcks) == 0 {
				f.acksLeave = at.Add(f.ackDelay)
			}
			f.heldAcks = append(f.heldAcks, f.receiver.Ack())
		}
	}
	f.releaseAcks(f.now)
	for ack, ok := f.up.Receive(f.now); ok; ack, ok = f.up.Receive(f.now) {
		f.sender.Ack(ack)
	}
}

func (f *feed) releaseAcks(now time.Time) {
	if now.Before(f.acksLeave) {
		return
	}
	for _, ack := range f.heldAcks {
		f.up.Send(f.acksLeave, ack, 20)
	}
	f.heldAcks = nil
}

func TestOutagesAndNarrowLinks(t *testing.T) {
	for seed := range *linkSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			f := newFeed(t, seed)
			about := fmt.Sprintf("%d Hz, %d cells, %d of ballast, %+v", f.hertz, len(f.sent.Cells), len(f.sent.Ballast), f.path)
			f.run(3)
			usual, wide, _ := f.run(3)
			requireCurrent := func(when string) {
				f.run(5)
				_, mean, _ := f.run(2)
				require.Less(t, mean, wide+0.1+1/float64(f.hertz), "%s: %s", when, about)
			}

			room := usual * (1.25 + f.r.Float64())
			f.setRate(room)
			if outage := (pipetest.Conditions{Outage: true}); f.r.IntN(2) == 0 {
				f.up.Set(f.now, outage)
			} else {
				f.down.Set(f.now, outage)
			}
			f.run(0.2 + 20*f.r.Float64()*f.r.Float64())
			f.setRate(room)
			requireCurrent("after an outage")

			f.setRate(usual / 2)
			_, _, onset := f.run(3)
			rate, _, worst := f.run(8)
			promised := 1.0
			if f.hertz < 20 {
				promised = 1.3 // docs/worlds.md gives this limit, since a state cannot be made smaller
			}
			require.Less(t, max(onset, worst), promised, about)
			require.InDelta(t, 0.5, rate/usual, 0.18, about)
			stats := f.sender.Stats()
			require.True(t, stats.Limit > 0 && stats.Skipped > 0, "%+v", stats)

			f.setRate(0)
			requireCurrent("once the link is wide again")
		})
	}
}

func TestALongRoundTripKeepsItsDeltas(t *testing.T) {
	f := newFeed(t, 4)
	f.sent.Cells, f.sent.Ballast = make([]byte, 1), make([]byte, 1000)
	f.path = pipetest.Conditions{Delay: 400 * time.Millisecond}
	f.setRate(0)
	f.run(4)
	rate, _, worst := f.run(2)
	require.Less(t, rate, 128*70.0)
	require.Less(t, worst, 0.45)
}
