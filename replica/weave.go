package replica

import (
	"math/bits"

	"github.com/pkwire/pk/internal/wire"
)

// The data of a packet is bodies, each of which starts on a byte of its own so
// that it can be encoded once for all clients. The bits that lead each body fill
// what earlier bodies left of their last flag bytes, so next to nothing is wasted.

// maxSpare is the most spare bits there may be, for a body's unused bits to be added to them.
const maxSpare = 16

// The bits that say what an entry does. The lowest is written first.
const (
	leadPatch  = 0b0
	leadWhole  = 0b01
	leadRemove = 0b11
)

// A weaver writes the data of a packet.
type weaver struct {
	data  []byte
	holes []hole // oldest first
	spare uint   // free bits in the holes
}

// A hole is the top bits of a byte, which are still free.
type hole struct {
	index int
	free  uint
}

func (w *weaver) reset() { *w = weaver{data: w.data[:0], holes: w.holes[:0]} }

// bits writes v in n bits.
func (w *weaver) bits(v uint64, n uint) {
	for n > 0 {
		if w.spare == 0 {
			w.holes = append(w.holes, hole{len(w.data), 8})
			w.spare = 8
			w.data = append(w.data, 0)
		}
		h := &w.holes[0]
		taken := min(n, h.free)
		w.data[h.index] |= byte(v << (8 - h.free))
		v >>= taken
		n -= taken
		w.spare -= taken
		h.free -= taken
		if h.free == 0 {
			// There are only a few holes, so a loop is quicker than a call of copy.
			for i := 1; i < len(w.holes); i++ {
				w.holes[i-1] = w.holes[i]
			}
			w.holes = w.holes[:len(w.holes)-1]
		}
	}
}

// countBits returns the size of the Elias gamma code of n+1.
func countBits(n int) int { return 2*bits.Len(uint(n+1)) - 1 }

// count writes n as deltas do, and then the low leadSize bits of lead.
func (w *weaver) count(n int, lead uint64, leadSize uint) {
	// This is the Elias gamma code of n+1: a zero for each bit below the top bit, a one,
	// and then the bits below the top bit.
	size := uint(countBits(n) / 2)
	topBit := uint64(1) << size
	lowBits := uint64(n+1) &^ topBit
	codeSize := 2*size + 1
	w.bits(topBit|lowBits<<(size+1)|lead<<codeSize, codeSize+leadSize)
}

// body appends a body, whose unused flag bits become a hole.
func (w *weaver) body(b *wire.Writer) {
	if b.Free > 0 && w.spare <= maxSpare {
		w.holes = append(w.holes, hole{len(w.data) + b.Flag, b.Free})
		w.spare += b.Free
	}
	w.data = append(w.data, b.Buf...)
}

// An unweaver reads what a weaver wrote. Past the end it reads zeros, and sets short.
type unweaver struct {
	data  []byte
	pos   int
	held  uint64
	spare uint // bits in held
	short bool
}

func (r *unweaver) bit() bool {
	if r.spare == 0 {
		if r.pos == len(r.data) {
			r.short = true
			return false
		}
		r.held = uint64(r.data[r.pos])
		r.spare = 8
		r.pos++
	}
	bit := r.held&1 != 0
	r.held >>= 1
	r.spare--
	return bit
}

// maxCountSize keeps counts below 2²⁴.
const maxCountSize = 23

func (r *unweaver) count() (n int, ok bool) {
	size := 0
	for !r.bit() {
		if size == maxCountSize {
			return 0, false
		}
		size++
	}
	for i := range size {
		if r.bit() {
			n |= 1 << i
		}
	}
	return 1<<size + n - 1, !r.short
}

// passBody moves past a body that started at pos, and takes over its unused flag bits.
// If there are enough spare bits already, the unused bits must be zero.
func (r *unweaver) passBody(body wire.Reader) bool {
	r.pos += body.Pos
	if r.spare > maxSpare {
		return body.Held == 0
	}
	r.held |= body.Held << r.spare
	r.spare += body.Free
	return true
}
