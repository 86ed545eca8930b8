// Package entries reads the packets of a world, and keeps the states that later packets build
// on. It knows slots and not keys, and no Go type, so that a tool can read packets as a
// receiver does. docs/formats/worlds.md and docs/formats/learned-worlds.md specify the bytes.
//
// To apply a packet, take [View.After], give that to [Read], and then call [View.Apply].
//
// Invariant: nothing that a later packet can observe changes before Apply.
package entries

import (
	"cmp"
	"slices"

	"github.com/pkwire/pk/internal/learn"
)

const (
	// Window is the greatest Back, and the number of bits in Missed.
	Window = 63

	// SeqMask is the greatest number of a packet, and of a slot.
	SeqMask = 1<<24 - 1
)

// The values of a packet's Coding.
const (
	Ordinary   = iota // no model is used
	SameModel         // the packet uses the acknowledged packet's model
	NamedModel        // the data starts with the model's ID
)

// A Header is the fields of a packet that come before its data.
type Header struct {
	Sender, Seq  uint32
	Back, Coding uint8
	Tick         uint32
}

// A View is what a receiver has from one sender. H is what its user keeps with each slot.
// The zero View has had no packet.
type View[H any] struct {
	Header        // of the last packet
	Missed uint64 // as in an acknowledgement
	Slots  map[int]*Slot[H]

	seq     uint64          // advances as Seq does, but never wraps
	learned []learnedPacket // those that a later packet may still name, oldest first
}

// A Slot is an entity, with the states that a patch may still need.
type Slot[H any] struct {
	Held   H
	states []state // oldest first

	// hasRetiredBase says that the first state is kept only as the older state of a learned patch.
	hasRetiredBase bool
}

// States returns how many states the slot keeps.
func (s *Slot[H]) States() int { return len(s.states) }

// A state is an entity as one packet left it.
type state struct {
	seq   uint64
	tick  uint32 // of the packet
	value any    // a pointer

	form  int32
	codes []uint32 // nil until a learned patch needs them
}

// A learnedPacket is what a later packet may take over from one that used a model.
type learnedPacket struct {
	seq   uint64
	model *learn.Model
	slots []int32 // to which it gave a state
}

// maxPredecessors is how many numbers below a sender's are taken for its own earlier numbers.
// It is small, since the number of an unrelated sender is random and must not fall among them.
const maxPredecessors = 255

// IsLate reports whether the view's sender made a packet no later than the last packet.
func (v *View[H]) IsLate(h Header) bool {
	if h.Sender != v.Sender {
		return v.Sender != 0 && v.Sender-h.Sender <= maxPredecessors
	}
	ahead := (h.Seq - v.Seq) & SeqMask
	return ahead == 0 || ahead > SeqMask/2
}

// After returns the view with the header of a packet applied, and none of its entries. The
// result shares memory with v, so v must be given up once Apply is called on the result.
func (v *View[H]) After(h Header) View[H] {
	const allMissed = 1<<Window - 1
	if h.Sender != v.Sender {
		// seq starts high enough that subtracting a Back cannot go below zero.
		return View[H]{Header: h, Missed: allMissed, Slots: map[int]*Slot[H]{}, seq: Window + 1}
	}
	ahead := uint64((h.Seq - v.Seq) & SeqMask)
	appliedBits := ^v.Missed<<ahead | 1<<(ahead-1)
	next := *v
	next.Header = h
	next.Missed = allMissed &^ appliedBits
	next.seq += ahead
	return next
}

// HasUnreportedLoss reports whether a packet is missing that the sender did not know to be
// missing when it made the last packet.
func (v *View[H]) HasUnreportedLoss() bool {
	unreported := min(max(v.Seq, 1)-1, Window)
	if v.Back > 0 {
		unreported = uint32(v.Back - 1)
	}
	return v.Missed&(1<<unreported-1) != 0
}

// acknowledged returns the packet that the last packet is based on. If there is none, it
// returns the oldest that a later packet can be based on.
func (v *View[H]) acknowledged() uint64 { return v.seq - uint64(cmp.Or(v.Back, Window)) }

// baseOf returns the index of the state that a slot had after the acknowledged packet, or −1.
func (v *View[H]) baseOf(s *Slot[H]) int {
	acknowledged, i := v.acknowledged(), 0
	for i < len(s.states) && s.states[i].seq <= acknowledged {
		i++
	}
	if i == 1 && s.hasRetiredBase {
		return -1
	}
	return i - 1
}

// Apply makes the changes of the packet that [Read] has just returned for v. It sets the
// Slot of each entry that adds an entity.
func (v *View[H]) Apply(p Packet[H]) {
	for i := range p.Entries {
		v.apply(&p.Entries[i])
	}
	acknowledged := v.acknowledged()
	v.learned = slices.DeleteFunc(v.learned, func(old learnedPacket) bool { return old.seq < acknowledged })
	if p.model == nil {
		return
	}
	slots := make([]int32, 0, len(p.Entries))
	for i := range p.Entries {
		if e := &p.Entries[i]; e.Value != nil {
			slots = append(slots, int32(e.Number))
		}
	}
	v.learned = append(v.learned, learnedPacket{v.seq, p.model, slots})
}

func (v *View[H]) apply(e *Entry[H]) {
	if e.Value == nil {
		delete(v.Slots, e.Number)
		return
	}
	if e.Slot == nil {
		e.Slot = new(Slot[H])
		v.Slots[e.Number] = e.Slot
	}
	// No later packet has an earlier base than this packet has. The state before the base
	// is the older state of a learned patch.
	if base := v.baseOf(e.Slot); base > 0 {
		e.Slot.states = slices.Delete(e.Slot.states, 0, base-1)
		e.Slot.hasRetiredBase = true
	}
	e.Slot.states = append(e.Slot.states, state{v.seq, v.Tick, e.Value, e.form, e.codes})
}
