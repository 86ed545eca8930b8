package delta

import (
	"math"
	"strings"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/mem"
)

// minKept is the fewest equal bytes that are worth ending a stretch of new ones for.
const minKept = 3

// allows reports whether t can send text. A count in other fields is not its concern.
func allows(t *desc.String, text string) bool {
	switch l := &t.Length; {
	case uint64(len(text)) > l.Max:
		return false
	case l.Extent == desc.Terminated || t.Padded():
		return strings.IndexByte(text, l.End) < 0
	default:
		return l.Extent != desc.Fixed || uint64(len(text)) == l.Max
	}
}

// text writes the new length, then by turns how many bytes stay as they are,
// and a stretch of new ones.
func (x *differ) text(t *desc.String, old, now string) outcome {
	if ok := allows(t, now); !ok || old == now {
		return sameIf(ok)
	}
	kept := func(from int) int {
		to := from
		for to < min(len(old), len(now)) && old[to] == now[to] {
			to++
		}
		return to - from
	}
	x.count(uint64(len(now)))
	for at := 0; at < len(now); {
		run := kept(at)
		x.count(uint64(run))
		at += run
		if at == len(now) {
			break
		}
		stop := at + 1
		for stop < len(now) && kept(stop) < minKept {
			stop++
		}
		x.count(uint64(stop - at - 1))
		x.flush()
		at += copy(x.w.Extend(stop-at), now[at:stop])
	}
	return changed
}

func (x *patcher) text(t *desc.String, dst unsafe.Pointer, old string) bool {
	d, start := x.d, x.r.Pos
	length, ok := x.count(min(t.Length.Max, math.MaxInt))
	extra := length - min(length, uint64(len(old)))
	if !ok || !d.InputHolds(extra, 8, start) || !d.Charge(extra, 1) {
		return false
	}
	text := make([]byte, length)
	copy(text, old)
	for at := uint64(0); at < length; {
		run, ok := x.count(length - at)
		if !ok {
			return false
		}
		at += run
		if run > 0 && at > uint64(len(old)) {
			return x.wrongBase("is too short")
		}
		if at == length {
			break
		}
		size, ok := x.count(length - at - 1)
		if !ok {
			return false
		}
		stretch, ok := x.r.Next(int(size + 1))
		if !ok {
			return d.Truncated(x.r.Pos)
		}
		at += uint64(copy(text[at:], stretch))
	}
	switch {
	case !allows(t, mem.View(text)):
		return d.Fail(fault.ErrInvalid, start, "the string holds the byte that would end it, or is not of its count")
	case !t.IsBytes:
		*(*string)(dst) = mem.View(text)
	case length > 0:
		*(*[]byte)(dst) = text
	}
	return true
}
