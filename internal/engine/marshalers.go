package engine

import (
	"encoding"
	"fmt"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
)

// These are encoding.BinaryAppender and encoding.TextAppender, which Go 1.23 lacks.
type (
	binaryAppender interface {
		AppendBinary([]byte) ([]byte, error)
	}
	textAppender interface {
		AppendText([]byte) ([]byte, error)
	}
)

func (e *Encoder) marshaled(t *desc.Marshaled, n *plan.Node, p unsafe.Pointer) bool {
	var scratch []byte
	if n.Appends {
		scratch = mem.Scratch(0)
		defer mem.GiveBackScratch(scratch)
	}
	data, wasCalled, err := e.replay.next()
	if !wasCalled {
		data, err = marshal(t, n, n.Pointer(p), scratch[:0])
	}
	if err != nil {
		return e.fail(fault.ErrRange, "Marshal%s: %w", t.Method(), err)
	}
	return e.text(&t.Length, false, mem.View(data))
}

func (d *Decoder) marshaled(t *desc.Marshaled, n *plan.Node, p unsafe.Pointer) bool {
	at := d.r.Pos
	data, ok := d.text(&t.Length, false)
	if !ok {
		return false
	}
	_, wasCalled, err := d.replay.next()
	if !wasCalled {
		n.Reset(p, plan.ToZero)
		// It gets a copy, in case it keeps what it is given.
		err = unmarshal(t, n.Pointer(p), mem.NewBytes(data))
	}
	if err != nil {
		return d.Fail(fault.ErrInvalid, at, "Unmarshal%s: %w", t.Method(), err)
	}
	return true
}

// catch turns a panic into an error. These methods are often another package's,
// and were not written for strangers' bytes, or for a nil embedded pointer.
func catch(err *error) {
	if cause := recover(); cause != nil {
		*err = Panicked(cause)
	}
}

// Panicked returns the error of a marshal method that has panicked.
func Panicked(cause any) error { return fmt.Errorf("it panicked: %s", fault.Quote(fmt.Sprint(cause))) }

// marshal calls a method of v, which has all that t says.
func marshal(t *desc.Marshaled, n *plan.Node, v any, scratch []byte) (data []byte, err error) {
	defer catch(&err)
	switch {
	case t.IsText && n.Appends:
		return v.(textAppender).AppendText(scratch)
	case t.IsText:
		return v.(encoding.TextMarshaler).MarshalText()
	case n.Appends:
		return v.(binaryAppender).AppendBinary(scratch)
	default:
		return v.(encoding.BinaryMarshaler).MarshalBinary()
	}
}

func unmarshal(t *desc.Marshaled, v any, data []byte) (err error) {
	defer catch(&err)
	if t.IsText {
		return v.(encoding.TextUnmarshaler).UnmarshalText(data)
	}
	return v.(encoding.BinaryUnmarshaler).UnmarshalBinary(data)
}
