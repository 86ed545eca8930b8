package engine

import (
	"fmt"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/wire"
)

// This file is the general path through a struct. Here and in the files for
// each kind of value, the encoder stands beside its decoder.

// Record writes a header and a body.
func (e *Encoder) Record(r *plan.Record, p unsafe.Pointer) bool {
	if coder := e.coderOf(r); coder != nil {
		if coder.Put(&e.w, p, 1, e.allowance()) {
			return true
		}
		return e.afterDecline(func() bool { return e.Record(r, p) })
	}
	if e.mayOfferCalls(r) && e.w.Free == 0 {
		return e.putCalling(p)
	}
	// The header comes first, but its bits are only known as each field is looked at.
	header := e.w.Reserve(r.HeaderBits)
	return e.fields(r.Fields, plan.Frame{Struct: p}, header)
}

// Record reads a header and a body.
func (d *Decoder) Record(r *plan.Record, p unsafe.Pointer) bool {
	if coder := d.coderOf(r); coder != nil {
		if d.get(coder, p, 1, 0) {
			return true
		}
		return d.afterDecline(func() bool { return d.Record(r, p) })
	}
	if d.mayOfferCalls(r) && d.r.Free == 0 {
		return d.getCalling(p)
	}
	header, ok := d.r.Skip(r.HeaderBits)
	if !ok {
		return d.Truncated(d.r.Pos)
	}
	d.trace.header(r.Fields, header, &d.r)
	if !d.fields(r.Fields, plan.Frame{Struct: p}, header) {
		return false
	}
	r.ResetAbsent(p)
	return true
}

// fields writes the bodies of some fields, and sets their bits in the header.
func (e *Encoder) fields(fields []*plan.Field, frame plan.Frame, header wire.Mark) bool {
	for len(fields) > 0 {
		f := fields[0]
		if run := e.runAt(fields); run != nil {
			if !e.run(run, fields[:run.Fields], frame, header) {
				return false
			}
			fields = fields[run.Fields:]
			continue
		}
		if !e.member(f, frame, header) {
			return e.In(f.Step)
		}
		fields = fields[1:]
	}
	return true
}

func (d *Decoder) fields(fields []*plan.Field, frame plan.Frame, header wire.Mark) bool {
	for len(fields) > 0 {
		f := fields[0]
		if run := d.runAt(fields); run != nil {
			if !d.run(run, fields[:run.Fields], frame, header) {
				return false
			}
			fields = fields[run.Fields:]
			continue
		}
		d.trace.enterField(f)
		if !d.member(f, frame, header) {
			return d.In(f.Step)
		}
		d.trace.leave()
		fields = fields[1:]
	}
	return true
}

// run offers some fields to the accelerator, and writes them itself if that declines.
func (e *Encoder) run(run *Run, fields []*plan.Field, frame plan.Frame, header wire.Mark) bool {
	if run.Coder.Put(&e.w, frame.Struct, 1, e.allowance()) {
		e.w.SetAll(header, fields[0].Bit, run.Coder.HeaderBits(frame.Struct))
		return true
	}
	return e.afterDecline(func() bool { return e.fields(fields, frame, header) })
}

func (d *Decoder) run(run *Run, fields []*plan.Field, frame plan.Frame, header wire.Mark) bool {
	var headerBits uint64
	for i := range run.HeaderBits {
		if d.r.Bit(header, fields[0].Bit+i) {
			headerBits |= 1 << i
		}
	}
	if d.get(run.Coder, frame.Struct, 1, headerBits) {
		return true
	}
	return d.afterDecline(func() bool { return d.fields(fields, frame, header) })
}

// member writes one field of the struct in hand.
func (e *Encoder) member(f *plan.Field, frame plan.Frame, header wire.Mark) bool {
	if !frame.IsSent(f) {
		return true
	}
	e.TakeCount(f, frame)
	if f.If != nil {
		return e.AsOwnStruct(f, frame.Of(f))
	}
	marked, ok := e.body(f, frame.Of(f))
	if marked && f.InHeader() {
		e.w.Set(header, f.Bit)
	}
	return ok
}

func (d *Decoder) member(f *plan.Field, frame plan.Frame, header wire.Mark) bool {
	if !frame.IsSent(f) {
		f.SetAbsent(frame.Of(f))
		return true
	}
	d.TakeCount(f, frame)
	if f.If != nil {
		return d.AsOwnStruct(f, frame.Of(f))
	}
	return d.body(f, frame.Of(f), !f.InHeader() || d.r.Bit(header, f.Bit))
}

// TakeCount notes the length that earlier fields give f, if they give it one.
func (e *Encoder) TakeCount(f *plan.Field, frame plan.Frame) { e.takeCount(f, frame) }

// TakeCount notes the length that earlier fields give f, if they give it one.
func (d *Decoder) TakeCount(f *plan.Field, frame plan.Frame) { d.takeCount(f, frame) }

// SetCount is TakeCount for a count that has been worked out already.
func (e *Encoder) SetCount(count uint64) { e.count = count }

func (w *walk) takeCount(f *plan.Field, frame plan.Frame) {
	if f.Count != nil {
		w.count = frame.Count(f)
	}
}

// AsOwnStruct writes a field as a struct of its own: its header bit, if it has
// one, and then its body.
func (e *Encoder) AsOwnStruct(f *plan.Field, p unsafe.Pointer) bool {
	if f.Presence == desc.Always {
		_, ok := e.body(f, p)
		return ok
	}
	header := e.w.Reserve(1)
	marked, ok := e.body(f, p)
	if marked {
		e.w.Set(header, 0)
	}
	return ok
}

// AsOwnStruct reads a field as a struct of its own.
func (d *Decoder) AsOwnStruct(f *plan.Field, p unsafe.Pointer) bool {
	if f.Presence == desc.Always {
		return d.body(f, p, true)
	}
	header := d.r.Mark()
	marked, ok := d.Bit()
	if ok {
		d.trace.ownHeader(f, header, &d.r)
	}
	return ok && d.body(f, p, marked)
}

// body writes the body of f, if it has one, and returns its header bit.
func (e *Encoder) body(f *plan.Field, p unsafe.Pointer) (marked, ok bool) {
	if f.Node.StandIn() != nil {
		return e.convertedBody(f.Node, p)
	}
	marked, ok = f.Marked(p)
	if !ok {
		return false, e.outOfRange(f.Node, p)
	}
	if !marked || f.Presence == desc.Flag {
		return marked, true
	}
	if !f.Align {
		return true, e.Value(f.Node, p)
	}
	e.w.Align()
	ok = e.Value(f.Node, p)
	e.w.Align()
	return true, ok
}

// body reads the body of f, if its header bit says that it has one.
func (d *Decoder) body(f *plan.Field, p unsafe.Pointer, marked bool) bool {
	switch {
	case f.Node.StandIn() != nil:
		return d.convertedBody(f.Node, p, marked)
	case !marked:
		f.SetUnmarked(p)
		return true
	case f.Presence == desc.Flag:
		return f.SetFlagged(p)
	case f.Align:
		return d.align() && d.Value(f.Node, p) && d.align()
	}
	ok := d.Value(f.Node, p)
	if c, isConst := f.Type.(*desc.Const); ok && isConst {
		f.SetConst(p, c)
	}
	return ok
}

// Value writes a value, with no header bit of its own. The stand-in of a converted value keeps its bit.
func (e *Encoder) Value(n *plan.Node, p unsafe.Pointer) bool {
	switch t := n.Desc.(type) {
	case desc.Coded:
		return e.coded(t, n, p)
	case *desc.String:
		return e.text(&t.Length, t.Padded(), mem.TextAt(p))
	case *desc.Time:
		return e.time(p)
	case *desc.Const:
		return e.constant(t)
	case *desc.Padding:
		clear(e.w.Extend(t.Bytes))
		return true
	case *desc.Marshaled:
		return e.marshaled(t, n, p)
	case *desc.Translated:
		if n.StandIn() != nil {
			return e.WithStandIn(n, p, e.AsOwnStruct)
		}
		return e.translated(t, n, p)
	case *desc.Struct:
		return e.Record(n.Fields, p)
	case *desc.Array:
		return e.elements(n.Elem, mem.Elements{Data: p, Len: t.Len})
	case *desc.Slice:
		return e.slice(n, p)
	case *desc.Map:
		return e.mapping(n, p)
	case *desc.Pointer:
		if mem.Target(p) == nil {
			return e.fail(fault.ErrRange, "a pointer in a plain layout has no bit to say that it is nil; give it a target, or an if")
		}
		return e.nested(n.Elem, mem.Target(p))
	case *desc.Union:
		return e.union(t, n, p)
	}
	panic(fmt.Sprintf("engine: %T is no kind", n.Desc))
}

// Value reads a value, with no header bit of its own.
func (d *Decoder) Value(n *plan.Node, p unsafe.Pointer) (ok bool) {
	switch t := n.Desc.(type) {
	case desc.Coded:
		ok = d.coded(t, n, p)
	case *desc.String:
		ok = d.string(t, p)
	case *desc.Time:
		ok = d.time(p)
	case *desc.Const:
		ok = d.constant(t)
	case *desc.Padding:
		_, ok = d.next(uint64(t.Bytes))
	case *desc.Marshaled:
		ok = d.marshaled(t, n, p)
	case *desc.Translated:
		if n.StandIn() != nil {
			return d.ByStandIn(n, p, d.AsOwnStruct)
		}
		ok = d.translated(n, p)
	case *desc.Struct:
		return d.Record(n.Fields, p)
	case *desc.Array:
		return d.elements(n.Elem, mem.Elements{Data: p, Len: t.Len}, 0, 0)
	case *desc.Slice:
		return d.slice(n, p)
	case *desc.Map:
		return d.mapping(n, p)
	case *desc.Pointer:
		return d.pointer(n, p)
	case *desc.Union:
		return d.union(t, n, p)
	}
	if ok && d.trace != nil {
		d.trace.value(d.r.Mark(), n.Desc, n.Describe(p))
	}
	return ok
}

// nested writes a record one level deeper.
func (e *Encoder) nested(r *plan.Record, p unsafe.Pointer) bool {
	ok := e.Descend() && e.Record(r, p)
	e.Ascend()
	return ok
}

func (d *Decoder) nested(r *plan.Record, p unsafe.Pointer) bool {
	ok := d.Descend() && d.Record(r, p)
	d.Ascend()
	return ok
}

func (d *Decoder) pointer(n *plan.Node, p unsafe.Pointer) bool {
	if !d.Charge(1, n.Elem.Size) {
		return false
	}
	if mem.Target(p) == nil {
		mem.SetTarget(p, n.Elem.Only().Node.New())
	}
	return d.nested(n.Elem, mem.Target(p))
}
