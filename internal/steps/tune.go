package steps

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/pkwire/pk/internal/mem"
)

// This file makes the steps that a builder has laid out ready to run.

// finish tunes and links the steps of pr.
func (pr *Program) finish(options Options) {
	h, steps := &pr.header, fused(pr.steps)
	h.presets = slices.Clone(h.fills)
	for i := range slices.Backward(steps) {
		s := &steps[i]
		if !options.NoTuning {
			s.tune()
		}
		s.link()
		s.takeWord(h)
		s.next, pr.first = pr.first, s
	}
	kind := &records
	if !h.active {
		kind = &sequences
	}
	pr.whole = step{op: *kind, kind: kind, room: storeSize, items: []item{{program: pr}}}
	pr.whole.link()
	if !h.active && len(steps) == 1 {
		pr.whole = steps[0]
	}
}

// fused returns a copy of steps in which each of texts has taken in the copies beside it.
func fused(steps []step) (result []step) {
	joins := func(s *step) bool { return s.guard == 0 && (s.kind == &texts || s.kind == &copies) }
	for _, s := range steps {
		s.items = slices.Clone(s.items)
		n := len(result)
		bothJoin := n > 0 && joins(&s) && joins(&result[n-1])
		if bothJoin && (s.kind == &texts || result[n-1].kind == &texts) {
			s = step{op: texts, kind: &texts, room: storeSize, items: append(result[n-1].items, s.items...)}
			result = result[:n-1]
		}
		result = append(result, s)
	}
	return result
}

// link chains the items of s, and parts them into runs in case they are bit fields.
func (s *step) link() {
	var width uint64
	for i := range s.items {
		it := &s.items[i]
		it.shift = width
		it.place = 1 << width
		it.closes = 0
		it.next = nil
		width += it.width
		if i+1 < len(s.items) {
			it.next = &s.items[i+1]
		}
		if it.next == nil || width+it.next.width > maxBitRun {
			it.closes = width
			width = 0
		}
	}
	s.first = &s.items[0]
}

// takeWord makes s a word, if it copies the whole of one optional number. The
// header then need not store that number's default.
func (s *step) takeWord(h *header) {
	isOneOptionalCopy := s.kind == &copies && s.guard != 0 && len(s.items) == 1
	if !isOneOptionalCopy || !mem.LittleEndian {
		return
	}
	if i := slices.IndexFunc(h.presets, func(f preset) bool {
		return f.bit == s.guard && f.offset == s.first.offset && f.size == s.first.size
	}); i >= 0 {
		s.word = s.first.size
		s.offset = s.first.offset
		s.unmarked = h.presets[i].unmarked
		h.presets = slices.Delete(h.presets, i, i+1)
	}
}

// tune swaps the op of s for a quicker one that does the same.
func (s *step) tune() {
	least, most := s.items[0].size, s.items[0].size
	for i := range s.items {
		least = min(least, s.items[i].size)
		most = max(most, s.items[i].size)
	}
	if s.kind == &bitInts && s.packsBools() {
		return
	}
	block := min(uintptr(1)<<bits.Len(uint(least))/2, 16) // the greatest power of two that every item fills
	switch {
	case s.kind == &copies && most <= 2*block:
		s.op = sized[s.kind][block]
	case s.kind == &bitInts && !slices.ContainsFunc(s.items, isOther):
		s.op = fewBools
	case s.kind != &copies && least == most && sized[s.kind][least].put != nil:
		s.op = sized[s.kind][least]
	}
}

// A goSize says how an op loads and stores: in so many bytes, or as each item
// says, if it is mixed. The compiler makes a copy of the op for each. What returns
// such an op is never inlined, or the calls within the op would not be.
type (
	goSize interface {
		[1]byte | [2]byte | [4]byte | [8]byte | mixed
	}
	mixed [3]byte
)

// sized has the ops for steps whose items are all of one size, by that size.
var sized = map[*op]map[uintptr]op{
	&copies:    {1: copiesOf[[1]byte](), 2: copiesOf[[2]byte](), 4: copiesOf[[4]byte](), 8: copiesOf[[8]byte](), 16: copiesOf[[16]byte]()},
	&bitInts:   {1: bitIntsOf[[1]byte](), 2: bitIntsOf[[2]byte](), 4: bitIntsOf[[4]byte](), 8: bitIntsOf[[8]byte]()},
	&fixedInts: {1: fixedIntsOf[[1]byte](), 2: fixedIntsOf[[2]byte](), 4: fixedIntsOf[[4]byte](), 8: fixedIntsOf[[8]byte]()},
	&swaps:     {2: swapsOf[[2]byte](), 4: swapsOf[[4]byte](), 8: swapsOf[[8]byte]()},
	&varints:   {4: varintsOf[[4]byte](), 8: varintsOf[[8]byte]()},
	&listed:    {1: listedOf[[1]byte]()},
	&grids:     {4: gridsOf[[4]byte](), 8: gridsOf[[8]byte]()},
	&halves:    {4: halvesOf[[4]byte]()},
	&varHalves: {4: varHalvesOf[[4]byte]()},
	&floats:    {4: floatsOf[[4]byte](), 8: floatsOf[[8]byte]()},
}

// sizeOf returns the size of the Go value of it, which is a constant unless W is mixed.
func sizeOf[W goSize](it *item) uintptr {
	if size := unsafe.Sizeof(*new(W)); size != unsafe.Sizeof(mixed{}) {
		return size
	}
	return it.size
}
