package delta

import (
	"slices"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/parts"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/wire"
)

// This file is the side of a learned patch that touches memory. It reads an entity's codes,
// finds the marks of a change, and builds an entity from its base. The rest of a learned
// patch is the ordinary patches of the fields that are not codes. Every value here is one
// that has been decoded, so both ends agree on what is zero.

// A Divided is an entity's type, in its forms. It never changes.
type Divided struct {
	Forms []*parts.Form

	coder  *Coder
	runner *engine.Runner
	union  *plan.Node // the entity, if it is a union
	roots  []part     // by form

	// These are by form, and are nil for a form that the paths of codes.go cannot take.
	leaves     [][]leaf // by mark
	codeFields [][]codeField
}

// A part is a part of a form, with its memory.
type part struct {
	*parts.Part
	field  *plan.Field
	offset uintptr // within its struct or array
	marks  []parts.Mark
	inner  []part

	// standIn is the same part with the memory of its stand-in, if the field is converted.
	standIn *part

	// onlyCodes reports that the part holds nothing but codes, all of which are always sent.
	onlyCodes bool
}

// has reports whether test holds for p, or for a part inside it. It does not look into stand-ins.
func (p *part) has(test func(*part) bool) bool {
	return test(p) || slices.ContainsFunc(p.inner, func(inner part) bool { return inner.has(test) })
}

// join returns the whole code of a part, from the codes of its form.
func (p *part) join(codes []uint32) (code uint64) {
	for i, mark := range p.marks {
		code |= uint64(codes[p.FirstCode()+i]) << (mark.Shift & 63)
	}
	return code
}

// A Change is the marks of a learned patch, and the codes that it leads to.
type Change struct {
	Form   int
	Marked []uint16 // rising
	Codes  []uint32 // by mark
}

// Divide returns b's type in its forms.
func (p *Coder) Divide(b *engine.Runner) *Divided {
	root := b.Root.Only().Unconverted()
	d := &Divided{Forms: parts.Forms(root.Field), coder: p, runner: b}
	if desc.Is[*desc.Union](root.Type) {
		d.union = root.Node
	}
	for i, form := range d.Forms {
		if d.union != nil {
			root = d.union.Cases[i].Place.Only()
		}
		d.roots = append(d.roots, placePart(form, form.Root, root, 0))
	}
	d.prepareCodes()
	return d
}

func placePart(form *parts.Form, described *parts.Part, f *plan.Field, offset uintptr) part {
	p := part{Part: described, field: f, offset: offset, onlyCodes: !described.HasPatch && f.If == nil}
	p.marks = form.Marks[p.FirstCode():][:p.Codes]
	n := f.Node
	if standIn := n.StandIn(); standIn != nil {
		placed := placePart(form, described, standIn, 0)
		p.standIn = &placed
		p.onlyCodes = p.onlyCodes && placed.onlyCodes
		return p
	}
	for i, inner := range described.Inner {
		var placed part
		switch {
		case n.Fields != nil:
			placed = placePart(form, inner, n.Fields.Fields[i], n.Fields.Fields[i].Offset)
		case n.Cases != nil:
			placed = placePart(form, inner, n.Cases[i].Place.Only(), 0)
		default: // an element, or a pointer's target
			placed = placePart(form, inner, n.Elem.Only(), uintptr(i)*n.Elem.Size)
		}
		p.inner = append(p.inner, placed)
		p.onlyCodes = p.onlyCodes && placed.onlyCodes
	}
	return p
}

// OnlyCodes reports whether the entities of a form have nothing but codes, all of which are
// always sent. The marks of a change are then just the codes that differ.
func (d *Divided) OnlyCodes(form int) bool { return d.roots[form].onlyCodes }

// Codes returns the form of *v, which is not nil, and its codes by mark in the memory of
// scratch. A code that *v lacks is 0, and so is the mark of a patch.
func (d *Divided) Codes(scratch []uint32, v any) (form int, codes []uint32) {
	at := d.open(v)
	if d.union != nil {
		var held *plan.Case
		held, at = d.union.Open(at)
		form = held.Index
	}
	marks := d.roots[form].End
	codes = slices.Grow(scratch[:0], marks)[:marks]
	if leaves := d.leaves[form]; leaves != nil {
		readLeaves(leaves, codes, at)
	} else {
		clear(codes)
		d.roots[form].readCodes(codes, at)
	}
	return form, codes
}

// open returns where *v lies, or its stand-in if the entity itself is converted.
func (d *Divided) open(v any) unsafe.Pointer {
	return d.runner.RootNode().LastStandIn(mem.WordsOf(v).Data)
}

func (p *part) readCodes(codes []uint32, at unsafe.Pointer) {
	n := p.field.Node
	if p.standIn != nil {
		standIn, _ := n.ToStandIn(at) // the value has been encoded, so this has worked once
		p.standIn.readCodes(codes, standIn)
		n.StandIn().Node.GiveBack(standIn)
		return
	}
	if p.HasPatch && !p.hasInside(at) {
		return
	}
	switch {
	case p.Codes > 0:
		code := stableCode(n, at)
		for i, mark := range p.marks {
			codes[p.FirstCode()+i] = uint32(code >> mark.Shift & wire.Mask(mark.Width))
		}
	case n.Cases != nil:
		held, value := n.Open(at)
		p.inner[held.Index].readCodes(codes, value)
	case desc.Is[*desc.Pointer](n.Desc):
		p.inner[0].readCodes(codes, mem.Target(at))
	default:
		frame := plan.Frame{Struct: at}
		for i := range p.inner {
			if inner := &p.inner[i]; frame.IsSent(inner.field) {
				inner.readCodes(codes, unsafe.Add(at, inner.offset))
			}
		}
	}
}

// stableCode returns the code of a decoded value, which always has one.
func stableCode(n *plan.Node, at unsafe.Pointer) (code uint64) {
	if number, ok := n.Desc.(*desc.Number); ok {
		code, _ = number.StableCode(plan.LoadRaw(at, number.Go))
	} else {
		code, _ = n.Code(at)
	}
	return code
}

// hasInside reports whether a part with a patch has codes or parts inside it, in this value.
func (p *part) hasInside(at unsafe.Pointer) bool {
	return (p.Codes > 0 || p.inner != nil) && !p.field.Node.IsZero(at)
}

// sharesInside reports whether two values of a part with a patch have the same parts inside it.
func (p *part) sharesInside(base, v unsafe.Pointer) bool {
	if !p.hasInside(base) || !p.hasInside(v) {
		return false
	}
	if n := p.field.Node; n.Cases != nil {
		old, _ := n.Open(base)
		now, _ := n.Open(v)
		return old == now
	}
	return true
}

// AppendRest sets c.Marked to the marks that lead from *base, whose codes are baseCodes, to *v,
// whose form and codes c has. Both are of that form. It appends the rest of the patch to dst.
func (d *Divided) AppendRest(dst []byte, c *Change, baseCodes []uint32, base, v any) (rest wire.Writer, ok bool) {
	root := &d.roots[c.Form]
	c.Marked = c.Marked[:0]
	if root.onlyCodes {
		c.markDiffering(baseCodes, 0, root.End)
		return wire.Writer{Buf: dst}, true
	}
	x := partDiffer{d.coder.newDiffer(d.runner, dst), c, baseCodes}
	defer x.release()
	from, to := d.open(base), d.open(v)
	if d.union != nil {
		ok = x.member(d.union, d.roots, from, to)
	} else {
		ok = x.part(root, from, to)
	}
	x.flush()
	return *x.w, ok
}

func (c *Change) markDiffering(baseCodes []uint32, first, end int) {
	for i := first; i < end; i++ {
		if baseCodes[i] != c.Codes[i] {
			c.Marked = append(c.Marked, uint16(i))
		}
	}
}

// A partDiffer finds the marks of a change, and writes its rest.
type partDiffer struct {
	*differ
	change    *Change
	baseCodes []uint32
}

func (x partDiffer) part(p *part, base, v unsafe.Pointer) bool {
	switch n := p.field.Node; {
	case p.standIn != nil:
		return x.withStandIns(n, base, v, func(base, v unsafe.Pointer) bool { return x.part(p.standIn, base, v) })
	case p.HasPatch && !p.sharesInside(base, v):
		result := x.field(p.field, base, v)
		if result == changed {
			x.change.Marked = append(x.change.Marked, uint16(p.First))
		}
		return result != failed
	case p.onlyCodes || p.Codes > 0:
		x.change.markDiffering(x.baseCodes, p.FirstCode(), p.End)
		return true
	case n.Cases != nil:
		return x.member(n, p.inner, base, v)
	case desc.Is[*desc.Pointer](n.Desc):
		return x.part(&p.inner[0], mem.Target(base), mem.Target(v))
	default:
		return x.fields(p, plan.Frame{Struct: base}, plan.Frame{Struct: v})
	}
}

// member goes on inside a union, both of whose values have the same case.
func (x partDiffer) member(n *plan.Node, cases []part, base, v unsafe.Pointer) bool {
	old, baseFault := x.e.Open(n, base)
	defer old.Close()
	now, newFault := x.e.Open(n, v)
	defer now.Close()
	return baseFault == nil && newFault == nil && x.part(&cases[now.Index], old.Value, now.Value)
}

// fields goes through a struct or an array.
func (x partDiffer) fields(p *part, base, v plan.Frame) bool {
	for i := range p.inner {
		inner := &p.inner[i]
		if !v.IsSent(inner.field) {
			continue
		}
		x.e.TakeCount(inner.field, v)
		to := unsafe.Add(v.Struct, inner.offset)
		var ok bool
		if base.IsSent(inner.field) {
			ok = x.part(inner, unsafe.Add(base.Struct, inner.offset), to)
		} else {
			ok = x.whole(inner.field, to) != failed
		}
		if !ok {
			return false
		}
	}
	return true
}

// ConsumeRest sets *v to what c, and the rest at the start of data, make of *base. It returns
// the reader as that leaves it. If trace is not nil, it is told the bits of each field in the rest.
func (d *Divided) ConsumeRest(data []byte, c Change, base, v any, account *engine.Account, trace func(path string, bits int)) (r wire.Reader, err error) {
	err = d.coder.rebuild(d.runner, data, base, v, func(inner *patcher, root *plan.Record, dst, base unsafe.Pointer) (ok bool) {
		x := partPatcher{patcher: inner, marked: c.Marked, codes: c.Codes, trace: trace}
		x.d.SwapBudget(account)
		ok = x.entity(d, root.Only().Node, dst, base)
		x.d.SwapBudget(account)
		if ok && len(x.marked) > 0 {
			x.d.Fail(fault.ErrInvalid, x.r.Pos, "the patch changes a field that one of its states lacks")
			ok = x.d.In(d.Forms[c.Form].Marks[x.marked[0]].Part.Path)
		}
		r = *x.r
		return ok
	})
	return r, err
}

// A partPatcher builds an entity from its base, a change and the rest.
type partPatcher struct {
	*patcher
	marked []uint16 // the marks that have not been reached; one that is passed over stays first
	codes  []uint32
	trace  func(path string, bits int)
}

// take reports whether mark is the next, and moves past it if so.
func (x *partPatcher) take(mark int) bool {
	if len(x.marked) == 0 || int(x.marked[0]) != mark {
		return false
	}
	x.marked = x.marked[1:]
	return true
}

// entity builds the whole entity, whose node is n.
func (x *partPatcher) entity(d *Divided, n *plan.Node, dst, base unsafe.Pointer) bool {
	switch {
	case n.StandIn() != nil:
		return x.byStandIns(n, dst, base, func(f *plan.Field, dst, base unsafe.Pointer) bool { return x.entity(d, f.Node, dst, base) })
	case d.union != nil:
		return x.member(d.union, d.roots, dst, base)
	default:
		return x.part(&d.roots[0], dst, base)
	}
}

func (x *partPatcher) part(p *part, dst, base unsafe.Pointer) bool {
	f, n := p.field, p.field.Node
	isUnchanged := len(x.marked) == 0 || int(x.marked[0]) >= p.End || p.First == p.End
	switch {
	case isUnchanged:
		return x.derive(f, dst, base, false)
	case p.standIn != nil:
		return x.byStandIns(n, dst, base, func(_ *plan.Field, dst, base unsafe.Pointer) bool { return x.part(p.standIn, dst, base) })
	case p.HasPatch && x.take(p.First):
		start := x.r.Mark()
		return x.derive(f, dst, base, true) && x.report(p, start)
	case p.HasPatch && !p.hasInside(base):
		return x.derive(f, dst, base, false)
	case p.Codes > 0:
		return x.code(p, dst)
	case n.Cases != nil:
		return x.member(n, p.inner, dst, base)
	case desc.Is[*desc.Pointer](n.Desc):
		mem.SetTarget(dst, n.Elem.Only().Node.New())
		return x.below(&p.inner[0], mem.Target(dst), mem.Target(base))
	}
	if dst != base && x.nodes[n.ID].selfContained {
		n.Assign(dst, base)
		base = dst
	}
	return x.fields(p, plan.Frame{Struct: dst}, plan.Frame{Struct: base})
}

// report tells the tracer what a part has read since start. It returns true.
func (x *partPatcher) report(p *part, start wire.Mark) bool {
	if x.trace != nil {
		x.trace(p.Path, int(x.r.Mark().Bits()-start.Bits()))
	}
	return true
}

// code joins the codes of a part, and stores the value that they stand for.
func (x *partPatcher) code(p *part, dst unsafe.Pointer) bool {
	for i := range p.marks {
		x.take(p.FirstCode() + i)
	}
	n, code := p.field.Node, p.join(x.codes)
	if number, ok := n.Desc.(*desc.Number); ok {
		return x.storeNumber(number, dst, code, x.r.Pos)
	}
	if !n.SetCode(dst, code) {
		coded, _ := n.Desc.(desc.Coded)
		return x.d.SetFault(engine.BadCode(coded, code, x.r.Pos))
	}
	return true
}

// below goes on one level deeper.
func (x *partPatcher) below(p *part, dst, base unsafe.Pointer) bool {
	ok := x.d.Descend()
	if ok && !x.part(p, dst, base) {
		ok = x.d.In(p.field.Step)
	}
	x.d.Ascend()
	return ok
}

// member gives the union at dst the case that base has.
func (x *partPatcher) member(n *plan.Node, cases []part, dst, base unsafe.Pointer) bool {
	old, f := x.d.Open(n, base)
	defer old.Close()
	if !x.d.SetFault(f) {
		return false
	}
	value := old.Prepare(dst, nil)
	ok := x.below(&cases[old.Index], value, old.Value)
	if ok {
		old.Store(dst, value)
	}
	return ok
}

// fields goes through a struct or an array.
func (x *partPatcher) fields(p *part, dst, base plan.Frame) bool {
	for i := range p.inner {
		if inner := &p.inner[i]; !x.field(inner, dst, base) {
			return x.d.In(inner.Path[len(p.Path):])
		}
	}
	if record := p.field.Node.Fields; record != nil {
		record.ResetAbsent(dst.Struct)
	}
	return true
}

func (x *partPatcher) field(p *part, dst, base plan.Frame) bool {
	f, to := p.field, unsafe.Add(dst.Struct, p.offset)
	if !dst.IsSent(f) {
		f.SetAbsent(to)
		return true
	}
	x.d.TakeCount(f, dst)
	if !base.IsSent(f) {
		start := x.r.Mark()
		return x.d.AsOwnStruct(f, to) && x.report(p, start)
	}
	return x.part(p, to, unsafe.Add(base.Struct, p.offset)) && x.checkCount(f, dst)
}
