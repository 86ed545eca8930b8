package engine

import (
	"math/bits"
	"unsafe"
)

// A flat is the kernel for a whole message of fixed-width numbers and bools,
// with a header of one byte at most. It needs no Encoder or Decoder, which cost
// more to set up than such a message takes, and it has no branch that depends
// on which fields are sent.
type flat struct {
	room int // the spare capacity that encode needs

	run int // its length, if it is the start of the value's memory as it is

	flags   []step
	cells   []cell
	lengths []int16 // of the message, by its header; a header past the end is invalid
}

// A cell is 1, 2, 4 or 8 bytes of the value.
type cell struct {
	offset uintptr
	size   uintptr
	value  uint64 // its default
	bit    uint64 // in the header, or 0
	always uint64 // all ones if it has no bit
}

const maxCells = 12

// zeros is what decode reads in place of a cell that was not sent.
var zeros [8]byte

func newFlat(r *record) *flat {
	pr := r.program
	if pr == nil || pr.header > 8 || pr.absent != nil {
		return nil
	}
	if s := &pr.steps[1]; len(pr.steps) == 3 && pr.header == 0 && s.op.copies() && s.offset == 0 {
		return &flat{room: s.size, run: s.size}
	}
	f := &flat{room: pr.room}
	for _, s := range pr.steps {
		switch {
		case s.op == opBegin && s.size > 0 || s.op == opFlags:
			f.flags = append(f.flags, s)
		case s.op == opOption:
			f.cells = append(f.cells, cell{s.offset, uintptr(s.size), s.value, s.bit, 0})
		case s.op.copies():
			for done := 0; done < s.size; {
				size := min(8, 1<<(bits.Len(uint(s.size-done))-1))
				f.cells = append(f.cells, cell{offset: s.offset + uintptr(done), size: uintptr(size), always: ^uint64(0)})
				done += size
			}
		case s.op != opBegin && s.op != opClose && s.op != opEnd:
			return nil
		}
	}
	if pr.header == 0 || len(f.cells) > maxCells {
		return nil
	}
	for header := range uint64(1) << pr.header {
		length := int16(1)
		for _, c := range f.cells {
			if header&c.bit|c.always != 0 {
				length += int16(c.size)
			}
		}
		f.lengths = append(f.lengths, length)
	}
	return f
}

// encode writes the message at out, and returns its length.
func (f *flat) encode(out, p unsafe.Pointer) int {
	if f.run > 0 {
		return copy(bytesAt(out, uintptr(f.run)), bytesAt(p, uintptr(f.run)))
	}
	header, length := uint64(0), uintptr(1)
	for i := range f.flags {
		header |= f.flags[i].packFlags(p)
	}
	for i := range f.cells {
		c := &f.cells[i]
		v := loadUnaligned(unsafe.Add(p, c.offset), c.size)
		put64(unsafe.Add(out, length), v)
		sent := nonzero(v^c.value) | c.always
		header |= c.bit & sent
		length += c.size & uintptr(sent)
	}
	*(*byte)(out) = byte(header)
	return int(length)
}

// decode reads the message at the start of data, and returns its length, or -1
// if it is not valid.
func (f *flat) decode(p unsafe.Pointer, data []byte) int {
	if f.run > 0 {
		if len(data) < f.run {
			return -1
		}
		return copy(bytesAt(p, uintptr(f.run)), data)
	}
	if len(data) == 0 || int(data[0]) >= len(f.lengths) || int(f.lengths[data[0]]) > len(data) {
		return -1
	}
	header, length := uint64(data[0]), uintptr(1)
	for i := range f.flags {
		f.flags[i].unpackFlags(p, header)
	}
	sources := [2]unsafe.Pointer{unsafe.Pointer(&zeros), unsafe.Pointer(&data[0])}
	for i := range f.cells {
		c := &f.cells[i]
		sent := nonzero(header&c.bit) | c.always
		src, dst, rest := unsafe.Add(sources[sent&1], length&uintptr(sent)), unsafe.Add(p, c.offset), c.value&^sent
		length += c.size & uintptr(sent)
		switch c.size {
		case 2:
			put16(dst, get16(src)|uint16(rest))
		case 4:
			put32(dst, get32(src)|uint32(rest))
		case 1:
			*(*byte)(dst) = *(*byte)(src) | byte(rest)
		default:
			put64(dst, get64(src)|rest)
		}
	}
	return int(length)
}

func loadUnaligned(p unsafe.Pointer, size uintptr) uint64 {
	switch size {
	case 2:
		return uint64(get16(p))
	case 4:
		return uint64(get32(p))
	case 1:
		return uint64(*(*byte)(p))
	default:
		return get64(p)
	}
}
