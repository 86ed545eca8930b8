package steps

import (
	"math"
	"math/bits"
	"unsafe"
)

// A float is usual if it lies from its item's least to its most. Each op here does the usual
// values itself. At the first other value, it hands the rest of its items to putCodes or getCodes.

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

func (it *item) setSingle(p unsafe.Pointer, size uintptr, v float32) {
	if size == 4 {
		*(*float32)(unsafe.Add(p, it.offset)) = v
	} else {
		*(*float64)(unsafe.Add(p, it.offset)) = float64(v)
	}
}

func (it *item) usual(v float64) bool { return v >= it.least && v <= it.most }

// grids is the op of quantised floats. An item's span is its greatest code.
var grids = gridsOf[mixed]()

//go:noinline
func gridsOf[W goSize]() op {
	return op{loops: true, touchesBits: true,
		put: func(w out, it *item, p unsafe.Pointer, _ scope) out {
			for run := uint64(0); ; it = it.next {
				v := it.float(p, sizeOf[W](it))
				code := uint64(it.grid.Nearest(v))
				if code > it.span || !it.usual(v) {
					return putCodes(w.bits(run, it.shift), it, p, scope{})
				}
				run |= code * it.place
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
					code := run >> (it.shift & 63) & it.mask
					if code > it.span {
						return declinedIn()
					}
					it.setFloat(p, sizeOf[W](it), it.grid.Value(code))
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

// floats is the op of float32 and float64 that are narrowed, widened or checked.
var floats = floatsOf[mixed]()

//go:noinline
func floatsOf[W goSize]() op {
	return op{loops: true,
		put: func(w out, it *item, p unsafe.Pointer, _ scope) out {
			for ; it != nil; it = it.next {
				v := it.float(p, sizeOf[W](it))
				if !it.usual(v) {
					return putCodes(w, it, p, scope{})
				}
				code := uint64(math.Float32bits(float32(v)))
				if it.bytes == 8 {
					code = math.Float64bits(v)
				}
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
				if it.format.BigEndian {
					code = bits.ReverseBytes64(code) >> (-it.width & 63)
				}
				v := float64(math.Float32frombits(uint32(code)))
				if it.bytes == 8 {
					v = math.Float64frombits(code)
				}
				if !it.usual(v) {
					return getCodes(r, it, p, src)
				}
				it.setFloat(p, sizeOf[W](it), v)
				r.pos += it.bytes
			}
			return r
		},
	}
}

// rotations is the op of quaternions that are x, y, z and w as float32. A code may
// be longer than maxBitRun, so its low half is moved alone if so.
var rotations = op{loops: true, touchesBits: true,
	put: func(w out, it *item, p unsafe.Pointer, _ scope) out {
		for ; it != nil; it = it.next {
			q := (*[4]float32)(unsafe.Add(p, it.offset))
			code, ok := it.extra.rotation.CodeOf(float64(q[0]), float64(q[1]), float64(q[2]), float64(q[3]))
			if !ok {
				return declinedOut()
			}
			width := it.width
			if width > maxBitRun {
				w = w.bits(code&math.MaxUint32, 32)
				code >>= 32
				width -= 32
			}
			w = w.bits(code, width)
		}
		return w
	},
	get: func(r in, it *item, p unsafe.Pointer, src source) in {
		for ; it != nil; it = it.next {
			code, width := r.window(r.peek(src.tail)), it.width
			if width > maxBitRun {
				r = r.skip(32)
				width -= 32
				if r.declined() {
					return r
				}
				code = code&math.MaxUint32 | r.window(r.peek(src.tail))<<32
			}
			r = r.skip(width)
			if r.declined() {
				return r
			}
			var ok bool
			if q, rotation := (*[4]float32)(unsafe.Add(p, it.offset)), it.extra.rotation; rotation.Divides() {
				q[0], q[1], q[2], q[3], ok = rotation.SinglesOf(code)
			} else {
				var x, y, z, w float64
				x, y, z, w, ok = rotation.ValueOf(code)
				q[0], q[1], q[2], q[3] = float32(x), float32(y), float32(z), float32(w)
			}
			if !ok {
				return declinedIn()
			}
		}
		return r
	},
}
