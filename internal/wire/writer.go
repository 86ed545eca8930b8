package wire

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// Slack is the spare capacity left whenever the buffer has to grow, so that
// the next message finds room for wide stores.
const Slack = 128

// A Writer appends to Buf. It grows Buf only when what is written does not
// fit, but may overwrite any of its spare capacity.
type Writer struct {
	Buf  []byte
	Flag int  // index of the open flag byte, if Free > 0
	Free uint // bits left in it
}

// Mark returns the current place.
func (w *Writer) Mark() Mark { return Mark{len(w.Buf), w.Flag, w.Free} }

// Rewind takes back all that was written since m.
func (w *Writer) Rewind(m Mark) {
	w.Buf = w.Buf[:m.Pos]
	w.Flag = m.Flag
	w.Free = m.Free
	if m.Free > 0 {
		w.Buf[m.Flag] &= 0xff >> m.Free
	}
}

// Extend appends n bytes for the caller to fill.
func (w *Writer) Extend(n int) []byte {
	at := len(w.Buf)
	if cap(w.Buf)-at < n {
		w.Buf = slices.Grow(w.Buf, n+Slack)
	}
	w.Buf = w.Buf[:at+n]
	return w.Buf[at:]
}

// Align closes the open flag byte.
func (w *Writer) Align() { w.Free = 0 }

// Bits writes v, which must fit, in n bits, where n is at most 64.
func (w *Writer) Bits(v uint64, n uint) {
	free := w.Free
	if free > 0 {
		w.Buf[w.Flag] |= byte(v << ((8 - free) & 7))
	}
	if n <= free {
		w.Free = free - n
		return
	}
	size := (n - free + 7) / 8
	w.Fixed(v>>(free&7), int(size))
	w.Flag = len(w.Buf) - 1
	w.Free = free + size*8 - n
}

// Words is Bits for all 64 bits of each of words, which is not empty.
func (w *Writer) Words(words []uint64) {
	free, last := w.Free&7, len(words)-1
	if free > 0 {
		w.Buf[w.Flag] |= byte(words[0] << (8 - free))
	}
	out := w.Extend(8 * len(words))
	for i, next := range words[1:] {
		binary.LittleEndian.PutUint64(out[8*i:], words[i]>>free|next<<1<<(63-free))
	}
	binary.LittleEndian.PutUint64(out[8*last:], words[last]>>free)
	w.Flag = len(w.Buf) - 1
}

// highBits writes the low n bits of v, highest first.
func (w *Writer) highBits(v uint64, n uint) {
	for n > 0 {
		if w.Free == 0 {
			w.Fixed(0, 1)
			w.Flag = len(w.Buf) - 1
			w.Free = 8
		}
		taken := min(n, w.Free)
		n -= taken
		w.Free -= taken
		w.Buf[w.Flag] |= byte(v >> n & Mask(taken) << w.Free)
	}
}

// Reserve writes n zero bits, for Set to change later.
func (w *Writer) Reserve(n uint) Mark {
	m := w.Mark()
	for ; n > 64; n -= 64 {
		w.Bits(0, 64)
	}
	w.Bits(0, n)
	return m
}

// Set sets the i-th of the bits reserved at m.
func (w *Writer) Set(m Mark, i uint) {
	index, bit := m.Locate(i)
	w.Buf[index] |= 1 << bit
}

// Fixed writes the low size bytes of v, least significant first.
func (w *Writer) Fixed(v uint64, size int) {
	if at := len(w.Buf); cap(w.Buf)-at >= 8 {
		binary.LittleEndian.PutUint64(w.Buf[at:at+8], v)
		w.Buf = w.Buf[:at+size]
		return
	}
	w.fixedExactly(v, size)
}

func (w *Writer) fixedExactly(v uint64, size int) {
	b := w.Extend(size)
	for i := range b {
		b[i] = byte(v >> (8 * i))
	}
}

// Uvarint writes v in its shortest form.
func (w *Writer) Uvarint(v uint64) {
	if cap(w.Buf)-len(w.Buf) >= binary.MaxVarintLen64 {
		w.Buf = binary.AppendUvarint(w.Buf, v)
		return
	}
	binary.PutUvarint(w.Extend(int(Count.Size(v)/8)), v)
}

// Code writes a code in format f.
func (w *Writer) Code(f Format, code uint64) {
	switch f.Layout {
	case Uvarint:
		w.Uvarint(code)
	case Varint:
		w.Uvarint(Zigzag(code))
	case Bytes:
		if f.BigEndian {
			code = bits.ReverseBytes64(code) >> (64 - f.Width)
		}
		w.Fixed(code, int(f.Width/8))
	case Bits:
		w.Bits(code, f.Width)
	case HighBits:
		w.highBits(code, f.Width)
	case VarHalf:
		low := min(code&0xff, 1)
		w.Bits(low, 1)
		w.Fixed(uint64(bits.ReverseBytes16(uint16(code))), 1+int(low))
	}
}

// SetAll sets the bits reserved at m that are set in v, where the lowest bit of
// v stands for the first-th of them.
func (w *Writer) SetAll(m Mark, first uint, v uint64) {
	for ; v != 0; v &= v - 1 {
		w.Set(m, first+uint(bits.TrailingZeros64(v)))
	}
}
