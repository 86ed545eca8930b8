package bind

import (
	"reflect"
	"unsafe"

	"github.com/pkwire/pk/internal/delta"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/schema"
	"github.com/pkwire/pk/internal/steps"
)

// A Binding is a type that is ready to be written and read, with its version, its limits
// and its accelerators. Its methods take a pointer to a value of that type. Those that
// only read the value also take the value itself.
type Binding struct {
	// A small message takes about 10 ns, so what it needs comes first, and needs no further load.
	flat        *steps.Flat         // or nil; it is called directly, so that a value need not escape
	whole       engine.MessageCoder // or nil
	pointerWord unsafe.Pointer      // the first word of an any that holds a pointer to the type
	valueWord   unsafe.Pointer      // the same for a value that may be read in place, or nil

	engine.Runner
	Schema *schema.Schema

	migrating  *migrating // nil unless a migration applies to this version
	deltas     func() *delta.Coder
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
	return s.newBinding(c), nil
}

func (s *Scope) newBinding(c *compiled) *Binding {
	l := s.linkedOf(c, s.Settings.Without)
	b := &Binding{
		flat:       l.flat,
		whole:      l.executable.Accelerator.Message,
		Runner:     engine.Runner{Env: s.Env(), Executable: l.executable},
		Schema:     c.Schema,
		deltas:     l.deltas,
		generation: s.Generation,
		scope:      s,
		compiled:   c,
	}
	root := b.RootNode()
	b.pointerWord = root.PointerWord()
	// A user's code could change the value, and other interfaces may share it.
	if root.Go.Kind() != reflect.Interface && !b.CallsUser {
		if word, isInWord := mem.Boxed(reflect.TypeFor[any](), root.Go); !isInWord {
			b.valueWord = word
		}
	}
	if l.migrations != nil {
		return withMigrations(b, l.migrations)
	}
	return b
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

// Fingerprint returns the fingerprint of b's type, in b's version.
func (b *Binding) Fingerprint() uint64 { return b.compiled.fingerprint() }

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
