package replica

import (
	"math/bits"

	"github.com/pkwire/pk/internal/wire"
)

// The data of a packet is bodies, each of which starts on a byte of its own so
// that it can be encoded once for all clients. The bits that lead each body fill
// what earlier bodies left of their last flag bytes, so next to nothing is wasted.

// maxSpare is the most spare bits to which those of another body are added.
const maxSpare = 16

// What an entry does, as it is written: first bit lowest.
const (
	entryPatch  = 0b0
	entryWhole  = 0b01
	entryRemove = 0b11
)

// A weaver writes the data of a packet.
type weaver struct {
	data  []byte
	holes []hole // oldest first
	spare uint   // bits in those
}

// A hole is the top bits of a byte, which are still free.
type hole struct {
	index int
	free  uint
}

func (w *weaver) reset() { w.data, w.holes, w.spare = w.data[:0], w.holes[:0], 0 }

// bits writes v in n bits.
func (w *weaver) bits(v uint64, n uint) {
	for n > 0 {
		if w.spare == 0 {
			w.holes, w.spare = append(w.holes, hole{len(w.data), 8}), 8
			w.data = append(w.data, 0)
		}
		h := &w.holes[0]
		taken := min(n, h.free)
		w.data[h.index] |= byte(v << (8 - h.free))
		v, n, w.spare = v>>taken, n-taken, w.spare-taken
		if h.free -= taken; h.free == 0 {
			w.holes = w.holes[:copy(w.holes, w.holes[1:])]
		}
	}
}

// countBits returns the size of the Elias gamma code of n+1.
func countBits(n int) int { return 2*bits.Len(uint(n+1)) - 1 }

// count writes n as deltas do.
func (w *weaver) count(n int) {
	size := uint(countBits(n) / 2)
	w.bits(1<<size|(uint64(n+1)^1<<size)<<(size+1), 2*size+1)
}

func (w *weaver) body(b *wire.Writer) {
	if b.Free > 0 && w.spare <= maxSpare {
		w.holes, w.spare = append(w.holes, hole{len(w.data) + b.Flag, b.Free}), w.spare+b.Free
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
		if r.short = r.pos == len(r.data); r.short {
			return false
		}
		r.held, r.spare, r.pos = uint64(r.data[r.pos]), 8, r.pos+1
	}
	bit := r.held&1 != 0
	r.held, r.spare = r.held>>1, r.spare-1
	return bit
}

// maxCountSize keeps counts below 2²⁴.
const maxCountSize = 23

func (r *unweaver) count() (n int, ok bool) {
	size := 0
	for ; !r.bit(); size++ {
		if size == maxCountSize {
			return 0, false
		}
	}
	for i := range size {
		if r.bit() {
			n |= 1 << i
		}
	}
	return 1<<size + n - 1, !r.short
}

// passBody takes the reader of a body that started at pos. It fails if spare bits
// that are not taken over are set.
func (r *unweaver) passBody(body wire.Reader) bool {
	if r.pos += body.Pos; r.spare > maxSpare {
		return body.Held == 0
	}
	r.held, r.spare = r.held|body.Held<<r.spare, r.spare+body.Free
	return true
}
