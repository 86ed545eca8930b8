package wire

import (
	"encoding/binary"
	"math/bits"
)

// A Status says how a read went.
type Status uint8

// The outcomes of a read.
const (
	OK        Status = iota
	Short            // the input ended
	BadVarint        // too long, or not the shortest form
)

// A Reader consumes Data. It never looks past len(Data).
type Reader struct {
	Data []byte
	Pos  int
	Flag int    // index of the open flag byte, if Free > 0
	Free uint   // bits left in it
	Held uint64 // those bits
}

// Mark returns the current place.
func (r *Reader) Mark() Mark { return Mark{r.Pos, r.Flag, r.Free} }

// Left returns the number of unread bits.
func (r *Reader) Left() uint64 { return uint64(len(r.Data)-r.Pos)*8 + uint64(r.Free) }

// Align closes the open flag byte, if its unread bits are zero.
func (r *Reader) Align() bool {
	if r.Held != 0 {
		return false
	}
	r.Free = 0
	return true
}

// Next returns the next n bytes, which are part of Data.
func (r *Reader) Next(n int) ([]byte, bool) {
	if n > len(r.Data)-r.Pos {
		return nil, false
	}
	r.Pos += n
	return r.Data[r.Pos-n : r.Pos], true
}

// Fixed reads size bytes, at most 8, least significant first.
func (r *Reader) Fixed(size int) (v uint64, ok bool) {
	rest := r.Data[r.Pos:]
	switch {
	case len(rest) >= 8:
		v = binary.LittleEndian.Uint64(rest) & Mask(uint(size)*8)
	case len(rest) >= size:
		for i, b := range rest[:size] {
			v |= uint64(b) << (8 * uint(i) & 63)
		}
	default:
		return 0, false
	}
	r.Pos += size
	return v, true
}

// Bits reads n bits, where n is at most 64.
func (r *Reader) Bits(n uint) (uint64, bool) {
	v, free := r.Held, r.Free
	if n <= free {
		r.Held, r.Free = v>>(n&7), free-n
		return v & Mask(n&7), true
	}
	size := (n - free + 7) / 8
	more, ok := r.Fixed(int(size))
	if !ok {
		return 0, false
	}
	r.Flag, r.Free, r.Held = r.Pos-1, free+size*8-n, more>>(n-free)
	return (v | more<<(free&7)) & Mask(n), true
}

// Skip passes n bits, for Bit to look at later.
func (r *Reader) Skip(n uint) (Mark, bool) {
	m := r.Mark()
	if uint64(n) > r.Left() {
		return m, false
	}
	for ; n > 64; n -= 64 {
		r.Bits(64)
	}
	r.Bits(n)
	return m, true
}

// Bit returns the i-th of the bits skipped at m.
func (r *Reader) Bit(m Mark, i uint) bool {
	index, bit := m.Locate(i)
	return r.Data[index]>>bit&1 != 0
}

// Uvarint reads a number in its shortest form.
func (r *Reader) Uvarint() (uint64, Status) {
	var v uint64
	for i, b := range r.Data[r.Pos:] {
		if i == binary.MaxVarintLen64-1 && b > 1 || i > 0 && b == 0 {
			return 0, BadVarint
		}
		v |= uint64(b&0x7f) << (7 * uint(i) & 63)
		if b < 0x80 {
			r.Pos += i + 1
			return v, OK
		}
	}
	return 0, Short
}

// Code reads a code in format f.
func (r *Reader) Code(f Format) (code uint64, status Status) {
	var ok bool
	switch f.Layout {
	case Uvarint:
		return r.Uvarint()
	case Varint:
		code, status = r.Uvarint()
		return Unzigzag(code), status
	case Bytes:
		if code, ok = r.Fixed(int(f.Width / 8)); f.BigEndian {
			code = bits.ReverseBytes64(code) >> (64 - f.Width)
		}
	case Bits:
		code, ok = r.Bits(f.Width)
	case VarHalf:
		if code, ok = r.Bits(1); ok {
			code, ok = r.Fixed(1 + int(code))
			code = uint64(bits.ReverseBytes16(uint16(code)))
		}
	}
	if !ok {
		return 0, Short
	}
	return code, OK
}
