package steps

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/wire"
)

// This file lays out a cellRun, and cellloops.go runs one.

// A cellRun does what a program does, for many records and with no call at all,
// if that program has only whole numbers, bit fields, varints and short strings.
// Most entities and tiles are of that kind. It stops at any record that is out of
// the ordinary, and leaves that one to the program.
type cellRun struct {
	size   uintptr // of a record, in bytes
	room   int     // that a record needs, but for the bytes of its strings
	width  uint64  // of the header, in bits
	probes []windowProbe
	bools  []boolGroup
	absent []runCell // for the fields that the version lacks

	// chooser has the marks of the bit fields that may be left out. There is a list of cells for
	// each value of marks&chooser. So in each list, the place of every bit field is a constant.
	chooser    uint64
	puts, gets []*runCell // each the first of a list that an endCell ends
}

// maxCellsAStep is the most items that steps may have on average. With more, the
// ops' own loops are quicker than cells.
const maxCellsAStep = 3

// A chooser has no more than this many bits, all among the first 8.
const maxChooserBits = 5

// A windowProbe is a probe that loads 8 bytes, whatever the size of its field.
type windowProbe struct {
	window           uintptr
	mask, usual, bit uint64
}

// A boolGroup is up to four bool flags that are neighbours in memory and in the header.
type boolGroup struct {
	offsets [4]uintptr // a group of fewer than four repeats its first offset
	first   uint64     // its place in the header
	mask    uint64     // its bits there
	flip    uint64     // the bits of mask that are set for false
}

type cellKind uint8

const (
	endCell   cellKind = iota
	openCell           // ends a run of bits, which may be of none, and starts to read another
	closeCell          // ends a run of bits
	bits8Cell          // an integer, by the size of its Go type
	bits16Cell
	bits32Cell
	bits64Cell
	fillCell  // an integer that is left out
	emptyCell // a string, slice or pointer that the version lacks, and that must be empty already
	copy1Cell // a copy, by its least size in bytes
	copy4Cell
	copy8Cell
	copy16Cell
	copy33Cell
	optionCell // a number in whole bytes that may be left out
	varintCell
	textCell
)

type runCell struct {
	kind                 cellKind
	zigzag               bool
	guard                uint64
	offset, size         uintptr
	low, span, base      uint64 // as in an item; a text's span is its short
	mask, width, missing uint64 // missing is what an unmarked number decodes to
	window               uintptr
	shift, goMask        uint64 // shift is its place in its window, or else in its run of bits
}

// next returns the cell after c, which is not the last.
func (c *runCell) next() *runCell {
	return (*runCell)(unsafe.Add(unsafe.Pointer(c), unsafe.Sizeof(*c)))
}

// ifMarked returns all ones if marks have the guard of c, and else zero.
func (c *runCell) ifMarked(marks uint64) uint64 { return uint64(int64(c.guard&^marks-1) >> 63) }

// rank returns the rank of c's integer, given the run of bits that holds it.
func (c *runCell) rank(run uint64) uint64 { return (run>>(c.shift&63) - c.base) & c.mask }

// load returns the number of c in the record at p, with other bytes above it.
func (c *runCell) load(p unsafe.Pointer) uint64 {
	return mem.Get64(unsafe.Add(p, c.window)) >> (c.shift & 63)
}

// newCellRun returns the cellRun of pr, or nil. Its loads may cover any of a
// record's memory, so the record must have no skipped field.
func newCellRun(pr *Program) *cellRun {
	h := &pr.header
	canLoadWindows := mem.LittleEndian && pr.size >= storeSize
	headerNeedsCalls := len(h.tests)+len(h.resets) > 0
	isTrivial := len(pr.steps)+int(h.width) < 2 // one step is quicker as a batch
	if !canLoadWindows || pr.detached || headerNeedsCalls || isTrivial {
		return nil
	}
	run := &cellRun{size: pr.size, room: 2 * storeSize, width: h.width}
	var cells []runCell
	var guards uint64
	for _, s := range pr.steps {
		guards |= s.guard
		if s.guard != 0 && len(s.items) > 1 {
			return nil
		}
		for _, it := range s.items {
			more := cellsOf(&s, it, h)
			cells = append(cells, more...)
			if more == nil {
				return nil
			}
		}
	}
	if len(cells) > maxCellsAStep*len(pr.steps) {
		return nil
	}
	for _, f := range h.bools {
		run.addBool(f, h.flip)
	}
	for _, f := range h.fills {
		if f.bit == 0 {
			run.absent = append(run.absent, runCell{kind: fillCell, offset: f.offset, size: f.size, missing: f.unmarked})
		}
	}
	for _, e := range h.empties {
		if e.bit == 0 {
			run.absent = append(run.absent, runCell{kind: emptyCell, offset: e.word()})
		}
	}
	// Each field that the header would fill in or empty must have a cell that does so.
	if bits.OnesCount64(guards)+len(run.absent) != len(h.fills)+len(h.empties) {
		return nil
	}
	for _, t := range h.probes {
		window := min(t.offset, pr.size-storeSize)
		shift := 8 * (t.offset - window)
		run.probes = append(run.probes, windowProbe{window, wire.Mask(uint(t.size)*8) << shift, t.usual << shift, t.bit})
	}
	return run.withLists(cells)
}

// withLists returns run with its lists of cells, or nil if they would be too many.
func (run *cellRun) withLists(cells []runCell) *cellRun {
	for i := range cells {
		c := &cells[i]
		c.window = min(c.offset, run.size-storeSize)
		c.shift = 8 * uint64(c.offset-c.window)
		c.goMask = wire.Mask(8 * uint(min(c.size, storeSize)))
		run.room += 2*storeSize + int(c.size)
		if c.width > 0 {
			run.chooser |= c.guard
		}
	}
	if run.chooser >= 1<<8 || bits.OnesCount64(run.chooser) > maxChooserBits {
		return nil
	}
	run.puts = make([]*runCell, run.chooser+1)
	run.gets = make([]*runCell, run.chooser+1)
	for marks := range run.chooser + 1 {
		if marks&^run.chooser == 0 {
			run.puts[marks], run.gets[marks] = run.list(cells, marks, false), run.list(cells, marks, true)
		}
	}
	return run
}

// list returns the cells of a record that has the given marks. It adds a cell to open each
// run of bit fields, and a cell to close it.
func (run *cellRun) list(cells []runCell, marks uint64, reading bool) *runCell {
	var list []runCell
	if reading {
		list = slices.Clone(run.absent)
	}
	isOpen, width := run.width > 0, run.width
	for _, c := range append(slices.Clip(cells), runCell{kind: endCell}) {
		if isLeftOut := c.width > 0 && c.guard&^marks != 0; isLeftOut {
			c.kind = fillCell
			if reading {
				list = append(list, c)
			}
			continue
		}
		if isOpen && (c.width == 0 || width+c.width > maxBitRun) {
			list = append(list, runCell{kind: closeCell, width: width})
			isOpen = false
		}
		if c.width > 0 && !isOpen {
			isOpen = true
			width = 0
			if reading && len(list) > 0 && list[len(list)-1].kind == closeCell {
				list[len(list)-1].kind = openCell
			} else if reading {
				list = append(list, runCell{kind: openCell})
			}
		}
		if c.width > 0 {
			c.shift = width
		}
		list = append(list, c)
		width += c.width
	}
	return &list[0]
}

func (run *cellRun) addBool(f flag, flip uint64) {
	var lastMask uint64
	if n := len(run.bools); n > 0 {
		lastMask = run.bools[n-1].mask
	}
	followsLastGroup := lastMask&(f.bit>>1) != 0
	if !followsLastGroup || bits.OnesCount64(lastMask) == 4 {
		run.bools = append(run.bools, boolGroup{offsets: [4]uintptr{f.offset, f.offset, f.offset, f.offset}, first: uint64(bits.TrailingZeros64(f.bit))})
	}
	g := &run.bools[len(run.bools)-1]
	g.offsets[bits.OnesCount64(g.mask)] = f.offset
	g.mask |= f.bit
	g.flip |= f.bit & flip
}

// cellsOf returns the cells for one item of s, or nil if none does what s does.
func cellsOf(s *step, it item, h *header) []runCell {
	c := runCell{guard: s.guard, offset: it.offset, size: it.size, low: it.low, span: it.span, base: it.base, mask: it.mask}
	// A guarded cell must be the whole of its field, so that it can fill that in.
	filled := s.guard == 0
	for _, f := range h.fills {
		if f.bit == s.guard && f.offset == it.offset && f.size == it.size {
			c.missing = f.unmarked
			filled = true
		}
	}
	switch {
	case s.kind == &texts && it.short > 0:
		c.kind = textCell
		c.span = it.short
		filled = filled || slices.Contains(h.empties, emptied{it.offset, s.guard, stringHolder})
	case s.kind == &bitInts:
		c.kind = bits8Cell + cellKind(bits.TrailingZeros(uint(it.size)))
		c.width = it.width
	case s.kind == &varints && s.guard == 0:
		c.kind = varintCell
		c.zigzag = it.format.Layout == wire.Varint
	case s.kind == &copies && s.guard != 0:
		c.kind = optionCell
	case s.kind == &copies:
		c.kind = copy1Cell
		for _, least := range []uintptr{4, 8, 16, 33} {
			if it.size >= least {
				c.kind++
			}
		}
	default:
		return nil
	}
	if !filled {
		return nil
	}
	return []runCell{c}
}
