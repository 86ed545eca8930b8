package replica

import (
	"github.com/pkwire/pk/internal/congestion"
	"github.com/pkwire/pk/internal/learn"
	"github.com/pkwire/pk/internal/ring"
)

// maxRecords bounds the memory of a ledger that has more than window packets.
const maxRecords = 1 << 17

// A ledger is what a sender has put in the packets that are still on their way.
//
// A receiver never applies a packet after a later packet. So an acknowledgement
// settles the fate of all earlier packets, however late it comes, and the sender then
// knows exactly what the receiver held at that point. That gives every baseline.
type ledger[K comparable, T any] struct {
	seq     uint64 // of the last packet
	settled uint64 // the packets up to this number are no longer on their way
	acked   uint64 // the newest packet that was acknowledged, or 0

	// uncaptured is the last packet that the connection's capture lacks, or 0.
	uncaptured uint64

	flights ring.Queue[flight]    // the packets after settled
	records ring.Queue[record[T]] // the entries of those packets

	// These are the model of the packet acked, and the slots to which it gave a state if it had a model.
	ackedModel *learn.Model
	ackedSlots []int32
}

// A flight is one packet.
type flight struct {
	tick    uint64 // of the world
	records int
	model   *learn.Model // or nil
}

// A record is one entry of a packet.
type record[T any] struct {
	slot  int32
	state *state[T] // nil for a removal
}

// A fate is what became of a packet.
type fate uint8

const (
	applied fate = iota
	missed
	unknown // no acknowledgement covers it
)

// back returns the Back of the last packet.
func (l *ledger[K, T]) back() uint8 {
	if l.acked == 0 || l.seq-l.acked > window {
		return 0
	}
	return uint8(l.seq - l.acked)
}

// open numbers a new packet. If too many are on their way, it gives up on the oldest.
func (l *ledger[K, T]) open(slots *slotTable[K, T]) {
	l.seq++
	for l.flights.Len() >= congestion.MaxFlights || l.flights.Len() >= window && l.records.Len() > maxRecords {
		l.settle(unknown, slots)
	}
}

// cancel takes back the number of the packet that was opened last.
func (l *ledger[K, T]) cancel() { l.seq-- }

// note records the entries of the packet that was opened last.
func (l *ledger[K, T]) note(tick uint64, model *learn.Model, entries []entry, slots *slotTable[K, T]) {
	// Room for all is made at once, since a call of Push for each shows in the server's tick.
	before := l.records.Extend(len(entries))
	next := before
	for _, e := range entries {
		if e.kind == repeatedRemoval {
			// The first removal decides when the slot is free. If each repeat moved that
			// on, the slot would never be.
			continue
		}
		sl, w := &slots.slots[e.slot], &slots.watches[e.slot]
		sl.lastSeq = l.seq
		sl.waited = 0
		if e.body.lead == learn.Removal {
			*l.records.At(next) = record[T]{slot: e.slot}
			w.sent = removal
			sl.baseline = unknownHolding[T]()
			sl.held = false
			sl.removedAt = l.seq
		} else {
			*l.records.At(next) = record[T]{e.slot, w.entity.newest}
			w.sent = w.entity.tick
		}
		next++
	}
	l.records.Truncate(next)
	l.flights.Push(flight{tick: tick, records: l.records.Len() - before, model: model})
}

// newerThan returns how many packets were sent after the packet that a names. It fails
// if a is malformed, or if that packet was never sent or is not newer than the last
// that was acknowledged.
func (l *ledger[K, T]) newerThan(a Ack) (newer int, ok bool) {
	distance := (l.seq - uint64(a.Seq)) & seqMask
	return int(distance), a.Seq <= seqMask && distance < min(l.seq-l.acked, congestion.MaxFlights)
}

// acknowledge settles all packets but the newest few, and returns the world's tick at
// the last packet that it settles. It fails if they were all given up on already.
func (l *ledger[K, T]) acknowledge(newer int, missedBits uint64, slots *slotTable[K, T]) (tick uint64, ok bool) {
	count := l.flights.Len() - newer
	if count <= 0 {
		return 0, false
	}
	for before := count - 1; before > 0; before-- {
		switch {
		case before > window:
			l.settle(unknown, slots)
		case missedBits>>(before-1)&1 != 0:
			l.settle(missed, slots)
		default:
			l.settle(applied, slots)
		}
	}
	tick = l.flights.At(0).tick
	l.keepAcked()
	l.settle(applied, slots)
	l.acked = l.settled
	return tick, true
}

// keepAcked keeps what a later packet may take over from the oldest packet on its way.
func (l *ledger[K, T]) keepAcked() {
	oldest := l.flights.At(0)
	l.ackedModel = oldest.model
	l.ackedSlots = l.ackedSlots[:0]
	if oldest.model == nil {
		return
	}
	for i := range oldest.records {
		if r := l.records.At(i); r.state != nil {
			l.ackedSlots = append(l.ackedSlots, r.slot)
		}
	}
}

// settle ends the flight of the oldest packet.
func (l *ledger[K, T]) settle(f fate, slots *slotTable[K, T]) {
	l.settled++
	packet := l.flights.Pop()
	for range packet.records {
		r := l.records.Pop()
		sl := &slots.slots[r.slot]
		if f == applied && l.settled > sl.removedAt {
			sl.older = sl.baseline
			sl.baseline = holding[T]{r.state, packet.tick}
			sl.held = true
			if l.uncaptured > 0 {
				l.forgetUncaptured(sl)
			}
		} else if f == unknown {
			// The client may have this state or the one before, so neither is a baseline.
			sl.baseline = unknownHolding[T]()
		}
		switch {
		case sl.lastSeq != l.settled: // a later entry is on its way, and replaces this one
		case f != applied:
			slots.watches[r.slot].sent = 0
		case r.state == nil:
			slots.release(r.slot)
		}
	}
}
