package engine

import (
	"reflect"
	"unsafe"

	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/schema"
)

type hooks struct {
	encode func(*Encoder, unsafe.Pointer) error
	decode func(*Decoder, unsafe.Pointer) error
}

// NewTranslator returns an opaque, unbounded translator, and the type that it
// must be registered for.
func NewTranslator[T any](encode func(*Encoder, T) error, decode func(*Decoder) (T, error)) (reflect.Type, *schema.Translator) {
	return reflect.TypeFor[T](), &schema.Translator{MaxBits: schema.Unbounded, Hooks: &hooks{
		encode: func(e *Encoder, p unsafe.Pointer) error { return encode(e, *(*T)(p)) },
		decode: func(d *Decoder, p unsafe.Pointer) error {
			v, err := decode(d)
			if err == nil && d.fault == nil {
				*(*T)(p) = v
			}
			return err
		},
	}}
}

func (e *Encoder) translated(n *node, p unsafe.Pointer) bool {
	at, before, keys := e.offset(), e.w.Mark().Bits(), e.keys
	if !e.descend() {
		return false
	}
	e.keys, e.lent = nil, e.lent+1
	err := n.hooks.encode(e.self, p)
	e.keys, e.lent = keys, e.lent-1
	e.depth--
	switch wrote := e.w.Mark().Bits() - before; {
	case e.fault != nil:
	case err != nil:
		e.fault = &fault.Fault{Offset: at, Err: err}
	case wrote > n.Translator.MaxBits:
		e.fail(fault.ErrRange, "the translator wrote %d bits, but its MaxBits is %d", wrote, n.Translator.MaxBits)
	}
	return e.fault == nil
}

func (d *Decoder) translated(n *node, p unsafe.Pointer) bool {
	at, keys, trace := d.r.Pos, d.keys, d.trace
	if !d.descend() {
		return false
	}
	d.keys, d.trace, d.lent = nil, nil, d.lent+1
	err := n.hooks.decode(d.self, p)
	d.keys, d.trace, d.lent = keys, trace, d.lent-1
	d.depth--
	// The Reader's error comes first: the translator's is likely its result.
	if d.fault == nil && err != nil {
		d.fault = &fault.Fault{Offset: at, Err: err}
	}
	return d.fault == nil
}

// Write writes v as a struct of one field. The plan runs on a pooled copy, so
// v does not escape.
func Write[T any](e *Encoder, v T) {
	if e.fault != nil {
		return
	}
	if e.lent == 0 {
		e.env = e.env.fresh()
	}
	plan, err := e.env.usablePlan(reflect.TypeFor[T]())
	if err != nil {
		e.fault = &fault.Fault{Offset: e.offset(), Err: err}
		return
	}
	root := plan.root.only().node
	if root.verbatim {
		copy(e.w.Extend(int(root.size)), bytesAt(unsafe.Pointer(&v), root.size))
		return
	}
	p := root.borrow()
	*(*T)(p) = v
	e.self = e
	if outermost := e.lent == 0; !e.record(plan.root, p) && outermost {
		e.in(plan.Schema.Name())
	}
	*(*T)(p) = *new(T)
	root.spare.Put(p)
}

// Read reads what Write wrote, or returns zero.
func Read[T any](d *Decoder) (v T) {
	if d.fault != nil {
		return v
	}
	if d.lent == 0 {
		d.env = d.env.fresh()
	}
	plan, err := d.env.usablePlan(reflect.TypeFor[T]())
	if err != nil {
		d.fault = &fault.Fault{Offset: d.r.Pos, Err: err}
		return v
	}
	root := plan.root.only().node
	if root.verbatim {
		if in, ok := d.r.Next(int(root.size)); ok {
			copy(bytesAt(unsafe.Pointer(&v), root.size), in)
			return v
		}
	}
	p := root.borrow()
	d.self = d
	// A loop of Reads can keep a large value for every bit, so each is charged.
	if outermost := d.lent == 0; d.charge(1, root.size) && d.record(plan.root, p) {
		v = *(*T)(p)
	} else if outermost {
		d.in(plan.Schema.Name())
	}
	*(*T)(p) = *new(T)
	root.spare.Put(p)
	return v
}
