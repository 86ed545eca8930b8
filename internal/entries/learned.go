package entries

import (
	"slices"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/delta"
	"github.com/pkwire/pk/internal/learn"
)

// This file reads the packets that use a model.

func (r *reader[H]) learnedEntries() error {
	earlier, err := r.findModel()
	if err != nil {
		return err
	}
	if !r.readList() {
		return r.malformed()
	}
	r.trace(Slots, "")
	r.numbers = Difference(r.numbers[:0], earlier, r.listed)
	r.reserve(len(r.numbers))
	for _, number := range r.numbers {
		r.number = int(number)
		if err := r.entry(r.packet.model.ReadLead(&r.in)); err != nil {
			return err
		}
	}
	return nil
}

// findModel sets the packet's model. It returns the slots from which the packet's list differs.
func (r *reader[H]) findModel() (earlier []int32, err error) {
	if r.view.Coding == NamedModel {
		id := uint32(r.in.Bits(32))
		r.trace(ModelID, "")
		i := slices.IndexFunc(r.models, func(m *learn.Model) bool { return m.ID == id })
		switch {
		case r.in.Short:
			return nil, r.malformed()
		case i < 0:
			return nil, Refuse(pk.ErrInvalid, 0, "it needs model %08x; give that to the receiver before the sender", id)
		}
		r.packet.model = r.models[i]
		return nil, nil
	}

	i := slices.IndexFunc(r.view.learned, func(p learnedPacket) bool { return p.seq == r.view.acknowledged() })
	if r.view.Back == 0 || i < 0 {
		return nil, Refuse(pk.ErrInvalid, 0, "it takes its model from a packet that had none")
	}
	r.packet.model = r.view.learned[i].model
	if r.in.Bit() {
		earlier = r.view.learned[i].slots
	}
	return earlier, nil
}

// readList reads rising slots into r.listed.
func (r *reader[H]) readList() bool {
	r.listed = r.listed[:0]
	count, ok := r.in.Count()
	for number := -1; ok && len(r.listed) < count; {
		var gap int
		gap, ok = r.in.Count()
		number += 1 + gap
		ok = ok && number <= SeqMask
		r.listed = append(r.listed, int32(number))
	}
	return ok
}

// Difference appends the numbers that just one of two rising lists has, in rising order.
func Difference(dst, a, b []int32) []int32 {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] == b[0]:
			a, b = a[1:], b[1:]
		case a[0] < b[0]:
			dst = append(dst, a[0])
			a = a[1:]
		default:
			dst = append(dst, b[0])
			b = b[1:]
		}
	}
	return append(append(dst, a...), b...)
}

// learnedPatch reads a learned patch, whose base is the slot's state at the given index.
func (r *reader[H]) learnedPatch(e *Entry[H], lead learn.Lead, index int) error {
	base := r.withCodes(&e.Slot.states[index])
	older := r.withCodes(&e.Slot.states[max(index-1, 0)])
	if older.form != base.form {
		older = base
	}
	form := r.packet.model.Form(int(base.form))
	hasMask := form != nil
	if hasMask {
		r.marked, hasMask = form.ReadMask(&r.in, lead, r.marked[:0])
	}
	if !hasMask {
		return Refuse(pk.ErrInvalid, r.in.Pos, "the model has no mask for lead %d and the entity of slot %d", lead, r.number)
	}
	r.trace(Lead, "")

	var traceMiss func(path string)
	if r.Trace != nil {
		traceMiss = func(path string) { r.trace(Miss, path) }
	}
	r.step.Older, r.step.Base = older.codes, base.codes
	r.step.Span = int64(learn.Ticks(base.tick, r.view.Tick))
	r.step.Gap = int64(learn.Ticks(older.tick, base.tick))
	change := delta.Change{Form: int(base.form), Marked: r.marked, Codes: slices.Clone(base.codes)}
	form.ReadCodes(&r.in, &r.step, change.Marked, change.Codes, traceMiss)
	if r.in.Short {
		return r.malformed()
	}
	// In any other form, the rest may bring codes or take them away.
	if r.divided.OnlyCodes(change.Form) {
		e.form, e.codes = base.form, change.Codes
	}
	return r.rest(e, change, base.value)
}

func (r *reader[H]) withCodes(s *state) *state {
	if s.codes == nil {
		form, codes := r.divided.Codes(nil, s.value)
		s.form, s.codes = int32(form), codes
	}
	return s
}

// rest reads the rest of a learned patch, and builds the entity.
func (r *reader[H]) rest(e *Entry[H], change delta.Change, base any) error {
	if r.Copy != nil {
		e.Value = r.Copy(base)
		if r.divided.StoreCodes(change, e.Value) {
			e.Copy = r.Copy(e.Value)
			return nil
		}
	}
	var traceRest func(path string, bits int)
	if r.Trace != nil {
		traceRest = func(path string, bits int) { r.emit(Span{Role: Rest, Path: path, Bits: bits}) }
	}
	e.Value = r.New()
	e.Base = base
	data, secondAccount := r.in.Rest(), r.account
	body, err := r.divided.ConsumeRest(data, change, base, e.Value, &r.account, traceRest)
	if err == nil && !r.copyValue(e) {
		_, err = r.divided.ConsumeRest(data, change, base, e.Copy, &secondAccount, nil)
	}
	return r.passBody(body, err)
}
