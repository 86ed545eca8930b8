package engine

import (
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/pkwire/pk/internal/fault"
)

// A Codec keeps the binding of T fresh, and is the typed way to run it.
type Codec[T any] struct{ handle }

// handle is the part of a Codec that needs no type parameter, so that the hot
// path is compiled once and passes no dictionary.
type handle struct {
	bound    atomic.Pointer[Binding]
	typ      reflect.Type
	settings Settings
}

// Init prepares a zero Codec, and returns what Settings.Check does.
func (c *Codec[T]) Init(s Settings) error {
	c.typ, c.settings = reflect.TypeFor[T](), s
	return s.Check(c.typ)
}

// NewCodec returns a Codec that reports any error at its first use.
func NewCodec[T any](s Settings) *Codec[T] {
	return &Codec[T]{handle{typ: reflect.TypeFor[T](), settings: s}}
}

// Binding returns the binding for the registry as it stands now.
func (h *handle) Binding() (*Binding, error) {
	if b := h.bound.Load(); b != nil && !b.Stale() {
		return b, nil
	}
	return h.rebind()
}

var errZeroCodec = fault.Typef("a zero Codec or Word has no plan; make one with Compile or CompileWord").Err

func (h *handle) rebind() (*Binding, error) {
	if h.typ == nil {
		return nil, errZeroCodec
	}
	b, err := h.settings.Bind(h.typ)
	h.bound.Store(b)
	return b, err
}

// Append appends the message of *v.
func (c *Codec[T]) Append(dst []byte, v *T) ([]byte, error) {
	return c.append(dst, unsafe.Pointer(v))
}

func (h *handle) append(dst []byte, p unsafe.Pointer) ([]byte, error) {
	b := h.bound.Load()
	if b == nil || b.Stale() {
		var err error
		if b, err = h.rebind(); err != nil {
			return dst, err
		}
	}
	return b.append(dst, p)
}

// Unmarshal decodes all of data into *v.
func (c *Codec[T]) Unmarshal(data []byte, v *T) error { return c.unmarshal(data, unsafe.Pointer(v)) }

func (h *handle) unmarshal(data []byte, p unsafe.Pointer) error {
	b := h.bound.Load()
	if b == nil || b.Stale() {
		var err error
		if b, err = h.rebind(); err != nil {
			return err
		}
	}
	return b.unmarshal(data, p)
}

// Consume decodes the message at the start of data into *v, and returns its
// length. If account is not nil, memory is charged to it, and not to a limit
// of this message alone.
func (c *Codec[T]) Consume(data []byte, v *T, account *Account) (int, error) {
	b, err := c.Binding()
	if err != nil {
		return 0, err
	}
	return b.consume(data, unsafe.Pointer(v), account)
}

// An Account is the memory that the messages of one packet may still use.
type Account struct{ Left uint64 }

// Pointee returns t with one outer pointer removed.
func Pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// pointsHere reports whether v is a pointer, named or not, to the binding's type.
func (b *Binding) pointsHere(v reflect.Value) bool {
	t := v.Type()
	return t == b.pointer || t.Kind() == reflect.Pointer && t.Elem() == b.Schema.Type
}

// AppendValue appends the message of v, which is of the binding's type or
// points to one.
func (b *Binding) AppendValue(dst []byte, v reflect.Value) ([]byte, error) {
	if b.pointsHere(v) {
		return b.append(dst, v.UnsafePointer())
	}
	root := b.root.only().node
	p := root.borrowCopy(v)
	dst, err := b.append(dst, p)
	root.giveBack(p)
	return dst, err
}

// UnmarshalValue decodes all of data into what v points to.
func (b *Binding) UnmarshalValue(data []byte, v reflect.Value) error {
	if !b.pointsHere(v) {
		return b.fail(fault.Typef("cannot decode into a %s; pass a %s", v.Type(), b.pointer))
	}
	return b.unmarshal(data, v.UnsafePointer())
}

func (b *Binding) nilPointer() error { return b.fail(fault.Typef("the %s is nil", b.pointer)) }

func (b *Binding) append(dst []byte, p unsafe.Pointer) ([]byte, error) {
	if p == nil {
		return dst, b.nilPointer()
	}
	if f := b.flat; f != nil && cap(dst)-len(dst) >= f.room {
		return dst[:len(dst)+f.encode(end(dst), p)], nil
	}
	var local Encoder
	e := &local
	if b.callsOut {
		e = pooledEncoder()
	}
	e.w.Buf, e.start, e.env = dst, len(dst), &b.Env
	ok := e.record(b.root, p)
	out, f := e.w.Buf, e.fault
	if e.self != nil {
		e.self.release()
	}
	if !ok {
		return dst, b.fail(f)
	}
	return out, nil
}

func (b *Binding) unmarshal(data []byte, p unsafe.Pointer) error {
	if f := b.flat; f != nil && p != nil && f.decode(p, data) == len(data) {
		return nil
	}
	n, err := b.decode(data, p, nil)
	if err == nil && n < len(data) {
		return b.fail(leftOver(n, len(data)))
	}
	return err
}

func leftOver(used, size int) *fault.Fault {
	return fault.New(fault.ErrInvalid, used, "%d byte(s) left over after the message", size-used)
}

func (b *Binding) consume(data []byte, p unsafe.Pointer, account *Account) (int, error) {
	if f := b.flat; f != nil && p != nil {
		if n := f.decode(p, data); n >= 0 {
			return n, nil
		}
	}
	return b.decode(data, p, account)
}

func (b *Binding) decode(data []byte, p unsafe.Pointer, account *Account) (int, error) {
	if p == nil {
		return 0, b.nilPointer()
	}
	var local Decoder
	d := &local
	if b.callsOut {
		d = pooledDecoder()
	}
	d.r.Data, d.env, d.manyStrings = data, &b.Env, b.manyStrings
	if account == nil {
		d.budget = b.Limits.Budget(len(data))
	} else {
		d.budget = account.Left
	}
	ok := d.record(b.root, p) && d.align()
	n, f := d.r.Pos, d.fault
	if account != nil {
		account.Left = d.budget
	}
	if d.self != nil {
		d.self.release()
	}
	if !ok {
		return 0, b.fail(f)
	}
	return n, nil
}

// end returns the first spare byte of b, which must have one.
func end(b []byte) unsafe.Pointer { return unsafe.Add(unsafe.Pointer(unsafe.SliceData(b)), len(b)) }
