// Package wire reads and writes the two things that a message is made of:
// bytes, which are appended, and bits, which fill the open flag byte from its
// least significant end. It knows nothing of Go types.
//
// Invariants: the unused bits of a Writer's flag byte are zero; a Reader never
// looks past the length of its data; and Bits and HighBits never share a byte.
package wire

import "math/bits"

// A CodeLayout is a way to put a code, which is an unsigned number, on the wire.
type CodeLayout uint8

// The layouts.
const (
	Uvarint  CodeLayout = iota // 7 bits a byte
	Varint                     // zigzag, then as Uvarint
	Bytes                      // Width/8 whole bytes
	Bits                       // Width bits in flag bytes
	VarHalf                    // a bit, the high byte, and the low byte if it is not zero
	HighBits                   // Width bits, highest first, filling each byte from its top
)

// IsBits reports whether a code in layout l is a bit field.
func (l CodeLayout) IsBits() bool { return l == Bits || l == HighBits }

// A Format is a layout with its parameters. A code has at most Width bits.
type Format struct {
	Layout    CodeLayout
	Width     uint
	BigEndian bool
}

// Count is the format of union codes and of lengths without a len option.
var Count = Format{Layout: Uvarint, Width: 64}

// Mask returns the greatest number of width bits.
func Mask(width uint) uint64 { return 1<<width - 1 }

// Size returns the number of bits that code takes.
func (f Format) Size(code uint64) uint64 {
	switch f.Layout {
	case Varint:
		return Count.Size(Zigzag(code))
	case Uvarint:
		return uint64((bits.Len64(code|1) + 6) / 7 * 8)
	case VarHalf:
		return 9 + 8*min(code&0xff, 1)
	case Bytes, Bits, HighBits:
	}
	return uint64(f.Width)
}

// Zigzag maps 0, -1, 1, -2… in two's complement to 0, 1, 2, 3….
func Zigzag(v uint64) uint64 { return v<<1 ^ uint64(int64(v)>>63) }

// Unzigzag undoes Zigzag.
func Unzigzag(v uint64) uint64 { return v>>1 ^ -(v & 1) }

// SignExtend widens a two's complement number of width bits to 64.
func SignExtend(v uint64, width uint) uint64 {
	shift := (64 - width) & 63
	return uint64(int64(v<<shift) >> shift)
}

// A Mark is a place in a message.
type Mark struct {
	Pos  int  // index of the next byte
	Flag int  // index of the open flag byte, if Free > 0
	Free uint // bits left in it
}

// Bits returns how many bits lie before the mark.
func (m Mark) Bits() uint64 { return uint64(m.Pos)*8 - uint64(m.Free) }

// Locate returns where the i-th of a run of bits that starts at m lies.
func (m Mark) Locate(i uint) (index int, bit uint) {
	if i < m.Free {
		return m.Flag, 8 - m.Free + i
	}
	i -= m.Free
	return m.Pos + int(i/8), i % 8
}

// Offset returns the index of the byte in which a code of format f starts.
func (m Mark) Offset(f Format) int {
	if f.Layout.IsBits() && m.Free > 0 {
		return m.Flag
	}
	return m.Pos
}
