package engine

import (
	"bytes"
	"math"
	"reflect"
	"unsafe"

	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/schema"
)

// clone copies what f sends from base to dst, so that they share no memory
// that can change.
func (x *patcher) clone(f *field, dst, base unsafe.Pointer) bool {
	n := f.node
	switch {
	case n.Kind == schema.Number:
		store(dst, n.size, load(base, n.size))
		return true
	case n.solid && n.immutable:
		n.assign(dst, base)
		return true
	case (f.Presence == schema.NotZero || f.Presence == schema.NotNil) && n.isZero(base):
		n.reset(dst, toNil)
		return true
	}
	switch n.Kind {
	case schema.Struct:
		for i := range n.fields.fields {
			f := &n.fields.fields[i]
			if !x.clone(f, unsafe.Add(dst, f.Offset), unsafe.Add(base, f.Offset)) {
				return x.d.in(f.Step)
			}
		}
		n.fields.resetAbsent(dst)
		return true
	case schema.Array:
		return x.cloneElements(n, dst, span{base, n.Len})
	case schema.Slice:
		old := spanAt(base)
		if old.len == 0 {
			return true
		}
		ok := x.d.descend() && x.cloneElements(n, n.resize(dst, old.len), old)
		x.d.depth--
		return ok
	case schema.String:
		if b := *(*[]byte)(base); len(b) > 0 {
			*(*[]byte)(dst) = bytes.Clone(b)
		}
		return true
	case schema.Map:
		old := n.at(base)
		if old.Len() > 0 {
			n.at(dst).Set(reflect.MakeMapWithSize(n.Type, old.Len()))
		}
		return x.cloneEntries(n, n.at(dst), old, reflect.Value{})
	case schema.Pointer:
		*(*unsafe.Pointer)(dst) = n.elem.only().node.allocate()
		return x.nested(n.elem, target(dst), target(base), false)
	case schema.Union:
		return x.union(n, dst, base, false)
	default:
		return x.cloneOpaque(n, dst, base)
	}
}

func (x *patcher) cloneElements(n *node, dst unsafe.Pointer, old span) bool {
	size := n.elem.size
	if elem := n.elem.only().node; elem.solid && elem.pointerFree {
		copy(bytesAt(dst, uintptr(old.len)*size), bytesAt(old.data, uintptr(old.len)*size))
		return true
	}
	for i := range old.len {
		if !x.deriveNew(n.elem, index(dst, i, size), index(old.data, i, size), false) {
			return x.d.in(indexStep(i))
		}
	}
	return true
}

// cloneOpaque copies a value by encoding and decoding it. Only its translator
// knows which of its pointers are its own and which must keep their identity.
func (x *patcher) cloneOpaque(n *node, dst, base unsafe.Pointer) bool {
	d := &x.d
	e := Encoder{env: d.env, depth: d.depth}
	var ok bool
	if x.encoded, ok = e.aside(x.encoded[:0], &field{node: n}, base); ok {
		e.fault = decodeOwn(n, dst, x.encoded, d.env, d.depth)
	}
	d.fault = e.fault
	return d.fault == nil
}

// decodeOwn decodes bytes that this process has just encoded, and so need no
// memory limit.
func decodeOwn(n *node, p unsafe.Pointer, data []byte, env *Env, depth int32) *fault.Fault {
	d := pooledDecoder()
	defer d.release()
	d.r.Data, d.env, d.depth, d.budget = data, env, depth, math.MaxInt
	d.value(n, p)
	return d.fault
}
