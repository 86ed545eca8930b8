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

// Append calls Binding.Append. It is a method of Handle because Current does not
// inline into generic code that another module instantiates.
func (h *Handle) Append(dst []byte, v any) ([]byte, error) {
	if b := h.Current(); b != nil {
		return b.Append(dst, v)
	}
	return h.appendAfresh(dst, v)
}

// appendAfresh is the slow half of Append. With it apart, Append saves no register.
func (h *Handle) appendAfresh(dst []byte, v any) ([]byte, error) {
	b, err := h.Binding()
	if err != nil {
		return dst, err
	}
	return b.Append(dst, v)
}

// Unmarshal calls Binding.Unmarshal, and is here for the same reason as Append.
func (h *Handle) Unmarshal(data []byte, v any) error {
	if b := h.Current(); b != nil {
		return b.Unmarshal(data, v)
	}
	return h.unmarshalAfresh(data, v)
}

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
