package replica

import (
	"cmp"
	"maps"
	"slices"
)

// A view is what a receiver has from one sender.
type view[K comparable, T any] struct {
	ack    Ack
	seq    uint64 // advances as ack.Seq does, but never wraps
	tick   uint32
	bySlot map[int]*heldEntity[K, T]
	byKey  map[K]*heldEntity[K, T]
}

// A heldEntity is an entity with the states that may still be the baseline of a patch.
type heldEntity[K comparable, T any] struct {
	key    K
	shown  *T                 // the game's copy of the newest state
	states []receivedState[T] // oldest first
}

type receivedState[T any] struct {
	seq   uint64
	value *T
}

// An update is an entry that has been read, and is not applied yet.
type update[K comparable, T any] struct {
	slot        int
	key         K
	kept, shown *T // both nil for a removal
}

// maxPredecessors is how many numbers below a sender's are taken for its own earlier numbers.
// It is small, since the number of an unrelated sender is random and must not fall among them.
const maxPredecessors = 255

// isLate reports whether the view's sender made p no later than the last packet.
func (v *view[K, T]) isLate(p Packet[T]) bool {
	if p.Sender != v.ack.Sender {
		return v.ack.Sender != 0 && v.ack.Sender-p.Sender <= maxPredecessors
	}
	ahead := (p.Seq - v.ack.Seq) & seqMask
	return ahead == 0 || ahead > seqMask/2
}

// after returns the view with the header of p applied, and none of its entries.
func (v *view[K, T]) after(p Packet[T]) view[K, T] {
	const allMissed = 1<<window - 1
	if p.Sender != v.ack.Sender {
		return view[K, T]{
			ack:    Ack{Sender: p.Sender, Seq: p.Seq, Missed: allMissed},
			seq:    window + 1, // so that subtracting a Back cannot go below zero
			tick:   p.Tick,
			bySlot: map[int]*heldEntity[K, T]{},
			byKey:  map[K]*heldEntity[K, T]{},
		}
	}
	ahead := uint64((p.Seq - v.ack.Seq) & seqMask)
	appliedBits := ^v.ack.Missed<<ahead | 1<<(ahead-1)
	next := *v
	next.ack = Ack{Sender: p.Sender, Seq: p.Seq, Missed: allMissed &^ appliedBits}
	next.seq += ahead
	next.tick = p.Tick
	return next
}

// hasUnreportedLoss reports whether a packet is missing that the sender did not know
// to be missing when it made p. The view has the header of p applied.
func (v *view[K, T]) hasUnreportedLoss(p Packet[T]) bool {
	unreported := min(max(p.Seq, 1)-1, window)
	if p.Back > 0 {
		unreported = uint32(p.Back - 1)
	}
	return v.ack.Missed&(1<<unreported-1) != 0
}

// baseline returns the state that a slot had back packets ago, or nil if it had none.
func (v *view[K, T]) baseline(slot int, back uint8) *T {
	h := v.bySlot[slot]
	if h == nil || back == 0 {
		return nil
	}
	for _, s := range slices.Backward(h.states) {
		if s.seq <= v.seq-uint64(back) {
			return s.value
		}
	}
	return nil
}

// removalsOfAll returns the events of removing every entity, by slot.
func (v *view[K, T]) removalsOfAll(tick uint32) (events []Event[K, T]) {
	for _, slot := range slices.Sorted(maps.Keys(v.bySlot)) {
		h := v.bySlot[slot]
		events = append(events, Event[K, T]{Removed, h.key, tick, h.shown})
	}
	return events
}

// apply makes an update of a packet with the given Back, and appends its event.
func (v *view[K, T]) apply(u update[K, T], back uint8, events []Event[K, T]) []Event[K, T] {
	h, kind := v.bySlot[u.slot], Changed
	switch isRemoval := u.kept == nil; {
	case isRemoval && h == nil: // the removal is a repeat, or its entity never arrived
		return events
	case isRemoval:
		delete(v.bySlot, u.slot)
		delete(v.byKey, h.key)
		return append(events, Event[K, T]{Removed, h.key, v.tick, h.shown})
	case h == nil:
		kind = Added
		h = &heldEntity[K, T]{key: u.key}
		v.bySlot[u.slot] = h
		v.byKey[u.key] = h
	}

	// No later packet has an older baseline than this packet, or a baseline past the window.
	oldest := v.seq - uint64(cmp.Or(back, window))
	obsolete := 0
	for obsolete+1 < len(h.states) && h.states[obsolete+1].seq <= oldest {
		obsolete++
	}
	h.states = append(slices.Delete(h.states, 0, obsolete), receivedState[T]{v.seq, u.kept})
	h.shown = u.shown
	return append(events, Event[K, T]{kind, u.key, v.tick, u.shown})
}
