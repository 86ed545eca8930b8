package engine

import (
	"fmt"
	"strings"
	"time"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/quant"
)

func (e *Encoder) coded(t desc.Coded, n *plan.Node, p unsafe.Pointer) bool {
	code, ok := n.Code(p)
	if !ok {
		return e.outOfRange(n, p)
	}
	e.w.Code(t.CodeFormat(), code)
	return true
}

func (d *Decoder) coded(t desc.Coded, n *plan.Node, p unsafe.Pointer) bool {
	at := d.r.Mark().Offset(t.CodeFormat())
	code, ok := d.code(t.CodeFormat())
	if ok && !n.SetCode(p, code) {
		return d.SetFault(BadCode(t, code, at))
	}
	return ok
}

func (e *Encoder) outOfRange(n *plan.Node, p unsafe.Pointer) bool {
	e.fault = badValue(n, p, e.offset())
	return false
}

// badValue says why the value at p, of a coded kind, has no code.
func badValue(n *plan.Node, p unsafe.Pointer, offset int) *fault.Fault {
	coded, _ := n.Desc.(desc.Coded)
	switch t := coded.(type) {
	case *desc.Number:
		return badNumber(&t.Number, plan.LoadRaw(p, t.Go), offset)
	case *desc.Choice:
		return fault.New(fault.ErrRange, offset, "%s is not one of %s", fault.Quote(mem.TextAt(p)), strings.Join(t.Values, "|"))
	case *desc.SteppedTime:
		moment := *(*time.Time)(p) // a copy, so that p does not escape
		return fault.New(fault.ErrRange, offset, "%s is not %s", moment.Format(time.RFC3339Nano), allowedTimes(t))
	case *desc.Rotation:
	}
	return badRotation(n.Quaternion(p), offset)
}

// allowedTimes describes the times that have a code.
func allowedTimes(t *desc.SteppedTime) string {
	return fmt.Sprintf("%s steps of %s from 1970", t.Steps.Allowed(), time.Duration(t.Step))
}

func badNumber(num *quant.Number, raw uint64, offset int) *fault.Fault {
	return fault.New(fault.ErrRange, offset, "%s is not %s", num.Literal(raw), num.Allowed())
}

func badRotation(q [4]float64, offset int) *fault.Fault {
	return fault.New(fault.ErrRange, offset, "%v cannot be normalised to a rotation", q)
}

// BadCode says why code stands for no value.
func BadCode(t desc.Coded, code uint64, offset int) *fault.Fault {
	switch t := t.(type) {
	case *desc.Number:
		return badNumberCode(&t.Number, code, offset)
	case *desc.Choice:
		return fault.New(fault.ErrInvalid, offset, "code %d is past the %d values of oneof", code, len(t.Values))
	case *desc.SteppedTime:
		return fault.New(fault.ErrInvalid, offset, "code %#x stands for no time that is %s", code, allowedTimes(t))
	case *desc.Rotation:
	}
	return badRotationCode(code, offset)
}

func badNumberCode(num *quant.Number, code uint64, offset int) *fault.Fault {
	return fault.New(fault.ErrInvalid, offset, "code %#x stands for no value that is %s", code, num.Allowed())
}

func badRotationCode(code uint64, offset int) *fault.Fault {
	return fault.New(fault.ErrInvalid, offset, "code %#x is no rotation: its components are too large", code)
}

func (e *Encoder) time(p unsafe.Pointer) bool {
	seconds, nanos := plan.SplitTime(p)
	e.w.Bits(min(nanos, 1), 1)
	e.w.Code(desc.SecondsFormat, seconds)
	if nanos != 0 {
		e.w.Code(desc.NanosFormat, nanos)
	}
	return true
}

func (d *Decoder) time(p unsafe.Pointer) bool {
	var seconds, nanos uint64
	hasNanos, ok := d.Bit()
	if ok {
		seconds, ok = d.code(desc.SecondsFormat)
	}
	at := d.r.Pos
	if ok && hasNanos {
		nanos, ok = d.code(desc.NanosFormat)
	}
	return ok && d.JoinTime(p, seconds, nanos, at)
}

// JoinTime stores the time that two codes stand for.
func (d *Decoder) JoinTime(p unsafe.Pointer, seconds, nanos uint64, offset int) bool {
	if !plan.JoinTime(p, seconds, nanos) {
		return d.Fail(fault.ErrInvalid, offset, "%d nanoseconds is a second or more", nanos)
	}
	return true
}

func (e *Encoder) constant(t *desc.Const) bool {
	if n := t.Number; n != nil {
		e.w.Code(n.Format, n.Default.Code)
	} else {
		copy(e.w.Extend(len(t.Text)), t.Text)
	}
	return true
}

// constant checks a constant. Its field stores it, since a blank one does not.
func (d *Decoder) constant(t *desc.Const) bool {
	if n := t.Number; n != nil {
		at := d.r.Mark().Offset(n.Format)
		code, ok := d.code(n.Format)
		if ok && code != n.Default.Code {
			return d.Fail(fault.ErrInvalid, at, "code %#x stands where the constant %s belongs", code, t.Literal())
		}
		return ok
	}
	// Input that is both short and wrong is reported as wrong, since no more bytes could mend it.
	at, whole := d.r.Pos, d.r.HasBytes(uint64(len(t.Text)))
	found := d.r.Data[at:min(at+len(t.Text), len(d.r.Data))]
	if !strings.HasPrefix(t.Text, string(found)) {
		return d.Fail(fault.ErrInvalid, at, "%s stands where the constant %s belongs", fault.Quote(string(found)), t.Literal())
	}
	d.r.Pos += len(found)
	if !whole {
		return d.Truncated(at)
	}
	return true
}
