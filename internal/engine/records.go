package engine

import (
	"unsafe"

	"github.com/pkwire/pk/internal/schema"
	"github.com/pkwire/pk/internal/wire"
)

// This file is the general path through a struct. Here and in the files for
// each kind of value, the encoder stands beside its decoder.

func (e *Encoder) record(r *record, p unsafe.Pointer) bool {
	if r.program != nil {
		return e.run(r.program, p, 1) == 1
	}
	header := e.w.Reserve(r.header)
	for i := range r.fields {
		f := &r.fields[i]
		bit, ok := e.field(f, unsafe.Add(p, f.Offset))
		if !ok {
			return e.in(f.Step)
		}
		if bit && f.Presence != schema.Always {
			e.w.Set(header, f.bit)
		}
	}
	return true
}

func (d *Decoder) record(r *record, p unsafe.Pointer) bool {
	if r.program != nil {
		return d.run(r.program, p, 1, 0) == 1
	}
	header, ok := d.r.Skip(r.header)
	if !ok {
		return d.short(d.r.Pos)
	}
	d.trace.header(r, header, d.r)
	for i := range r.fields {
		f := &r.fields[i]
		at, bit := unsafe.Add(p, f.Offset), f.Presence == schema.Always || d.r.Bit(header, f.bit)
		d.trace.enterField(f)
		if !d.field(f, at, bit) {
			return d.in(f.Step)
		}
		d.trace.leave()
	}
	r.resetAbsent(p)
	return true
}

// field writes the body of f, if it has one, and returns its header bit.
func (e *Encoder) field(f *field, p unsafe.Pointer) (bit, ok bool) {
	n := f.node
	switch f.Presence {
	case schema.NotNil:
		if target(p) == nil {
			return false, true
		}
	case schema.NotZero:
		if n.isZero(p) {
			return false, true
		}
	case schema.Flag, schema.NotDefault:
		if n.Kind == schema.String {
			if n.textAt(p) == n.Default.Text {
				return false, true
			}
			break
		}
		code, ok := n.code(p)
		if !ok {
			return false, e.outOfRange(n, p)
		}
		if differs := code != n.Default.Code; !differs || f.Presence == schema.Flag {
			return differs, true
		}
		if !f.Align {
			e.w.Code(n.Format, code)
			return true, true
		}
	}
	if !f.Align {
		return true, e.value(n, p)
	}
	e.w.Align()
	ok = e.value(n, p)
	e.w.Align()
	return true, ok
}

// field reads the body of f, if its header bit says that it has one.
func (d *Decoder) field(f *field, p unsafe.Pointer, bit bool) bool {
	n := f.node
	switch {
	case !bit && n.Default != nil:
		n.setDefault(p)
		return true
	case !bit:
		n.reset(p, toZero)
		return true
	case f.Presence == schema.Flag:
		return n.setCode(p, n.Default.Code^1)
	case f.Align:
		return d.pad() && d.value(n, p) && d.pad()
	default:
		return d.value(n, p)
	}
}

func (d *Decoder) pad() bool {
	ok := d.align()
	d.trace.padding(d.r.Mark())
	return ok
}

func (e *Encoder) value(n *node, p unsafe.Pointer) bool {
	switch n.Kind {
	case schema.Struct:
		return e.record(n.fields, p)
	case schema.Array:
		return e.elements(n.elem, p, n.Len)
	case schema.Slice:
		return e.slice(n, p)
	case schema.Map:
		return e.mapping(n, p)
	case schema.Pointer:
		return e.nested(n.elem, target(p))
	case schema.Union:
		return e.union(n, p)
	case schema.String:
		return e.text(&n.Node, n.textAt(p))
	case schema.Time:
		return e.time(p)
	case schema.Binary:
		return e.binary(n, p)
	case schema.Translated:
		return e.translated(n, p)
	default:
		return e.coded(n, p)
	}
}

func (d *Decoder) value(n *node, p unsafe.Pointer) (ok bool) {
	switch n.Kind {
	case schema.Struct:
		return d.record(n.fields, p)
	case schema.Array:
		return d.elements(n.elem, p, n.Len, 0)
	case schema.Slice:
		return d.slice(n, p)
	case schema.Map:
		return d.mapping(n, p)
	case schema.Pointer:
		return d.pointer(n, p)
	case schema.Union:
		return d.union(n, p)
	case schema.String:
		ok = d.string(n, p)
	case schema.Time:
		ok = d.time(p)
	case schema.Binary:
		ok = d.binary(n, p)
	case schema.Translated:
		ok = d.translated(n, p)
	default:
		ok = d.coded(n, p)
	}
	if ok && d.trace != nil {
		d.trace.value(d.r.Mark(), n, n.describe(p))
	}
	return ok
}

// nested writes a record one level deeper.
func (e *Encoder) nested(r *record, p unsafe.Pointer) bool {
	ok := e.descend() && e.record(r, p)
	e.depth--
	return ok
}

func (d *Decoder) nested(r *record, p unsafe.Pointer) bool {
	ok := d.descend() && d.record(r, p)
	d.depth--
	return ok
}

func (d *Decoder) pointer(n *node, p unsafe.Pointer) bool {
	if !d.charge(1, n.elem.size) {
		return false
	}
	if target(p) == nil {
		*(*unsafe.Pointer)(p) = n.elem.only().node.allocate()
	}
	return d.nested(n.elem, target(p))
}

// alone writes a field as a struct of its own.
func (e *Encoder) alone(f *field, p unsafe.Pointer) bool {
	var header wire.Mark
	if f.Presence != schema.Always {
		header = e.w.Reserve(1)
	}
	bit, ok := e.field(f, p)
	if bit && f.Presence != schema.Always {
		e.w.Set(header, 0)
	}
	return ok
}

func (d *Decoder) alone(f *field, p unsafe.Pointer) bool {
	bit, ok := true, true
	if f.Presence != schema.Always {
		bit, ok = d.bit()
	}
	return ok && d.field(f, p, bit)
}

func (d *Decoder) bit() (bit, ok bool) {
	v, ok := d.bits(1)
	return v != 0, ok
}

func (d *Decoder) bits(n uint) (uint64, bool) {
	v, ok := d.r.Bits(n)
	return v, ok || d.short(d.r.Pos)
}
