package delta

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/wire"
)

// A tracer says what each bit of a patch is for. It is a walk of its own, for two reasons.
// The patcher then pays nothing for it. And it can read most patches with no base, which
// the patcher cannot: that is all there is in a capture that starts in mid-game.
//
// Where there is a base, the patcher goes first. It alone decides what is valid, and what the
// values are. The tracer then reads the same bits, and must end at the same place.
type tracer struct {
	patcher // only for its reading of counts and differences
}

// states are a value before and after a patch. Both are nil if the base is unknown.
type states struct{ base, now unsafe.Pointer }

func (s states) areKnown() bool { return s.now != nil }

func (s states) at(offset uintptr) states {
	if !s.areKnown() {
		return s
	}
	return states{unsafe.Add(s.base, offset), unsafe.Add(s.now, offset)}
}

// ErrNeedsBase is a patch whose layout depends on a base that is unknown: on the length of a
// slice, the case of a union, a condition or a count.
var ErrNeedsBase = errors.New("the patch cannot be read without its base")

// A Watcher is told the parts of a delta, whose places start from Root.
type Watcher struct {
	Root engine.Place
	Emit func(engine.Part)
}

// Trace tells w what each part of a delta is, and returns what the delta makes of *base. A nil
// base stands for an unknown one. The result is then nil too, unless the delta is a whole value.
func (p *Coder) Trace(b *engine.Runner, data []byte, base any, w Watcher) (result any, err error) {
	if base == nil && !UsesBase(data) {
		base = newValue(b)
	}
	if base != nil {
		result = newValue(b)
		if err := p.Apply(b, data, base, result); err != nil {
			return nil, err
		}
	}
	account := engine.Account{Left: b.Limits.Budget(len(data))}
	_, err = p.trace(b, data, base, result, &account, w, (*tracer).message)
	return result, err
}

// TraceOpen is Trace for what ConsumeOpen reads.
func (p *Coder) TraceOpen(b *engine.Runner, data []byte, base any, patched bool, account *engine.Account, w Watcher) (result any, r wire.Reader, err error) {
	if !patched {
		base = newValue(b)
	}
	var applied wire.Reader
	if base != nil {
		result = newValue(b)
		applied, err = p.ConsumeOpen(b, data, base, result, patched, account)
		if err != nil {
			return nil, r, err
		}
	}
	r, err = p.trace(b, data, base, result, account, w, func(x *tracer, root *plan.Record, s states) bool {
		if patched {
			return x.patch(root.Only(), s)
		}
		return x.d.Record(root, root.Only().Node.New())
	})
	if err == nil && base != nil && r.Mark() != applied.Mark() {
		return nil, r, b.Refuse(fault.ErrType, r.Pos, "the value does not read the same way twice")
	}
	return result, r, err
}

func newValue(b *engine.Runner) any { return reflect.New(b.Type()).Interface() }

func (p *Coder) trace(b *engine.Runner, data []byte, base, result any, account *engine.Account, w Watcher, walk func(*tracer, *plan.Record, states) bool) (r wire.Reader, err error) {
	var s states
	if base != nil {
		s.base, s.now, err = targets(b, base, result)
		if err != nil {
			return r, err
		}
		account = &engine.Account{Left: math.MaxInt} // The patcher has charged for the memory.
	}
	d := b.NewDecoder(data, nil)
	defer d.Release()
	d.Watch(w.Root, w.Emit)
	d.SwapBudget(account)
	defer d.SwapBudget(account)
	x := tracer{patcher{Coder: p, d: d, r: d.Wire()}}
	if !walk(&x, b.Root, s) {
		return r, b.Error(d.Fault())
	}
	return *x.r, nil
}

func (x *tracer) message(root *plan.Record, s states) bool {
	differs, ok := x.choice("unchanged", "changed")
	var isWhole bool
	if differs {
		isWhole, ok = x.choice("patched", "whole")
	}
	if isWhole {
		ok = x.d.Record(root, root.Only().Node.New())
	} else if ok && differs {
		ok = x.patch(root.Only(), s)
	}
	if ok {
		x.d.Finish()
	}
	return x.d.Fault() == nil
}

// choice reads one bit, and reports it with the text for a clear bit or for a set bit.
func (x *tracer) choice(ifClear, ifSet string) (isSet, ok bool) {
	isSet, ok = x.d.Bit()
	if isSet {
		x.d.Report(engine.Edit, ifSet)
	} else if ok {
		x.d.Report(engine.Edit, ifClear)
	}
	return isSet, ok
}

// counted reads a count, and reports it. format has a verb for the count plus bias.
func (x *tracer) counted(most, bias uint64, format string) (count uint64, ok bool) {
	count, ok = x.count(most)
	if ok {
		x.d.Report(engine.Edit, fmt.Sprintf(format, count+bias))
	}
	return count + bias, ok
}

func (x *tracer) needsBase() bool {
	return x.d.SetFault(&fault.Fault{Offset: x.r.Pos, Err: ErrNeedsBase})
}

// scratch returns memory to decode a whole value of n into, or nil if the limit on memory is reached.
func (x *tracer) scratch(n *plan.Node) unsafe.Pointer {
	if !x.d.Charge(1, n.Size) {
		return nil
	}
	return n.New()
}

func (x *tracer) wholeField(f *plan.Field) bool {
	p := x.scratch(f.Node)
	return p != nil && x.d.AsOwnStruct(f, p)
}

func (x *tracer) wholeValue(n *plan.Node) bool {
	p := x.scratch(n)
	return p != nil && x.d.Value(n, p)
}

// patch reads the patch of a field that has changed.
func (x *tracer) patch(f *plan.Field, s states) bool {
	if f.Node.StandIn() != nil {
		return x.converted(f.Node, s)
	}
	if mayBeLeftOut(f) {
		isPatched, ok := x.choice("whole", "patched")
		if !isPatched {
			return ok && x.wholeField(f)
		}
	}
	return x.value(f.Node, s)
}

func (x *tracer) value(n *plan.Node, s states) bool {
	switch t := n.Desc.(type) {
	case *desc.Number:
		return x.number(n, t.DeltaWidth(), s)
	case *desc.Choice:
		return x.recoded(n, t)
	case *desc.Rotation:
		return x.recoded(n, t)
	case desc.Opaque:
		return x.wholeValue(n)
	case *desc.String:
		return x.text(t) && x.report(n, s, "edited")
	case *desc.Time:
		return x.time() && x.report(n, s, "moved")
	case *desc.SteppedTime:
		return x.number(n, t.Steps.DeltaWidth(), s)
	case *desc.Const, *desc.Padding:
		return x.d.Fail(fault.ErrInvalid, x.r.Pos, "a constant or padding cannot change")
	case *desc.Struct:
		return x.structure(n.Fields, s)
	case *desc.Array:
		return x.array(n, t.Len, s)
	case *desc.Slice:
		return x.slice(n, s)
	case *desc.Map:
		return x.mapping(n, s)
	case *desc.Pointer:
		return x.pointer(n, s)
	case *desc.Union:
		return x.union(n, s)
	}
	panic(fmt.Sprintf("delta: %T is no kind", n.Desc))
}

// report reports what has been read as the new value of n, or with ifUnknown if that is unknown.
func (x *tracer) report(n *plan.Node, s states, ifUnknown string) bool {
	if s.areKnown() {
		x.d.Report(engine.Value, n.Describe(s.now))
	} else {
		x.d.Report(engine.Value, "("+ifUnknown+")")
	}
	return true
}

func (x *tracer) number(n *plan.Node, width uint, s states) bool {
	change, ok := x.difference(0, width)
	signed := int64(change<<(64-width)) >> (64 - width)
	return ok && x.report(n, s, fmt.Sprintf("code %+d", signed))
}

func (x *tracer) recoded(n *plan.Node, t desc.Coded) bool {
	p := n.New()
	return x.patcher.recoded(t, n, p) && x.report(n, states{now: p}, "")
}

func (x *tracer) time() bool {
	for _, width := range timeWidths {
		differs, ok := x.d.Bit()
		if differs {
			_, ok = x.difference(0, width)
		}
		if !ok {
			return false
		}
	}
	return true
}

func (x *tracer) text(t *desc.String) bool {
	length, ok := x.count(min(t.Length.Max, math.MaxInt))
	for at := uint64(0); ok && at < length; {
		var kept, size uint64
		kept, ok = x.count(length - at)
		at += kept
		if !ok || at == length {
			break
		}
		size, ok = x.count(length - at - 1)
		if !ok {
			break
		}
		if _, isThere := x.r.Next(int(size + 1)); !isThere {
			return x.d.Truncated(x.r.Pos)
		}
		at += size + 1
	}
	return ok
}

func (x *tracer) structure(r *plan.Record, s states) bool {
	for _, f := range r.Fields {
		x.d.EnterField(f)
		if !x.member(f, s) {
			return x.d.In(f.Step)
		}
		x.d.Leave()
	}
	return true
}

// member reads one field of the struct whose states are s.
func (x *tracer) member(f *plan.Field, s states) bool {
	if s.areKnown() {
		base, now := plan.Frame{Struct: s.base}, plan.Frame{Struct: s.now}
		if !now.IsSent(f) {
			return true
		}
		x.d.TakeCount(f, now)
		if !base.IsSent(f) {
			return x.wholeField(f)
		}
	} else if f.If != nil {
		return x.needsBase()
	}

	differs, ok := x.choice("unchanged", "changed")
	if !differs {
		return ok
	}
	if f.Count != nil && !s.areKnown() {
		return x.needsBase()
	}
	return x.patch(f, s.at(f.Offset))
}

func (x *tracer) nested(r *plan.Record, s states) bool {
	f := r.Only()
	if !x.d.Descend() {
		return false
	}
	x.d.EnterField(f)
	if !x.patch(f, s) {
		return x.d.In(f.Step)
	}
	x.d.Leave()
	x.d.Ascend()
	return true
}
