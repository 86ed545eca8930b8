package steps

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/quant"
)

// This file swaps a finished step's op for a quicker one that does the same.

// tune picks the quickest form of s.
func (s *step) tune() {
	first := &s.items[0]
	alike := !slices.ContainsFunc(s.items, func(it item) bool { return it.size != first.size })
	switch {
	case s.kind == &copies && len(s.items) == 1 && first.size <= wide && bits.OnesCount(uint(first.size)) == 1 && mem.LittleEndian:
		s.word, s.offset = first.size, first.offset
	case s.kind == &bitInts && s.packsBools():
	case alike && sized[s.kind][first.size].put != nil:
		s.op = sized[s.kind][first.size]
	}
}

// A goSize says how an op loads and stores: as a number of that type, or as
// each item says, if it is mixed. The compiler makes a copy of the op for each.
type (
	goSize interface {
		uint8 | uint16 | uint32 | uint64 | mixed
	}
	mixed [3]byte
)

// sized has the ops for steps whose items are all of one size, by that size.
var sized = map[*op]map[uintptr]op{
	&bitInts:   {1: bitIntsOf[uint8](), 2: bitIntsOf[uint16](), 4: bitIntsOf[uint32](), 8: bitIntsOf[uint64]()},
	&fixedInts: {1: fixedIntsOf[uint8](), 2: fixedIntsOf[uint16](), 4: fixedIntsOf[uint32](), 8: fixedIntsOf[uint64]()},
	&grids:     {4: gridsOf[uint32](), 8: gridsOf[uint64]()},
	&halves:    {4: halvesOf[uint32]()},
}

// sizeOf returns the size of the Go value of it, which is a constant unless W is mixed.
func sizeOf[W goSize](it *item) uintptr {
	if size := unsafe.Sizeof(*new(W)); size != unsafe.Sizeof(mixed{}) {
		return size
	}
	return it.size
}

// packsBools gives s the op boolRuns, if it is four or more bools that lie together.
func (s *step) packsBools() bool {
	for i, it := range s.items {
		if it.number.Go.Family != quant.Bool || it.offset != s.items[0].offset+uintptr(i) {
			return false
		}
	}
	if len(s.items) < 4 || !mem.LittleEndian {
		return false
	}
	var packed []item
	for left := s.items; len(left) > 0; {
		run := item{offset: left[0].offset, size: min(wide, uintptr(1)<<(bits.Len(uint(len(left)))-1))}
		for i, it := range left[:run.size] {
			run.base |= it.base << (8 * i)
		}
		packed, left = append(packed, run), left[run.size:]
	}
	s.op, s.kind, s.items = boolRuns, &boolRuns, packed
	return true
}

// boolRuns is the op of bools that lie together. An item is 1, 2, 4 or 8 of
// them, and its base has a 1 in the byte of each whose bit is set for false.
var boolRuns = op{touchesBits: true,
	put: func(s *step, w out, p unsafe.Pointer, _ scope) out {
		for i := range s.items {
			it := &s.items[i]
			w = w.bits(packBools(mem.Load(unsafe.Add(p, it.offset), it.size)^it.base), uint64(it.size))
		}
		return w
	},
	get: func(s *step, r in, p unsafe.Pointer, _ *state) in {
		for i := 0; i < len(s.items) && !r.declined(); i++ {
			it := &s.items[i]
			mem.Store(unsafe.Add(p, it.offset), it.size, unpackBools(r.window(r.peek()))^it.base)
			r = r.skip(uint64(it.size))
		}
		return r
	},
}
