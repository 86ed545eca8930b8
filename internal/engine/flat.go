package engine

import (
	"math/bits"
	"runtime"
	"slices"
	"unsafe"

	"github.com/pkwire/pk/internal/schema"
	"github.com/pkwire/pk/internal/wire"
)

// A flat is the fast path for a whole message that is one run of memory, or a
// small struct of fixed-width numbers and bools with a header of one byte. It
// needs no Encoder or Decoder, which cost more to set up than such a message takes.
type flat struct {
	room int // the spare capacity that encode needs
	run  int // the length of a message that is the start of its value's memory

	size     int // of the value
	flags    []step
	cells    []cell
	variants []variant // by header; one past the end is invalid
}

// A cell is 1, 2, 4 or 8 bytes of the value.
type cell struct {
	window uintptr // the offset of 8 bytes that include it
	shift  uint64  // its place in those
	mask   uint64
	value  uint64 // its default
	bit    uint64 // in the header, or 0
	always uint64 // all ones if it has no bit
	offset uintptr
	size   uintptr
}

// A variant is all that one header says.
type variant struct {
	blank  [maxFlat]byte // the value, but for the cells that are sent
	sent   uint32        // a bit for each of those
	length int32         // of the message
}

// A Flat writes values of T without letting them escape, which a Binding cannot
// do, since it may call a translator.
type Flat[T any] struct{ flat *flat }

// FlatOf returns a Flat that declines everything, unless b is a flat plan of T.
func FlatOf[T any](b *Binding) Flat[T] {
	if b.pointerID != TypeID((*T)(nil)) {
		return Flat[T]{}
	}
	return Flat[T]{b.flat}
}

// Put writes the message of *v at the start of out, and returns its length. It
// returns 0, and writes nothing, if it cannot.
func (f Flat[T]) Put(out []byte, v *T) int { return f.flat.put(out, unsafe.Pointer(v)) }

// unaligned reports whether a number can be stored at any address.
const unaligned = runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64" || runtime.GOARCH == "386"

// Store is Put for a message that is all of its value's memory, which then
// holds no pointers. Unlike Put, it inlines.
func (f Flat[T]) Store(out []byte, v *T) int {
	size := int(unsafe.Sizeof(*v))
	if !unaligned || f.flat == nil || f.flat.run != size || len(out) < size {
		return 0
	}
	*(*T)(unsafe.Pointer(unsafe.SliceData(out))) = *v
	return size
}

func (f *flat) put(out []byte, p unsafe.Pointer) int {
	switch at := unsafe.Pointer(unsafe.SliceData(out)); {
	case f == nil || len(out) < f.room:
		return 0
	case f.run == 0:
		return f.encode(at, p)
	case f.run >= 16:
		moveLong(at, p, f.run)
	default:
		moveShort(at, p, f.run)
	}
	return f.run
}

const minFlat, maxFlat = 8, 32 // bytes in the value

func newFlat(r *record) *flat {
	pr, n := r.program, r.only().node
	if pr == nil || pr.header > 8 {
		return nil
	}
	if s := &pr.steps[1]; len(pr.steps) == 3 && pr.header == 0 && s.op.copies() && s.offset == 0 {
		return &flat{room: s.size, run: s.size}
	}
	if pr.header == 0 || !n.pointerFree || n.size < minFlat || n.size > maxFlat || skipsAny(&n.Node) {
		return nil
	}
	f := &flat{room: pr.room, size: int(n.size)}
	for _, s := range pr.steps {
		switch {
		case s.op == opBegin && s.size > 0 || s.op == opFlags:
			f.flags = append(f.flags, s)
		case s.op == opOption:
			f.addCell(cell{offset: s.offset, size: uintptr(s.size), value: s.value, bit: s.bit})
		case s.op.copies():
			for done := 0; done < s.size; {
				size := min(8, 1<<(bits.Len(uint(s.size-done))-1))
				f.addCell(cell{offset: s.offset + uintptr(done), size: uintptr(size), always: ^uint64(0)})
				done += size
			}
		case s.op != opBegin && s.op != opClose && s.op != opEnd:
			return nil
		}
	}
	f.variants = make([]variant, 1<<pr.header)
	for header := range f.variants {
		f.fill(&f.variants[header], uint64(header))
	}
	return f
}

// skipsAny reports whether a struct or array has memory that decoding must not touch.
func skipsAny(n *schema.Node) bool {
	return n.Skipped || slices.ContainsFunc(slices.Concat(n.Children(), n.Absent), func(f *schema.Field) bool {
		return f.Node.Type.Size() > 0 && skipsAny(f.Node)
	})
}

func (f *flat) addCell(c cell) {
	c.window = min(c.offset, uintptr(f.size)-8)
	c.shift, c.mask = uint64(c.offset-c.window)*8, wire.Mask(uint(c.size)*8)
	f.cells = append(f.cells, c)
}

func (f *flat) fill(v *variant, header uint64) {
	for i := range f.flags {
		f.flags[i].unpackFlags(unsafe.Pointer(&v.blank), header)
	}
	v.length = 1
	for i, c := range f.cells {
		for b := range c.size {
			v.blank[c.offset+b] = byte(c.value >> (8 * b))
		}
		if header&c.bit|c.always != 0 {
			v.sent, v.length = v.sent|1<<i, v.length+int32(c.size)
		}
	}
}

// encode writes a message that has a header at out, and returns its length.
// Every cell is stored, and the length grows by a mask, so nothing branches.
func (f *flat) encode(out, p unsafe.Pointer) int {
	header, length := uint64(0), uintptr(1)
	flags, cells := f.flags, f.cells
	for i := range flags {
		header |= flags[i].packFlags(p)
	}
	for i := range cells {
		c := &cells[i]
		v := get64(unsafe.Add(p, c.window)) >> (c.shift & 63)
		put64(unsafe.Add(out, length), v)
		sent := c.always
		if v&c.mask != c.value {
			sent = ^uint64(0)
		}
		header |= c.bit & sent
		length += c.size & uintptr(sent)
	}
	*(*byte)(out) = byte(header)
	return int(length)
}

// decode reads the message at the start of data, and returns its length, or -1
// if it is not valid.
func (f *flat) decode(p unsafe.Pointer, data []byte) int {
	in := unsafe.Pointer(unsafe.SliceData(data))
	if f.run > 0 {
		if len(data) < f.run {
			return -1
		}
		if f.run < 16 {
			moveShort(p, in, f.run)
		} else {
			moveLong(p, in, f.run)
		}
		return f.run
	}
	if len(data) == 0 || int(data[0]) >= len(f.variants) {
		return -1
	}
	v := &f.variants[data[0]]
	if int(v.length) > len(data) {
		return -1
	}
	if f.size < 16 {
		moveEnds[[8]byte](p, unsafe.Pointer(&v.blank), f.size)
	} else {
		moveEnds[[16]byte](p, unsafe.Pointer(&v.blank), f.size)
	}
	for sent, at := v.sent, uintptr(1); sent != 0; sent &= sent - 1 {
		c := &f.cells[bits.TrailingZeros32(sent)]
		dst, src := unsafe.Add(p, c.offset), unsafe.Add(in, at)
		switch at += c.size; c.size {
		case 2:
			put16(dst, get16(src))
		case 4:
			put32(dst, get32(src))
		case 1:
			*(*byte)(dst) = *(*byte)(src)
		default:
			put64(dst, get64(src))
		}
	}
	return int(v.length)
}
