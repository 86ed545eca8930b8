package bind

import (
	"reflect"
	"sync/atomic"

	"github.com/pkwire/pk/internal/fault"
)

// A Handle keeps the binding of one type fresh.
type Handle struct {
	bound    atomic.Pointer[Binding]
	typ      reflect.Type
	settings Settings
}

// Init prepares a zero Handle, and returns what Settings.Check does.
func (h *Handle) Init(s Settings, t reflect.Type) error {
	h.typ = t
	h.settings = s
	return s.Check(t, Alone)
}

// Current returns the binding, or nil if Binding must be called. It inlines.
func (h *Handle) Current() *Binding {
	if b := h.bound.Load(); b != nil && !b.Stale() {
		return b
	}
	return nil
}

// Append is Binding.Append for the binding of the registry as it stands now.
func (h *Handle) Append(dst []byte, v any) ([]byte, error) { return appendBy(h, nil, dst, v) }

// appendAfresh is Append for a Handle whose binding is not current.
func (h *Handle) appendAfresh(dst []byte, v any) ([]byte, error) {
	b, err := h.Binding()
	if err != nil {
		return dst, err
	}
	return b.Append(dst, v)
}

// Unmarshal is the same for Binding.Unmarshal.
func (h *Handle) Unmarshal(data []byte, v any) error { return unmarshalBy(h, nil, data, v) }

func (h *Handle) unmarshalAfresh(data []byte, v any) error {
	b, err := h.Binding()
	if err != nil {
		return err
	}
	return b.Unmarshal(data, v)
}

// Binding returns the binding for the registry as it stands now.
func (h *Handle) Binding() (*Binding, error) {
	if b := h.Current(); b != nil {
		return b, nil
	}
	if h.typ == nil {
		return nil, DefaultRegistry().Publish(fault.Typef("a zero Codec or Word has no plan; make one with Compile or CompileWord"))
	}
	b, err := h.settings.Bind(h.typ, Alone)
	h.bound.Store(b)
	return b, err
}
