package delta

import (
	"bytes"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/wire"
)

// Here and in the files for each kind of value, the differ stands beside its patcher.

func mayBeLeftOut(f *plan.Field) bool { return f.Presence == desc.NotZero || f.Presence == desc.NotNil }

func (x *differ) field(f *plan.Field, base, v unsafe.Pointer) outcome {
	n := f.Node
	if n.StandIn() != nil {
		return x.converted(n, base, v)
	}
	if !mayBeLeftOut(f) {
		return x.value(n, base, v)
	}
	switch wasZero, isZero := n.IsZero(base), n.IsZero(v); {
	case wasZero && isZero:
		return same
	case wasZero || isZero:
		x.put(0, 1)
		return x.whole(f, v)
	}
	start := x.save()
	x.put(1, 1)
	return x.settle(start, x.value(n, base, v))
}

// whole writes a field as a struct of its own.
func (x *differ) whole(f *plan.Field, v unsafe.Pointer) outcome {
	x.flush()
	return changedIf(x.e.AsOwnStruct(f, v))
}

// derive makes dst of base: by the patch that follows, or else as a copy.
func (x *patcher) derive(f *plan.Field, dst, base unsafe.Pointer, patched bool) bool {
	if !patched {
		return dst == base || x.clone(f, dst, base)
	}
	n := f.Node
	if n.StandIn() != nil {
		return x.converted(n, dst, base, true)
	}
	if !mayBeLeftOut(f) {
		return x.value(n, dst, base)
	}
	if edits, ok := x.d.Bit(); !edits {
		return ok && x.d.AsOwnStruct(f, dst)
	}
	// A zero that was left out need not be in range. A forged patch could change one part of
	// such a value and keep the rest, so the result is checked.
	wasZero := n.IsZero(base)
	return x.value(n, dst, base) && (!wasZero || x.passes((*engine.Encoder).AsOwnStruct, f, dst))
}

func (x *patcher) passes(check engine.Check, f *plan.Field, p unsafe.Pointer) (ok bool) {
	x.scratch, ok = x.d.Passes(check, x.scratch, f, p)
	return ok
}

func (x *differ) value(n *plan.Node, base, v unsafe.Pointer) outcome {
	switch t := n.Desc.(type) {
	case *desc.Number:
		from, to, ok := stableCodes(t, base, v)
		if !ok || from == to {
			return sameIf(ok)
		}
		x.difference(to-from, t.DeltaWidth())
		return changed
	case *desc.Choice:
		return x.recoded(t, n, base, v)
	case *desc.Rotation:
		return x.recoded(t, n, base, v)
	case *desc.String:
		return x.text(t, mem.TextAt(base), mem.TextAt(v))
	case *desc.Time:
		return x.time(base, v)
	case *desc.SteppedTime:
		return x.steppedTime(t, n, base, v)
	case *desc.Const, *desc.Padding:
		return same
	case desc.Opaque:
		return x.opaque(n, base, v)
	case *desc.Struct:
		return x.structure(n.Fields, plan.Frame{Struct: base}, plan.Frame{Struct: v})
	case *desc.Array:
		return x.edit(n, mem.Elements{Data: base, Len: t.Len}, mem.Elements{Data: v, Len: t.Len}, nil, false)
	case *desc.Slice:
		return x.slice(n, base, v)
	case *desc.Map:
		return x.mapping(n, base, v)
	case *desc.Pointer:
		if mem.Target(base) != nil && mem.Target(v) != nil {
			return x.nested(n.Elem, mem.Target(base), mem.Target(v))
		}
	case *desc.Union:
		return x.union(n, base, v)
	}
	return failed
}

func sameIf(ok bool) outcome {
	if ok {
		return same
	}
	return failed
}

func (x *patcher) value(n *plan.Node, dst, base unsafe.Pointer) bool {
	if dst != base && n.Length == nil && x.nodes[n.ID].selfContained {
		n.Assign(dst, base)
		base = dst
	}
	switch t := n.Desc.(type) {
	case *desc.Number:
		return x.number(t, dst, base)
	case *desc.Choice:
		return x.recoded(t, n, dst)
	case *desc.Rotation:
		return x.recoded(t, n, dst)
	case desc.Opaque:
		return x.d.Value(n, dst)
	case *desc.String:
		return x.text(t, dst, mem.TextAt(base))
	case *desc.Time:
		return x.time(dst, base)
	case *desc.SteppedTime:
		return x.steppedTime(t, n, dst, base)
	case *desc.Const, *desc.Padding:
		return x.d.Fail(fault.ErrInvalid, x.r.Pos, "a constant or padding cannot change")
	case *desc.Struct:
		return x.structure(n.Fields, plan.Frame{Struct: dst}, plan.Frame{Struct: base})
	case *desc.Array:
		return x.edit(n, mem.Elements{Data: dst, Len: t.Len}, mem.Elements{Data: base, Len: t.Len}, false)
	case *desc.Slice:
		return x.slice(n, dst, base)
	case *desc.Map:
		return x.mapping(n, dst, base)
	case *desc.Pointer:
		return x.pointer(n, dst, base, true)
	case *desc.Union:
		if edits, ok := x.d.Bit(); !edits {
			return ok && x.d.Value(n, dst)
		}
		return x.union(n, dst, base, true)
	}
	return false
}

// stableCodes returns the codes of two numbers, unless one has none.
func stableCodes(t *desc.Number, base, v unsafe.Pointer) (from, to uint64, ok bool) {
	old, now := plan.LoadRaw(base, t.Go), plan.LoadRaw(v, t.Go)
	to, ok = t.StableCode(now)
	if !ok || old == now {
		return to, to, ok
	}
	from, ok = t.StableCode(old)
	return from, to, ok
}

// recoded writes the new code of a value whose codes have no useful difference.
func (x *differ) recoded(t desc.Coded, n *plan.Node, base, v unsafe.Pointer) outcome {
	from, known := n.Code(base)
	to, ok := n.Code(v)
	if !ok || known && from == to {
		return sameIf(ok)
	}
	x.put(to, t.CodeFormat().Width)
	return changed
}

func (x *patcher) recoded(t desc.Coded, n *plan.Node, dst unsafe.Pointer) bool {
	at := x.bitOffset()
	code, ok := x.d.Bits(t.CodeFormat().Width)
	if ok && !n.SetCode(dst, code) {
		return x.d.SetFault(engine.BadCode(t, code, at))
	}
	return ok
}

// bitOffset returns the index of the byte that has the next bit.
func (x *patcher) bitOffset() int { return x.r.Mark().Offset(wire.Format{Layout: wire.Bits}) }

func (x *patcher) number(t *desc.Number, dst, base unsafe.Pointer) bool {
	at := x.bitOffset()
	from, ok := t.StableCode(plan.LoadRaw(base, t.Go))
	if !ok {
		return x.wrongBase("is out of range")
	}
	code, ok := x.difference(from, t.DeltaWidth())
	return ok && x.storeNumber(t, dst, code, at)
}

// storeNumber stores the value of a code that a patch has led to.
func (x *patcher) storeNumber(t *desc.Number, dst unsafe.Pointer, code uint64, at int) bool {
	raw, ok := t.Value(code)
	if !ok {
		return x.d.SetFault(engine.BadCode(t, code, at))
	}
	if t.Default != nil && code == t.Default.Code {
		raw = t.Default.Raw
	}
	// A sender with a float64 subtracts from bits that this side has rounded away.
	// That shows as a result that this side would have to round too.
	if t.Widened() {
		if again, _ := t.StableCode(raw); again != code {
			return x.d.Fail(fault.ErrInvalid, at, "the sender's float is wider than this side's float32, so a difference cannot be applied; "+
				"make this field a float64, or the sender's a float32")
		}
	}
	mem.Store(dst, t.Go.Size, raw)
	return true
}

func (x *differ) structure(r *plan.Record, base, v plan.Frame) outcome {
	start, result := x.save(), same
	for i := 0; i < len(r.Fields) && result != failed; i++ {
		f := r.Fields[i]
		if run := x.runs[f.ID]; run != nil {
			result = max(result, x.numbers(run, base.Struct, v.Struct))
			i += run.fields - 1
		} else if l := x.nodes[f.Node.ID].likeness; l != nil && f.If == nil && l.same(base.Of(f), v.Of(f)) {
			x.put(0, 1)
		} else {
			result = max(result, x.member(f, base, v))
		}
	}
	return x.settle(start, result)
}

// member writes whether a field of a struct has changed, and its patch if so.
func (x *differ) member(f *plan.Field, base, v plan.Frame) outcome {
	if !v.IsSent(f) {
		return same // if it was due in the base, the field that it tests has changed
	}
	x.e.TakeCount(f, v)
	if !base.IsSent(f) {
		return x.whole(f, v.Of(f))
	}
	if f.Count != nil {
		if !x.passes(engine.CheckCount, f, v.Of(f)) {
			return failed
		}
		x.baseCount = base.Count(f)
	}
	before := x.save()
	x.put(1, 1)
	found := x.settle(before, x.field(f, base.Of(f), v.Of(f)))
	if found == same {
		x.put(0, 1)
	}
	return found
}

func (x *differ) passes(check engine.Check, f *plan.Field, p unsafe.Pointer) (ok bool) {
	x.a, ok = x.e.Passes(check, x.a, f, p)
	return ok
}

func (x *patcher) structure(r *plan.Record, dst, base plan.Frame) bool {
	for i := 0; i < len(r.Fields); i++ {
		f := r.Fields[i]
		if run := x.runs[f.ID]; run != nil {
			if !x.numbers(run, dst.Struct, base.Struct) {
				return false
			}
			i += run.fields - 1
		} else if !x.member(f, dst, base) {
			return x.d.In(f.Step)
		}
	}
	r.ResetAbsent(dst.Struct)
	return true
}

func (x *patcher) member(f *plan.Field, dst, base plan.Frame) bool {
	if !dst.IsSent(f) {
		f.SetAbsent(dst.Of(f))
		return true
	}
	x.d.TakeCount(f, dst)
	if !base.IsSent(f) {
		return x.d.AsOwnStruct(f, dst.Of(f))
	}
	differs, ok := x.d.Bit()
	return ok && x.derive(f, dst.Of(f), base.Of(f), differs) && x.checkCount(f, dst)
}

// checkCount refuses a field whose length is not the one that earlier fields give it.
func (x *patcher) checkCount(f *plan.Field, dst plan.Frame) bool {
	if f.Count == nil {
		return true
	}
	x.d.TakeCount(f, dst) // again, since the elements may have had counts of their own
	return x.passes(engine.CheckCount, f, dst.Of(f))
}

func (x *differ) nested(r *plan.Record, base, v unsafe.Pointer) outcome {
	if !x.e.Descend() {
		return failed
	}
	result := x.field(r.Only(), base, v)
	x.e.Ascend()
	return result
}

func (x *patcher) nested(r *plan.Record, dst, base unsafe.Pointer, patched bool) bool {
	f := r.Only()
	ok := x.d.Descend()
	if ok && !x.derive(f, dst, base, patched) {
		ok = x.d.In(f.Step)
	}
	x.d.Ascend()
	return ok
}

func (x *patcher) pointer(n *plan.Node, dst, base unsafe.Pointer, patched bool) bool {
	if mem.Target(base) == nil {
		return x.nilBase(patched)
	}
	mem.SetTarget(dst, n.Elem.Only().Node.New())
	return x.nested(n.Elem, mem.Target(dst), mem.Target(base), patched)
}

// nilBase is for a pointer or union that is nil in the base. That can be copied, but not patched.
func (x *patcher) nilBase(patched bool) bool {
	if patched {
		return x.wrongBase("is nil")
	}
	return true
}

func (x *differ) union(n *plan.Node, base, v unsafe.Pointer) outcome {
	old, f := x.e.Open(n, base)
	defer old.Close()
	now, g := x.e.Open(n, v)
	defer now.Close()
	switch {
	case f != nil || g != nil:
		return failed
	case old.Case != now.Case:
		x.put(0, 1)
		x.flush()
		return changedIf(x.e.Value(n, v))
	case now.Case == nil:
		return same
	}
	start := x.save()
	x.put(1, 1)
	return x.settle(start, x.nested(now.Place, old.Value, now.Value))
}

// union gives dst the case that base has.
func (x *patcher) union(n *plan.Node, dst, base unsafe.Pointer, patched bool) bool {
	if mem.Target(base) == nil {
		return x.nilBase(patched)
	}
	old, f := x.d.Open(n, base)
	defer old.Close()
	if !x.d.SetFault(f) {
		return false
	}
	value := old.Prepare(dst, nil)
	ok := x.nested(old.Place, value, old.Value, patched)
	if ok {
		old.Store(dst, value)
	}
	return ok
}

// opaque sends a translated or marshaled value whole, unless it has the same
// encoding as its base and the receiver can copy that exactly.
func (x *differ) opaque(n *plan.Node, base, v unsafe.Pointer) outcome {
	var known, ok bool
	x.a, known = x.e.EncodeValueApart(x.a[:0], n, base)
	x.b, ok = x.e.EncodeValueApart(x.b[:0], n, v)
	if !known || !ok {
		return failed
	}
	copiedByAssignment := n.Overwritten && n.Immutable
	if bytes.Equal(x.a, x.b) && (copiedByAssignment || x.survivesCopy(n)) {
		return same
	}
	x.flush()
	return changedIf(x.e.Value(n, v))
}

// survivesCopy reports whether the encoding in x.a decodes to a value that has
// that encoding again. The receiver copies such values by encoding them.
func (x *differ) survivesCopy(n *plan.Node) (survives bool) {
	x.b, survives = x.e.Recode(x.b[:0], n, x.a)
	return survives && bytes.Equal(x.a, x.b)
}
