package pipe

import (
	"reflect"
	"sync"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/protocol"
)

// A Declaration is one pipe of a protocol. [Declare] makes one.
type Declaration struct{ entry protocol.Entry }

// Declare returns the pipe whose messages are code, followed by a T. It is for use
// with [Get] and [Handle]. Prefer [Define], unless the name is known only at run time.
func Declare[T any](name string, code byte) Declaration {
	return Declaration{protocol.Entry{
		Name:  name,
		Code:  code,
		Type:  reflect.TypeFor[T](),
		Spare: &sync.Pool{New: func() any { return new(T) }},
		Clear: func(p any) { *as[T](p) = *new(T) },
	}}
}

// as gives back its type to a pointer that came from the Spare pool of a pipe of T.
func as[T any](pointer any) *T {
	p, _ := pointer.(*T)
	return p
}

// Unreliable is [Definition.Unreliable].
func (d Declaration) Unreliable() Declaration {
	d.entry.Unreliable = true
	return d
}

// Riding is [Definition.Riding].
func (d Declaration) Riding() Declaration {
	d.entry.Rides = true
	return d.Unreliable()
}

// FromClient is [Definition.FromClient].
func (d Declaration) FromClient() Declaration {
	d.entry.From = desc.Client
	return d
}

// FromServer is [Definition.FromServer].
func (d Declaration) FromServer() Declaration {
	d.entry.From = desc.Server
	return d
}

// MaxBytes is [Definition.MaxBytes].
func (d Declaration) MaxBytes(n int) Declaration {
	d.entry.SetMaxBytes(n)
	return d
}

// Declarations implements [Declarer].
func (d Declaration) Declarations() []Declaration { return []Declaration{d} }

// Since returns d for the protocol versions from n on.
func (d Declaration) Since(n int) Declaration {
	d.entry.Span.Since = n
	return d
}

// Until returns d for the protocol versions before n.
func (d Declaration) Until(n int) Declaration {
	d.entry.Span.SetUntil(n)
	return d
}

// A Protocol is a set of pipes, which never changes. Declare it once, in a
// package that both sides import.
type Protocol struct{ handle }

type handle = protocol.Handle

// NewProtocol returns the protocol of the given pipes. It fails on a repeated
// name or code, and on tag errors; as with [pk.Compile], translators and unions
// may be registered later.
//
// [pk.Version] gives the newest version that this side speaks. Without it, that
// is the greatest since or until in the pipes and their types, or else 1.
func NewProtocol(pipes []Declaration, opts ...pk.Option) (*Protocol, error) {
	entries := make([]protocol.Entry, len(pipes))
	for i, d := range pipes {
		entries[i] = d.entry
	}
	p := new(Protocol)
	if err := p.table().Init(entries, bind.Resolve(opts)); err != nil {
		return nil, misuse(err)
	}
	return p, nil
}

// MustProtocol is [NewProtocol] for package-level variables. It panics on error.
func MustProtocol(pipes []Declaration, opts ...pk.Option) *Protocol {
	p, err := NewProtocol(pipes, opts...)
	if err != nil {
		panic(err)
	}
	return p
}

func (p *Protocol) table() *protocol.Table { return protocol.TableOf(&p.handle) }

// newest returns the view of the newest version, or of the version limit if
// limit is above zero and is older.
func (p *Protocol) newest(limit int) (*protocol.View, error) {
	view, err := p.table().Newest()
	if err == nil && limit > 0 && limit < view.Version {
		view, err = view.At(limit)
	}
	if err != nil {
		return nil, misuse(err)
	}
	return view, nil
}

// Append appends to dst the message that carries v on the named pipe, in the
// newest version of p. It treats dst as [pk.Append] does.
func Append[T any](dst []byte, p *Protocol, name string, v T) ([]byte, error) {
	view, err := p.newest(0)
	if err != nil {
		return dst, err
	}
	entry, binding, err := find[T](view, name)
	if err != nil {
		return dst, err
	}
	out, err := appendMessage(dst, entry, binding, v)
	if size := len(out) - len(dst); size > entry.Limit(size) {
		return dst, valueTooLarge(entry, size)
	}
	return out, err
}

func appendMessage[T any](dst []byte, entry *protocol.Entry, binding *bind.Binding, v T) ([]byte, error) {
	pointer := entry.Spare.Get()
	*as[T](pointer) = v
	out, err := binding.Append(append(dst, entry.Code), pointer)
	entry.Clear(pointer)
	entry.Spare.Put(pointer)
	if err != nil {
		return dst, err
	}
	return out, nil
}

func findEntry[T any](table *protocol.Table, name string) (*protocol.Entry, error) {
	entry, err := table.Find(name, reflect.TypeFor[T]())
	if err != nil {
		return nil, misuse(err)
	}
	return entry, nil
}

// find is findEntry for a pipe that must exist in view's version.
func find[T any](view *protocol.View, name string) (*protocol.Entry, *bind.Binding, error) {
	entry, err := findEntry[T](view.Table, name)
	if err != nil {
		return nil, nil, err
	}
	binding, err := view.Binding(entry)
	if err != nil {
		return nil, nil, misuse(err)
	}
	return entry, binding, nil
}
