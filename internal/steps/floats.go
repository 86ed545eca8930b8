package steps

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/wire"
)

// Each op here does the usual values itself, those from an item's least to its
// most, and leaves the others to the plan.

// float returns the float in the record at p.
func (it *item) float(p unsafe.Pointer, size uintptr) float64 {
	if size == 4 {
		return float64(*(*float32)(unsafe.Add(p, it.offset)))
	}
	return *(*float64)(unsafe.Add(p, it.offset))
}

func (it *item) setFloat(p unsafe.Pointer, size uintptr, v float64) {
	if size == 4 {
		*(*float32)(unsafe.Add(p, it.offset)) = float32(v)
	} else {
		*(*float64)(unsafe.Add(p, it.offset)) = v
	}
}

func (it *item) usual(v float64) bool { return v >= it.least && v <= it.most }

// grids is the op of quantised floats. An item's span is its greatest code.
var grids = gridsOf[mixed]()

func gridsOf[W goSize]() op { return op{putGrids[W], getGrids[W], true} }

func putGrids[W goSize](s *step, w out, p unsafe.Pointer, _ scope) out {
	var run, width uint64
	for i := range s.items {
		it := &s.items[i]
		v := it.float(p, sizeOf[W](it))
		code := it.number.Grid.Code(v)
		if code > it.span || !it.usual(v) {
			var ok bool
			if code, ok = it.node.Code(unsafe.Add(p, it.offset)); !ok {
				return declinedOut()
			}
		}
		if width+it.width > maxRun {
			w, run, width = w.bits(run, width), 0, 0
		}
		run |= code << (width & 63)
		width += it.width
	}
	return w.bits(run, width)
}

func getGrids[W goSize](s *step, r in, p unsafe.Pointer, _ *state) in {
	run, width := r.window(r.peek()), uint64(0)
	for i := range s.items {
		it := &s.items[i]
		if width+it.width > maxRun {
			if r = r.skip(width); r.declined() {
				return r
			}
			run, width = r.window(r.peek()), 0
		}
		code := run >> (width & 63) & it.mask
		if code > it.span {
			return declinedIn()
		}
		it.setFloat(p, sizeOf[W](it), it.number.Grid.Value(code))
		width += it.width
	}
	return r.skip(width)
}

// The bits of float32 values, as they relate to float16.
const (
	leastNormalHalf = 0x38800000 // 2^-14
	halfBias        = 0x38000000 // the difference of the two exponent biases
	halfDropped     = 13         // bits of the fraction that a float16 lacks
)

// halves is the op of float16 and varfloat16.
var halves = halvesOf[mixed]()

func halvesOf[W goSize]() op { return op{putHalves[W], getHalves[W], true} }

func putHalves[W goSize](s *step, w out, p unsafe.Pointer, _ scope) out {
	for i := range s.items {
		it := &s.items[i]
		v := it.float(p, sizeOf[W](it))
		single := uint64(math.Float32bits(float32(v)))
		magnitude := single & 0x7fffffff
		// The sum rounds to the nearest, and a tie to the even one.
		code := (magnitude - halfBias + 0xfff + magnitude>>halfDropped&1) >> halfDropped
		if magnitude == 0 {
			code = 0
		}
		if code |= single >> 16 & 0x8000; magnitude-1 < leastNormalHalf-1 || !it.usual(v) {
			var ok bool
			if code, ok = it.node.Code(unsafe.Add(p, it.offset)); !ok {
				return declinedOut()
			}
		}
		size := 2
		if it.format.Layout == wire.VarHalf {
			low := min(code&0xff, 1)
			w, size = w.bits(low, 1), 1+int(low)
		}
		if it.format.BigEndian {
			code = uint64(bits.ReverseBytes16(uint16(code)))
		}
		w = w.fixed(code, size)
	}
	return w
}

func getHalves[W goSize](s *step, r in, p unsafe.Pointer, _ *state) in {
	for i := range s.items {
		it := &s.items[i]
		low := uint64(1)
		if it.format.Layout == wire.VarHalf {
			low, r = r.window(r.peek())&1, r.skip(1)
		}
		code := r.peek() & (0xff | -low&0xff00)
		if r.pos += 1 + int(low); r.declined() {
			return r
		}
		if it.format.BigEndian {
			code = uint64(bits.ReverseBytes16(uint16(code)))
		}
		magnitude := code & 0x7fff
		single := magnitude<<halfDropped + halfBias
		if magnitude == 0 {
			single = 0
		}
		// An infinity or a NaN comes out above the greatest float16, so is not usual.
		if v := float64(math.Float32frombits(uint32(single | code&0x8000<<16))); magnitude-1 >= 0x3ff && it.usual(v) {
			it.setFloat(p, sizeOf[W](it), v)
		} else if !it.node.SetCode(unsafe.Add(p, it.offset), code) {
			return declinedIn()
		}
	}
	return r
}

// floats is the op of float32 and float64 that are narrowed, widened or checked.
var floats = op{
	put: func(s *step, w out, p unsafe.Pointer, _ scope) out {
		for i := range s.items {
			it := &s.items[i]
			v := it.float(p, it.size)
			code := math.Float64bits(v)
			if it.width == 32 {
				code = uint64(math.Float32bits(float32(v)))
			}
			if !it.usual(v) {
				var ok bool
				if code, ok = it.node.Code(unsafe.Add(p, it.offset)); !ok {
					return declinedOut()
				}
			}
			if it.format.BigEndian {
				code = bits.ReverseBytes64(code << (-it.width & 63))
			}
			w = w.fixed(code, int(it.width/8))
		}
		return w
	},
	get: func(s *step, r in, p unsafe.Pointer, _ *state) in {
		for i := range s.items {
			it := &s.items[i]
			code := r.peek()
			if r.pos += int(it.width / 8); it.format.BigEndian {
				code = bits.ReverseBytes64(code) >> (-it.width & 63)
			}
			v := math.Float64frombits(code)
			if it.width == 32 {
				v = float64(math.Float32frombits(uint32(code)))
			}
			if it.usual(v) {
				it.setFloat(p, it.size, v)
			} else if !it.node.SetCode(unsafe.Add(p, it.offset), code&it.mask) {
				return declinedIn()
			}
		}
		return r
	},
}

// timeRoom is the most that a time takes, in bytes.
const timeRoom = 1 + 10 + 4

// times is the op of time.Time.
var times = op{touchesBits: true,
	put: func(s *step, w out, p unsafe.Pointer, _ scope) out {
		for i := range s.items {
			seconds, nanos := plan.SplitTime(unsafe.Add(p, s.items[i].offset))
			hasNanos := min(nanos, 1)
			w = w.bits(hasNanos, 1).uvarint(wire.Zigzag(seconds))
			mem.Put64(w.next(), nanos)
			w.pos += 4 * int(hasNanos)
		}
		return w
	},
	get: func(s *step, r in, p unsafe.Pointer, _ *state) in {
		for i := range s.items {
			hasNanos := r.window(r.peek()) & 1
			var seconds uint64
			r, seconds = r.skip(1).uvarint()
			nanos := r.peek() & 0xffffffff & -hasNanos
			if r.pos += 4 * int(hasNanos); r.declined() || !plan.JoinTime(unsafe.Add(p, s.items[i].offset), wire.Unzigzag(seconds), nanos) {
				return declinedIn()
			}
		}
		return r
	},
}
