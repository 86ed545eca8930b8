package steps

import (
	"math/bits"
	"unsafe"

	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/quant"
)

// fewBools is bitInts for a step of nothing but bools, which need no check.
var fewBools = op{loops: true, touchesBits: true,
	put: func(w out, it *item, p unsafe.Pointer, _ scope) out {
		for run := uint64(0); ; it = it.next {
			run |= (uint64(*(*byte)(unsafe.Add(p, it.offset))) ^ it.base) * it.place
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
			for run := r.window(r.peek(src.tail)); ; it, run = it.next, run>>1 {
				*(*byte)(unsafe.Add(p, it.offset)) = byte(run^it.base) & 1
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

// isOther reports whether it is anything but a bool in one bit.
func isOther(it item) bool { return it.number.Go.Family != quant.Bool || it.width != 1 }

// packsBools gives s the op boolRuns, if it is four or more bools that lie together.
func (s *step) packsBools() bool {
	for i, it := range s.items {
		if isOther(it) || it.offset != s.items[0].offset+uintptr(i) {
			return false
		}
	}
	if len(s.items) < 4 || !mem.LittleEndian {
		return false
	}
	var packed []item
	for left := s.items; len(left) > 0; {
		run := item{offset: left[0].offset, size: min(storeSize, uintptr(1)<<(bits.Len(uint(len(left)))-1))}
		for i, it := range left[:run.size] {
			run.base |= it.base << (8 * i)
		}
		packed = append(packed, run)
		left = left[run.size:]
	}
	s.op = boolRuns
	s.kind = &boolRuns
	s.items = packed
	return true
}

// boolRuns is the op of bools that lie together. An item is 1, 2, 4 or 8 of
// them, and its base has a 1 in the byte of each whose bit is set for false.
var boolRuns = op{loops: true, touchesBits: true,
	put: func(w out, it *item, p unsafe.Pointer, _ scope) out {
		for ; it != nil; it = it.next {
			w = w.bits(packBools(mem.Load(unsafe.Add(p, it.offset), it.size)^it.base), uint64(it.size))
		}
		return w
	},
	get: func(r in, it *item, p unsafe.Pointer, src source) in {
		for ; it != nil && !r.declined(); it = it.next {
			mem.Store(unsafe.Add(p, it.offset), it.size, unpackBools(r.window(r.peek(src.tail)))^it.base)
			r = r.skip(uint64(it.size))
		}
		return r
	},
}

const everyByte = 0x0101010101010101

// packBools returns the low bit of each byte of v, which the product gathers in its top byte.
func packBools(v uint64) uint64 { return v * 0x0102040810204080 >> 56 }

// unpackBools undoes packBools. Byte i keeps bit i, and the sum carries that to its top.
func unpackBools(v uint64) uint64 {
	return (v&0xff*everyByte&0x8040201008040201 + 0x7f*everyByte) >> 7 & everyByte
}

func putBools(w out, el *elements, p unsafe.Pointer, count int, _ scope) out {
	if w.lacks(count/8 + 2*storeSize) {
		w = w.grow(count/8 + 2*storeSize)
		if w.declined() {
			return w
		}
	}
	for done := 0; done < count; done += maxBitRun {
		var run uint64
		bools, n := unsafe.Add(p, done), min(count-done, maxBitRun)
		if n >= 8 {
			// The last eight may overlap those before them, which does no harm.
			for i := 0; i < n; i += 8 {
				at := min(i, n-8)
				run |= packBools(mem.Get64(unsafe.Add(bools, at))^el.flip) << (at & 63)
			}
		} else {
			for i := range n {
				run |= (uint64(*(*byte)(unsafe.Add(bools, i))) ^ el.flip&1) << (i & 63)
			}
		}
		w = w.bits(run, uint64(n))
	}
	return w
}

func getBools(r in, el *elements, p unsafe.Pointer, count int, src source) in {
	for done := 0; done < count && !r.declined(); done += maxBitRun {
		run := r.window(r.peek(src.tail))
		bools := unsafe.Add(p, done)
		n := min(count-done, maxBitRun)
		if n >= 8 {
			for i := 0; i < n; i += 8 {
				at := min(i, n-8)
				mem.Put64(unsafe.Add(bools, at), unpackBools(run>>(at&63))^el.flip)
			}
		} else {
			for i := range n {
				*(*byte)(unsafe.Add(bools, i)) = byte(run>>(i&63)^el.flip) & 1
			}
		}
		r = r.skip(uint64(n))
	}
	return r
}
