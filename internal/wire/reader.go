package wire

import (
	"encoding/binary"
	"math"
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
	Held uint64 // the bits that are left in it, lowest first

	// Source, if not nil, has the rest of a message that is still arriving.
	Source Source
}

// A Source is input that arrives piece by piece.
type Source interface {
	// Upto waits for the first size bytes of the message, and returns them. It
	// returns fewer only if there will be no more.
	Upto(size uint64) []byte

	// Arrived returns all that Upto would give with no wait. It may run on past the message.
	Arrived() []byte
}

// HasBytes reports whether n more bytes can be read, and waits for them if
// there is a Source.
func (r *Reader) HasBytes(n uint64) bool {
	return n <= uint64(len(r.Data)-r.Pos) || r.await(n)
}

func (r *Reader) await(n uint64) bool {
	if r.Source == nil {
		return false
	}
	r.Data = r.Source.Upto(uint64(r.Pos) + min(n, math.MaxInt64))
	return n <= uint64(len(r.Data)-r.Pos)
}

// ShowArrived adds to Data all that has arrived from a Source, for code that cannot wait.
// It returns the length that Data had, which must then be given to HideUnread.
func (r *Reader) ShowArrived() (awaited int) {
	awaited = len(r.Data)
	if r.Source != nil {
		r.Data = r.Source.Arrived()
	}
	return awaited
}

// HideUnread undoes ShowArrived, but for the bytes that have been read since.
// The others may belong to the next message, and must earn this one no memory.
func (r *Reader) HideUnread(awaited int) { r.Data = r.Data[:max(awaited, r.Pos)] }

// HasBits is HasBytes for bits.
func (r *Reader) HasBits(n uint64) bool {
	return n <= r.Left() || r.await((n-uint64(r.Free)-1)/8+1)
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
	if !r.HasBytes(uint64(n)) {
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
	case r.HasBytes(uint64(size)):
		for i, b := range r.Data[r.Pos:][:size] {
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
		r.Held = v >> (n & 7)
		r.Free = free - n
		return v & Mask(n&7), true
	}
	size := (n - free + 7) / 8
	more, ok := r.Fixed(int(size))
	if !ok {
		return 0, false
	}
	r.Flag = r.Pos - 1
	r.Free = free + size*8 - n
	r.Held = more >> (n - free)
	return (v | more<<(free&7)) & Mask(n), true
}

// highBits reads n bits, highest first.
func (r *Reader) highBits(n uint) (v uint64, ok bool) {
	for n > 0 {
		if r.Free == 0 {
			r.Held, ok = r.Fixed(1)
			if !ok {
				return 0, false
			}
			r.Flag = r.Pos - 1
			r.Free = 8
		}
		taken := min(n, r.Free)
		n -= taken
		r.Free -= taken
		v = v<<taken | r.Held>>r.Free
		r.Held &= Mask(r.Free)
	}
	return v, true
}

// PeekWidth is how many of the bits from Peek are the next ones of the input.
const PeekWidth = 56

// Peek returns the bits that Bits would read next, with zeros past the end of Data.
func (r *Reader) Peek() uint64 {
	var next uint64
	if rest := r.Data[r.Pos:]; len(rest) >= 8 {
		next = binary.LittleEndian.Uint64(rest)
	} else {
		for i, b := range rest {
			next |= uint64(b) << (8 * uint(i) & 63)
		}
	}
	return r.Held | next<<(r.Free&7)
}

// Drop passes the first n bits of what Peek has just returned, if Data has them.
func (r *Reader) Drop(peeked uint64, n uint) bool {
	if size := int(n+7-r.Free) / 8; size > 0 {
		if size > len(r.Data)-r.Pos {
			return false
		}
		r.Pos += size
		r.Flag = r.Pos - 1
	}
	r.Free = (r.Free - n) & 7
	r.Held = peeked >> (n & 63) & (1<<r.Free - 1)
	return true
}

// Skip passes n bits, for Bit to look at later.
func (r *Reader) Skip(n uint) (Mark, bool) {
	m := r.Mark()
	if !r.HasBits(uint64(n)) {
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
	for i := 0; r.HasBytes(uint64(i + 1)); i++ {
		b := r.Data[r.Pos+i]
		overflows := i == binary.MaxVarintLen64-1 && b > 1
		isPadded := i > 0 && b == 0
		if overflows || isPadded {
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
		code, ok = r.Fixed(int(f.Width / 8))
		if f.BigEndian {
			code = bits.ReverseBytes64(code) >> (64 - f.Width)
		}
	case Bits:
		code, ok = r.Bits(f.Width)
	case HighBits:
		code, ok = r.highBits(f.Width)
	case VarHalf:
		code, ok = r.Bits(1)
		if ok {
			code, ok = r.Fixed(1 + int(code))
			code = uint64(bits.ReverseBytes16(uint16(code)))
		}
	}
	if !ok {
		return 0, Short
	}
	return code, OK
}
