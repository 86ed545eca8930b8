package steps

import (
	"math/bits"
	"unsafe"

	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/wire"
)

// copies is the op of memory that is its own encoding. An item's size is that
// of all the neighbours that were merged into it.
var copies = op{
	put: func(s *step, w out, p unsafe.Pointer, _ scope) out {
		for i := range s.items {
			it := &s.items[i]
			dst, src, size := w.next(), unsafe.Add(p, it.offset), int(it.size)
			switch w.pos += size; {
			case size >= 16:
				mem.MoveLong(dst, src, size)
			case size >= 8:
				mem.MoveEnds[[8]byte](dst, src, size)
			case size >= 4:
				mem.MoveEnds[[4]byte](dst, src, size)
			default:
				mem.MoveTiny(dst, src, size)
			}
		}
		return w
	},
	get: func(s *step, r in, p unsafe.Pointer, _ *state) in {
		for i := range s.items {
			it := &s.items[i]
			size := int(it.size)
			if size > r.end-r.pos {
				return declinedIn()
			}
			dst, src := unsafe.Add(p, it.offset), r.next()
			switch r.pos += size; {
			case size >= 16:
				mem.MoveLong(dst, src, size)
			case size >= 8:
				mem.MoveEnds[[8]byte](dst, src, size)
			case size >= 4:
				mem.MoveEnds[[4]byte](dst, src, size)
			default:
				mem.MoveTiny(dst, src, size)
			}
		}
		return r
	},
}

// rank returns that of the integer in the record at p.
func (it *item) rank(p unsafe.Pointer, size uintptr) uint64 {
	return (mem.Load(unsafe.Add(p, it.offset), size) - it.low) & it.goMask
}

// clamped returns the allowed rank that is nearest to one past span, or
// false if the field has no clamp.
func (it *item) clamped(rank uint64) (uint64, bool) {
	if rank > it.top { // past the top of the Go type, so the value is below low
		return 0, it.number.Clamp
	}
	return it.span, it.number.Clamp
}

// fixedInts is the op of integers in whole bytes that a copy will not do for:
// narrowed, widened, checked or big-endian. A big-endian float is one too.
var fixedInts = fixedIntsOf[mixed]()

func fixedIntsOf[W goSize]() op { return op{putFixedInts[W], getFixedInts[W], false} }

func putFixedInts[W goSize](s *step, w out, p unsafe.Pointer, _ scope) out {
	for i := range s.items {
		it := &s.items[i]
		rank := it.rank(p, sizeOf[W](it))
		if rank > it.span {
			var ok bool
			if rank, ok = it.clamped(rank); !ok {
				return declinedOut()
			}
		}
		code := rank + it.base
		if it.format.BigEndian {
			code = bits.ReverseBytes64(code << (-it.width & 63))
		}
		w = w.fixed(code, int(it.width/8))
	}
	return w
}

func getFixedInts[W goSize](s *step, r in, p unsafe.Pointer, _ *state) in {
	for i := range s.items {
		it := &s.items[i]
		code := r.peek()
		if r.pos += int(it.width / 8); it.format.BigEndian {
			code = bits.ReverseBytes64(code) >> (-it.width & 63)
		}
		rank := (code - it.base) & it.mask
		if rank > it.span {
			return declinedIn()
		}
		mem.Store(unsafe.Add(p, it.offset), sizeOf[W](it), rank+it.low)
	}
	return r
}

// varints is the op of varint and uvarint.
var varints = op{
	put: func(s *step, w out, p unsafe.Pointer, _ scope) out {
		for i := range s.items {
			it := &s.items[i]
			rank := it.rank(p, it.size)
			if rank > it.span {
				var ok bool
				if rank, ok = it.clamped(rank); !ok {
					return declinedOut()
				}
			}
			v := rank + it.low
			if it.format.Layout == wire.Varint {
				v = wire.Zigzag(v)
			}
			if v >= 1<<28 {
				w = w.uvarint(v)
				continue
			}
			// This is uvarint for 4 bytes at most, which is short enough to stand here.
			size := (bits.Len64(v|1) + 6) * 37 >> 8
			v += v & 0xfffc000 * 3
			v += v & 0x3f803f80
			w = w.fixed(v|0x808080>>((32-8*size)&31), size)
		}
		return w
	},
	get: func(s *step, r in, p unsafe.Pointer, _ *state) in {
		for i := range s.items {
			it := &s.items[i]
			v := r.peek()
			if stops := ^v & 0x80808080; stops != 0 {
				top := bits.TrailingZeros64(stops) & 24 // the first bit of the last byte
				if v &= stops ^ (stops - 1); (v|1)>>top == 0 {
					return declinedIn() // not the shortest form
				}
				r.pos += top/8 + 1
				v = v&0x007f007f | v>>1&0x3f803f80
				v = v&0x3fff | v>>2&0xfffc000
			} else {
				r, v = r.uvarint()
			}
			if it.format.Layout == wire.Varint {
				v = wire.Unzigzag(v)
			}
			if v-it.low > it.span {
				return declinedIn()
			}
			mem.Store(unsafe.Add(p, it.offset), it.size, v)
		}
		return r
	},
}

// bitInts is the op of integers and bools in maxRun bits or fewer. A header
// that has nothing but flags is a run of these too.
var bitInts = bitIntsOf[mixed]()

func bitIntsOf[W goSize]() op { return op{putBitInts[W], getBitInts[W], true} }

func putBitInts[W goSize](s *step, w out, p unsafe.Pointer, _ scope) out {
	var run, width uint64
	for i := range s.items {
		it := &s.items[i]
		rank := it.rank(p, sizeOf[W](it))
		if rank > it.span {
			var ok bool
			if rank, ok = it.clamped(rank); !ok {
				return declinedOut()
			}
		}
		if width+it.width > maxRun {
			w, run, width = w.bits(run, width), 0, 0
		}
		run |= (rank + it.base) & it.mask << (width & 63)
		width += it.width
	}
	return w.bits(run, width)
}

func getBitInts[W goSize](s *step, r in, p unsafe.Pointer, _ *state) in {
	run, width := r.window(r.peek()), uint64(0)
	for i := range s.items {
		it := &s.items[i]
		if width+it.width > maxRun {
			if r = r.skip(width); r.declined() {
				return r
			}
			run, width = r.window(r.peek()), 0
		}
		rank := (run>>(width&63) - it.base) & it.mask
		if rank > it.span {
			return declinedIn()
		}
		mem.Store(unsafe.Add(p, it.offset), sizeOf[W](it), rank+it.low)
		width += it.width
	}
	return r.skip(width)
}

// highBitInts is bitInts for a big-endian plain layout.
var highBitInts = op{touchesBits: true,
	put: func(s *step, w out, p unsafe.Pointer, _ scope) out {
		var run, width uint64
		for i := range s.items {
			it := &s.items[i]
			rank := it.rank(p, it.size)
			if rank > it.span {
				var ok bool
				if rank, ok = it.clamped(rank); !ok {
					return declinedOut()
				}
			}
			if width+it.width > maxRun {
				w, run, width = w.highBits(run, width), 0, 0
			}
			run = run<<(it.width&63) | (rank+it.base)&it.mask
			width += it.width
		}
		return w.highBits(run, width)
	},
	get: func(s *step, r in, p unsafe.Pointer, _ *state) in {
		run, width := r.highWindow(r.peek()), uint64(0)
		for i := range s.items {
			it := &s.items[i]
			if width+it.width > maxRun {
				if r = r.skip(width); r.declined() {
					return r
				}
				run, width = r.highWindow(r.peek()), 0
			}
			width += it.width
			rank := (run>>(-width&63) - it.base) & it.mask
			if rank > it.span {
				return declinedIn()
			}
			mem.Store(unsafe.Add(p, it.offset), it.size, rank+it.low)
		}
		return r.skip(width)
	},
}

// listed is the op of numbers with oneof.
var listed = op{touchesBits: true,
	put: func(s *step, w out, p unsafe.Pointer, _ scope) out {
		for i := range s.items {
			it := &s.items[i]
			raw, code := mem.Load(unsafe.Add(p, it.offset), it.size), -1
			for j, allowed := range it.list { // to the end, since where it would stop is hard to predict
				if allowed == raw {
					code = j
				}
			}
			if code < 0 {
				nearest, ok := it.node.Code(unsafe.Add(p, it.offset))
				if code = int(nearest); !ok {
					return declinedOut()
				}
			}
			w = w.bits(uint64(code), it.width)
		}
		return w
	},
	get: func(s *step, r in, p unsafe.Pointer, _ *state) in {
		for i := range s.items {
			it := &s.items[i]
			code := r.window(r.peek()) & it.mask
			if r = r.skip(it.width); r.declined() || code >= uint64(len(it.list)) {
				return declinedIn()
			}
			mem.Store(unsafe.Add(p, it.offset), it.size, it.list[code])
		}
		return r
	},
}

// codes is the op of every coded value that has no quicker one. It leaves the
// meaning of a code to the plan, as the general path does.
var codes = op{touchesBits: true,
	put: func(s *step, w out, p unsafe.Pointer, _ scope) out {
		for i := range s.items {
			it := &s.items[i]
			code, ok := it.node.Code(unsafe.Add(p, it.offset))
			if !ok {
				return declinedOut()
			}
			w = w.code(&it.format, code)
		}
		return w
	},
	get: func(s *step, r in, p unsafe.Pointer, _ *state) in {
		for i := range s.items {
			it := &s.items[i]
			var code uint64
			if r, code = r.code(&it.format); r.declined() || !it.node.SetCode(unsafe.Add(p, it.offset), code) {
				return declinedIn()
			}
		}
		return r
	},
}

// aligns is the op that closes the open flag byte.
var aligns = op{
	put: func(_ *step, w out, _ unsafe.Pointer, _ scope) out {
		w.bit = (w.bit + 7) &^ 7
		return w
	},
	get: func(_ *step, r in, _ unsafe.Pointer, _ *state) in { return r.align() },
}
