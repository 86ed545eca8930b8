package steps

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/wire"
)

// A cellRun does what a program does, with no call for each step, if that
// program has only copies, bit fields and short strings. Most entities and tiles
// are of that kind, and take a third less time so. It leaves to the program any
// record that is out of the ordinary.
type cellRun struct {
	size   uintptr // of a record
	room   int     // that a record needs, but for the bytes of its strings
	width  uint64  // of the header
	probes []windowProbe
	flags  []fill // of bools
	cells  []runCell
}

// A windowProbe is a probe that loads 8 bytes, whatever the size of its field.
type windowProbe struct {
	window           uintptr
	mask, usual, bit uint64
}

type cellKind uint8

const (
	longCell cellKind = iota // a copy of 16 bytes or more
	wordCell                 // a copy of a number
	bitsCell
	textCell
)

type runCell struct {
	kind                 cellKind
	guard                uint64
	offset, size         uintptr
	low, span, base      uint64 // as in an item; a text's span is its short
	mask, width, missing uint64 // missing is what an unmarked number decodes to
	window               uintptr
	shift, goMask        uint64
}

// newCellRun returns the cellRun of pr, or nil. Its loads may cover any of a
// record's memory, so the record must have no skipped field.
func newCellRun(pr *Program) *cellRun {
	h := &pr.header
	if !mem.LittleEndian || pr.size < wide || pr.detached || len(h.tests) > 0 || len(pr.steps)+int(h.width) < 2 {
		return nil
	}
	run := &cellRun{size: pr.size, room: 2 * wide, width: h.width}
	for _, t := range h.probes {
		window := min(t.offset, pr.size-wide)
		shift := 8 * (t.offset - window)
		run.probes = append(run.probes, windowProbe{window, wire.Mask(uint(t.size)*8) << shift, t.usual << shift, t.bit})
	}
	var guards uint64
	for _, s := range pr.steps {
		if guards |= s.guard; s.guard != 0 && len(s.items) > 1 {
			return nil
		}
		for _, it := range s.items {
			if run.room += wide; !run.add(&s, it, h) {
				return nil
			}
		}
	}
	for _, f := range h.fills {
		if f.bit&guards == 0 && (f.bit == 0 || !f.isBool) {
			return nil
		} else if f.bit&guards == 0 {
			run.flags = append(run.flags, f)
		}
	}
	if len(run.flags)+bits.OnesCount64(guards) != len(h.fills)+len(h.resets) {
		return nil
	}
	return run
}

func (run *cellRun) add(s *step, it item, h *header) bool {
	c := runCell{guard: s.guard, offset: it.offset, size: it.size, low: it.low, span: it.span, base: it.base, mask: it.mask, width: it.width}
	// A guarded cell must be the whole of its field, so that it can fill that in.
	filled := s.guard == 0
	for _, f := range h.fills {
		if f.bit == s.guard && f.offset == it.offset && f.size == it.size {
			c.missing, filled = f.unmarked, true
		}
	}
	switch {
	case s.kind == &texts && it.short > 0:
		c.kind, c.span = textCell, it.short
		filled = filled || slices.ContainsFunc(h.resets, func(m marked) bool { return m.bit == s.guard && m.hasWord && m.field == it.field })
	case s.kind == &bitInts:
		c.kind = bitsCell
	case s.kind == &copies && it.size >= 16:
		run.room += int(it.size)
	case s.kind == &copies:
		c.kind, c.size = wordCell, min(wide, uintptr(1)<<(bits.Len(uint(it.size))-1))
	default:
		return false
	}
	c.window = min(c.offset, run.size-wide)
	c.shift, c.goMask = 8*uint64(c.offset-c.window), wire.Mask(8*uint(c.size))
	if run.cells = append(run.cells, c); c.kind == wordCell && c.size < it.size {
		it.offset, it.size, run.room = it.offset+c.size, it.size-c.size, run.room+wide
		return filled && run.add(s, it, h)
	}
	return filled
}

// ifMarked returns all ones if marks have the guard of c, and else zero.
func (c *runCell) ifMarked(marks uint64) uint64 { return uint64(int64(c.guard&^marks-1) >> 63) }

// put writes the record at p, unless it returns false. The output has its room.
func (run *cellRun) put(w out, p unsafe.Pointer) (_ out, ok bool) {
	var marks uint64
	for i := range run.probes {
		t := &run.probes[i]
		differs := mem.Get64(unsafe.Add(p, t.window))&t.mask ^ t.usual
		marks |= t.bit & uint64(int64(differs|-differs)>>63) // a branch here would be hard to predict
	}
	pending, width, cells := marks, run.width, run.cells
	for i := range cells {
		c := &cells[i]
		if c.kind != wordCell && c.guard&^marks != 0 {
			continue
		}
		if c.kind == bitsCell {
			rank := (mem.Get64(unsafe.Add(p, c.window))>>(c.shift&63) - c.low) & c.goMask
			if rank > c.span {
				return w, false
			}
			if width+c.width > maxRun {
				w, pending, width = w.bits(pending, width), 0, 0
			}
			pending |= (rank + c.base) & c.mask << (width & 63)
			width += c.width
			continue
		}
		if width != 0 {
			w, pending, width = w.bits(pending, width), 0, 0
		}
		switch { //nolint:staticcheck // the cases are in the order that they are tried
		case c.kind == longCell:
			mem.MoveLong(w.next(), unsafe.Add(p, c.offset), int(c.size))
			w.pos += int(c.size)
		case c.kind == wordCell:
			w = w.fixed(mem.Get64(unsafe.Add(p, c.window))>>(c.shift&63), int(uint64(c.size)&c.ifMarked(marks)))
		default:
			text := mem.ElementsAt(unsafe.Add(p, c.offset))
			if uint64(text.Len) >= c.span || text.Len > mem.MaxMove || w.lacks(run.room+text.Len) {
				return w, false
			}
			switch w = w.fixed(uint64(text.Len), 1); {
			case text.Len >= 16:
				mem.MoveLong(w.next(), text.Data, text.Len)
			case text.Len >= 8:
				mem.MoveEnds[[8]byte](w.next(), text.Data, text.Len)
			case text.Len >= 4:
				mem.MoveEnds[[4]byte](w.next(), text.Data, text.Len)
			case text.Len > 0:
				mem.MoveTiny(w.next(), text.Data, text.Len)
			}
			w.pos += text.Len
		}
	}
	if width != 0 {
		w = w.bits(pending, width)
	}
	return w, true
}

// get reads the record at p. It declines what put would not write, too.
func (run *cellRun) get(r in, p unsafe.Pointer, st *state) in {
	var marks uint64
	if run.width != 0 {
		if marks, r = r.window(r.peek()), r.skip(run.width); r.declined() {
			return r
		}
	}
	flags, cells := run.flags, run.cells
	for i := range flags {
		f := &flags[i]
		*(*bool)(unsafe.Add(p, f.offset)) = (marks&f.bit != 0) != (f.unmarked != 0)
	}
	for i := range cells {
		c := &cells[i]
		switch at := unsafe.Add(p, c.offset); {
		case c.kind == longCell:
			if int(c.size) > r.end-r.pos {
				return declinedIn()
			}
			mem.MoveLong(at, r.next(), int(c.size))
			r.pos += int(c.size)
		case c.kind == wordCell:
			sent := c.ifMarked(marks)
			mem.Store(at, c.size, r.peek()&sent|c.missing&^sent)
			if r.pos += int(uint64(c.size) & sent); r.declined() {
				return r
			}
		case c.guard&^marks != 0 && c.kind == bitsCell:
			mem.Store(at, c.size, c.missing)
		case c.kind == bitsCell:
			rank := (r.window(r.peek()) - c.base) & c.mask
			if r = r.skip(c.width); rank > c.span || r.declined() {
				return declinedIn()
			}
			mem.Store(at, c.size, rank+c.low)
		case c.guard&^marks != 0:
			if len(*(*string)(at)) != 0 {
				*(*string)(at) = ""
			}
		case r.pos >= r.end:
			return declinedIn()
		default:
			size := int(*(*byte)(r.next()))
			if r.pos++; uint64(size) >= c.span || size > r.end-r.pos || uint64(size) > st.memory {
				return declinedIn()
			}
			st.setString((*string)(at), r, size)
			r.pos, st.memory = r.pos+size, st.memory-uint64(size)
		}
	}
	return r
}

// setString stores the next size bytes. A string that is there already is kept,
// so that a steady stream makes no garbage.
func (st *state) setString(text *string, r in, size int) {
	if size == 0 {
		*text = ""
	} else if len(*text) != size || (*text)[0] != *(*byte)(r.next()) || *text != unsafe.String((*byte)(r.next()), size) {
		*text = st.arena.String(r.next(), size)
	}
}
