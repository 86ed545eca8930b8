package steps

import (
	"math/bits"
	"unsafe"

	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/wire"
)

// A Flat writes and reads a whole message of one of two shapes: a plain copy of its
// value's memory, or a small struct of fixed-width numbers and flags with a header
// of one byte. It makes no call, and takes no branch on a default. Package bind calls
// it directly, and not through an interface, so the value does not escape to the heap.
type Flat struct {
	Room  int  // the spare capacity that Put needs, in bytes
	Whole bool // a message is all of its value's memory, which thus holds no pointers
	run   int  // the length of a message that is the start of its value's memory

	size     int // of the value, in bytes
	cells    []cell
	variants []variant // by header; one past the end is invalid
}

// A cell is 1, 2, 4 or 8 bytes of the value.
type cell struct {
	window uintptr // the offset of 8 bytes that include it
	shift  uint64  // its place in the window, in bits
	mask   uint64
	usual  uint64 // its default
	bit    uint64 // in the header, or 0
	always uint64 // all ones if it has no bit
	offset uintptr
	sent   uintptr // bytes that it takes when marked: none for a flag
}

// A variant is all that one header says.
type variant struct {
	blank  [maxFlat]byte // the value, but for the cells that are sent
	sent   uint32        // a bit for each cell that is sent
	length int32         // of the message
}

const minFlat, maxFlat = 8, 32 // bytes in the value

// newFlat returns the Flat of the root record r, whose program is pr, or nil if
// it has another shape.
func newFlat(pr *Program, r *plan.Record) *Flat {
	h, n := &pr.header, r.Only().Node
	if isOneCopy(pr) {
		size := int(pr.steps[0].items[0].size)
		return &Flat{Room: size, Whole: uintptr(size) == n.Size, run: size}
	}
	headerIsOneByte := h.width > 0 && h.width <= 8
	eachBitIsOneLoad := len(h.probes)+len(h.bools) == int(h.width) && len(h.tests)+len(h.resets)+len(h.empties) == 0
	// Get overwrites all of the value from a template, and Put loads any 8 bytes of it.
	isPlainMemory := n.PointerFree && !n.HasSkipped && mem.LittleEndian
	isSmall := n.Size >= minFlat && n.Size <= maxFlat
	if !headerIsOneByte || !eachBitIsOneLoad || !isPlainMemory || !isSmall {
		return nil
	}
	f := &Flat{Room: 1 + int(n.Size) + storeSize, size: int(n.Size)}
	for s := pr.first; s != nil; s = s.next {
		if s.kind != &copies || s.guard != 0 && s.word == 0 {
			return nil
		}
		f.addCells(s)
	}
	for _, b := range h.bools {
		f.addCell(cell{offset: b.offset, usual: min(b.bit&h.flip, 1), bit: b.bit}, 1)
	}
	f.variants = make([]variant, 1<<h.width)
	for marks := range f.variants {
		f.fill(&f.variants[marks], h, uint64(marks))
	}
	return f
}

// isOneCopy reports whether all that pr does is to copy the start of its value.
func isOneCopy(pr *Program) bool {
	if pr.header.active || len(pr.steps) != 1 {
		return false
	}
	s := &pr.steps[0]
	return s.kind == &copies && len(s.items) == 1 && s.items[0].offset == 0
}

// addCells adds the memory that s copies.
func (f *Flat) addCells(s *step) {
	if s.word != 0 {
		f.addCell(cell{offset: s.offset, sent: s.word, usual: s.unmarked & wire.Mask(uint(s.word)*8), bit: s.guard}, s.word)
		return
	}
	for _, it := range s.items {
		for done := uintptr(0); done < it.size; {
			size := min(storeSize, uintptr(1)<<(bits.Len(uint(it.size-done))-1))
			f.addCell(cell{offset: it.offset + done, sent: size, always: ^uint64(0)}, size)
			done += size
		}
	}
}

func (f *Flat) addCell(c cell, size uintptr) {
	c.window = min(c.offset, uintptr(f.size)-storeSize)
	c.shift = uint64(c.offset-c.window) * 8
	c.mask = wire.Mask(uint(size) * 8)
	f.cells = append(f.cells, c)
}

func (f *Flat) fill(v *variant, h *header, marks uint64) {
	var aligned [maxFlat / 8]uint64
	fill(h.fills, unsafe.Pointer(&aligned), marks)
	h.unpackBools(unsafe.Pointer(&aligned), marks)
	v.blank = *(*[maxFlat]byte)(unsafe.Pointer(&aligned))
	v.length = 1
	for i, c := range f.cells {
		if marks&c.bit|c.always != 0 && c.sent > 0 {
			v.length += int32(c.sent)
			v.sent |= 1 << i
		}
	}
}

// Put writes the message of the value at p to out, which has Room bytes, and
// returns its length.
func (f *Flat) Put(out, p unsafe.Pointer) int {
	if f.run >= 16 {
		mem.MoveLong(out, p, f.run)
		return f.run
	} else if f.run > 0 {
		mem.Move(out, p, f.run)
		return f.run
	}
	// Every cell is stored, and the length grows by a mask, so nothing branches.
	marks, length, cells := uint64(0), uintptr(1), f.cells
	for i := range cells {
		c := &cells[i]
		v := mem.Get64(unsafe.Add(p, c.window)) >> (c.shift & 63)
		mem.Put64(unsafe.Add(out, length), v)
		sent := c.always
		if v&c.mask != c.usual {
			sent = ^uint64(0)
		}
		marks |= c.bit & sent
		length += c.sent & uintptr(sent)
	}
	*(*byte)(out) = byte(marks)
	return int(length)
}

// Get reads the message at the start of data into the value at p. It returns
// its length, or -1 if it declines.
func (f *Flat) Get(data []byte, p unsafe.Pointer) int {
	in := unsafe.Pointer(unsafe.SliceData(data))
	switch {
	case len(data) < max(f.run, 1):
		return -1
	case f.run >= 16:
		mem.MoveLong(p, in, f.run)
		return f.run
	case f.run > 0:
		mem.Move(p, in, f.run)
		return f.run
	case int(data[0]) >= len(f.variants):
		return -1
	}
	v := &f.variants[data[0]]
	if int(v.length) > len(data) {
		return -1
	}
	if f.size < 16 {
		mem.MoveEnds[[8]byte](p, unsafe.Pointer(&v.blank), f.size)
	} else {
		mem.MoveEnds[[16]byte](p, unsafe.Pointer(&v.blank), f.size)
	}
	for sent, at := v.sent, uintptr(1); sent != 0; sent &= sent - 1 {
		c := &f.cells[bits.TrailingZeros32(sent)]
		dst, src := unsafe.Add(p, c.offset), unsafe.Add(in, at)
		at += c.sent
		switch c.sent {
		case 2:
			*(*[2]byte)(dst) = *(*[2]byte)(src)
		case 4:
			*(*[4]byte)(dst) = *(*[4]byte)(src)
		case 1:
			*(*byte)(dst) = *(*byte)(src)
		default:
			*(*[8]byte)(dst) = *(*[8]byte)(src)
		}
	}
	return int(v.length)
}
