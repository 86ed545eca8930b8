package engine

import (
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/plan"
)

// This file is the general path through a converted value, to its stand-in.

// WithStandIn calls use with the stand-in of the converted value at p.
func (e *Encoder) WithStandIn(n *plan.Node, p unsafe.Pointer, use func(f *plan.Field, standIn unsafe.Pointer) bool) bool {
	standIn, err := n.ToStandIn(p)
	defer n.StandIn().Node.GiveBack(standIn)
	if err != nil {
		return e.fail(fault.ErrRange, toStandInFailed, n.Go, err)
	}
	return use(n.StandIn(), standIn)
}

// WithStandIn is Encoder.WithStandIn, for the base of a delta.
func (d *Decoder) WithStandIn(n *plan.Node, p unsafe.Pointer, use func(f *plan.Field, standIn unsafe.Pointer) bool) bool {
	standIn, err := n.ToStandIn(p)
	defer n.StandIn().Node.GiveBack(standIn)
	if err != nil {
		return d.Fail(fault.ErrRange, d.r.Pos, toStandInFailed, n.Go, err)
	}
	return use(n.StandIn(), standIn)
}

const toStandInFailed = "converting a %s to its stand-in: %w"

// ByStandIn has fill make a stand-in, which starts as zero, and stores its value at p.
func (d *Decoder) ByStandIn(n *plan.Node, p unsafe.Pointer, fill func(f *plan.Field, standIn unsafe.Pointer) bool) bool {
	at, f := d.r.Pos, n.StandIn()
	standIn := f.Node.Borrow()
	defer f.Node.GiveBack(standIn)
	if !fill(f, standIn) {
		return false
	}
	err := n.FromStandIn(p, standIn)
	switch {
	case err == nil:
	case f.Presence == desc.NotZero && f.Node.IsZero(standIn):
		n.Wipe(p) // omitzero left the field out, so there is no input to refuse
	default:
		return d.Fail(fault.ErrInvalid, at, "converting its stand-in to a %s: %w", n.Go, err)
	}
	return true
}

// convertedBody is body for a converted value, whose stand-in decides its header bit.
func (e *Encoder) convertedBody(n *plan.Node, p unsafe.Pointer) (marked, ok bool) {
	ok = e.WithStandIn(n, p, func(f *plan.Field, standIn unsafe.Pointer) (ok bool) {
		marked, ok = e.body(f, standIn)
		return ok
	})
	return marked, ok
}

func (d *Decoder) convertedBody(n *plan.Node, p unsafe.Pointer, marked bool) bool {
	return d.ByStandIn(n, p, func(f *plan.Field, standIn unsafe.Pointer) bool { return d.body(f, standIn, marked) })
}
