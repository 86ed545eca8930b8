package engine

import (
	"reflect"
	"unsafe"

	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/wire"
)

// A Runner is an Executable with the Env to run it in. It runs whole messages
// on the general path.
type Runner struct {
	Env
	*Executable
}

// Type returns the Go type that b is for.
func (b *Runner) Type() reflect.Type { return b.RootNode().Go }

// RootNode returns the node of the whole message.
func (b *Runner) RootNode() *plan.Node { return b.Root.Only().Node }

// Error reports a fault that happened inside a value of the runner's type.
func (b *Runner) Error(f *fault.Fault) error { return b.Registry.Error(f.In(b.Message.Name())) }

// Refuse returns an error of the given kind about the runner's type as a whole.
func (b *Runner) Refuse(kind error, offset int, format string, args ...any) error {
	return b.Error(fault.New(kind, offset, format, args...))
}

// Target returns v, if that is a pointer to the runner's type that is not nil.
func (b *Runner) Target(v any) (unsafe.Pointer, error) {
	words := mem.WordsOf(v)
	if words.Type != b.RootNode().PointerWord() && !isPointerTo(reflect.TypeOf(v), b.Type()) {
		return nil, b.Error(fault.Typef("cannot decode into a %T; pass a *%s that is not nil", v, b.Type()))
	}
	if words.Data == nil {
		return nil, b.Error(fault.Typef("the *%s is nil", b.Type()))
	}
	return words.Data, nil
}

// isPointerTo reports whether t, which may be nil or have a name, points to an elem.
func isPointerTo(t, elem reflect.Type) bool {
	return t != nil && t.Kind() == reflect.Pointer && t.Elem() == elem
}

// Encode appends the message of the value at p. declined says that the accelerator
// has declined the whole message, so that no part of it is offered again. The writer
// that Encode returns still has its last flag byte open.
func (b *Runner) Encode(dst []byte, p unsafe.Pointer, declined bool) (w wire.Writer, err error) {
	e := b.NewEncoder(dst, nil)
	e.declined = declined
	return b.encode(e, dst, p)
}

// encode writes a whole message with e, which appends to dst, and releases e.
func (b *Runner) encode(e *Encoder, dst []byte, p unsafe.Pointer) (w wire.Writer, err error) {
	if e.Record(b.Root, p) {
		w = e.w
	} else {
		w.Buf = dst
		err = b.Error(e.fault)
	}
	e.Release()
	return w, err
}

// An Account is the memory that some messages may still use, in bytes.
type Account struct{ Left uint64 }

// Decode decodes the message at the start of data into the value at p, takes its
// memory from account, and returns its length. declined is as for Encode.
func (b *Runner) Decode(data []byte, p unsafe.Pointer, account *Account, declined bool) (int, error) {
	d := b.NewDecoder(data, nil)
	d.declined = declined
	return b.decode(d, p, account)
}

// DecodeArriving is Decode for a message that is still arriving from source. It allows the
// memory that the whole message would get, and asks for no byte beyond a message that
// keeps to that limit.
func (b *Runner) DecodeArriving(source wire.Source, p unsafe.Pointer, declined bool) (int, error) {
	d := b.NewDecoder(nil, nil)
	d.r.Source = source
	d.declined = declined
	return b.decode(d, p, &Account{Left: b.Limits.Budget(0)})
}

// decode reads a whole message with d, and releases d.
func (b *Runner) decode(d *Decoder, p unsafe.Pointer, account *Account) (length int, err error) {
	d.budget = account.Left
	if d.Record(b.Root, p) && d.align() && d.checkEarned() {
		length = d.r.Pos
		account.Left = d.budget
	} else {
		err = b.Error(d.fault)
	}
	d.Release()
	return length, err
}

// LeftOver returns the fault of input that is longer than its message.
func LeftOver(used, size int) *fault.Fault {
	return fault.New(fault.ErrInvalid, used, "%d byte(s) left over after the message", size-used)
}
