package conformance

import (
	"reflect"
	"slices"
	"testing"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/plan"
)

// This file has all that the suite knows of packages bind, engine and plan.

// Builtin is the accelerator that pk uses unless it is told otherwise: the steps,
// with their special paths, and the shortcuts of deltas.
var Builtin Candidate = builtin{}

type builtin struct{}

func (builtin) Option() pk.Option { return nil }

func (builtin) Declines(v any, message []byte, opts []pk.Option) bool {
	c, err := compile(reflect.TypeOf(v).Elem(), opts)
	return err != nil || c.binding.Declines(v, message)
}

// Generated is the code from pkgen.Go, which each subject must have. It runs even
// on a type that is one copy of its memory, which would otherwise keep its Flat.
var Generated Candidate = generatedCode{}

type generatedCode struct{}

func (generatedCode) Option() pk.Option { return bind.Without(bind.Flat) }

func (generatedCode) Declines(v any, message []byte, opts []pk.Option) bool {
	c, err := compile(reflect.TypeOf(v).Elem(), opts)
	return err != nil || !c.binding.IsGenerated() || c.binding.Declines(v, message)
}

// GeneratedValue is Value for a valid value whose type must have generated code.
func GeneratedValue(t *testing.T, v any, opts ...pk.Option) {
	c, err := compile(reflect.TypeOf(v).Elem(), opts)
	if err == nil {
		_, err = c.Marshal(v)
	}
	if err != nil || !c.binding.IsGenerated() {
		t.Fatalf("%T has no generated code, or its value is not valid: %v", v, err)
	}
	Value(t, Generated, v, opts...)
}

// General returns the option that turns every accelerator off.
func General() pk.Option { return bind.Without(bind.AllFastPaths) }

// A codec is one path for one type.
type codec struct {
	entryPoints
	binding *bind.Binding
	options []pk.Option
}

// entryPoints are the methods of a binding that the suite calls as they are.
type entryPoints interface {
	Append(dst []byte, v any) ([]byte, error)
	Marshal(v any) ([]byte, error)
	Unmarshal(data []byte, v any) error
	AppendDelta(dst []byte, base, v any) ([]byte, error)
	UnmarshalDelta(data []byte, base, v any) error
}

func compile(t reflect.Type, opts []pk.Option) (*codec, error) {
	b, err := bind.Resolve(opts).Bind(t, bind.Alone)
	return &codec{entryPoints: b, binding: b, options: opts}, err
}

func (c *codec) description() *desc.Message { return &c.binding.Schema.Message }

func (c *codec) translatesOrConverts() bool {
	return c.binding.Translates || slices.ContainsFunc(c.binding.Nodes, func(n *plan.Node) bool { return n.StandIn() != nil })
}

// takesTheRest reports whether a message ends only where its input does.
func (c *codec) takesTheRest() bool { return c.binding.Schema.Endless != nil }

// consume decodes the message at the start of data, with a budget of memory. It
// returns the length of the message, and how much of the budget it used.
func (c *codec) consume(data []byte, v any, budget uint64) (length int, used uint64, err error) {
	account := engine.Account{Left: budget}
	length, err = c.binding.Consume(data, v, &account)
	return length, budget - account.Left, err
}

// parts returns where the codes, lengths and header bits of a valid message lie.
func (c *codec) parts(message []byte) (parts []part, err error) {
	_, err = c.binding.Trace(message, "", func(traced engine.Part) {
		p := part{encoding: traced.Type}
		for _, piece := range traced.Pieces {
			p.addBytes(piece.Index, piece.Len, piece.Mask)
		}
		parts = append(parts, p)
	})
	return parts, err
}

// genericCalls are the entry points that need the type at compile time.
type genericCalls struct {
	appendCopy func(c *codec, dst []byte, v, spare any) ([]byte, error)
	write      func(w *pk.Writer, v any)
	read       func(r *pk.Reader, v any)
}

func genericCallsOf[T any]() *genericCalls {
	return &genericCalls{
		appendCopy: func(c *codec, dst []byte, v, spare any) ([]byte, error) {
			return bind.AppendCopy(c.binding, dst, v.(*T), spare)
		},
		write: func(w *pk.Writer, v any) { pk.Write(w, *v.(*T)) },
		read:  func(r *pk.Reader, v any) { *v.(*T) = pk.Read[T](r) },
	}
}
