package replica

import (
	"github.com/pkwire/pk/internal/delta"
	"github.com/pkwire/pk/internal/learn"
	"github.com/pkwire/pk/internal/wire"
)

// A body is what an entry says of its entity. It is the same for every client that gets it.
type body struct {
	// data starts with the bits of a learned patch, if it is one. The bytes that follow
	// those have one flag byte whose top free bits are unused.
	data        []byte
	flag        int32 // the index of that byte, among the bytes that follow
	learnedBits uint16
	free        uint8

	// lead is AnyMask for every learned patch, whose true lead is among its bits.
	lead learn.Lead
}

// wholeBody returns the body that has the message of an entity, as w has written it.
func wholeBody(w wire.Writer) body {
	return body{data: w.Buf, flag: int32(w.Flag), free: uint8(w.Free), lead: learn.Whole}
}

// bytes returns what follows the bits of a learned patch.
func (b *body) bytes() []byte { return b.data[(int(b.learnedBits)+7)/8:] }

// size returns the bits that b takes, without a lead that is not among them.
func (b *body) size() int { return int(b.learnedBits) + 8*len(b.bytes()) - int(b.free) }

// A patch leads from a baseline to the newest state. It never changes within its tick.
type patch struct {
	next *patch // of the same baseline
	key  patchKey
	body body // its lead is Whole if no patch is worth sending
}

// A patchKey is all that a learned patch depends on, beside its baseline and the newest
// state. It is zero for an ordinary patch that is made with no model.
type patchKey struct {
	model *learn.Model

	// olderAge is the ticks since the older state began, or 0 if the sender does not have it.
	olderAge  uint64
	span, gap uint8
}

// A patchMaker makes the patches that a sender is the first to need, and shares them through
// their baselines. Only one sender uses it at a time, so its memory for them needs no lock.
type patchMaker[K comparable, T any] struct {
	track *track[K, T]

	// These hold the patches of one tick. When they grow, earlier patches stay where they are.
	tick  uint64
	made  []patch
	bytes []byte

	// These are scratch.
	ordinary   wire.Writer
	learned    []byte
	describer  describer[T]
	codeDiffer delta.CodeDiffer
}

// A route is the states from which the patch for one client is made.
type route[T any] struct {
	from, to *state[T] // from is nil if there can be no patch

	// older is nil if there can be no learned patch, as when the sender cannot tell which state
	// the client will take for the older one.
	older     *state[T]
	span, gap uint8

	hasCodes bool // from and to both have their codes, and are of one form
}

// find sets the zero route to the one that leads the client of sl to a state, in the given tick.
func (r *route[T]) find(sl *slot[T], to *state[T], tick uint64, needsOlder bool) {
	from := sl.baseline.kept()
	if from == nil || !from.patchable || !to.patchable {
		return
	}
	r.from, r.to = from, to
	r.hasCodes = from.form == to.form && len(from.codes) > 0 && len(to.codes) > 0
	if !needsOlder {
		return
	}
	held := sl.older
	if held == (holding[T]{}) {
		held = sl.baseline
	}
	if older := held.kept(); older != nil && older.patchable {
		r.older = older
		r.span = learn.Ticks(uint32(sl.baseline.tick), uint32(tick))
		r.gap = learn.Ticks(uint32(held.tick), uint32(sl.baseline.tick))
	}
}

// body returns the shortest encoding of the newest state of e, by the given route. The model is
// nil if the packet has none.
func (m *patchMaker[K, T]) body(e *entity[K, T], r *route[T], model *learn.Model) *body {
	from := r.from
	if from == nil {
		return &e.whole
	}
	key := patchKey{model: model, span: r.span, gap: r.gap}
	if r.older != nil {
		key.olderAge = m.track.tick - r.older.tick + 1
	}

	var first *patch
	if from.patchedAt.Load() == m.track.tick {
		first = from.patches.Load()
	}
	p := first
	for p != nil && p.key != key {
		p = p.next
	}
	if p == nil {
		p = m.newPatch()
		p.next, p.key = first, key
		m.encode(&p.body, r, model)
		// If two senders get here at once, one's patch is left out of the list, which is harmless.
		from.patches.Store(p)
		from.patchedAt.Store(m.track.tick)
	}
	if p.body.lead == learn.Whole {
		return &e.whole
	}
	return &p.body
}

// newPatch returns a zero patch that lasts until the next commit.
func (m *patchMaker[K, T]) newPatch() *patch {
	if m.tick != m.track.tick {
		m.tick = m.track.tick
		m.made = m.made[:0]
		m.bytes = m.bytes[:0]
	}
	m.made = append(m.made, patch{})
	return &m.made[len(m.made)-1]
}

// encode sets b to the shortest patch, or gives it the lead Whole if the whole entity is shorter.
func (m *patchMaker[K, T]) encode(b *body, r *route[T], model *learn.Model) {
	b.lead = learn.Whole
	bestBits := leadBits(model, learn.Whole) + int(r.to.wholeBits)
	ordinaryLead := leadBits(model, learn.Ordinary)
	if r.older != nil {
		learned, leastOrdinary, ok := m.encodeLearned(r, model)
		if size := int(learned.Mark().Bits() + m.describer.rest.Mark().Bits()); ok && size < bestBits {
			m.fill(b, learn.AnyMask, &learned, &m.describer.rest)
			bestBits = size
			if size <= ordinaryLead+leastOrdinary {
				return
			}
		}
	}

	if m.encodeOrdinary(r) && ordinaryLead+int(m.ordinary.Mark().Bits()) < bestBits {
		m.fill(b, learn.Ordinary, &wire.Writer{}, &m.ordinary)
	}
}

// fill sets b to a copy of some learned bits, and of the bytes that follow them.
func (m *patchMaker[K, T]) fill(b *body, lead learn.Lead, learned, bytes *wire.Writer) {
	start := len(m.bytes)
	if len(learned.Buf) > 0 {
		m.bytes = append(m.bytes, learned.Buf...)
	}
	m.bytes = append(m.bytes, bytes.Buf...)
	b.data = m.bytes[start:]
	b.flag, b.free = int32(bytes.Flag), uint8(bytes.Free)
	b.learnedBits = uint16(learned.Mark().Bits())
	b.lead = lead
}

// encodeOrdinary leaves the ordinary patch in m.ordinary, and reports whether there is one.
func (m *patchMaker[K, T]) encodeOrdinary(r *route[T]) (ok bool) {
	m.ordinary.Rewind(wire.Mark{})
	divided, form := m.track.divided, int(r.to.form)
	if r.hasCodes && divided.DiffersByCodes(form) {
		return m.codeDiffer.Write(&m.ordinary, divided, form, r.from.codes, r.to.codes)
	}
	m.ordinary, ok = m.track.coder.binding.AppendPatch(m.ordinary.Buf, &r.from.value, &r.to.value)
	return ok
}

// encodeLearned returns the bits of the learned patch, whose rest it leaves in the describer. It
// also returns a number of bits that the ordinary patch needs at least.
func (m *patchMaker[K, T]) encodeLearned(r *route[T], model *learn.Model) (learned wire.Writer, leastOrdinary int, ok bool) {
	m.track.wantCodes()
	d := &m.describer
	if !d.describe(m.track.divided, r.older, r.from, r.to) {
		return learned, 0, false
	}
	form := model.Form(d.change.Form)
	if form == nil {
		return learned, 0, false
	}
	d.step.Span = int64(r.span)
	d.step.Gap = int64(r.gap)
	learned.Buf = m.learned[:0]
	form.Append(&learned, &d.step, d.change.Marked, d.change.Codes)
	m.learned = learned.Buf
	return learned, int(d.rest.Mark().Bits()) + form.LeastOrdinary(d.step.Base, d.change.Codes, d.change.Marked), true
}

// A describer finds what a learned patch says. It keeps its memory from one change to the next.
type describer[T any] struct {
	step   learn.Step // but for its span and gap
	change delta.Change
	rest   wire.Writer

	scratch [3][]uint32 // for the codes of states that have none
}

// describe fills in d for the change from one state to another. It fails if there is no learned patch.
func (d *describer[T]) describe(divided *delta.Divided, older, from, to *state[T]) (ok bool) {
	var baseForm, olderForm int
	d.change.Form, d.change.Codes = to.codesIn(divided, &d.scratch[0])
	baseForm, d.step.Base = from.codesIn(divided, &d.scratch[1])
	olderForm, d.step.Older = older.codesIn(divided, &d.scratch[2])
	if baseForm != d.change.Form {
		return false
	}
	if olderForm != baseForm {
		d.step.Older = d.step.Base
	}
	d.rest, ok = divided.AppendRest(d.rest.Buf[:0], &d.change, d.step.Base, &from.value, &to.value)
	return ok
}
