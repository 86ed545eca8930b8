package engine

import (
	"unsafe"

	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/plan"
)

// pk.Writer and pk.Reader are defined as Encoder and Decoder. That gives them none of
// those types' own methods, but it does give them every exported method of the embedded
// walk. Release cc158e7 exported the five below by accident, so they must stay callable.
// They can change nothing. Encoder and Decoder shadow them with the real ones.
//
// Do not add an exported method to walk.

// Env returns a copy of the settings, with no way to the registry.
func (w *walk) Env() *Env {
	if w.env == nil {
		return nil
	}
	own := *w.env
	own.Registry = nil
	return &own
}

// Fault returns a copy of the first failure, or nil.
func (w *walk) Fault() *fault.Fault {
	if w.fault == nil {
		return nil
	}
	own := &fault.Fault{Offset: w.fault.Offset, Err: w.fault.Err}
	return own.In(w.fault.Path())
}

// In does nothing.
func (*walk) In(string) bool { return false }

// Ascend does nothing.
func (*walk) Ascend() {}

// Open always fails.
func (*walk) Open(*plan.Node, unsafe.Pointer) (Member, *fault.Fault) {
	return Member{}, fault.Typef("Open is not part of pk's API")
}
