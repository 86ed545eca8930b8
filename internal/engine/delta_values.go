package engine

import (
	"bytes"
	"unsafe"

	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/schema"
	"github.com/pkwire/pk/internal/wire"
)

// The sender's base is as the game left it, and the receiver's is as it was
// decoded. So the receiver derives from its base only what both agree on:
// lengths, cases, map keys, and the codes of numbers. Whether the base is zero
// is not among those, since rounding can make it so.

func (x *differ) field(f *field, base, v unsafe.Pointer) outcome {
	n := f.node
	if f.Presence == schema.NotZero || f.Presence == schema.NotNil {
		wasZero, isZero := n.isZero(base), n.isZero(v)
		switch {
		case wasZero && isZero:
			return same
		case wasZero || isZero:
			return x.replace(f, v)
		}
		start := x.save()
		x.put(1, 1)
		return x.settle(start, x.value(n, base, v))
	}
	return x.value(n, base, v)
}

func (x *patcher) patch(f *field, dst, base unsafe.Pointer) bool {
	if f.Presence == schema.NotZero || f.Presence == schema.NotNil {
		if edits, ok := x.d.bit(); !edits {
			return ok && x.d.alone(f, dst)
		}
	}
	return x.value(f.node, dst, base)
}

// replace writes a zero bit, then the whole of a field.
func (x *differ) replace(f *field, v unsafe.Pointer) outcome {
	x.put(0, 1)
	x.flush()
	return changedIf(x.e.alone(f, v))
}

// settle takes back what was written since start, if nothing changed.
func (x *differ) settle(start checkpoint, result outcome) outcome {
	if result == same {
		x.restore(start)
	}
	return result
}

func (x *differ) value(n *node, base, v unsafe.Pointer) outcome {
	switch n.Kind {
	case schema.Number:
		from, ok := n.Number.StableCode(loadRaw(base, n.Number.Go), false)
		to, valid := n.Number.StableCode(loadRaw(v, n.Number.Go), false)
		if !ok || !valid {
			return failed
		}
		if from == to {
			return same
		}
		x.difference(0, 0, to-from, n.deltaWidth())
		return changed
	case schema.Choice, schema.Rotation:
		from, ok := n.code(base)
		to, valid := n.code(v)
		if valid && ok && from == to {
			return same
		}
		x.put(to, n.Format.Width)
		return changedIf(valid)
	case schema.Struct:
		return x.structure(n.fields, base, v)
	case schema.String:
		return x.text(n, n.textAt(base), n.textAt(v))
	case schema.Time:
		return x.time(base, v)
	case schema.Array:
		return x.edit(n, span{base, n.Len}, span{v, n.Len}, nil, false)
	case schema.Slice:
		return x.slice(n, base, v)
	case schema.Map:
		return x.mapping(n, base, v)
	case schema.Pointer:
		return x.nested(n.elem, target(base), target(v))
	case schema.Union:
		return x.union(n, base, v)
	default:
		return x.opaque(n, base, v)
	}
}

func (x *patcher) value(n *node, dst, base unsafe.Pointer) bool {
	switch n.Kind {
	case schema.Number:
		return x.number(n, dst, base)
	case schema.Struct:
		return x.structure(n.fields, dst, base)
	case schema.String:
		return x.text(n, dst, n.textAt(base))
	case schema.Time:
		return x.time(dst, base)
	case schema.Array:
		return x.edit(n, span{dst, n.Len}, span{base, n.Len}, false)
	case schema.Slice:
		return x.slice(n, dst, base)
	case schema.Map:
		return x.mapping(n, dst, base)
	case schema.Pointer:
		if target(base) == nil {
			return x.wrongBase("is nil")
		}
		*(*unsafe.Pointer)(dst) = n.elem.only().node.allocate()
		return x.nested(n.elem, target(dst), target(base), true)
	case schema.Union:
		if edits, ok := x.d.bit(); !edits {
			return ok && x.d.union(n, dst)
		}
		return x.union(n, dst, base, true)
	default:
		return x.d.value(n, dst)
	}
}

func (x *patcher) wrongBase(what string) bool {
	return x.d.fail(fault.ErrInvalid, x.d.r.Pos, "the delta is not for this base, whose value here %s", what)
}

func (x *patcher) number(n *node, dst, base unsafe.Pointer) bool {
	d, at := &x.d, x.d.r.Mark().Offset(wire.Format{Layout: wire.Bits})
	from, ok := n.Number.StableCode(loadRaw(base, n.Number.Go), true)
	if !ok {
		return x.wrongBase("is out of range")
	}
	code, ok := x.difference(from, n.deltaWidth())
	switch {
	case !ok:
	case n.Default != nil && code == n.Default.Code:
		n.setDefault(dst)
	case !n.setCode(dst, code):
		d.fault = n.badCode(code, at)
	}
	return d.fault == nil
}

func (x *differ) structure(r *record, base, v unsafe.Pointer) outcome {
	start, result := x.save(), same
	for i := 0; i < len(r.fields) && result != failed; i++ {
		f := &r.fields[i]
		if f.run != nil {
			result = max(result, x.numbers(f.run, base, v))
			i += f.run.fields - 1
			continue
		}
		from, to := unsafe.Add(base, f.Offset), unsafe.Add(v, f.Offset)
		if l := f.node.likeness; l != nil && l.same(from, to) {
			x.put(0, 1)
			continue
		}
		before := x.save()
		x.put(1, 1)
		found := x.settle(before, x.field(f, from, to))
		if result = max(result, found); found == same {
			x.put(0, 1)
		}
	}
	return x.settle(start, result)
}

func (x *patcher) structure(r *record, dst, base unsafe.Pointer) bool {
	for i := range r.fields {
		f := &r.fields[i]
		differs, ok := x.d.bit()
		if !ok || !x.derive(f, unsafe.Add(dst, f.Offset), unsafe.Add(base, f.Offset), differs) {
			return x.d.in(f.Step)
		}
	}
	r.resetAbsent(dst)
	return true
}

// derive makes dst of base: by the patch that follows, or else as a copy.
func (x *patcher) derive(f *field, dst, base unsafe.Pointer, patched bool) bool {
	if patched {
		return x.patch(f, dst, base)
	}
	return x.clone(f, dst, base)
}

// deriveNew is derive for a dst that has just been allocated.
func (x *patcher) deriveNew(r *record, dst, base unsafe.Pointer, patched bool) bool {
	f := r.only()
	if x.inPlace && !f.node.solid {
		f.node.assign(dst, base)
		f.node.reset(dst, toNil)
	}
	return x.derive(f, dst, base, patched) || x.d.in(f.Step)
}

func (x *differ) nested(r *record, base, v unsafe.Pointer) outcome {
	if !x.e.descend() {
		return failed
	}
	result := x.field(r.only(), base, v)
	x.e.depth--
	return result
}

func (x *patcher) nested(r *record, dst, base unsafe.Pointer, patched bool) bool {
	ok := x.d.descend() && x.deriveNew(r, dst, base, patched)
	x.d.depth--
	return ok
}

func (x *differ) union(n *node, base, v unsafe.Pointer) outcome {
	old, f := n.open(base)
	defer old.close()
	now, g := n.open(v)
	defer now.close()
	switch {
	case f != nil || g != nil:
		return failed
	case old.Case != now.Case:
		return x.replace(&field{node: n}, v)
	case now.Case == nil:
		return same
	}
	start := x.save()
	x.put(1, 1)
	return x.settle(start, x.nested(now.place, old.p, now.p))
}

// union gives dst the case that base has.
func (x *patcher) union(n *node, dst, base unsafe.Pointer, patched bool) bool {
	old, f := n.open(base)
	defer old.close()
	if f != nil {
		x.d.fault = f
		return false
	}
	if old.Case == nil {
		return !patched || x.wrongBase("is nil")
	}
	now := n.prepare(n.caseOf[old.Type], dst)
	defer now.close()
	ok := x.nested(now.place, now.p, old.p, patched)
	if ok {
		now.storeIn(n, dst)
	}
	return ok
}

// timeWidths are those of a time's seconds and nanoseconds.
var timeWidths = [2]uint{secondsFormat.Width, nanosFormat.Width}

func timeCodes(p unsafe.Pointer) (codes [2]uint64) {
	codes[0], codes[1] = splitTime(p)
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
			x.difference(1, 1, to[i]-from[i], width)
		}
	}
	return changed
}

func (x *patcher) time(dst, base unsafe.Pointer) bool {
	at, codes := x.d.r.Pos, timeCodes(base)
	for i, width := range timeWidths {
		differs, ok := x.d.bit()
		if differs {
			codes[i], ok = x.difference(codes[i], width)
		}
		if !ok {
			return false
		}
	}
	return x.d.joinTime(dst, codes[0], codes[1], at)
}

// opaque sends a translated or marshaled value whole, unless it has the same
// encoding as its base and the receiver can copy that exactly.
func (x *differ) opaque(n *node, base, v unsafe.Pointer) outcome {
	e, bare := &x.e, field{node: n}
	var ok bool
	if x.a, ok = e.aside(x.a[:0], &bare, base); !ok {
		return failed
	}
	if x.b, ok = e.aside(x.b[:0], &bare, v); !ok {
		return failed
	}
	if bytes.Equal(x.a, x.b) && (n.immutable || x.survivesCopy(n)) {
		return same
	}
	x.flush()
	return changedIf(e.value(n, v))
}

// survivesCopy reports whether the encoding in x.a decodes to a value that has
// that encoding again. The receiver copies such values by encoding them.
func (x *differ) survivesCopy(n *node) bool {
	p := n.borrow()
	defer n.giveBack(p)
	probe := Encoder{env: x.e.env, depth: x.e.depth}
	if decodeOwn(n, p, x.a, probe.env, probe.depth) != nil {
		return false
	}
	var ok bool
	x.b, ok = probe.aside(x.b[:0], &field{node: n}, p)
	return ok && bytes.Equal(x.a, x.b)
}
