package steps

import (
	"math/bits"
	"time"
	"unsafe"

	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/wire"
)

// timeRoom is the most that a time takes, in bytes.
const timeRoom = 1 + 10 + 4

// times is the op of time.Time. A time whose seconds need more than 8 bytes goes to putFarTimes or getFarTimes.
var times = op{loops: true, touchesBits: true,
	put: func(w out, it *item, p unsafe.Pointer, _ scope) out {
		for ; it != nil; it = it.next {
			seconds, nanos := plan.SplitTime(unsafe.Add(p, it.offset))
			code, hasNanos := wire.Zigzag(seconds), min(nanos, 1)
			if code >= 1<<maxBitRun {
				return putFarTimes(w, it, p)
			}
			size := uvarintSize(code)
			w = w.bit1(hasNanos).fixed(spread(code)|continuing(size), size).fixed(nanos, 4*int(hasNanos))
		}
		return w
	},
	get: func(r in, it *item, p unsafe.Pointer, src source) in {
		for ; it != nil && !r.declined(); it = it.next {
			after, hasNanos, code := r.bit1(r.peek(src.tail))
			stops := ^code & (continued >> 8) // the flag byte may have taken one of the 8
			top := bits.TrailingZeros64(stops|1<<63) & 56
			code &= stops ^ (stops - 1)
			if stops == 0 || (code|1)>>top == 0 {
				return getFarTimes(r, it, p, src)
			}
			r = after
			r.pos += top/8 + 1
			nanos := r.peek(src.tail) & 0xffffffff & -hasNanos
			r.pos += 4 * int(hasNanos)
			if nanos >= uint64(time.Second) {
				return declinedIn()
			}
			*(*time.Time)(unsafe.Add(p, it.offset)) = time.Unix(int64(wire.Unzigzag(gather(code))), int64(nanos)).UTC() // plan.JoinTime does not inline
		}
		return r
	},
}

func putFarTimes(w out, it *item, p unsafe.Pointer) out {
	for ; it != nil; it = it.next {
		seconds, nanos := plan.SplitTime(unsafe.Add(p, it.offset))
		w = w.bit1(min(nanos, 1)).uvarint(wire.Zigzag(seconds)).fixed(nanos, 4*int(min(nanos, 1)))
	}
	return w
}

func getFarTimes(r in, it *item, p unsafe.Pointer, src source) in {
	for ; it != nil; it = it.next {
		var hasNanos, code uint64
		r, hasNanos, _ = r.bit1(r.peek(src.tail))
		r, code = r.uvarint(src.tail)
		nanos := r.peek(src.tail) & 0xffffffff & -hasNanos
		r.pos += 4 * int(hasNanos)
		if r.declined() || !plan.JoinTime(unsafe.Add(p, it.offset), wire.Unzigzag(code), nanos) {
			return declinedIn()
		}
	}
	return r
}
