package engine

import (
	"errors"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
)

// A patch does not write the count or the end byte of a string or slice, so a
// delta has to check those apart. The checks here look only at the outermost
// container. If they encoded its contents, nested containers would cost their
// depth times their size.

// A Check looks at the field f, which lies at p, and fails if f could not be sent.
// It may write anything to the Encoder, which is a temporary one.
type Check func(e *Encoder, f *plan.Field, p unsafe.Pointer) bool

// Passes reports whether a field passes check. It returns scratch, which it may have grown.
func (e *Encoder) Passes(check Check, scratch []byte, f *plan.Field, p unsafe.Pointer) ([]byte, bool) {
	return e.apart(scratch[:0], e.offset(), func(other *Encoder) bool { return check(other, f, p) })
}

// Passes is Encoder.Passes for a field that has been made of a base and a patch.
func (d *Decoder) Passes(check Check, scratch []byte, f *plan.Field, p unsafe.Pointer) ([]byte, bool) {
	scratch, ok := d.apart(scratch[:0], d.r.Pos, func(e *Encoder) bool { return check(e, f, p) })
	// A value that only passes this side's limit on depth could have been sent.
	if !ok && !errors.Is(d.fault.Err, fault.ErrLimit) {
		d.fault.Err = fault.New(fault.ErrInvalid, 0, "the delta makes a value that could not have been sent: %s", d.fault.Err.Error()).Err
	}
	return scratch, ok
}

// CheckCount is the Check that a field has the length which TakeCount has noted.
func CheckCount(e *Encoder, f *plan.Field, p unsafe.Pointer) bool {
	if f.Node.StandIn() != nil {
		return e.WithStandIn(f.Node, p, func(inner *plan.Field, standIn unsafe.Pointer) bool { return CheckCount(e, inner, standIn) })
	}
	if marked, _ := f.Marked(p); !marked {
		return true // a field that is left out has no length
	}
	n := f.Node
	switch {
	case desc.Is[*desc.Pointer](n.Desc) && mem.Target(p) != nil:
		return CheckCount(e, n.Elem.Only(), mem.Target(p))
	case desc.Is[*desc.Slice](n.Desc), desc.Is[*desc.String](n.Desc):
		return e.length(n.Length, mem.ElementsAt(p).Len)
	default:
		return e.Value(n, p) // only its own method knows the length of a marshaled value
	}
}

// CheckSlice is the Check of a slice with a fixed count, an end byte or count=rest. The slice
// must have an allowed length, and no element may start with its end byte or be too short.
func CheckSlice(e *Encoder, f *plan.Field, p unsafe.Pointer) bool {
	n, list := f.Node, mem.ElementsAt(p)
	if !e.length(n.Length, list.Len) {
		return false
	}
	if n.Length.Extent == desc.Rest && list.Len > 0 {
		ok := e.Descend() && e.Elements(n, list)
		e.Ascend()
		return ok
	}
	if n.Length.Extent != desc.Terminated {
		return true
	}
	empty := e.w.Mark()
	for i := range list.Len {
		e.w.Rewind(empty)
		ok := e.firstByte(n.Elem.Only().Node, mem.Index(list.Data, i, n.Elem.Size)) && e.differsFromEnd(n, empty.Pos)
		if !ok {
			return e.In(fault.Index(i))
		}
	}
	return true
}

// differsFromEnd checks that the element at start does not look like the end of the slice n.
func (e *Encoder) differsFromEnd(n *plan.Node, start int) bool {
	if e.w.Buf[start] == n.Length.End {
		return e.fail(fault.ErrRange, "it starts with the %s that ends the slice", desc.ByteName(n.Length.End))
	}
	return true
}

// hasFirstByte reports whether the first byte of the message is final.
func (e *Encoder) hasFirstByte() bool { return e.offset() > 0 && e.w.Free == 0 }

// firstByte writes as much of a value as it takes to settle the first byte. Package
// schema has made sure that the value starts with no header bit and no condition.
func (e *Encoder) firstByte(n *plan.Node, p unsafe.Pointer) bool {
	switch t := n.Desc.(type) {
	case *desc.Struct:
		// Bit fields of a plain layout share the first byte, so it may take several fields.
		for _, f := range n.Fields.Fields {
			if e.hasFirstByte() {
				break
			}
			if !e.firstByte(f.Node, unsafe.Add(p, f.Offset)) {
				return e.In(f.Step)
			}
		}
		return true
	case *desc.Array:
		return e.firstByteOfElements(n.Elem, mem.Elements{Data: p, Len: t.Len})
	case *desc.Slice:
		list := mem.ElementsAt(p)
		if list.Len == 0 {
			return e.Value(n, p)
		}
		ok := e.length(n.Length, list.Len) && e.Descend() && e.firstByteOfElements(n.Elem, list)
		e.Ascend()
		return ok
	case *desc.Map:
		return e.length(n.Length, n.At(p).Len())
	case *desc.Pointer:
		if mem.Target(p) == nil {
			return e.Value(n, p)
		}
		ok := e.Descend() && e.firstByte(n.Elem.Only().Node, mem.Target(p))
		e.Ascend()
		return ok
	case *desc.Union:
		if held, _ := n.Open(p); held != nil {
			e.w.Code(t.Format, held.Code)
			return true
		}
	case desc.Leaf:
	}
	return e.Value(n, p)
}

func (e *Encoder) firstByteOfElements(r *plan.Record, list mem.Elements) bool {
	for i := 0; i < list.Len && !e.hasFirstByte(); i++ {
		if !e.firstByte(r.Only().Node, mem.Index(list.Data, i, r.Size)) {
			return e.In(fault.Index(i))
		}
	}
	return true
}
