package steps

import (
	"math/bits"
	"unsafe"

	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/wire"
)

// rank returns the rank of the item's integer in the record at p.
func (it *item) rank(p unsafe.Pointer, size uintptr) uint64 {
	return (mem.Load(unsafe.Add(p, it.offset), size) - it.low) & it.goMask
}

// clamped returns the allowed rank that is nearest to one past span.
func (it *item) clamped(rank uint64) uint64 {
	if rank > it.top { // past the top of the Go type, so the value is below low
		return 0
	}
	return it.span
}

// fixedInts is the op of integers in whole bytes that a copy will not do for:
// narrowed, widened or checked.
var fixedInts = fixedIntsOf[mixed]()

//go:noinline
func fixedIntsOf[W goSize]() op {
	return op{loops: true,
		put: func(w out, it *item, p unsafe.Pointer, _ scope) out {
			for ; it != nil; it = it.next {
				rank := it.rank(p, sizeOf[W](it))
				if rank > it.span {
					if !it.clamps {
						return declinedOut()
					}
					rank = it.clamped(rank)
				}
				code := rank + it.base
				if it.format.BigEndian {
					code = bits.ReverseBytes64(code << (-it.width & 63))
				}
				w = w.fixed(code, it.bytes)
			}
			return w
		},
		get: func(r in, it *item, p unsafe.Pointer, src source) in {
			for ; it != nil; it = it.next {
				code := r.peek(src.tail)
				r.pos += it.bytes
				if it.format.BigEndian {
					code = bits.ReverseBytes64(code) >> (-it.width & 63)
				}
				rank := (code - it.base) & it.mask
				if rank > it.span {
					return declinedIn()
				}
				mem.Store(unsafe.Add(p, it.offset), sizeOf[W](it), rank+it.low)
			}
			return r
		},
	}
}

// varints is the op of varint and uvarint.
var varints = varintsOf[mixed]()

//go:noinline
func varintsOf[W goSize]() op {
	return op{loops: true,
		put: func(w out, it *item, p unsafe.Pointer, _ scope) out {
			for ; it != nil; it = it.next {
				rank := it.rank(p, sizeOf[W](it))
				v := rank + it.low
				if it.format.Layout == wire.Varint {
					v = wire.Zigzag(v)
				}
				if rank > it.span || v >= 1<<maxBitRun {
					return putCodes(w, it, p, scope{})
				}
				size := uvarintSize(v)
				if v < 1<<28 { // spread for 4 bytes takes half of the work
					v += v & 0xfffc000 * 3
					v += v & 0x3f803f80
				} else {
					v = spread(v)
				}
				w = w.fixed(v|continuing(size), size)
			}
			return w
		},
		get: func(r in, it *item, p unsafe.Pointer, src source) in {
			for ; it != nil; it = it.next {
				v := r.peek(src.tail)
				stops := ^v & continued
				top := bits.TrailingZeros64(stops|1<<63) & 56 // the first bit of the last byte
				v &= stops ^ (stops - 1)
				if stops == 0 || (v|1)>>top == 0 {
					return getCodes(r, it, p, src) // it is long, or not in its shortest form
				}
				r.pos += top/8 + 1
				if top < 32 {
					v = v&0x007f007f | v>>1&0x3f803f80
					v = v&0x3fff | v>>2&0xfffc000
				} else {
					v = gather(v)
				}
				if it.format.Layout == wire.Varint {
					v = wire.Unzigzag(v)
				}
				if v-it.low > it.span {
					return declinedIn()
				}
				mem.Store(unsafe.Add(p, it.offset), sizeOf[W](it), v)
			}
			return r
		},
	}
}

// bitInts is the op of integers and bools in maxBitRun bits or fewer. A header
// that has nothing but flags is a run of these too.
var bitInts = bitIntsOf[mixed]()

//go:noinline
func bitIntsOf[W goSize]() op {
	return op{loops: true, touchesBits: true,
		put: func(w out, it *item, p unsafe.Pointer, _ scope) out {
			for run := uint64(0); ; it = it.next {
				rank := it.rank(p, sizeOf[W](it))
				if rank > it.span {
					if !it.clamps {
						return declinedOut()
					}
					rank = it.clamped(rank)
				}
				run |= (rank + it.base) & it.mask * it.place
				if it.closes != 0 {
					w = w.bits(run, it.closes)
					run = 0
					if it.next == nil {
						return w
					}
				}
			}
		},
		get: func(r in, it *item, p unsafe.Pointer, src source) in {
			for ; ; it = it.next {
				for run := r.window(r.peek(src.tail)); ; it = it.next {
					rank := (run>>(it.shift&63) - it.base) & it.mask
					if rank > it.span {
						return declinedIn()
					}
					mem.Store(unsafe.Add(p, it.offset), sizeOf[W](it), rank+it.low)
					if it.closes != 0 {
						break
					}
				}
				r = r.skip(it.closes)
				if it.next == nil || r.declined() {
					return r
				}
			}
		},
	}
}

// highBitInts is bitInts for a big-endian plain layout.
var highBitInts = op{loops: true, touchesBits: true,
	put: func(w out, it *item, p unsafe.Pointer, _ scope) out {
		for run := uint64(0); ; it = it.next {
			rank := it.rank(p, it.size)
			if rank > it.span {
				if !it.clamps {
					return declinedOut()
				}
				rank = it.clamped(rank)
			}
			run = run<<(it.width&63) | (rank+it.base)&it.mask
			if it.closes != 0 {
				w = w.highBits(run, it.closes)
				run = 0
				if it.next == nil {
					return w
				}
			}
		}
	},
	get: func(r in, it *item, p unsafe.Pointer, src source) in {
		for ; ; it = it.next {
			for run := r.highWindow(r.peek(src.tail)); ; it = it.next {
				rank := (run>>(-(it.shift+it.width)&63) - it.base) & it.mask
				if rank > it.span {
					return declinedIn()
				}
				mem.Store(unsafe.Add(p, it.offset), it.size, rank+it.low)
				if it.closes != 0 {
					break
				}
			}
			r = r.skip(it.closes)
			if it.next == nil || r.declined() {
				return r
			}
		}
	},
}

// codes is the op of every coded value that has no quicker one, and of what the
// quicker ones leave. It leaves the meaning of a code to the plan, as the general path does.
var codes = op{put: putCodes, get: getCodes, loops: true, touchesBits: true}

func putCodes(w out, it *item, p unsafe.Pointer, _ scope) out {
	for ; it != nil; it = it.next {
		code, ok := it.node.Code(unsafe.Add(p, it.offset))
		if !ok {
			return declinedOut()
		}
		w = w.code(&it.format, code)
	}
	return w
}

func getCodes(r in, it *item, p unsafe.Pointer, src source) in {
	for ; it != nil && !r.declined(); it = it.next {
		var code uint64
		r, code = r.code(&it.format, src.tail)
		if r.declined() || !it.node.SetCode(unsafe.Add(p, it.offset), code) {
			return declinedIn()
		}
	}
	return r
}

// aligns is the op that closes the open flag byte.
var aligns = op{
	put: func(w out, _ *item, _ unsafe.Pointer, _ scope) out {
		w.last |= 7
		return w
	},
	get: func(r in, _ *item, _ unsafe.Pointer, _ source) in { return r.align() },
}
