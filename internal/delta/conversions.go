package delta

import (
	"unsafe"

	"github.com/pkwire/pk/internal/plan"
)

// The patch of a converted value is the patch of its stand-in.

func (x *differ) converted(n *plan.Node, base, v unsafe.Pointer) outcome {
	result := failed
	baseCount := x.baseCount // since the fields inside may have counts of their own
	wasInStandIn := x.inStandIn
	x.inStandIn = true
	x.withStandIns(n, base, v, func(base, v unsafe.Pointer) bool {
		result = x.field(n.StandIn(), base, v)
		return true
	})
	x.inStandIn = wasInStandIn

	// The check of the outermost conversion covers those inside it.
	if result == changed && !wasInStandIn && !x.receiverHasStandIn(n, base, baseCount) {
		return failed
	}
	return result
}

// withStandIns calls compare with the stand-ins of two values.
func (x *differ) withStandIns(n *plan.Node, base, v unsafe.Pointer, compare func(base, v unsafe.Pointer) bool) bool {
	return x.e.WithStandIn(n, base, func(_ *plan.Field, from unsafe.Pointer) bool {
		return x.e.WithStandIn(n, v, func(_ *plan.Field, to unsafe.Pointer) bool { return compare(from, to) })
	})
}

// receiverHasStandIn reports whether the receiver's base has the same stand-in as the sender's.
// The receiver's has been converted back and forth once more. If a conversion changes it on
// that trip, a patch would make a wrong value of it, and nobody would know.
func (x *differ) receiverHasStandIn(n *plan.Node, base unsafe.Pointer, count uint64) (ok bool) {
	x.e.SetCount(count)
	x.a, ok = x.e.EncodeValueApart(x.a[:0], n, base)
	return ok && x.survivesCopy(n)
}

func (x *patcher) converted(n *plan.Node, dst, base unsafe.Pointer, patched bool) bool {
	if !patched && n.Immutable {
		n.Assign(dst, base)
		return true
	}
	return x.byStandIns(n, dst, base, func(f *plan.Field, dst, base unsafe.Pointer) bool { return x.derive(f, dst, base, patched) })
}

// byStandIns has derive make a stand-in from that of base, and stores its value at dst.
func (x *patcher) byStandIns(n *plan.Node, dst, base unsafe.Pointer, derive func(f *plan.Field, dst, base unsafe.Pointer) bool) bool {
	return x.d.WithStandIn(n, base, func(_ *plan.Field, from unsafe.Pointer) bool {
		return x.d.ByStandIn(n, dst, func(f *plan.Field, to unsafe.Pointer) bool { return derive(f, to, from) })
	})
}

func (x *tracer) converted(n *plan.Node, s states) bool {
	if !s.areKnown() {
		return x.patch(n.StandIn(), s)
	}
	return x.d.WithStandIn(n, s.base, func(f *plan.Field, base unsafe.Pointer) bool {
		return x.d.WithStandIn(n, s.now, func(_ *plan.Field, now unsafe.Pointer) bool { return x.patch(f, states{base, now}) })
	})
}
