package steps

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/wire"
)

// A cursor has four words, the most that the compiler keeps in registers. Its
// small methods are written to inline, which a test holds.

const (
	// maxBitRun is the most bits that are moved at once. With the 7 of an open flag
	// byte, they fit a register.
	maxBitRun = 56

	// storeSize is the bytes of one store, however few of them count.
	storeSize = 8
)

// An out is a place in the output.
type out struct {
	buf      unsafe.Pointer
	pos, end int    // in bytes; end is negative once a step has declined
	last     uint64 // the flag bit that was written last, counted from buf; the top of a byte if none is open
}

func declinedOut() out { return out{end: -1} }

func (w out) declined() bool { return w.end < 0 }

// lacks reports whether fewer than size bytes are free, as is so after a decline.
func (w out) lacks(size int) bool { return w.end-w.pos < size }

func (w out) next() unsafe.Pointer { return unsafe.Add(w.buf, w.pos) }

// grow moves to a scratch buffer with size bytes free, unless w has declined.
// The caller's buffer is only replaced if the finished message does not fit it.
func (w out) grow(size int) out {
	if w.declined() || w.pos+size < 0 {
		return declinedOut()
	}
	larger := mem.Scratch(max(w.pos+size, 2*w.pos))
	copy(larger, mem.Bytes(w.buf, uintptr(w.pos)))
	w.buf = unsafe.Pointer(unsafe.SliceData(larger))
	w.end = len(larger)
	return w
}

// fixed writes the low size bytes of v.
func (w out) fixed(v uint64, size int) out {
	mem.Put64(unsafe.Add(w.buf, w.pos), v)
	w.pos += size
	return w
}

// bits writes v in n bits, at most maxBitRun.
// It shifts v past the bits that the open flag byte has already. The low byte of the result
// goes into the flag byte, and the rest goes after the last byte written.
func (w out) bits(v, n uint64) out {
	used := w.last & 7
	v = v * 2 << used
	*(*byte)(unsafe.Add(w.buf, w.last/8)) |= byte(v)
	// A shift would do as well as this rotation, but compiles to four stores.
	binary.LittleEndian.PutUint64((*[storeSize]byte)(unsafe.Add(w.buf, w.pos))[:], bits.RotateLeft64(v, -8))
	used += n
	w.last += n
	if used >= 8 {
		w.last = uint64(w.pos)*8 - 8 + used
	}
	w.pos += int(used / 8)
	return w
}

// bit1 is bits for one bit.
func (w out) bit1(v uint64) out {
	w.last++
	if w.last&7 == 0 {
		*(*byte)(w.next()) = byte(v)
		return out{w.buf, w.pos + 1, w.end, uint64(w.pos) * 8}
	}
	*(*byte)(unsafe.Add(w.buf, w.last/8)) |= byte(v << (w.last & 7))
	return w
}

// highBits is bits for wire.HighBits.
func (w out) highBits(v, n uint64) out {
	free, top := ^w.last&7, v<<1<<((63-n)&63)
	*(*byte)(unsafe.Add(w.buf, w.last/8)) |= byte(top >> 56 << free >> 8)
	mem.Put64(w.next(), bits.ReverseBytes64(top<<free))
	return out(in(w).skip(n)) // both cursors move alike
}

// maxCodeRoom is the room that uvarint and code need, in bytes.
const maxCodeRoom = 2 * storeSize

// uvarint writes v. It takes one branch, since lengths are hard to predict.
func (w out) uvarint(v uint64) out {
	if v >= 1<<maxBitRun {
		w = w.fixed(spread(v)|continued, storeSize)
		v >>= maxBitRun
	}
	size := uvarintSize(v)
	return w.fixed(spread(v)|continuing(size), size)
}

// uvarintSize returns the bytes that v takes. The product divides by 7.
func uvarintSize(v uint64) int { return (bits.Len64(v|1) + 6) * 37 >> 8 }

// continuing returns the bits of continued that a uvarint of 1 to 8 bytes has.
func continuing(size int) uint64 { return continued >> 8 >> (-8 * size & 63) }

// continued has the bit of each byte that says that a uvarint goes on.
const continued uint64 = 0x8080808080808080

// spread puts the low 56 bits of v in the low 7 bits of each byte.
func spread(v uint64) uint64 {
	v = v&0x0fffffff | v<<4&0x0fffffff00000000
	v = v&0x00003fff00003fff | v<<2&0x3fff00003fff0000
	return v&0x007f007f007f007f | v<<1&0x7f007f007f007f00
}

// gather undoes spread.
func gather(v uint64) uint64 {
	v = v&0x007f007f007f007f | v>>1&0x3f803f803f803f80
	v = v&0x00003fff00003fff | v>>2&0x0fffc0000fffc000
	return v&0x0fffffff | v>>4&0x00fffffff0000000
}

// code writes a code in any format.
func (w out) code(f *wire.Format, code uint64) out {
	width := uint64(f.Width)
	switch f.Layout {
	case wire.Uvarint:
		return w.uvarint(code)
	case wire.Varint:
		return w.uvarint(wire.Zigzag(code))
	case wire.Bytes:
		if f.BigEndian {
			code = bits.ReverseBytes64(code) >> ((64 - width) & 63)
		}
		return w.fixed(code, int(width/8))
	case wire.Bits:
		if width > maxBitRun {
			w = w.bits(code&0xffffffff, 32)
			code >>= 32
			width -= 32
		}
		return w.bits(code, width)
	case wire.HighBits:
		if width > maxBitRun {
			w = w.highBits(code>>32, width-32)
			code &= 0xffffffff
			width = 32
		}
		return w.highBits(code, width)
	case wire.VarHalf:
		low := min(code&0xff, 1)
		return w.bit1(low).fixed(uint64(bits.ReverseBytes16(uint16(code))), 1+int(low))
	}
	return declinedOut()
}

// An in is a place in the input.
type in struct {
	buf      unsafe.Pointer // which has a byte, even if the input is empty
	pos, end int            // in bytes; pos is past end once the input has run out, or a step has declined
	last     uint64         // the flag bit that was read last, counted from buf; the top of a byte if none is open
}

func declinedIn() in { return in{pos: 1} }

func (r in) declined() bool { return r.pos > r.end }

// next returns the next byte's address. There must be one.
func (r in) next() unsafe.Pointer { return unsafe.Add(r.buf, r.pos) }

// rest returns the bytes that are left.
func (r in) rest() []byte { return mem.Bytes(r.buf, uintptr(r.end))[r.pos:] }

// A tail is the last 8 bytes of an input, or all of a shorter one in its highest bytes.
type tail uint64

func tailOf(data []byte) (t tail) {
	if len(data) >= storeSize {
		return tail(binary.LittleEndian.Uint64(data[len(data)-storeSize:]))
	}
	for _, b := range data {
		t = t>>8 | tail(b)<<56
	}
	return t
}

// peek returns the next 8 bytes. Those past the end are unspecified.
func (r in) peek(t tail) uint64 {
	if left := r.end - r.pos; left < storeSize {
		return uint64(t) >> (-8 * left & 63)
	}
	return mem.Get64(r.next())
}

// window returns the next maxBitRun bits, given what peek returns.
func (r in) window(peeked uint64) uint64 {
	return (uint64(*(*byte)(unsafe.Add(r.buf, r.last/8)))>>1 | peeked<<7) >> (r.last & 7)
}

// bit1 reads one bit, given what peek returns. It also returns the 7 or 8 bytes that follow.
func (r in) bit1(peeked uint64) (_ in, bit, next uint64) {
	r.last++
	if r.last&7 == 0 {
		return in{r.buf, r.pos + 1, r.end, uint64(r.pos) * 8}, peeked & 1, peeked >> 8
	}
	return r, uint64(*(*byte)(unsafe.Add(r.buf, r.last/8))) >> (r.last & 7) & 1, peeked
}

// highWindow is window for wire.HighBits. The next bit is its highest.
func (r in) highWindow(peeked uint64) uint64 {
	free := ^r.last & 7
	return uint64(*(*byte)(unsafe.Add(r.buf, r.last/8)))<<1<<(63-free) | bits.ReverseBytes64(peeked)>>free
}

// skip passes n bits. No window may be taken before the result has been checked.
func (r in) skip(n uint64) in {
	used := r.last&7 + n
	r.last += n
	if used >= 8 {
		r.last = uint64(r.pos)*8 - 8 + used
	}
	r.pos += int(used / 8)
	return r
}

// align closes the open flag byte, and declines if its unread bits are not zero.
func (r in) align() in {
	if r.window(0) != 0 {
		return declinedIn()
	}
	r.last |= 7
	return r
}

func (r in) uvarint(t tail) (in, uint64) {
	peeked := r.peek(t)
	stops := ^peeked & continued
	if stops == 0 {
		return r.longUvarint()
	}
	size := bits.TrailingZeros64(stops)/8 + 1
	peeked &= stops ^ (stops - 1)
	if size > 1 && peeked>>((8*size-8)&63) == 0 { // not the shortest form
		return declinedIn(), 0
	}
	r.pos += size
	return r, gather(peeked)
}

func (r in) longUvarint() (in, uint64) {
	if r.declined() {
		return r, 0
	}
	v, size := binary.Uvarint(r.rest())
	if size <= 0 || r.rest()[size-1] == 0 {
		return declinedIn(), 0
	}
	r.pos += size
	return r, v
}

// code reads a code in any format.
func (r in) code(f *wire.Format, t tail) (_ in, code uint64) {
	width := uint64(f.Width)
	switch f.Layout {
	case wire.Uvarint:
		return r.uvarint(t)
	case wire.Varint:
		r, code = r.uvarint(t)
		return r, wire.Unzigzag(code)
	case wire.Bytes:
		code = r.peek(t) << ((64 - width) & 63) >> ((64 - width) & 63)
		r.pos += int(width / 8)
		if f.BigEndian {
			code = bits.ReverseBytes64(code) >> ((64 - width) & 63)
		}
		return r, code
	case wire.Bits:
		for done := uint64(0); done < width && !r.declined(); done += 32 {
			n := min(width-done, 32)
			code |= r.window(r.peek(t)) & (1<<n - 1) << (done & 63)
			r = r.skip(n)
		}
		return r, code
	case wire.HighBits:
		for done := uint64(0); done < width && !r.declined(); done += 32 {
			n := min(width-done, 32)
			code = code<<n | r.highWindow(r.peek(t))>>((64-n)&63)
			r = r.skip(n)
		}
		return r, code
	case wire.VarHalf:
		var low uint64
		r, low, code = r.bit1(r.peek(t))
		code = uint64(bits.ReverseBytes16(uint16(code))) & (0xff00 | -low)
		r.pos += 1 + int(low)
		return r, code
	}
	return declinedIn(), 0
}
