package engine

import (
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/wire"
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
	return c.bound.Load().append(dst, unsafe.Pointer(v), &c.handle)
}

// Unmarshal decodes all of data into *v.
func (c *Codec[T]) Unmarshal(data []byte, v *T) error {
	return c.bound.Load().unmarshal(data, unsafe.Pointer(v), &c.handle)
}

// Consume decodes the message at the start of data into *v, and returns its length.
func (c *Codec[T]) Consume(data []byte, v *T) (int, error) {
	b, err := c.Binding()
	if err != nil {
		return 0, err
	}
	return b.consume(data, unsafe.Pointer(v), nil)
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

// pointerIn returns v if that is a pointer, named or not, to the binding's type.
func (b *Binding) pointerIn(v any) (unsafe.Pointer, bool) {
	w := wordsOf(v)
	return w.data, w.typ == b.pointerID || b.isNamedPointer(v)
}

func (b *Binding) isNamedPointer(v any) bool {
	t := reflect.TypeOf(v)
	return t != nil && t.Kind() == reflect.Pointer && t.Elem() == b.Schema.Type
}

// Append appends the message of v, which is of the binding's type or points to one.
func (b *Binding) Append(dst []byte, v any) ([]byte, error) {
	if w := wordsOf(v); w.typ == b.pointerID {
		return b.append(dst, w.data, nil)
	}
	return b.appendOther(dst, v)
}

func (b *Binding) appendOther(dst []byte, v any) ([]byte, error) {
	p, ok := b.pointerIn(v)
	if !ok {
		root := b.root.only().node
		p = root.borrowCopy(reflect.ValueOf(v))
		defer root.giveBack(p)
	}
	return b.append(dst, p, nil)
}

// Unmarshal decodes all of data into what v points to.
func (b *Binding) Unmarshal(data []byte, v any) error {
	if w := wordsOf(v); w.typ == b.pointerID || b.isNamedPointer(v) {
		return b.unmarshal(data, w.data, nil)
	}
	return b.notPointer(v)
}

// Consume decodes the message at the start of data into what v points to, and
// returns its length. Memory is charged to account, if that is not nil, and not
// to a limit of this message alone.
func (b *Binding) Consume(data []byte, v any, account *Account) (int, error) {
	if p, ok := b.pointerIn(v); ok {
		return b.consume(data, p, account)
	}
	return 0, b.notPointer(v)
}

func (b *Binding) notPointer(v any) error {
	return b.fail(fault.Typef("cannot decode into a %T; pass a *%s that is not nil", v, b.Schema.Type))
}

func (b *Binding) nilPointer() error { return b.fail(fault.Typef("the *%s is nil", b.Schema.Type)) }

// append first replaces a b that is nil or stale, if it has a handle to ask.
// That is done here, and not by the caller, to save small messages a call.
func (b *Binding) append(dst []byte, p unsafe.Pointer, h *handle) (out []byte, err error) {
	if h != nil && (b == nil || b.Stale()) {
		if b, err = h.rebind(); err != nil {
			return dst, err
		}
	}
	if p == nil {
		return dst, b.nilPointer()
	}
	if f := b.flat; f != nil && cap(dst)-len(dst) >= f.room {
		size := f.run
		switch {
		case size == 0:
			size = f.encode(end(dst), p)
		case size >= 16:
			moveLong(end(dst), p, size)
		default:
			moveShort(end(dst), p, size)
		}
		return dst[:len(dst)+size], nil
	}
	if b.flatText != nil {
		if n := b.flatText.encode(dst, p); n >= 0 {
			return dst[:n], nil
		}
	}
	// Most messages end in the kernel, which needs no Encoder.
	// Literals would be built aside and copied, which stalls the first loads.
	var w wire.Writer
	var c cursor
	w.Buf, c.p = dst, p
	if pr := b.root.program; pr != nil {
		if c.step = pr.first; encodeKernel(&w, pr, &c) {
			return w.Buf, nil
		}
	}
	return b.finish(&w, &c, len(dst))
}

// finish writes the rest of a message that begins at start.
func (b *Binding) finish(w *wire.Writer, c *cursor, start int) (out []byte, err error) {
	var local Encoder
	e := &local
	if b.callsOut {
		e = pooledEncoder()
	}
	e.w, e.start, e.env = *w, start, &b.Env
	var ok bool
	if c.step != nil {
		ok = e.resume(b.root.program, c)
	} else {
		ok = e.record(b.root, c.p)
	}
	if out = e.w.Buf; !ok {
		out, err = w.Buf[:start], b.fail(e.fault)
	}
	if e.self != nil {
		e.self.release()
	}
	return out, err
}

func (b *Binding) unmarshal(data []byte, p unsafe.Pointer, h *handle) (err error) {
	if h != nil && (b == nil || b.Stale()) {
		if b, err = h.rebind(); err != nil {
			return err
		}
	}
	if f := b.flat; f != nil && p != nil && f.decode(p, data) == len(data) {
		b.resetAbsent(p)
		return nil
	}
	if b.decodesFlatText(p) && b.flatText.decode(p, data) == len(data) {
		b.resetAbsent(p)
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
			b.resetAbsent(p)
			return n, nil
		}
	}
	if b.decodesFlatText(p) {
		if n := b.flatText.decode(p, data); n >= 0 {
			b.resetAbsent(p)
			return n, nil
		}
	}
	return b.decode(data, p, account)
}

func (b *Binding) resetAbsent(p unsafe.Pointer) {
	if b.absent != nil {
		b.absent.reset(p)
	}
}

func (b *Binding) decodesFlatText(p unsafe.Pointer) bool {
	return b.flatText != nil && p != nil && b.Limits.MemoryPerByte > 0
}

func (b *Binding) decode(data []byte, p unsafe.Pointer, account *Account) (n int, err error) {
	if p == nil {
		return 0, b.nilPointer()
	}
	var d *Decoder
	if b.callsOut || b.hasStrings {
		d = pooledDecoder()
	} else {
		d = &Decoder{}
	}
	d.r.Data, d.env = data, &b.Env
	if account == nil {
		d.budget = b.Limits.Budget(len(data))
	} else {
		d.budget = account.Left
	}
	var ok bool
	if pr := b.root.program; pr != nil {
		c := cursor{step: pr.first, p: p}
		ok = decodeKernel(d, pr, &c) || d.resume(pr, &c, 0)
	} else {
		ok = d.record(b.root, p)
	}
	if n = d.r.Pos; !ok || d.r.Held != 0 && !d.align() {
		n, err = 0, b.fail(d.fault)
	}
	if account != nil {
		account.Left = d.budget
	}
	if d.self != nil {
		d.self.release()
	}
	return n, err
}

// end returns the first spare byte of b, which must have one.
func end(b []byte) unsafe.Pointer { return unsafe.Add(unsafe.Pointer(unsafe.SliceData(b)), len(b)) }
