package engine

import (
	"reflect"
	"sync"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
)

// Hooks are the two functions of a translator, for values at an address.
type Hooks struct {
	encode func(*Encoder, unsafe.Pointer) error
	decode func(*Decoder, unsafe.Pointer) error
}

// NewHooks returns the hooks that must be registered for T.
func NewHooks[T any](encode func(*Encoder, T) error, decode func(*Decoder) (T, error)) *Hooks {
	return &Hooks{
		encode: func(e *Encoder, p unsafe.Pointer) error { return encode(e, *(*T)(p)) },
		decode: func(d *Decoder, p unsafe.Pointer) error {
			v, err := decode(d)
			if err == nil && d.fault == nil {
				*(*T)(p) = v
			}
			return err
		},
	}
}

// A translator may keep the Writer or Reader that it is lent, by mistake. If that were a pooled
// Encoder, a later use would corrupt some other message. So each message lends an Encoder of its
// own, its loan, which is never reused. Outside a translator's call, a loan holds only this fault.
var keptTooLong = fault.Typef("a translator used its Writer or Reader after it had returned")

// A supply hands out values that have never been used, many to an allocation.
type supply[T any] struct{ pool sync.Pool }

const suppliedAtOnce = 128

func (s *supply[T]) take() *T {
	unused, ok := s.pool.Get().(*[]T)
	if !ok {
		unused = new([]T)
	}
	if len(*unused) == 0 {
		*unused = make([]T, suppliedAtOnce)
	}
	v := &(*unused)[0]
	*unused = (*unused)[1:]
	s.pool.Put(unused)
	return v
}

var (
	encoderLoans supply[Encoder]
	decoderLoans supply[Decoder]
)

// lend calls a translator on e, or on its loan if no user holds e already.
func (e *Encoder) lend(hooks *Hooks, p unsafe.Pointer) error {
	if e.public {
		return hooks.encode(e, p)
	}
	if e.loan == nil {
		e.loan = encoderLoans.take()
	}
	loan := e.loan
	loan.w = e.w
	loan.start = e.start
	loan.walk = e.walk
	loan.public = true
	defer func() { *loan = Encoder{walk: walk{env: e.env, fault: keptTooLong, lent: 1, public: true}} }()
	err := hooks.encode(loan, p)
	e.w = loan.w
	e.fault = loan.fault
	return err
}

func (d *Decoder) lend(hooks *Hooks, p unsafe.Pointer) error {
	if d.public {
		return hooks.decode(d, p)
	}
	if d.loan == nil {
		d.loan = decoderLoans.take()
	}
	loan := d.loan
	*loan = *d
	loan.public = true
	defer func() { *loan = Decoder{walk: walk{env: d.env, fault: keptTooLong, lent: 1, public: true}} }()
	err := hooks.decode(loan, p)
	d.r = loan.r
	d.fault = loan.fault
	d.budget = loan.budget
	d.credited = loan.credited
	return err
}

func (e *Encoder) translated(t *desc.Translated, n *plan.Node, p unsafe.Pointer) bool {
	at, before, keys := e.offset(), e.w.Mark().Bits(), e.keys
	if !e.Descend() {
		return false
	}
	e.keys = nil
	e.lent++
	err := e.lend(e.running.hooks[n.ID], p)
	e.keys = keys
	e.lent--
	e.Ascend()
	switch wrote := e.w.Mark().Bits() - before; {
	case e.fault != nil:
	case err != nil:
		e.fault = &fault.Fault{Offset: at, Err: err}
	case wrote > t.MaxBits:
		e.fail(fault.ErrRange, "the translator wrote %d bits, but its MaxBits is %d", wrote, t.MaxBits)
	}
	return e.fault == nil
}

func (d *Decoder) translated(n *plan.Node, p unsafe.Pointer) bool {
	at, keys, trace := d.r.Pos, d.keys, d.trace
	if !d.Descend() {
		return false
	}
	d.keys = nil
	d.trace = nil
	d.lent++
	err := d.lend(d.running.hooks[n.ID], p)
	d.keys = keys
	d.trace = trace
	d.lent--
	d.Ascend()
	// The Reader's error comes first: the translator's is likely its result.
	if d.fault == nil && err != nil {
		d.fault = &fault.Fault{Offset: at, Err: err}
	}
	return d.fault == nil
}

// enter makes the plan of t the one in use, and returns the one that was.
func (w *walk) enter(t reflect.Type, offset int) (outer *Executable, ok bool) {
	if w.fault != nil {
		return nil, false
	}
	if w.lent == 0 {
		w.env = w.env.fresh()
	}
	inner, err := w.env.Registry.Part(t)
	if err != nil {
		w.fault = &fault.Fault{Offset: offset, Err: err}
		return nil, false
	}
	outer = w.running
	w.running = inner
	w.public = true
	return outer, true
}

// leave undoes enter. A path starts with the outermost type's name.
func (w *walk) leave(outer *Executable) {
	if w.fault != nil && w.lent == 0 {
		w.fault.In(w.running.Message.Name())
	}
	w.running = outer
}

// Write writes v as a struct of one field. The plan runs on a pooled copy, so
// v does not escape.
func Write[T any](e *Encoder, v T) {
	outer, ok := e.enter(reflect.TypeFor[T](), e.offset())
	if !ok {
		return
	}
	defer e.leave(outer)
	if size := e.running.copySize(); size > 0 {
		mem.Move(unsafe.Pointer(&e.w.Extend(size)[0]), unsafe.Pointer(&v), size)
		return
	}
	root := e.running.Root.Only().Node
	p := root.Borrow()
	*(*T)(p) = v
	e.part(p)
	root.GiveBack(p)
}

// Read reads what Write wrote, or returns zero.
func Read[T any](d *Decoder) (v T) {
	outer, ok := d.enter(reflect.TypeFor[T](), d.r.Pos)
	if !ok {
		return v
	}
	defer d.leave(outer)
	root := d.running.Root.Only().Node
	// A plain copy takes as much input as memory, so it needs no charge.
	size := d.running.copySize()
	if size > 0 && uintptr(size) == root.Size && d.r.HasBytes(uint64(size)) {
		mem.Move(unsafe.Pointer(&v), unsafe.Pointer(&d.Rest()[0]), size)
		d.r.Pos += size
		return v
	}
	p := root.Borrow()
	// A loop of Reads can keep a large value for every bit, so each is charged.
	if d.Charge(1, root.Size) && d.part(p) {
		v = *(*T)(p)
	}
	root.GiveBack(p)
	return v
}

// copySize returns the size of a part that is a plain copy of its value's memory, or 0.
func (x *Executable) copySize() int {
	if x.Migrator != nil {
		return 0
	}
	return x.Accelerator.CopySize
}

// part writes the value at p, of the type that has been entered.
func (e *Encoder) part(p unsafe.Pointer) {
	if migrator := e.running.Migrator; migrator != nil {
		p, e.fault = migrator.Down(p, e.allowance().Depth)
		if e.fault != nil {
			e.fault.Offset = e.offset()
			return
		}
	}
	e.Record(e.running.Root, p)
}

func (d *Decoder) part(p unsafe.Pointer) bool {
	start := d.r.Pos
	if !d.Record(d.running.Root, p) {
		return false
	}
	if migrator := d.running.Migrator; migrator != nil {
		d.fault = migrator.Up(p, d.allowance().Depth)
		if d.fault != nil {
			d.fault.Offset = start
		}
	}
	return d.fault == nil
}
