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

// ordinaryBody returns the body that has the bytes of w.
func ordinaryBody(lead learn.Lead, w wire.Writer) body {
	return body{data: w.Buf, flag: int32(w.Flag), free: uint8(w.Free), lead: lead}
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

// A patchMaker makes the patches that one sender is the first to need, and shares them
// through their baselines. Each sender has its own memory for them, so it takes no lock.
type patchMaker[K comparable, T any] struct {
	track *track[K, T]

	// These hold the patches of one tick. When they grow, earlier patches stay where they are.
	tick  uint64
	made  []patch
	bytes []byte

	// These are scratch.
	ordinary, learned, rest []byte
	step                    learn.Step
	change                  delta.Change
}

// body returns the shortest encoding of the newest state of e, for the client that has sl.
// The model is nil if the packet has none.
func (m *patchMaker[K, T]) body(e *entity[K, T], sl *slot[T], model *learn.Model) *body {
	from := sl.baseline.kept()
	if from == nil {
		return &e.whole
	}
	key := patchKey{model: model}
	var older *state[T]
	if model != nil {
		older = m.completeKey(&key, sl)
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
		p = m.keep(patch{first, key, m.encode(key, older, from, e.newest)})
		// If two senders get here at once, one's patch is left out of the list, which is harmless.
		from.patches.Store(p)
		from.patchedAt.Store(m.track.tick)
	}
	if p.body.lead == learn.Whole {
		return &e.whole
	}
	return &p.body
}

// completeKey fills in the key of a learned patch for sl, and returns its older state. That is
// nil if the sender cannot tell what the client will take for it.
func (m *patchMaker[K, T]) completeKey(key *patchKey, sl *slot[T]) *state[T] {
	held := sl.older
	if held == (holding[T]{}) {
		held = sl.baseline
	}
	older := held.kept()
	if older == nil || !older.patchable {
		return nil
	}
	key.olderAge = m.track.tick - older.tick + 1
	key.span = learn.Ticks(uint32(sl.baseline.tick), uint32(m.track.tick))
	key.gap = learn.Ticks(uint32(held.tick), uint32(sl.baseline.tick))
	return older
}

// keep returns a copy of p that lasts until the next commit.
func (m *patchMaker[K, T]) keep(p patch) *patch {
	if m.tick != m.track.tick {
		m.tick = m.track.tick
		m.made = m.made[:0]
		m.bytes = m.bytes[:0]
	}
	start := len(m.bytes)
	m.bytes = append(m.bytes, p.body.data...)
	p.body.data = m.bytes[start:]
	m.made = append(m.made, p)
	return &m.made[len(m.made)-1]
}

// encode returns the shortest patch in scratch memory, or a body whose lead is Whole if the
// whole entity is shorter. With no older state, it makes no learned patch.
func (m *patchMaker[K, T]) encode(key patchKey, older, from, to *state[T]) body {
	best := body{lead: learn.Whole}
	if !from.patchable || !to.patchable {
		return best
	}
	bestBits := leadBits(key.model, learn.Whole) + int(to.wholeBits)
	ordinaryLead := leadBits(key.model, learn.Ordinary)
	if older != nil {
		learned, leastOrdinary, ok := m.encodeLearned(key, older, from, to)
		if ok && learned.size() < bestBits {
			best = learned
			bestBits = learned.size()
			if bestBits <= ordinaryLead+leastOrdinary {
				return best
			}
		}
	}

	w, ok := m.track.coder.binding.AppendPatch(m.ordinary[:0], &from.value, &to.value)
	m.ordinary = w.Buf
	if ordinary := ordinaryBody(learn.Ordinary, w); ok && ordinaryLead+ordinary.size() < bestBits {
		return ordinary
	}
	return best
}

// encodeLearned returns the learned patch, and a number of bits that the ordinary patch needs at least.
func (m *patchMaker[K, T]) encodeLearned(key patchKey, older, from, to *state[T]) (learned body, leastOrdinary int, ok bool) {
	rest, ok := describeChange(m.track.divided, &m.step, &m.change, m.rest[:0], older, from, to)
	m.rest = rest.Buf
	form := key.model.Form(m.change.Form)
	if !ok || form == nil {
		return body{}, 0, false
	}
	m.step.Span = int64(key.span)
	m.step.Gap = int64(key.gap)
	bits := wire.Writer{Buf: m.learned[:0]}
	form.Append(&bits, &m.step, m.change.Marked, m.change.Codes)
	m.learned = append(bits.Buf, rest.Buf...)

	learned = ordinaryBody(learn.AnyMask, rest)
	learned.data = m.learned
	learned.learnedBits = uint16(bits.Mark().Bits())
	return learned, int(rest.Mark().Bits()) + form.LeastOrdinary(m.step.Base, m.change.Codes, m.change.Marked), true
}

// describeChange puts the codes of three states in step and change, whose memory it reuses, and
// finds the marks. It appends the rest of the patch to dst. It fails if there is no learned patch.
func describeChange[T any](d *delta.Divided, step *learn.Step, change *delta.Change, dst []byte, older, from, to *state[T]) (rest wire.Writer, ok bool) {
	var baseForm, olderForm int
	change.Form, change.Codes = d.Codes(change.Codes, &to.value)
	baseForm, step.Base = d.Codes(step.Base, &from.value)
	if baseForm != change.Form {
		return wire.Writer{Buf: dst}, false
	}
	olderForm, step.Older = d.Codes(step.Older, &older.value)
	if olderForm != baseForm {
		step.Older = append(step.Older[:0], step.Base...)
	}
	return d.AppendRest(dst, change, step.Base, &from.value, &to.value)
}
