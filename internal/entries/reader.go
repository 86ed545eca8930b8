package entries

import (
	"fmt"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/delta"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/learn"
	"github.com/pkwire/pk/internal/weave"
	"github.com/pkwire/pk/internal/wire"
)

// A Packet is the entries of a packet that has been read, and is not applied yet.
type Packet[H any] struct {
	Entries []Entry[H] // by rising slot
	model   *learn.Model
}

// An Entry is the change of one slot.
type Entry[H any] struct {
	Number int
	Slot   *Slot[H] // nil if the slot was empty

	// Value and Copy point to the new state, and share no memory. Later patches build on
	// Value, so it must not be changed. Both are nil for a removal.
	Value, Copy any

	// Base is the state of which Value is a learned patch, or nil.
	Base any

	form  int32
	codes []uint32
}

// A reader reads one packet.
type reader[H any] struct {
	*Decoder
	view    *View[H]
	in      weave.Reader
	account engine.Account // the memory that the packet's entities may still take
	packet  Packet[H]
	accept  func(e *Entry[H], offset int) error

	number int // of the slot in hand, or −1
	traced int // the bits that the tracer has been told of
}

// Read decodes and checks the data of the packet whose header v has. It gives each entry to
// accept, which may refuse the packet, along with the offset in data at which the entry ends.
func Read[H any](d *Decoder, v *View[H], data []byte, accept func(e *Entry[H], offset int) error) (Packet[H], error) {
	isBaseMissed := v.Back > 0 && v.Missed>>(v.Back-1)&1 != 0
	if isBaseMissed && !d.PassesUnknownBases {
		return Packet[H]{}, Refuse(pk.ErrInvalid, 0, "it is based on a packet that this receiver has not applied")
	}
	r := reader[H]{
		Decoder: d, view: v, accept: accept, number: -1,
		in:      weave.Reader{Data: data},
		account: engine.Account{Left: d.Binding.Limits.Budget(len(data))},
	}
	var err error
	if v.Coding == Ordinary {
		err = r.ordinaryEntries()
	} else {
		err = r.learnedEntries()
	}
	if err == nil && !r.in.Finish() {
		err = r.malformed()
	}
	if err != nil {
		return Packet[H]{}, err
	}
	r.number = -1
	r.trace(Padding, "")
	return r.packet, nil
}

func (r *reader[H]) ordinaryEntries() error {
	count, ok := r.in.Count()
	if !ok {
		return r.malformed()
	}
	r.trace(Slots, "")
	r.reserve(count)
	for range count {
		gap, ok := r.in.Count()
		r.number += 1 + gap
		if !ok || r.number > SeqMask {
			return r.malformed()
		}
		r.trace(Slots, "")
		lead := learn.Ordinary
		if r.in.Bit() {
			lead = learn.Whole
			if r.in.Bit() {
				lead = learn.Removal
			}
		}
		if err := r.entry(lead); err != nil {
			return err
		}
	}
	return nil
}

// reserve makes room for the entries, but for no more than an honest packet is likely to have.
func (r *reader[H]) reserve(count int) {
	r.packet.Entries = make([]Entry[H], 0, min(count, len(r.view.Slots)))
}

// entry reads what follows the lead of the slot in hand.
func (r *reader[H]) entry(lead learn.Lead) error {
	if r.in.Short {
		return r.malformed()
	}
	r.packet.Entries = append(r.packet.Entries, Entry[H]{Number: r.number, Slot: r.view.Slots[r.number]})
	e := &r.packet.Entries[len(r.packet.Entries)-1]
	base := -1
	if e.Slot != nil && r.view.Back > 0 {
		base = r.view.baseOf(e.Slot)
	}

	var err error
	switch {
	case lead == learn.Removal:
		r.trace(Lead, "")
	case lead == learn.Whole:
		err = r.ordinaryBody(e, nil)
	case base < 0 && lead == learn.Ordinary && r.PassesUnknownBases:
		err = r.passPatch()
	case base < 0:
		err = Refuse(pk.ErrInvalid, r.in.Pos, "slot %d is patched, and has no base", r.number)
	case lead == learn.Ordinary:
		err = r.ordinaryBody(e, e.Slot.states[base].value)
	case base == 0 && r.LacksEarlier:
		err = Refuse(pk.ErrInvalid, r.in.Pos, "slot %d has a learned patch, and its older state is unknown", r.number)
	default:
		err = r.learnedPatch(e, lead, base)
	}
	if err != nil {
		return err
	}
	return r.accept(e, r.in.Pos)
}

// ordinaryBody reads a patch of base, or a whole entity if base is nil.
func (r *reader[H]) ordinaryBody(e *Entry[H], base any) error {
	r.trace(Lead, "")
	e.Value = r.New()
	span := Span{Role: Patch, Base: base}
	if base == nil {
		span.Role = Whole
		base = r.New()
	}
	isPatch := span.Role == Patch
	data, secondAccount := r.in.Rest(), r.account
	body, err := r.Binding.ConsumeOpen(data, base, e.Value, isPatch, &r.account)
	if err == nil && !r.copyValue(e) {
		_, err = r.Binding.ConsumeOpen(data, base, e.Copy, isPatch, &secondAccount)
	}
	if err == nil {
		span.Bits = int(body.Mark().Bits())
		span.Body = data[:body.Pos]
		r.emit(span)
	}
	return r.passBody(body, err)
}

// passPatch moves past an ordinary patch whose base is unknown.
func (r *reader[H]) passPatch() error {
	r.trace(Lead, "")
	data := r.in.Rest()
	_, body, err := r.Binding.TraceOpen(data, nil, true, &r.account, delta.Watcher{Emit: func(engine.Part) {}})
	if err == nil {
		r.emit(Span{Role: Patch, Bits: int(body.Mark().Bits()), Body: data[:body.Pos]})
	}
	return r.passBody(body, err)
}

// copyValue sets e.Copy, and reports whether that has the value already. If not, the body must be
// decoded into it too, and is not charged again. A deep copy would pass through a user's code
// again, which may change a value.
func (r *reader[H]) copyValue(e *Entry[H]) (isCopied bool) {
	if r.Copy == nil {
		e.Copy = r.New()
		return false
	}
	e.Copy = r.Copy(e.Value)
	return true
}

// passBody moves past a body, unless reading it gave an error.
func (r *reader[H]) passBody(body wire.Reader, err error) error {
	if err != nil {
		return fmt.Errorf("replica: slot %d, from byte %d of the data: %w", r.number, r.in.Pos, err)
	}
	if !r.in.PassBody(body) {
		return Refuse(pk.ErrInvalid, r.in.Pos, "unused bits are set in the entity of slot %d", r.number)
	}
	r.trace(Padding, "")
	return nil
}

func (r *reader[H]) malformed() error {
	if r.in.Short {
		return Refuse(pk.ErrTruncated, r.in.Pos, "its data ends early")
	}
	return Refuse(pk.ErrInvalid, r.in.Pos, "a count is too large, or something is left over")
}

// trace tells the tracer of all that has been read since it was last told.
func (r *reader[H]) trace(role Role, path string) {
	if r.Trace != nil {
		r.emit(Span{Role: role, Path: path, Bits: r.in.Used() - r.traced})
	}
}

func (r *reader[H]) emit(span Span) {
	if r.Trace != nil && span.Bits > 0 {
		span.Slot = r.number
		r.traced += span.Bits
		r.Trace(span)
	}
}
