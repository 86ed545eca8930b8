package bind

import (
	"encoding"
	"reflect"
	"sync/atomic"

	"github.com/pkwire/pk/internal/delta"
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/schema"
)

// A Binding is a type that is ready to be written and read.
type Binding struct {
	engine.Binding
	Schema *schema.Schema

	generation *Generation
	scope      *Scope
	compiled   *compiled
}

// A Use says how the messages of a binding will travel. Uses may be added up.
type Use uint8

// The uses.
const (
	Alone Use = 0

	// InSequence is for messages that others may follow.
	InSequence Use = 1

	// Numbered is for messages whose version is recorded with them. If the settings
	// give none, it is the lowest that has all of the type.
	Numbered Use = 2
)

// Bind returns the binding of t, in the registry as it stands now.
func (s Settings) Bind(t reflect.Type, use Use) (*Binding, error) { return s.Now().Bind(t, use) }

// Bind returns the binding of t.
func (s *Scope) Bind(t reflect.Type, use Use) (*Binding, error) {
	c, err := s.usable(t, use)
	if err != nil {
		return nil, err
	}
	if use&Numbered != 0 && !s.Settings.HasVersion() {
		return s.Inferring(c.Latest()).Bind(t, use&^Numbered)
	}
	if f := s.checkMessage(c.Schema); f != nil {
		return nil, s.Error(f)
	}
	b := &Binding{Schema: c.Schema, generation: s.Generation, scope: s, compiled: c}
	b.Init(s.Env(), c.plan)
	return b, nil
}

// Check returns the errors of Bind that no later registering can mend.
func (s Settings) Check(t reflect.Type, use Use) error {
	scope := s.Now()
	c, err := scope.checked(t)
	if err == nil && c.Unusable == nil {
		_, err = scope.Bind(t, use)
	}
	return err
}

// Stale reports whether the registry has changed since b was made.
func (b *Binding) Stale() bool { return b.generation.Stale() }

// Fingerprint returns that of b's type, in its version.
func (b *Binding) Fingerprint() uint64 { return b.compiled.fingerprint() }

// Deltas returns the plan of b's deltas.
func (b *Binding) Deltas() *delta.Plan {
	if b.General {
		return delta.Compile(b.Plan, false)
	}
	return b.compiled.deltas()
}

// AppendDelta appends what turns *base into *v.
func (b *Binding) AppendDelta(dst []byte, base, v any) ([]byte, error) {
	return b.Deltas().Append(&b.Binding, dst, base, v)
}

// UnmarshalDelta sets *v to what data makes of *base.
func (b *Binding) UnmarshalDelta(data []byte, base, v any) error {
	return b.Deltas().Apply(&b.Binding, data, base, v)
}

// Clone sets *v to a copy of *base that shares no memory with it, and encodes as it does.
func (b *Binding) Clone(v, base any) error { return b.Deltas().Clone(&b.Binding, v, base) }

// DecodeTwice decodes a delta, or a whole message if base is nil, into two values
// that share no memory.
func DecodeTwice[T any](b *Binding, data []byte, base, first, second *T) error {
	decode := func(v *T) error {
		if base == nil {
			return b.Unmarshal(data, v)
		}
		return b.UnmarshalDelta(data, base, v)
	}
	if err := decode(first); err != nil {
		return err
	}
	if b.CallsUser { // a copy would pass through that code again, which may change a value
		return decode(second)
	}
	return b.Clone(second, first)
}

// MessageType returns the type of the message that v stands for: its own, with
// one outer pointer removed. v is not nil.
func MessageType(v any) reflect.Type {
	t := reflect.TypeOf(v)
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// TypeID returns a number that identifies the dynamic type of v, and is 0 for nil.
func TypeID(v any) uintptr { return mem.TypeID(v) }

// A Handle keeps the binding of one type fresh.
type Handle struct {
	bound    atomic.Pointer[Binding]
	typ      reflect.Type
	settings Settings
}

// Init prepares a zero Handle, and returns what Settings.Check does.
func (h *Handle) Init(s Settings, t reflect.Type) error {
	h.typ, h.settings = t, s
	return s.Check(t, Alone)
}

// Current returns the binding, or nil if Binding must be called. It inlines.
func (h *Handle) Current() *Binding {
	if b := h.bound.Load(); b != nil && !b.Stale() {
		return b
	}
	return nil
}

// Append is that of the binding. It is here since Current does not inline into
// generic code that another module instantiates.
func (h *Handle) Append(dst []byte, v any) ([]byte, error) {
	if b := h.Current(); b != nil {
		return b.Append(dst, v)
	}
	return h.appendAfresh(dst, v)
}

// appendAfresh is apart from Append, which then has nothing to keep across a call.
func (h *Handle) appendAfresh(dst []byte, v any) ([]byte, error) {
	b, err := h.Binding()
	if err != nil {
		return dst, err
	}
	return b.Append(dst, v)
}

// Unmarshal is that of the binding, likewise.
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

// HasVersion reports whether an option gave the version.
func (s *Settings) HasVersion() bool { return s.Version != desc.Newest && !s.Inferred }

// MarshaledZeros returns what the zero value of each marshaled type within b is
// sent as. That is nothing for one that cannot be marshaled.
func (b *Binding) MarshaledZeros() map[*desc.Marshaled][]byte {
	zeros := map[*desc.Marshaled][]byte{}
	for _, t := range desc.Reachable(b.Schema.Root.Type) {
		if m, ok := t.(*desc.Marshaled); ok {
			zeros[m] = marshalZero(m, reflect.New(b.Schema.GoType(m)).Interface())
		}
	}
	return zeros
}

func marshalZero(m *desc.Marshaled, zero any) (data []byte) {
	defer func() { _ = recover() }()
	if m.IsText {
		data, _ = zero.(encoding.TextMarshaler).MarshalText()
	} else {
		data, _ = zero.(encoding.BinaryMarshaler).MarshalBinary()
	}
	return data
}
