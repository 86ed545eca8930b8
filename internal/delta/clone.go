package delta

import (
	"bytes"
	"reflect"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
)

// clone copies what f sends from base to dst, so that they share no memory
// that can change.
func (x *patcher) clone(f *plan.Field, dst, base unsafe.Pointer) (ok bool) {
	n := f.Node
	switch {
	case f.Blank():
		return true
	case n.Overwritten && n.Immutable:
		n.Assign(dst, base)
		return true
	case n.StandIn() != nil:
		return x.converted(n, dst, base, false)
	case mayBeLeftOut(f) && n.IsZero(base):
		cloneZero(n, dst, base)
		return true
	}
	switch t := n.Desc.(type) {
	case *desc.Struct:
		return x.cloneFields(n.Fields, plan.Frame{Struct: dst}, plan.Frame{Struct: base})
	case *desc.Array:
		return x.cloneElements(n, dst, mem.Elements{Data: base, Len: t.Len})
	case *desc.Slice:
		old := mem.ElementsAt(base)
		if old.Len == 0 {
			return true
		}
		ok = x.d.Descend()
		if ok && isAssignable(n.Elem) {
			copyOfSlice(n, dst, base)
		} else if ok {
			ok = x.cloneElements(n, n.Resize(dst, old.Len, nil), old)
		}
		x.d.Ascend()
	case *desc.String:
		if b := *(*[]byte)(base); len(b) > 0 {
			*(*[]byte)(dst) = bytes.Clone(b)
		}
		return true
	case *desc.Map:
		old := n.At(base)
		return x.cloneEntries(n, n.EmptyMap(dst, old.Len()), old, reflect.Value{})
	case *desc.Pointer:
		return x.pointer(n, dst, base, false)
	case *desc.Union:
		return x.union(n, dst, base, false)
	case desc.Opaque:
		x.scratch, ok = x.d.Copy(x.scratch, n, dst, base)
	case desc.Coded, *desc.Time, *desc.Const, *desc.Padding: // these were assigned above
	}
	return ok
}

// cloneZero copies a value that is zero, and that may or may not have been sent.
//
// The receiver cannot tell which, since a float that was sent can round to zero.
// A value that was sent holds its constants, and the defaults of the fields whose
// conditions fail. A value that was left out holds zeros there, and need not be
// one that can be encoded. So the copy takes what base has, and infers nothing.
func cloneZero(n *plan.Node, dst, base unsafe.Pointer) {
	array, isArray := n.Desc.(*desc.Array)
	switch {
	case n.Immutable && (n.Overwritten || n.StandIn() != nil):
		n.Assign(dst, base)
	case isArray:
		for i := range array.Len {
			cloneZero(n.Elem.Only().Node, mem.Index(dst, i, n.Elem.Size), mem.Index(base, i, n.Elem.Size))
		}
	case n.Fields != nil:
		for _, f := range n.Fields.Fields {
			if !f.Blank() {
				cloneZero(f.Node, unsafe.Add(dst, f.Offset), unsafe.Add(base, f.Offset))
			}
		}
		n.Fields.ResetAbsent(dst)
	default:
		n.Reset(dst, plan.ToZero)
	}
}

func (x *patcher) cloneFields(r *plan.Record, dst, base plan.Frame) bool {
	for _, f := range r.Fields {
		if !base.IsSent(f) {
			f.SetAbsent(dst.Of(f))
			continue
		}
		x.d.TakeCount(f, base)
		if !x.clone(f, dst.Of(f), base.Of(f)) {
			return x.d.In(f.Step)
		}
	}
	r.ResetAbsent(dst.Struct)
	return true
}

// isAssignable reports whether assignment clones the value in place r.
func isAssignable(r *plan.Record) bool { return r.Only().Node.Overwritten && r.Only().Node.Immutable }

// copyOfSlice makes the slice at dst a shallow copy of the one at base.
func copyOfSlice(n *plan.Node, dst, base unsafe.Pointer) mem.Elements {
	old := mem.ElementsAt(base)
	data := n.Resize(dst, old.Len, nil)
	if size := uintptr(old.Len) * n.Elem.Size; n.Elem.Only().Node.PointerFree {
		copy(mem.Bytes(data, size), mem.Bytes(old.Data, size))
	} else {
		reflect.Copy(n.At(dst), n.At(base))
	}
	return mem.ElementsAt(dst)
}

func (x *patcher) cloneElements(n *plan.Node, dst unsafe.Pointer, old mem.Elements) bool {
	for i := range old.Len {
		if !x.clone(n.Elem.Only(), mem.Index(dst, i, n.Elem.Size), mem.Index(old.Data, i, n.Elem.Size)) {
			return x.d.In(fault.Index(i))
		}
	}
	return true
}
