// Package weave writes and reads the data of a world's packet. That is bodies, each of which
// starts on a byte of its own so that it can be encoded once for all clients, and bits, which
// fill what earlier bodies left of their last flag bytes. So next to nothing is wasted.
// docs/formats/worlds.md specifies it.
package weave

import (
	"encoding/binary"
	"math/bits"

	"github.com/pkwire/pk/internal/wire"
)

const (
	// maxSpare is the most spare bits there may be, for a body's unused bits to be added to them.
	maxSpare = 16

	// MaxBits is the most bits that can be written, or peeked at, at once.
	MaxBits = 56

	// maxHoles is a power of two above the most spare bits that there can be.
	maxHoles = 32
)

// A Writer writes the data of a packet. The zero Writer is empty.
type Writer struct {
	Data []byte

	holes      [maxHoles]hole // a ring
	first, end uint           // of the holes in use, oldest first
	spare      uint           // free bits in the holes
}

// A hole is the top bits of a byte, which are still free.
type hole struct{ index, free uint32 }

// Reset empties w, and keeps its memory.
func (w *Writer) Reset() {
	w.Data = w.Data[:0]
	w.first = w.end
	w.spare = 0
}

// Bits writes v, which must fit, in n bits, where n is at most MaxBits.
func (w *Writer) Bits(v uint64, n uint) {
	for w.spare > 0 {
		h := &w.holes[w.first%maxHoles]
		free := uint(h.free)
		w.Data[h.index] |= byte(v << ((8 - free) & 7))
		if n < free {
			h.free -= uint32(n)
			w.spare -= n
			return
		}
		v >>= free & 7
		n -= free
		w.spare -= free
		w.first++
	}
	size := (n + 7) / 8
	end := len(w.Data) + int(size)
	w.Data = binary.LittleEndian.AppendUint64(w.Data, v)[:end]
	w.addHole(end-1, 8*size-n)
}

func (w *Writer) addHole(index int, free uint) {
	w.holes[w.end%maxHoles] = hole{uint32(index), uint32(free)}
	w.end += min(free, 1)
	w.spare += free
}

// CountBits returns the size of a count.
func CountBits(n int) int { return 2*bits.Len(uint(n+1)) - 1 }

// CountCode returns the bits of a count, as deltas write it. That is the Elias gamma code of
// n+1: a zero for each bit below the top bit, a one, and then the bits below the top bit.
func CountCode(n int) (code uint64, size uint) {
	low := uint(bits.Len(uint(n+1))-1) & 31
	topBit := uint64(1) << low
	return topBit | (uint64(n+1)^topBit)<<(low+1), 2*low + 1
}

// Count writes a count.
func (w *Writer) Count(n int) { w.Bits(CountCode(n)) }

// Body appends a body. The top free bits of its byte at index flag are unused.
func (w *Writer) Body(body []byte, flag int, free uint) {
	if w.spare <= maxSpare {
		w.addHole(len(w.Data)+flag, free)
	}
	size, start := len(body), len(w.Data)
	if size < 4 || size > 8 || cap(w.Data)-start < size {
		w.Data = append(w.Data, body...)
		return
	}
	// Many patches are this short, and two copies that overlap are quicker than a call.
	w.Data = w.Data[:start+size]
	*(*[4]byte)(w.Data[start:]) = [4]byte(body)
	*(*[4]byte)(w.Data[start+size-4:]) = [4]byte(body[size-4:])
}

// A Reader reads what a Writer wrote. Past the end it reads zeros, and sets Short.
type Reader struct {
	Data  []byte
	Pos   int // of the next byte
	Short bool

	held  uint64
	spare uint // bits in held
}

// Peek returns the next MaxBits bits at least, as they are if no body comes first.
func (r *Reader) Peek() uint64 {
	var next uint64
	if rest := r.Data[r.Pos:]; len(rest) >= 8 {
		next = binary.LittleEndian.Uint64(rest)
	} else {
		for i, b := range rest {
			next |= uint64(b) << (8 * i)
		}
	}
	return r.held | next<<r.spare
}

// Drop passes the first n bits of what Peek has just returned. n is at most MaxBits.
func (r *Reader) Drop(peeked uint64, n uint) {
	if n > r.spare {
		size := (n - r.spare + 7) / 8
		r.Pos += int(size)
		r.spare += 8 * size
		if r.Pos > len(r.Data) {
			r.Pos = len(r.Data)
			r.Short = true
		}
	}
	r.spare -= n
	r.held = peeked >> n & wire.Mask(r.spare)
}

// Bits reads n bits, where n is at most MaxBits.
func (r *Reader) Bits(n uint) uint64 {
	peeked := r.Peek()
	r.Drop(peeked, n)
	return peeked & wire.Mask(n)
}

// Bit reads one bit.
func (r *Reader) Bit() bool { return r.Bits(1) != 0 }

// maxCountSize keeps counts below 2²⁴.
const maxCountSize = 23

// Count reads a count, unless it is too long or is cut off.
func (r *Reader) Count() (n int, ok bool) {
	peeked := r.Peek()
	size := uint(bits.TrailingZeros64(peeked))
	if size > maxCountSize {
		r.Drop(peeked, maxCountSize+1)
		return 0, false
	}
	r.Drop(peeked, 2*size+1)
	return int(1<<size|peeked>>(size+1)&wire.Mask(size)) - 1, !r.Short
}

// Rest returns the data from the next whole byte on, which is where a body starts.
func (r *Reader) Rest() []byte { return r.Data[r.Pos:] }

// PassBody moves past a body that has been read from Rest, and takes over its unused flag
// bits. If there are enough spare bits already, the unused bits must be zero.
func (r *Reader) PassBody(body wire.Reader) bool {
	r.Pos += body.Pos
	if r.spare > maxSpare {
		return body.Held == 0
	}
	r.held |= body.Held << r.spare
	r.spare += body.Free
	return true
}

// Used returns how many bits have been read or passed over.
func (r *Reader) Used() int { return 8*r.Pos - int(r.spare) }

// Finish passes the spare bits, and reports whether they are zero and end the data.
func (r *Reader) Finish() bool {
	r.spare = 0
	return r.Pos == len(r.Data) && r.held == 0 && !r.Short
}
