package engine

import (
	"reflect"
	"sync"
	"unsafe"

	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/steps"
	"github.com/pkwire/pk/internal/wire"
)

// A Binding is a plan with the Env to run it in. Its methods take a pointer to
// a value of the plan's type, and those that only read take the value too.
type Binding struct {
	// These repeat what the plan has, to save small messages a load, and are nil
	// if the Env allows no fast path.
	flat  *steps.Flat
	whole *steps.Program

	pointerWord unsafe.Pointer // the first word of an any that holds such a pointer
	valueWord   unsafe.Pointer // and of one that points to a value that may be read in place

	Env
	*Plan
}

// Init makes b the binding of p in env.
func (b *Binding) Init(env Env, p *Plan) {
	root := p.Root.Only().Node
	*b = Binding{pointerWord: root.PointerWord(), Env: env, Plan: p}
	if !env.General {
		b.flat, b.whole = p.flat, p.whole
	}
	// A user's code could change the value, which other interfaces may share.
	if root.Go.Kind() != reflect.Interface && !p.CallsUser {
		if word, direct := mem.Boxed(reflect.TypeFor[any](), root.Go); !direct {
			b.valueWord = word
		}
	}
}

// Type returns the Go type that b is for.
func (b *Binding) Type() reflect.Type { return b.root().Go }

func (b *Binding) root() *plan.Node { return b.Root.Only().Node }

// Error reports a fault that happened inside a value of the binding's type.
func (b *Binding) Error(f *fault.Fault) error { return b.Registry.Error(f.In(b.Message.Name())) }

// Refuse returns an error of the given kind about the binding's type as a whole.
func (b *Binding) Refuse(kind error, offset int, format string, args ...any) error {
	return b.Error(fault.New(kind, offset, format, args...))
}

// Target returns v, if that is a pointer to the binding's type that is not nil.
func (b *Binding) Target(v any) (unsafe.Pointer, error) {
	words := mem.WordsOf(v)
	if t := reflect.TypeOf(v); words.Type != b.pointerWord && (t == nil || t.Kind() != reflect.Pointer || t.Elem() != b.Type()) {
		return nil, b.Error(fault.Typef("cannot decode into a %T; pass a *%s that is not nil", v, b.Type()))
	}
	if words.Data == nil {
		return nil, b.Error(fault.Typef("the *%s is nil", b.Type()))
	}
	return words.Data, nil
}

// source returns the address of the value that v is or points to. If borrowed,
// the caller gives that back.
func (b *Binding) source(v any) (p unsafe.Pointer, borrowed bool, err error) {
	switch words := mem.WordsOf(v); {
	case words.Type == b.valueWord && v != nil:
		return words.Data, false, nil
	case reflect.TypeOf(v) == b.Type():
		p = b.root().Borrow()
		b.root().At(p).Set(reflect.ValueOf(v))
		return p, true, nil
	default:
		p, err = b.Target(v)
		return p, false, err
	}
}

// Append appends the message of v.
func (b *Binding) Append(dst []byte, v any) ([]byte, error) {
	words := mem.WordsOf(v)
	if words.Data == nil || words.Type != b.pointerWord && words.Type != b.valueWord {
		return b.appendOther(dst, v)
	}
	if f := b.flat; f != nil && cap(dst)-len(dst) >= f.Room {
		return dst[:len(dst)+f.Put(end(dst), words.Data)], nil
	}
	if b.whole != nil {
		if out, ok := b.whole.Append(dst, words.Data, b.Limits.Depth); ok {
			return out, nil
		}
	}
	return b.appendGenerally(dst, words.Data)
}

// Marshal returns the message of v, in memory of just that size.
func (b *Binding) Marshal(v any) ([]byte, error) {
	words := mem.WordsOf(v)
	if f := b.flat; f != nil && f.Room <= mem.MaxMove && words.Data != nil && (words.Type == b.pointerWord || words.Type == b.valueWord) {
		var room [mem.MaxMove]byte
		return exactCopy(room[:f.Put(unsafe.Pointer(&room), words.Data)]), nil
	}
	buffer, _ := buffers.Get().(*[]byte)
	message, err := b.Append(*buffer, v)
	if err != nil {
		message = nil
	} else if cap(message) <= mem.MaxScratch {
		*buffer, message = message[:0], exactCopy(message)
	}
	buffers.Put(buffer)
	return message, err
}

// buffers start with room for most messages, so that even the first is not moved.
var buffers = sync.Pool{New: func() any {
	buffer := make([]byte, 0, 4<<10)
	return &buffer
}}

// exactCopy is quicker than bytes.Clone, which rounds the capacity up.
func exactCopy(b []byte) []byte {
	own := make([]byte, len(b))
	copy(own, b)
	return own
}

// end returns the first spare byte of b, which must have one.
func end(b []byte) unsafe.Pointer { return unsafe.Add(unsafe.Pointer(unsafe.SliceData(b)), len(b)) }

func (b *Binding) appendOther(dst []byte, v any) ([]byte, error) {
	p, borrowed, err := b.source(v)
	if err != nil {
		return dst, err
	}
	if borrowed {
		defer b.root().GiveBack(p)
	}
	return b.Append(dst, b.root().Pointer(p))
}

func (b *Binding) appendGenerally(dst []byte, p unsafe.Pointer) (out []byte, err error) {
	e := b.NewEncoder(dst, nil)
	if e.declined = b.whole != nil; e.Record(b.Root, p) {
		out = e.w.Buf
	} else {
		out, err = dst, b.Error(e.fault)
	}
	e.Release()
	return out, err
}

// Bits returns the size of the message of *v, without the bits that fill its last flag byte.
func (b *Binding) Bits(v any) (int, error) {
	w, err := b.AppendOpen(nil, v)
	return int(w.Mark().Bits()), err
}

// AppendOpen is Append for a caller that has a use for the rest of the last flag byte.
func (b *Binding) AppendOpen(dst []byte, v any) (wire.Writer, error) {
	p, err := b.Target(v)
	if err != nil {
		return wire.Writer{Buf: dst}, err
	}
	e := b.NewEncoder(dst, nil)
	defer e.Release()
	if !e.Record(b.Root, p) {
		return wire.Writer{Buf: dst}, b.Error(e.fault)
	}
	return e.w, nil
}

// AppendCopy is Append for a value that must not escape to the heap. It encodes
// a copy in spare, which is a *T, unless it can do without, and leaves that zero.
func AppendCopy[T any](b *Binding, dst []byte, v *T, spare any) ([]byte, error) {
	if f := b.flat; f != nil && cap(dst)-len(dst) >= f.Room && mem.WordsOf((*T)(nil)).Type == b.pointerWord {
		// This is end(dst), which is not inlined into another package's instance.
		out := unsafe.Add(unsafe.Pointer(unsafe.SliceData(dst)), len(dst))
		if mem.Unaligned && f.Whole {
			*(*T)(out) = *v
			return dst[:len(dst)+int(unsafe.Sizeof(*v))], nil
		}
		return dst[:len(dst)+f.Put(out, unsafe.Pointer(v))], nil
	}
	held, _ := spare.(*T)
	*held = *v
	dst, err := b.Append(dst, held)
	*held = *new(T)
	return dst, err
}

// Unmarshal decodes all of data into v.
func (b *Binding) Unmarshal(data []byte, v any) error {
	words := mem.WordsOf(v)
	if words.Type == b.pointerWord && words.Data != nil {
		length := -1
		switch {
		case b.flat != nil:
			length = b.flat.Get(data, words.Data)
		case b.whole == nil:
		case b.whole.IsStateless():
			length = b.whole.ConsumeStateless(data, words.Data)
		default:
			length, _ = b.whole.Consume(data, words.Data, b.Limits.Depth, b.Limits.Budget(len(data)))
		}
		if length == len(data) {
			return nil
		}
	}
	return b.unmarshalGenerally(data, v)
}

func (b *Binding) unmarshalGenerally(data []byte, v any) error {
	length, err := b.consumeGenerally(data, v, nil, &Account{b.Limits.Budget(len(data))})
	if err == nil && length < len(data) {
		return b.Error(leftOver(length, len(data)))
	}
	return err
}

func leftOver(used, size int) *fault.Fault {
	return fault.New(fault.ErrInvalid, used, "%d byte(s) left over after the message", size-used)
}

// An Account is the memory that some messages may still use, in bytes.
type Account struct{ Left uint64 }

// Consume decodes the message at the start of data into v, and returns its length.
func (b *Binding) Consume(data []byte, v any, account *Account) (int, error) {
	if length := b.consumeFast(data, v, account); length >= 0 {
		return length, nil
	}
	return b.consumeGenerally(data, v, nil, account)
}

// Await is Consume for a message that is still arriving from source, of which
// arrived is the start. It allows the memory that Unmarshal would, and asks for no
// byte beyond a message that keeps to that limit.
func (b *Binding) Await(arrived []byte, source wire.Source, v any) (int, error) {
	account := Account{b.Limits.Budget(0)}
	if length := b.consumeFast(arrived, v, &account); length >= 0 {
		return length, nil
	}
	return b.consumeGenerally(nil, v, source, &account)
}

// consumeFast returns -1 if the fast path declines, or there is none.
func (b *Binding) consumeFast(data []byte, v any, account *Account) int {
	switch words := mem.WordsOf(v); {
	case words.Type != b.pointerWord || words.Data == nil || b.whole == nil:
		return -1
	case b.flat != nil:
		return b.flat.Get(data, words.Data)
	case b.whole.IsStateless():
		return b.whole.ConsumeStateless(data, words.Data)
	default:
		length, left := b.whole.Consume(data, words.Data, b.Limits.Depth, account.Left)
		if length >= 0 {
			account.Left = left
		}
		return length
	}
}

func (b *Binding) consumeGenerally(data []byte, v any, source wire.Source, account *Account) (length int, err error) {
	p, err := b.Target(v)
	if err != nil {
		return 0, err
	}
	d := b.NewDecoder(data, nil)
	d.r.Source, d.budget = source, account.Left
	// The fast path cannot wait for input. It has not been tried on a named pointer.
	d.declined = source != nil || b.whole != nil && mem.WordsOf(v).Type == b.pointerWord
	if d.Record(b.Root, p) && d.align() && d.checkEarned() {
		length, account.Left = d.r.Pos, d.budget
	} else {
		err = b.Error(d.fault)
	}
	d.Release()
	return length, err
}

// Declines reports whether the fast path is there for b's type, and yet
// declines to write v, or to read its message data into v. It is for tests.
func (b *Binding) Declines(v any, data []byte) bool {
	if b.whole == nil {
		return !b.CallsUser
	}
	p := mem.WordsOf(v).Data
	_, wrote := b.whole.Append(nil, p, b.Limits.Depth)
	length, _ := b.whole.Consume(data, p, b.Limits.Depth, b.Limits.Budget(len(data)))
	return !wrote || length != len(data)
}
