package replica_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/replica"
)

func unitsFrom(first, count int) (units []Unit) {
	for id := first; id < first+count; id++ {
		units = append(units, Unit{ID: uint16(id)})
	}
	return units
}

func TestBackAtItsBound(t *testing.T) {
	for silent, want := range map[int]uint8{62: 63, 63: 0} {
		r := newRig(t)
		r.sync(Unit{ID: 1, Name: "long"})
		for range silent {
			r.tick(Unit{ID: 1, Name: "long"})
		}
		p := r.tick(Unit{ID: 1, X: 1, Name: "long"})
		require.Equal(t, want, p.Back)
		require.Equal(t, want == 0, strings.Contains(string(p.Data), "long"))
		require.Equal(t, "~1:1", r.apply(p))
	}
}

func TestLateAcknowledgementsCount(t *testing.T) {
	for late, counts := range map[int]bool{64: true, 1023: true, 1024: false} {
		r := newRig(t)
		r.apply(r.tick(Unit{ID: 1}))
		for range late {
			r.tick(Unit{ID: 1})
		}
		r.sender.Ack(r.receiver.Ack())
		require.Equal(t, counts, r.sender.Holds(1), late)
	}
}

func TestAnAcknowledgementCovers64Packets(t *testing.T) {
	for later, covered := range map[int]bool{63: true, 64: false} {
		r := newRig(t)
		for range 1 + later {
			r.apply(r.tick(Unit{ID: 1}))
		}
		r.sender.Ack(r.receiver.Ack())
		require.Equal(t, covered, r.sender.Holds(1))
	}
}

func TestMalformedAcknowledgementsAreIgnored(t *testing.T) {
	r := newRig(t)
	p := r.tick(Unit{ID: 1})
	for _, a := range []replica.Ack{{Sender: p.Sender}, {Sender: p.Sender, Seq: 1<<24 + 1}, {Sender: p.Sender ^ 1, Seq: 1}} {
		r.sender.Ack(a)
	}
	require.Equal(t, replica.Stats{Packets: 1, Unacknowledged: 1, Behind: 1}, r.sender.Stats())
	r.sync(Unit{ID: 1})
	require.Equal(t, replica.Stats{Packets: 2, Lost: 1}, r.sender.Stats())
}

func TestForgedPacketsAreRefused(t *testing.T) {
	type packet = replica.Packet[Unit]
	for name, forge := range map[string]func(*packet){
		"no sender":             func(p *packet) { p.Sender = 0 },
		"a long number":         func(p *packet) { p.Seq += 1 << 24 },
		"a long Back":           func(p *packet) { p.Back, p.Data = 64, []byte{1} },
		"a coding":              func(p *packet) { p.Coding = 3 },
		"no model to take over": func(p *packet) { p.Coding = 1 },
		"an unknown model":      func(p *packet) { p.Coding, p.Data = 2, []byte{1, 2, 3, 4, 1} },
		"a base never applied":  func(p *packet) { p.Back = 1 },
		"a new sender's base":   func(p *packet) { p.Sender, p.Data = p.Sender%99+1, []byte{1} },
		"a patch with no Back":  func(p *packet) { p.Back = 0 },
		"a byte left over":      func(p *packet) { p.Data = append(p.Data, 0) },
		"a bit left over":       func(p *packet) { p.Data = []byte{0x81} },
		"no data":               func(p *packet) { p.Data = nil },
		"an entry cut short":    func(p *packet) { p.Data = []byte{0x02} },
		"a count of 24 bits":    func(p *packet) { p.Data = []byte{0, 0, 0, 1, 0, 0, 0} },
		"another key in a slot": func(p *packet) { p.Data = testutil.Hex("1a 00 0900 02") },
		"a key in another slot": func(p *packet) { p.Data = testutil.Hex("52 00 0700 02") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.sync(Unit{ID: 7, X: 2})
			r.tick(Unit{ID: 7, X: 2}) // which is lost
			p, before := r.tick(Unit{ID: 7, X: 3}), r.receiver.Ack()
			forged := p
			forge(&forged)
			_, err := r.receiver.Receive(forged)
			require.ErrorAs(t, err, new(*pk.Error))
			require.Equal(t, before, r.receiver.Ack())
			require.Equal(t, "~7:3", r.apply(p))
		})
	}
}

func TestHalfOfAllNumbersAreLate(t *testing.T) {
	for ahead, isApplied := range map[uint32]bool{0: false, 1: true, 1<<23 - 1: true, 1 << 23: false} {
		r := newRig(t)
		p := r.tick()
		r.apply(p)
		var ticks []uint32
		r.receiver.OnApplied(func(tick uint32) error { ticks = append(ticks, tick, r.receiver.Tick()); return nil })
		p.Seq, p.Tick = p.Seq+ahead, 9
		if r.apply(p); isApplied {
			require.Equal(t, []uint32{9, 9}, ticks)
		} else {
			require.Empty(t, ticks)
		}
	}
}

func TestSixteenRetiredSendersAreRemembered(t *testing.T) {
	for later, want := range map[int]string{16: "", 17: "+1:0"} {
		r := newRig(t)
		first := r.tick(Unit{ID: 1})
		r.apply(first)
		for range later {
			r.sender = must(r.world.NewSender())
			r.sync()
		}
		require.Equal(t, want, r.apply(first))
	}
}

func TestTheLimitOnEntitiesAtItsBound(t *testing.T) {
	r := newRig(t)
	r.receiver = must(replica.NewReceiver[uint16, Unit](2))
	r.sync(unitsFrom(0, 2)...)
	p := r.tick(unitsFrom(0, 3)...)
	_, err := r.receiver.Receive(p)
	require.ErrorIs(t, err, pk.ErrLimit)

	// After a loss, the packet may be from an older sender whose removal has gone missing.
	p.Back = 0
	for range 128 {
		p.Seq++
		require.Empty(t, r.apply(p))
	}
	_, err = r.receiver.Receive(p)
	require.ErrorIs(t, err, pk.ErrLimit)
	require.Equal(t, []int{1, 2}, []int{int(r.receiver.Ack().Seq), r.receiver.Len()})
}

// The receiver here has no limit, so this holds for receivers that excuse nothing.
func TestNoLossTakesAClientPastTheLargestVisibleSet(t *testing.T) {
	models := unitModels(t)
	for seed := range uint64(40) {
		r, random := newRig(t), rand.New(rand.NewPCG(seed, 0))
		var acks []replica.Ack
		size, lag, budget := 1+random.IntN(20), random.IntN(8), 24+random.IntN(100)
		all := unitsFrom(0, 3*size)
		for tick := range 300 {
			if seed%2 == 1 && tick%30 == 0 {
				r.use(models[random.IntN(len(models))])
			}
			for range random.IntN(4) {
				i, j := random.IntN(len(all)), random.IntN(len(all))
				all[i], all[j] = all[j], all[i]
				all[random.IntN(len(all))].X++
			}
			require.NoError(t, r.world.Commit(all))
			if p := must(r.sender.Next(seeing(all[:size]), budget)); random.IntN(5) > 0 {
				r.apply(p)
			}
			require.LessOrEqual(t, r.receiver.Len(), size)
			if acks = append(acks, r.receiver.Ack()); tick >= lag {
				r.sender.Ack(acks[tick-lag])
			}
		}
		for range 100 {
			r.sync(all[:size]...)
		}
		for _, u := range all[:size] {
			require.Equal(t, &u, r.receiver.Get(u.ID))
		}
	}
}

func TestAnEntityThatReplacesAnotherCostsNoRepeats(t *testing.T) {
	r := newRig(t)
	r.sync(unitsFrom(0, 5)...)
	for first := 1; first < 5; first++ {
		require.EqualValues(t, 0b110, r.tick(unitsFrom(first, 5)...).Data[0]&7, "the count is 2")
	}
}

func TestBudgetsAtTheirBounds(t *testing.T) {
	r := newRig(t)
	_, err := r.sender.Next(nil, replica.MinBudget-1)
	require.ErrorIs(t, err, pk.ErrRange)
	must(r.sender.Next(nil, replica.MinBudget))

	units := []Unit{{ID: 1, Name: "twelve bytes"}}
	require.NoError(t, r.world.Commit(units))
	const needed = 10 + 1 + 4 + 1 + 12 // the header, the leading bits, three fields, and the name
	_, err = r.sender.Next(seeing(units), needed-1)
	require.ErrorIs(t, err, replica.ErrTooLarge)
	require.Len(t, must(pk.Marshal(must(r.sender.Next(seeing(units), needed)))), needed)
}

func TestHistoryIsBounded(t *testing.T) {
	r := newRig(t)
	for x := range uint8(200) {
		r.apply(r.tick(Unit{ID: 1, X: x}))
	}
	require.Equal(t, 66, r.world.States(1), "the newest, those replaced in this tick and the 63 before, and an older state")
	require.Equal(t, 65, r.receiver.States(1))
	r.sync(Unit{ID: 1, X: 200})
	r.sync(Unit{ID: 1, X: 201})
	require.Equal(t, 3, r.receiver.States(1))
}

func TestSwappedFirstPacketsOfTwoSenders(t *testing.T) {
	r := newRig(t)
	old := r.tick(Unit{ID: 1})
	r.sender = must(r.world.NewSender())
	r.apply(r.tick(Unit{ID: 2})) // With no acknowledgement and no clock, nothing is ever overdue.
	require.Equal(t, "-2:0 +1:0", r.apply(old))
	for range 33 {
		require.Empty(t, r.sync(Unit{ID: 2}))
	}
	require.Equal(t, "-1:0 +2:0", r.sync(Unit{ID: 2}))
}

func TestSetWorld(t *testing.T) {
	r := newRig(t)
	r.receiver = must(replica.NewReceiver[uint16, Unit](2))
	r.sync(Unit{ID: 1}, Unit{ID: 2})
	late, lateAck := r.tick(Unit{ID: 1, X: 1}, Unit{ID: 2}), r.receiver.Ack()
	require.True(t, r.sender.Holds(2))

	require.ErrorIs(t, r.sender.SetWorld(nil), pk.ErrType)
	r.world = must(replica.NewWorld[uint16, Unit]())
	require.NoError(t, r.sender.SetWorld(r.world))
	r.tick(Unit{ID: 2, X: 5}, Unit{ID: 3}) // which is lost
	r.sender.Ack(lateAck)
	require.False(t, r.sender.Holds(2))
	require.Equal(t, "-1:0 -2:0 +2:6", r.sync(Unit{ID: 2, X: 6}, Unit{ID: 3}))
	require.Equal(t, "+3:0", r.apply(late)+r.sync(Unit{ID: 2, X: 6}, Unit{ID: 3}))

	r.tick(Unit{ID: 3})
	require.False(t, r.sender.Holds(2), "its removal is on its way")
	r.sender.Close()
	require.ErrorIs(t, r.sender.SetWorld(r.world), pipe.ErrClosed)
	_, err := r.sender.Next(nil, 100)
	require.ErrorIs(t, err, pipe.ErrClosed)
}

func TestAnOldVersionsFaultIsItsSendersAlone(t *testing.T) {
	registry := pk.NewRegistry()
	require.NoError(t, pk.RegisterUnionIn[any](registry, pk.Case[Unit](1), pk.Case[rock](2).Since(2)))
	world := must(replica.NewWorld[uint16, any](pk.WithRegistry(registry)))
	old := must(world.NewSender(pk.Version(1)))
	require.NoError(t, world.Commit([]any{Unit{ID: 1}, rock{ID: 2}, rock{ID: 3}}))

	p, err := old.Next([]replica.Interest[uint16]{{Key: 1}, {Key: 2}}, 100)
	require.EqualError(t, err, "replica: entity 2: in the receiver's version, 1: "+pk.ErrRange.Error()+": it is no case of its union")
	require.Equal(t, 1, old.Stats().Unencodable)
	require.Len(t, must(must(replica.NewReceiver[uint16, any](9, pk.WithRegistry(registry), pk.Version(1))).Receive(p)), 1)

	require.Equal(t, 2, world.Versions())
	old.Close()
	require.NoError(t, world.Commit(nil))
	require.Equal(t, 1, world.Versions())
}

func TestKeysThatAreSentAlike(t *testing.T) {
	type clamped struct {
		ID uint16 `pk:"key,bits=4,clamp"`
		X  uint8
	}
	world := must(replica.NewWorld[uint16, clamped]())
	sender, receiver := must(world.NewSender()), must(replica.NewReceiver[uint16, clamped](9))
	for _, c := range []struct {
		all      []clamped
		repeated uint16
		want     uint8
	}{{[]clamped{{16, 1}}, 0, 1}, {[]clamped{{16, 2}, {15, 3}}, 16, 3}, {[]clamped{{17, 4}, {16, 5}}, 16, 4}, {[]clamped{{15, 6}}, 0, 6}} {
		if err := world.Commit(c.all); c.repeated == 0 {
			require.NoError(t, err)
		} else {
			require.ErrorIs(t, err, replica.ErrRepeated)
			require.ErrorContains(t, err, fmt.Sprint("entity ", c.repeated))
		}
		must(receiver.Receive(must(sender.Next([]replica.Interest[uint16]{{Key: 15}, {Key: 16}, {Key: 17}}, 100))))
		sender.Ack(receiver.Ack())
		require.Equal(t, &clamped{15, c.want}, receiver.Get(15))
	}
}

func TestAKeyIsSentAlikeAfterACollisionThatASenderSkips(t *testing.T) {
	type (
		narrow struct {
			ID uint16 `pk:"key,bits=4,clamp"`
		}
		wide struct {
			ID uint16 `pk:"key"`
		}
	)
	registry := pk.NewRegistry()
	require.NoError(t, pk.RegisterUnionIn[any](registry, pk.Case[narrow](1), pk.Case[wide](2)))
	option, visible := pk.WithRegistry(registry), []replica.Interest[uint16]{{Key: 16}}
	world, receiver := must(replica.NewWorld[uint16, any](option)), must(replica.NewReceiver[uint16, any](1, option))
	sender := must(world.NewSender())
	require.NoError(t, world.Commit([]any{narrow{16}}))
	must(receiver.Receive(must(sender.Next(visible, 100))))

	require.ErrorIs(t, world.Commit([]any{narrow{16}, narrow{15}}), replica.ErrRepeated)
	commitErr := world.Commit([]any{wide{16}})
	_, err := receiver.Receive(must(sender.Next(visible, 100)))
	require.NoError(t, err, "the slot of key 15 is not given key 16")
	require.ErrorIs(t, commitErr, pk.ErrRange)
}

func TestOddPrioritiesStarveNone(t *testing.T) {
	for _, priority := range []float64{math.Inf(1), math.MaxFloat32, math.NaN(), math.Inf(-1), 0} {
		r, units := newRig(t), unitsFrom(0, 30)
		for range 60 {
			visible := seeing(units)
			for i := range units {
				units[i].X += 77
				visible[i].Priority = float32(priority)
			}
			require.NoError(t, r.world.Commit(units))
			r.apply(must(r.sender.Next(visible, 24)))
			r.sender.Ack(r.receiver.Ack())
		}
		require.Equal(t, 30, r.receiver.Len(), priority)
	}
}

func TestSendersShareTheirPatchesInParallel(t *testing.T) {
	first := newRig(t)
	rigs := []*rig{first}
	for range 7 {
		rigs = append(rigs, &rig{t, first.world, must(first.world.NewSender()), must(replica.NewReceiver[uint16, Unit](50))})
	}
	models := unitModels(t)
	for i, r := range rigs[3:] {
		r.use(models[i/4])
	}
	units := unitsFrom(0, 50)
	for tick := range 50 {
		for i := range units {
			units[i].X = uint8(tick * i)
		}
		require.NoError(t, first.world.Commit(units))
		var senders sync.WaitGroup
		for i, r := range rigs {
			senders.Add(1)
			go func() {
				defer senders.Done()
				must(r.receiver.Receive(must(r.sender.Next(seeing(units), 1000))))
				if tick%(i+1) == 0 { // so that their baselines differ
					r.sender.Ack(r.receiver.Ack())
				}
			}()
		}
		senders.Wait()
		for _, r := range rigs {
			require.Equal(t, &units[49], r.receiver.Get(49))
		}
	}
}

func TestChangesPrintAsWords(t *testing.T) {
	require.Equal(t, "added changed removed Change(3)", fmt.Sprint(replica.Added, replica.Changed, replica.Removed, replica.Change(3)))
}
