package steps

import (
	"math/bits"
	"unsafe"

	"github.com/pkwire/pk/internal/quant"
)

// halves is the op of float16.
var halves = halvesOf[mixed]()

//go:noinline
func halvesOf[W goSize]() op {
	return op{loops: true,
		put: func(w out, it *item, p unsafe.Pointer, _ scope) out {
			for ; it != nil; it = it.next {
				v := it.float(p, sizeOf[W](it))
				code, ok := quant.Half(float32(v))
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
				v, ok := quant.Single(uint64(code))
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
				code, ok := quant.Half(float32(v))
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
				v, ok := quant.Single(uint64(bits.ReverseBytes16(uint16(next))) & (0xff00 | -hasLow))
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
