package steps

import (
	"math"
	"math/bits"
	"unsafe"
)

// The bits of float32 values, as they relate to float16.
const (
	leastNormalHalf = 0x38800000 // 2^-14
	halfBias        = 0x38000000 // the difference of the two exponent biases
	halfDropped     = 13         // bits of the fraction that a float16 lacks
)

// halfOf returns the float16 of a usual value, unless that would be subnormal.
func halfOf(v float32) (code uint64, ok bool) {
	single := uint64(math.Float32bits(v))
	magnitude := single & 0x7fffffff
	// The sum rounds to the nearest, and a tie to the even one.
	code = (max(magnitude, halfBias) - halfBias + 0xfff + magnitude>>halfDropped&1) >> halfDropped
	return code | single>>16&0x8000, magnitude-1 >= leastNormalHalf-1
}

// singleOf undoes halfOf. An infinity or a NaN comes out above the greatest float16, so is not usual.
func singleOf(code uint16) (v float32, ok bool) {
	magnitude := uint32(code & 0x7fff)
	single := magnitude<<halfDropped + halfBias
	if magnitude == 0 {
		single = 0
	}
	return math.Float32frombits(single | uint32(code&0x8000)<<16), magnitude-1 >= 0x3ff
}

// halves is the op of float16.
var halves = halvesOf[mixed]()

//go:noinline
func halvesOf[W goSize]() op {
	return op{loops: true,
		put: func(w out, it *item, p unsafe.Pointer, _ scope) out {
			for ; it != nil; it = it.next {
				v := it.float(p, sizeOf[W](it))
				code, ok := halfOf(float32(v))
				if !ok || !it.usual(v) {
					return putCodes(w, it, p, scope{})
				}
				if it.format.BigEndian {
					code = uint64(bits.ReverseBytes16(uint16(code)))
				}
				w = w.fixed(code, 2)
			}
			return w
		},
		get: func(r in, it *item, p unsafe.Pointer, src source) in {
			for ; it != nil; it = it.next {
				code := uint16(r.peek(src.tail))
				if it.format.BigEndian {
					code = bits.ReverseBytes16(code)
				}
				v, ok := singleOf(code)
				if !ok || !it.usual(float64(v)) {
					return getCodes(r, it, p, src)
				}
				it.setSingle(p, sizeOf[W](it), v)
				r.pos += 2
			}
			return r
		},
	}
}

// varHalves is the op of varfloat16, which has its high byte first.
var varHalves = varHalvesOf[mixed]()

//go:noinline
func varHalvesOf[W goSize]() op {
	return op{loops: true, touchesBits: true,
		put: func(w out, it *item, p unsafe.Pointer, _ scope) out {
			for ; it != nil; it = it.next {
				v := it.float(p, sizeOf[W](it))
				code, ok := halfOf(float32(v))
				if !ok || !it.usual(v) {
					return putCodes(w, it, p, scope{})
				}
				hasLow := (code&0xff + 0xff) >> 8
				w = w.bit1(hasLow).fixed(uint64(bits.ReverseBytes16(uint16(code))), 1+int(hasLow))
			}
			return w
		},
		get: func(r in, it *item, p unsafe.Pointer, src source) in {
			for ; it != nil && !r.declined(); it = it.next {
				after, hasLow, next := r.bit1(r.peek(src.tail))
				v, ok := singleOf(bits.ReverseBytes16(uint16(next)) & (0xff00 | -uint16(hasLow)))
				if !ok || !it.usual(float64(v)) {
					return getCodes(r, it, p, src)
				}
				it.setSingle(p, sizeOf[W](it), v)
				r.pos = after.pos + 1 + int(hasLow)
				r.last = after.last
			}
			return r
		},
	}
}
