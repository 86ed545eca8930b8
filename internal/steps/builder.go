package steps

import (
	"math/bits"
	"slices"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

const (
	// maxRoom is the most that neighbours merge up to, in bytes. A buffer that has
	// grown has this much to spare, so its next message needs no scratch.
	maxRoom = wire.Slack

	// maxFlattened is the most fields or elements of one value that are laid flat
	// in the program that holds it. It keeps programs in line with their types' text.
	maxFlattened = 64
)

// A builder lays one program out. It is slow and plain, so that the ops can be
// fast and small.
type builder struct {
	*compiler
	pr    *Program
	guard uint64 // of the steps being added

	// An align is put off past steps that leave the flag byte alone, so that the steps on
	// both sides of it can merge. It is dropped if the flag byte is known to be closed.
	alignDue, closed bool
}

// add appends an item, which takes up to size bytes, to the last step if it can.
func (b *builder) add(kind *op, size int, it item) {
	if kind.touchesBits {
		b.flushAlign()
		b.closed = false
	}
	s := b.lastStep()
	joinsLastStep := s != nil && s.kind == kind && kind.loops && s.guard == b.guard
	if !joinsLastStep || s.room+size > maxRoom {
		b.pr.steps = append(b.pr.steps, step{op: *kind, kind: kind, guard: b.guard, room: size + storeSize, items: []item{it}})
		return
	}
	s.room += size
	// Two copies of neighbouring memory become one.
	last := &s.items[len(s.items)-1]
	followsLast := last.offset+last.size == it.offset
	if kind == &copies && followsLast && last.size+it.size <= mem.MaxMove {
		last.size += it.size
	} else {
		s.items = append(s.items, it)
	}
}

// lastStep returns the step that was added last, or nil.
func (b *builder) lastStep() *step {
	if len(b.pr.steps) == 0 {
		return nil
	}
	return &b.pr.steps[len(b.pr.steps)-1]
}

func (b *builder) align() {
	if b.guard != 0 {
		b.flushAlign()
		b.add(&aligns, 0, item{})
	} else if !b.closed {
		b.alignDue = true
	}
}

func (b *builder) flushAlign() {
	if b.alignDue {
		guard := b.guard
		b.alignDue = false
		b.closed = true
		b.guard = 0
		b.add(&aligns, 0, item{})
		b.guard = guard
	}
}

// root lays out the record that the program is for.
func (b *builder) root(r *plan.Record) {
	// A place that holds nothing but a struct has that struct's header for its own.
	for onlyWrapsStruct(r) {
		r = r.Only().Node.Fields
	}
	switch {
	case onlyFlags(r.Fields):
		b.flat(r, 0)
	case r.HeaderBits > maxBitRun:
		var parts []*Program
		for _, run := range b.runs(r, r.Fields) {
			parts = append(parts, run.Program)
		}
		b.add(&wideRecords, 0, item{width: uint64(r.HeaderBits), extra: &extra{parts: parts}})
		b.absent(r, 0)
	default:
		b.headed(r.Fields, 0)
		b.absent(r, 0)
	}
}

// onlyWrapsStruct reports whether r has the bytes and the address of the one struct in it.
func onlyWrapsStruct(r *plan.Record) bool {
	if len(r.Fields) != 1 || r.Absent != nil {
		return false
	}
	f := r.Only()
	return isBare(f) && f.Offset == 0 && f.Node.Fields != nil
}

// isBare reports whether f is written as its value and nothing more.
func isBare(f *plan.Field) bool { return f.Presence == desc.Always && f.If == nil && !f.Align }

// onlyFlags reports whether the header of fields is a run of one-bit integers.
func onlyFlags(fields []*plan.Field) bool {
	return !slices.ContainsFunc(fields, func(f *plan.Field) bool { return f.InHeader() && !isSimpleFlag(f) })
}

func isSimpleFlag(f *plan.Field) bool {
	n, ok := f.Type.(*desc.Number)
	return ok && f.Presence == desc.Flag && n.Mode == quant.Integer
}

// flat lays out a record at base whose header is only flags.
func (b *builder) flat(r *plan.Record, base uintptr) {
	for _, f := range r.Fields {
		if f.InHeader() {
			b.flag(f, base)
		}
	}
	b.bodies(r.Fields, base, nil)
	b.absent(r, base)
}

func (b *builder) flag(f *plan.Field, base uintptr) {
	it := integerItem(f.Node, base+f.Offset)
	it.base = f.Node.Default.Code // in one bit, to add the default is to compare with it
	b.add(&bitInts, 1, it)
}

// headed lays out fields whose header is the program's own.
func (b *builder) headed(fields []*plan.Field, base uintptr) {
	guards := map[*plan.Field]uint64{}
	for _, f := range fields {
		if f.InHeader() {
			guards[f] = b.pr.header.add(f, base+f.Offset)
		}
	}
	b.bodies(fields, base, guards)
}

func (b *builder) absent(r *plan.Record, base uintptr) {
	for _, f := range r.Absent {
		if !f.Blank() {
			b.pr.header.addDecoding(f, base+f.Offset, 0)
		}
	}
}

func (b *builder) bodies(fields []*plan.Field, base uintptr, guards map[*plan.Field]uint64) {
	outer := b.guard
	for len(fields) > 0 {
		f, count := fields[0], 1
		switch {
		case f.If != nil:
			for count < len(fields) && fields[count].If.Same(f.If) {
				count++
			}
			b.conditional(fields[:count], base)
		case f.Presence != desc.Flag:
			b.guard = outer | guards[f]
			b.body(f, base)
			b.guard = outer
		}
		fields = fields[count:]
	}
}

// inner returns a step for what add lays out.
func (b *builder) inner(add func(*builder)) *step {
	return &b.build(new(Program), add).whole
}

// stepOf returns the step for a record, which may not be built yet.
func (b *builder) stepOf(r *plan.Record) *step { return &b.Records[r.ID].whole }

// conditional lays out fields that have the same condition.
func (b *builder) conditional(fields []*plan.Field, base uintptr) {
	x := &extra{subject: subjectOf(fields[0])}
	target := b.inner(func(b *builder) {
		for _, f := range fields {
			b.alone(f)
			if !f.Blank() {
				x.otherwise.addDecoding(f, f.Offset, 0)
			}
		}
	})
	b.add(&conditions, 0, item{offset: base, field: fields[0], target: target, extra: x})
}

// subjectOf returns the zero subject unless one load and one comparison settle the condition of f.
func subjectOf(f *plan.Field) subject {
	tested, c := f.Subject(), f.If
	n, isNumber := tested.Type.(*desc.Number)
	decodesToItself := isNumber && !n.Alters() && tested.If == nil
	if !decodesToItself || len(c.Values) > 1 {
		return subject{}
	}
	size := tested.Node.Size
	t := subject{offset: tested.Offset, size: size, mask: wire.Mask(uint(size) * 8), equal: c.Test == desc.OneOf}
	if c.Test == desc.AnyBit {
		t.mask = c.Values[0]
	} else {
		t.value = c.Values[0] & t.mask
	}
	return t
}

// alone lays out a field as a struct of its own.
func (b *builder) alone(f *plan.Field) {
	switch {
	case f.Presence == desc.Always:
		b.body(f, 0)
	case isSimpleFlag(f):
		b.flag(f, 0)
	default:
		b.add(&records, 0, item{program: b.build(new(Program), func(b *builder) {
			b.guard = b.pr.header.add(f, f.Offset)
			if f.Presence != desc.Flag {
				b.body(f, 0)
			}
		})})
	}
}

// body lays out what follows the header bit of f, in a struct at base.
func (b *builder) body(f *plan.Field, base uintptr) {
	if f.Align {
		b.align()
		defer b.align()
	}
	if f.Count == nil {
		b.value(f, base+f.Offset)
		return
	}
	b.add(&counts, 0, item{offset: base, field: f, target: b.inner(func(b *builder) { b.value(f, f.Offset) })})
}

// flattened returns how many fields r has at any depth of its own memory, or
// some number past maxFlattened.
func flattened(r *plan.Record) (count int) {
	for i := 0; i < len(r.Fields) && count <= maxFlattened; i++ {
		n := r.Fields[i].Node
		switch array, isArray := n.Desc.(*desc.Array); {
		case isArray:
			count += 1 + min(array.Len, maxFlattened+1)*flattened(n.Elem)
		case n.Fields != nil:
			count += 1 + flattened(n.Fields)
		default:
			count++
		}
	}
	return count
}

// value picks the op for the value of f, which lies at offset.
func (b *builder) value(f *plan.Field, offset uintptr) {
	n := f.Node
	it := item{offset: offset, size: n.Size, field: f, node: n}
	if l := n.Length; l != nil && l.Extent == desc.Prefixed {
		it.short = oneByte(l.Format, l.Max)
	}
	switch t := n.Desc.(type) {
	case *desc.Number:
		b.number(t, it)
	case *desc.Choice:
		b.coded(t, it)
	case *desc.SteppedTime:
		b.coded(t, it)
	case *desc.Rotation:
		b.rotation(t, it)
	case *desc.String:
		it.short = min(it.short, mem.MaxMove+1)
		b.add(textOp(t), 0, it)
	case *desc.Time:
		b.add(&times, timeRoom, it)
	case *desc.Const:
		b.constant(t, it)
	case *desc.Padding:
		it.size = uintptr(t.Bytes)
		if t.Bytes > 0 {
			b.add(&paddings, t.Bytes, it)
		}
	case *desc.Struct:
		if onlyFlags(n.Fields.Fields) && flattened(n.Fields) <= maxFlattened {
			b.flat(n.Fields, offset)
		} else {
			it.program = b.Records[n.Fields.ID]
			b.add(&records, 0, it)
		}
	case *desc.Array:
		b.array(t, it)
	case *desc.Slice:
		b.slice(t, it)
	case *desc.Map:
		it.program, it.target, it.extra = b.Records[n.Key.ID], b.stepOf(n.Elem), &extra{key: b.stepOf(n.Key)}
		b.add(&mapEntries, 0, it)
	case *desc.Pointer:
		it.node, it.size, it.target = n.Elem.Only().Node, n.Elem.Size, b.stepOf(n.Elem)
		b.add(&pointers, 0, it)
	case *desc.Union:
		it.short = oneByte(t.Format, desc.Unbounded)
		it.format = t.Format
		it.nilable = t.Nilable
		it.extra = new(extra)
		for i := range n.Cases {
			it.extra.cases = append(it.extra.cases, b.stepOf(n.Cases[i].Place))
		}
		b.add(&unions, maxCodeRoom, it)
	case desc.Opaque:
		panic("steps: the fast path was given a user's code")
	}
}

// oneByte returns a bound such that each code below it is at most most, and takes one byte in format f.
func oneByte(f wire.Format, most uint64) uint64 {
	switch {
	case f.Layout == wire.Uvarint:
		return min(most, 0x7f) + 1
	case f.Width == 8:
		return min(most, 0xff) + 1
	default:
		return 0
	}
}

func textOp(t *desc.String) *op {
	switch {
	case t.Length.Extent == desc.Terminated || t.Padded():
		return &endedTexts
	case t.IsBytes:
		return &byteSlices
	default:
		return &texts
	}
}

// roomFor returns the most bytes that a code of f moves the output on.
func roomFor(f wire.Format) int {
	if f.Layout == wire.Uvarint || f.Layout == wire.Varint {
		return 10
	}
	return int(f.Size(1<<16-1)+7) / 8
}

func (b *builder) coded(t desc.Coded, it item) {
	it.format = t.CodeFormat()
	b.add(&codes, roomFor(it.format), it)
}

func (b *builder) rotation(t *desc.Rotation, it item) {
	if t.Format.Layout != wire.Bits || !it.node.IsFourFloat32() {
		b.coded(t, it)
		return
	}
	it.extra = &extra{rotation: t.Rotation}
	it.width = uint64(t.Format.Width)
	b.add(&rotations, roomFor(t.Format), it)
}

func (b *builder) constant(t *desc.Const, it item) {
	n := t.Number
	if n == nil {
		it.extra = &extra{text: t.Text}
		b.add(&constTexts, len(t.Text), it)
		return
	}
	it.format = n.Format
	it.base = n.Default.Code
	it.low = n.Default.Raw
	if it.field.Blank() {
		it.size = 0
	}
	if n.Format.Layout != wire.Bytes {
		b.add(&constInts, roomFor(n.Format), it)
		return
	}
	it.bytes = int(n.Format.Width / 8)
	it.mask = wire.Mask(n.Format.Width)
	if n.Format.BigEndian {
		it.base = bits.ReverseBytes64(it.base) >> (64 - n.Format.Width)
	}
	b.add(&constWords, it.bytes, it)
}

func (b *builder) array(t *desc.Array, it item) {
	elem := it.node.Elem
	// Eight bools or more are quicker as elements, which moves them eight at once.
	manyBools := t.Len >= 8 && elem.Only().Presence == desc.Flag
	isSmall := t.Len <= maxFlattened && t.Len*flattened(elem) <= maxFlattened
	laysFlat := isSmall && !manyBools && onlyFlags(elem.Fields)
	if t.Len == 0 || laysFlat {
		for i := range uintptr(t.Len) {
			b.flat(elem, it.offset+i*elem.Size)
		}
		return
	}
	it.span = uint64(t.Len)
	it.elements = b.Records[elem.ID].elements
	b.add(&arrays, 0, it)
}

func (b *builder) slice(t *desc.Slice, it item) {
	elem := it.node.Elem
	it.reusable = elem.Only().Node.Overwritten
	it.size = elem.Size
	if t.Length.Extent == desc.Terminated {
		it.target = b.stepOf(elem)
		b.add(&endedLists, 0, it)
		return
	}
	// The elements of a fixed count are part of the least size of what holds them.
	it.elements = b.Records[elem.ID].elements
	if t.Length.Extent != desc.Fixed {
		it.width = it.node.ElemBits
	}
	if t.Length.Extent == desc.Rest && it.node.RestElemBytes == 0 {
		it.target = b.stepOf(elem)
		b.add(&restLists, 0, it)
		return
	}
	b.add(&lists, 0, it)
}
