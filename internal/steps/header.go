package steps

import (
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// A header works out a record's header bits, its marks, before any step runs.
// When reading, it stores all that the marks settle, so that no op needs a twin
// for optional fields. A field that the version lacks is one that is never marked.
type header struct {
	width  uint64 // in bits
	active bool   // there is something to do when reading

	probes []probe
	tests  []marked
	fills  []fill
	resets []marked
}

// A probe marks a field if one word of its memory is not the usual one.
type probe struct {
	offset, size uintptr
	usual        uint64
	forbidden    uint64 // bits in which a flag may not differ from that
	bit          uint64
}

// A fill stores a number by its mark. Where a body follows, a step overwrites it.
type fill struct {
	offset, size    uintptr
	bit             uint64
	unmarked, other uint64
	isBool          bool
}

// A marked is a field that takes a call to test or to reset.
type marked struct {
	field  *plan.Field
	offset uintptr
	bit    uint64 // 0 for a field of another version

	// If hasWord, the field needs no reset while the word at this offset is zero.
	word    uintptr
	hasWord bool
}

// probe returns the marks that one load settles, and bits that are set if a
// flag is out of range.
func (h *header) probe(p unsafe.Pointer) (marks, bad uint64) {
	for i := range h.probes {
		t := &h.probes[i]
		differs := mem.Load(unsafe.Add(p, t.offset), t.size) ^ t.usual
		bad |= differs & t.forbidden
		marks |= t.bit & uint64(int64(differs|-differs)>>63)
	}
	return marks, bad
}

// test adds the other marks to what probe returned.
func (h *header) test(p unsafe.Pointer, marks, bad uint64) (_, _ uint64) {
	for i := range h.tests {
		t := &h.tests[i]
		set, ok := t.field.Marked(unsafe.Add(p, t.offset))
		if set {
			marks |= t.bit
		}
		if !ok {
			bad = 1
		}
	}
	return marks, bad
}

func (h *header) fill(p unsafe.Pointer, marks uint64) {
	for i := range h.fills {
		f := &h.fills[i]
		v, other := f.unmarked, f.other
		if marks&f.bit != 0 {
			v = other
		}
		mem.Store(unsafe.Add(p, f.offset), f.size, v)
	}
}

// settled reports whether reset has nothing to do.
func (h *header) settled(p unsafe.Pointer, marks uint64) bool {
	for i := range h.resets {
		if m := &h.resets[i]; !m.hasWord || *(*uintptr)(unsafe.Add(p, m.word)) != 0 && marks&m.bit == 0 {
			return false
		}
	}
	return true
}

func (h *header) reset(p unsafe.Pointer, marks uint64) bool {
	for i := range h.resets {
		m := &h.resets[i]
		switch at := unsafe.Add(p, m.offset); {
		case marks&m.bit != 0:
			if m.field.Presence == desc.Flag && !m.field.SetFlagged(at) {
				return false
			}
		case m.hasWord && *(*uintptr)(unsafe.Add(p, m.word)) == 0:
		case m.bit == 0:
			m.field.SetAbsent(at)
		default:
			m.field.SetUnmarked(at)
		}
	}
	return true
}

// emptyWord returns the offset in a value of a word that is zero exactly if the
// value is what it decodes to when it is not sent.
func emptyWord(n *plan.Node) (offset uintptr, ok bool) {
	switch n.Desc.(type) {
	case *desc.Pointer, *desc.Union:
		return 0, true
	case *desc.String, *desc.Slice:
		return mem.LengthOffset, n.Default == nil || n.Default.Text == ""
	case desc.Coded, *desc.Time, *desc.Const, *desc.Padding, desc.Opaque, *desc.Struct, *desc.Array, *desc.Map:
	}
	return 0, false
}

// add gives f, which lies at offset, the next bit of the header, and returns it.
func (h *header) add(f *plan.Field, offset uintptr) (bit uint64) {
	bit = 1 << h.width
	h.width++
	h.addDecoding(f, offset, bit)
	if word, ok := emptyWord(f.Node); ok {
		h.probes = append(h.probes, probe{offset: offset + word, size: mem.WordSize, bit: bit})
	} else if numbers := zeroNumbers(f, offset); numbers != nil {
		for _, n := range numbers {
			h.probes = append(h.probes, probe{offset: n.offset, size: n.size, bit: bit})
		}
	} else if t, ok := probeFor(f); ok {
		t.offset, t.bit = offset, bit
		h.probes = append(h.probes, t)
	} else {
		h.tests = append(h.tests, marked{field: f, offset: offset, bit: bit})
	}
	return bit
}

// maxProbed is the most numbers of a struct that are quicker to load than to walk.
const maxProbed = 8

// zeroNumbers returns the fills that zero f, if it is a small omitzero struct of
// nothing but numbers.
func zeroNumbers(f *plan.Field, offset uintptr) (numbers []fill) {
	r := f.Node.Fields
	if f.Presence != desc.NotZero || r == nil || r.Absent != nil || len(r.Fields) > maxProbed {
		return nil
	}
	for _, inner := range r.Fields {
		if !desc.Is[*desc.Number](inner.Type) || inner.If != nil {
			return nil
		}
		numbers = append(numbers, fill{offset: offset + inner.Offset, size: inner.Node.Size})
	}
	return numbers
}

// probeFor returns the probe of a number, if no value but its usual one has
// the usual one's code.
func probeFor(f *plan.Field) (t probe, ok bool) {
	n, ok := f.Type.(*desc.Number)
	if !ok {
		return t, false
	}
	if t.size = n.Go.Size; f.Presence == desc.NotZero {
		return t, true
	}
	goMask := wire.Mask(uint(t.size) * 8)
	t.usual = n.Default.Raw & goMask
	if f.Presence == desc.Flag {
		// No step checks a flag, so its probe must: the other value differs in one bit.
		other, _ := n.Value(n.Default.Code ^ 1)
		differs := (other ^ n.Default.Raw) & goMask
		t.forbidden = ^differs
		return t, !n.Clamp && differs&(differs-1) == 0
	}
	rounds := n.Mode == quant.Quantised || n.Mode == quant.IEEE && n.Format.Width < uint(t.size)*8
	return t, !n.Clamp && !rounds
}

// addDecoding notes what to store in f when bit is clear, and in a flag when it is set.
func (h *header) addDecoding(f *plan.Field, offset uintptr, bit uint64) {
	h.active = true
	if n, ok := f.Type.(*desc.Number); ok {
		number := fill{offset: offset, size: n.Go.Size, bit: bit, isBool: n.Go.Family == quant.Bool}
		if n.Default != nil {
			number.unmarked = n.Default.Raw
		}
		if f.Presence == desc.Flag {
			number.other, _ = n.Value(n.Default.Code ^ 1)
		}
		h.fills = append(h.fills, number)
		return
	}
	if numbers := zeroNumbers(f, offset); numbers != nil && bit != 0 {
		h.fills = append(h.fills, numbers...)
		return
	}
	word, hasWord := emptyWord(f.Node)
	h.resets = append(h.resets, marked{f, offset, bit, offset + word, hasWord})
}

// wideRecords is the op of a record whose header does not fit a register. Its
// parts are detached programs, whose headers all come before their bodies.
var wideRecords = op{touchesBits: true,
	put: func(s *step, w out, p unsafe.Pointer, at scope) out {
		for i := range s.items {
			it := &s.items[i]
			for _, part := range it.extra.parts {
				if w.lacks(wide) {
					if w = w.grow(wide); w.declined() {
						return w
					}
				}
				w = w.bits(part.Marks(unsafe.Add(p, it.offset)), part.header.width)
			}
			for _, part := range it.extra.parts {
				w = part.put(w, unsafe.Add(p, it.offset), 1, at)
			}
		}
		return w
	},
	get: func(s *step, r in, p unsafe.Pointer, st *state) in {
		for i := range s.items {
			it, marks := &s.items[i], r
			r = r.skip(it.width)
			for _, part := range it.extra.parts {
				if r.declined() {
					return r
				}
				st.header, marks = marks.window(marks.peek()), marks.skip(part.header.width)
				r = part.get(r, unsafe.Add(p, it.offset), 1, st)
			}
		}
		return r
	},
}
