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
// for optional fields. A field that the version lacks counts as a field that is never marked.
type header struct {
	width  uint64 // in bits
	active bool   // there is something to do when reading

	bools   []flag
	flip    uint64 // the bits of the bools whose default is true
	probes  []probe
	tests   []marked
	fills   []preset // for each number
	presets []preset // the fills that no step stores by itself
	empties []emptied
	resets  []marked
}

// A flag is a bool whose bit is all that is sent.
type flag struct {
	offset uintptr
	bit    uint64
}

// A probe marks a field if one word of its memory is not the usual one.
type probe struct {
	offset, size uintptr
	usual, bit   uint64
}

// A preset stores a number by its mark. Where a body follows, a step overwrites it.
type preset struct {
	offset, size    uintptr
	bit             uint64
	unmarked, other uint64
}

// An emptied is a pointer, string or slice, which is nil or empty if it is not marked.
type emptied struct {
	offset uintptr
	bit    uint64
	holder holder
}

type holder uint8

const (
	noHolder holder = iota
	pointerHolder
	stringHolder
	sliceHolder
)

// A marked is a field that takes a call to test or to reset.
type marked struct {
	field  *plan.Field
	offset uintptr
	bit    uint64 // 0 for a field of another version
}

// packBools returns the marks of the bools in the record at p.
func (h *header) packBools(p unsafe.Pointer) uint64 {
	marks := h.flip
	for _, f := range h.bools {
		marks ^= f.bit * uint64(*(*byte)(unsafe.Add(p, f.offset)))
	}
	return marks
}

func (h *header) unpackBools(p unsafe.Pointer, marks uint64) {
	marks ^= h.flip
	for _, f := range h.bools {
		*(*bool)(unsafe.Add(p, f.offset)) = marks&f.bit != 0
	}
}

// probe returns the marks that one load settles.
func (h *header) probe(p unsafe.Pointer) (marks uint64) {
	for _, t := range h.probes {
		differs := mem.Load(unsafe.Add(p, t.offset), t.size) ^ t.usual
		marks |= t.bit & uint64(int64(differs|-differs)>>63) // a branch here would be hard to predict
	}
	return marks
}

// test adds the other marks, unless a value has no code to judge by.
func (h *header) test(p unsafe.Pointer, marks uint64) (_ uint64, ok bool) {
	for _, t := range h.tests {
		set, ok := t.field.Marked(unsafe.Add(p, t.offset))
		if !ok {
			return 0, false
		}
		if set {
			marks |= t.bit
		}
	}
	return marks, true
}

func fill(presets []preset, p unsafe.Pointer, marks uint64) {
	for i := range presets {
		f := &presets[i]
		v, other := f.unmarked, f.other
		if marks&f.bit != 0 {
			v = other
		}
		mem.Store(unsafe.Add(p, f.offset), f.size, v)
	}
}

func (h *header) empty(p unsafe.Pointer, marks uint64) {
	for _, e := range h.empties {
		switch at := unsafe.Add(p, e.offset); {
		case marks&e.bit != 0:
		case e.holder == pointerHolder:
			*(*unsafe.Pointer)(at) = nil
		case e.holder == stringHolder:
			*(*string)(at) = ""
		default:
			mem.SetLength(at, 0)
		}
	}
}

func (h *header) reset(p unsafe.Pointer, marks uint64) bool {
	for _, m := range h.resets {
		switch at := unsafe.Add(p, m.offset); {
		case marks&m.bit != 0:
			if m.field.Presence == desc.Flag && !m.field.SetFlagged(at) {
				return false
			}
		case m.bit == 0:
			m.field.SetAbsent(at)
		default:
			m.field.SetUnmarked(at)
		}
	}
	return true
}

// holderOf says what n is, if it decodes to nil or empty when it is not sent.
func holderOf(n *plan.Node) holder {
	switch t := n.Desc.(type) {
	case *desc.Pointer:
		return pointerHolder
	case *desc.Slice:
		return sliceHolder
	case *desc.String:
		if t.IsBytes {
			return sliceHolder
		} else if n.Default == nil || n.Default.Text == "" {
			return stringHolder
		}
	case desc.Coded, *desc.Time, *desc.Const, *desc.Padding, desc.Opaque, *desc.Struct, *desc.Array, *desc.Map, *desc.Union:
	}
	return noHolder
}

// word returns the offset of a word that is zero exactly if e is nil or empty.
func (e emptied) word() uintptr {
	if e.holder == pointerHolder {
		return e.offset
	}
	return e.offset + mem.LengthOffset
}

// add gives f, which lies at offset, the next bit of the header, and returns it.
func (h *header) add(f *plan.Field, offset uintptr) (bit uint64) {
	bit = 1 << h.width
	h.width++
	h.active = true
	if n, ok := f.Type.(*desc.Number); ok && f.Presence == desc.Flag && n.Go.Family == quant.Bool {
		h.bools = append(h.bools, flag{offset, bit})
		h.flip |= bit * n.Default.Raw
		return bit
	}
	h.addDecoding(f, offset, bit)
	if e := (emptied{offset, bit, holderOf(f.Node)}); e.holder != noHolder {
		h.probes = append(h.probes, probe{offset: e.word(), size: mem.WordSize, bit: bit})
	} else if numbers := zeroNumbers(f, offset); numbers != nil {
		for _, n := range numbers {
			h.probes = append(h.probes, probe{offset: n.offset, size: n.size, bit: bit})
		}
	} else if t, ok := probeFor(f); ok {
		t.offset = offset
		t.bit = bit
		h.probes = append(h.probes, t)
	} else {
		h.tests = append(h.tests, marked{f, offset, bit})
	}
	return bit
}

// maxProbed is the most numbers of a struct that are quicker to load than to walk.
const maxProbed = 8

// zeroNumbers returns the presets that zero f, if it is a small omitzero struct of
// nothing but numbers.
func zeroNumbers(f *plan.Field, offset uintptr) (numbers []preset) {
	r := f.Node.Fields
	isSmallStruct := r != nil && r.Absent == nil && len(r.Fields) <= maxProbed
	if f.Presence != desc.NotZero || !isSmallStruct {
		return nil
	}
	for _, inner := range r.Fields {
		if !desc.Is[*desc.Number](inner.Type) || inner.If != nil {
			return nil
		}
		numbers = append(numbers, preset{offset: offset + inner.Offset, size: inner.Node.Size})
	}
	return numbers
}

// probeFor returns the probe of a number, if no value but its usual one has
// the usual one's code.
func probeFor(f *plan.Field) (t probe, ok bool) {
	n, ok := f.Type.(*desc.Number)
	if !ok || f.Presence == desc.Flag { // no step checks a flag, so its test must
		return t, false
	}
	t.size = n.Go.Size
	if f.Presence == desc.NotZero {
		return t, true
	}
	t.usual = n.Default.Raw & wire.Mask(uint(t.size)*8)
	rounds := n.Mode == quant.Quantised || n.Mode == quant.IEEE && n.Format.Width < uint(t.size)*8
	return t, !n.Alters() && !rounds
}

// addDecoding notes what to store in f when bit is clear, and in a flag when it is set.
func (h *header) addDecoding(f *plan.Field, offset uintptr, bit uint64) {
	h.active = true
	if n, ok := f.Type.(*desc.Number); ok {
		number := preset{offset: offset, size: n.Go.Size, bit: bit}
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
	if holder := holderOf(f.Node); holder != noHolder {
		h.empties = append(h.empties, emptied{offset, bit, holder})
	} else {
		h.resets = append(h.resets, marked{f, offset, bit})
	}
}

// wideRecords is the op of a record whose header does not fit a register. Its
// parts are detached programs, whose headers all come before their bodies.
var wideRecords = op{touchesBits: true,
	put: func(w out, it *item, p unsafe.Pointer, at scope) out {
		record := unsafe.Add(p, it.offset)
		for _, part := range it.extra.parts {
			if w.lacks(storeSize) {
				w = w.grow(storeSize)
				if w.declined() {
					return w
				}
			}
			w = w.bits(part.HeaderBits(record), part.header.width)
		}
		for _, part := range it.extra.parts {
			w = w.call(&part.whole, record, at)
		}
		return w
	},
	get: func(r in, it *item, p unsafe.Pointer, src source) in {
		marks := r
		r = r.skip(it.width)
		for _, part := range it.extra.parts {
			if r.declined() {
				return r
			}
			src.header, marks = marks.window(marks.peek(src.tail)), marks.skip(part.header.width)
			r = part.whole.get(r, part.whole.first, unsafe.Add(p, it.offset), src)
		}
		return r
	},
}
