package delta

import (
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/plan"
)

// timeWidths are the widths of the codes of a time's seconds and nanoseconds.
var timeWidths = [2]uint{desc.SecondsFormat.Width, desc.NanosFormat.Width}

func timeCodes(p unsafe.Pointer) (codes [2]uint64) {
	codes[0], codes[1] = plan.SplitTime(p)
	return codes
}

func (x *differ) time(base, v unsafe.Pointer) outcome {
	from, to := timeCodes(base), timeCodes(v)
	if from == to {
		return same
	}
	for i, width := range timeWidths {
		if from[i] == to[i] {
			x.put(0, 1)
		} else {
			x.put(1, 1)
			x.difference(to[i]-from[i], width)
		}
	}
	return changed
}

func (x *patcher) time(dst, base unsafe.Pointer) bool {
	at, codes := x.r.Pos, timeCodes(base)
	for i, width := range timeWidths {
		differs, ok := x.d.Bit()
		if differs {
			codes[i], ok = x.difference(codes[i], width)
		}
		if !ok {
			return false
		}
	}
	return x.d.JoinTime(dst, codes[0], codes[1], at)
}

func (x *differ) steppedTime(t *desc.SteppedTime, n *plan.Node, base, v unsafe.Pointer) outcome {
	from, known := n.Code(base)
	to, ok := n.Code(v)
	if !known || !ok || from == to {
		return sameIf(known && ok)
	}
	x.difference(to-from, t.Steps.DeltaWidth())
	return changed
}

func (x *patcher) steppedTime(t *desc.SteppedTime, n *plan.Node, dst, base unsafe.Pointer) bool {
	at := x.bitOffset()
	from, ok := n.Code(base)
	if !ok {
		return x.wrongBase("is out of range")
	}
	code, ok := x.difference(from, t.Steps.DeltaWidth())
	if ok && !n.SetCode(dst, code) {
		return x.d.SetFault(engine.BadCode(t, code, at))
	}
	return ok
}
