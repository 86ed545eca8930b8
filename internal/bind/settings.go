// Package bind turns pk's options into something that runs. Every package gives
// its options to Resolve, and asks the result for the Binding of a type.
//
// It holds all policy: which version is meant, which limits hold, what Strict
// and MaxBytes refuse, whether recorded bytes can be read, and which accelerator runs.
//
// Invariants: a Generation, and all that comes of it, never changes. A Binding
// is of one generation, and says when that is no longer the registry's newest.
package bind

import (
	"cmp"
	"reflect"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/schema"
)

// Settings is what pk's options add up to.
type Settings struct {
	// Registry returns the registry as it stands now.
	Registry func() *Generation

	Version  int           // desc.Newest unless an option gave one
	Inferred bool          // Version was read off the types, so no translator may need another
	Limits   engine.Limits // a zero field is one that is not set
	Fallback engine.Limits // for what neither Limits nor the registry sets
	MaxBytes int           // negative for no bound
	Strict   bool
	Without  FastPath // what tests and benchmarks have turned off
}

// DefaultRegistry is the Registry of settings that name none. Package pk, which
// owns it, sets this as it starts.
var DefaultRegistry func() *Generation

// Resolve adds up options.
func Resolve[Option ~func(*Settings)](opts []Option) Settings {
	return Extend(Settings{Registry: DefaultRegistry, Version: desc.Newest, MaxBytes: -1}, opts)
}

// Extend returns s with more options on top.
func Extend[Option ~func(*Settings)](s Settings, opts []Option) Settings {
	for _, opt := range opts {
		if opt != nil {
			opt(&s)
		}
	}
	return s
}

var defaultLimits = engine.Limits{Depth: 1000, Memory: 4 << 20, MemoryPerByte: 256}

// firstSet takes each limit from the first of choices that sets it.
func firstSet(choices ...engine.Limits) (l engine.Limits) {
	for _, c := range choices {
		l = engine.Limits{Depth: cmp.Or(l.Depth, c.Depth), Memory: cmp.Or(l.Memory, c.Memory), MemoryPerByte: cmp.Or(l.MemoryPerByte, c.MemoryPerByte)}
	}
	return engine.Limits{Depth: max(l.Depth, 0), Memory: max(l.Memory, 0), MemoryPerByte: max(l.MemoryPerByte, 0)}
}

// A Scope is settings, with their registry as it stood at one moment.
type Scope struct {
	Settings Settings
	*Generation
}

// Now returns the scope of s.
func (s Settings) Now() *Scope { return &Scope{s, s.Registry()} }

// Env returns what the engine needs of the scope.
func (s *Scope) Env() engine.Env {
	return engine.Env{
		Limits:   firstSet(s.Settings.Limits, s.Limits, s.Settings.Fallback, defaultLimits),
		MaxBytes: s.Settings.MaxBytes,
		Version:  s.Settings.Version,
		Inferred: s.Settings.Inferred,
		Registry: s,
	}
}

// Fresh implements engine.Registry.
func (s *Scope) Fresh() *engine.Env {
	if !s.Stale() {
		return nil
	}
	env := s.Settings.Now().Env()
	return &env
}

// Part implements engine.Registry.
func (s *Scope) Part(t reflect.Type) (*engine.Executable, error) {
	c, err := s.usable(t, InSequence)
	if err != nil {
		return nil, err
	}
	return s.linkedOf(c, s.Settings.Without).executable, nil
}

// Error implements engine.Registry.
func (s *Scope) Error(f *fault.Fault) error { return s.Publish(f) }

// checked returns t, compiled, unless it has a mistake that no later registering can mend.
func (s *Scope) checked(t reflect.Type) (*compiled, error) {
	version := s.Settings.Version
	if version < 0 || version > desc.Newest {
		return nil, s.Error(fault.Typef("there is no version %d; give 0 to %d", version, desc.Newest).In(t.Name()))
	}
	c, f := s.compiled(t, version)
	if f == nil && (s.Settings.Strict || s.Strict) {
		f = c.Doubt
	}
	if f != nil {
		return nil, s.Error(f)
	}
	return c, nil
}

// usable returns t, compiled, if it can be run for the given use.
func (s *Scope) usable(t reflect.Type, use Use) (*compiled, error) {
	c, err := s.checked(t)
	switch {
	case err != nil:
		return nil, err
	case c.Unusable != nil:
		return nil, s.Error(c.Unusable)
	case c.Endless != nil && use&InSequence != 0:
		return nil, s.Error(c.Endless)
	case s.Settings.Inferred:
		if newest, _ := s.compiled(t, desc.Newest); newest.Latest() > s.Settings.Version {
			return nil, s.Error(fault.Typef("%s changes in version %d, which its translator hides; pass pk.Version", t, newest.Latest()))
		}
	}
	return c, nil
}

// checkMessage refuses what is wrong with a type only as a whole message.
func (s *Scope) checkMessage(of *schema.Schema) *fault.Fault {
	if (s.Settings.Strict || s.Strict) && desc.Is[*desc.Pointer](of.Root.Type) && of.Converted(of.Root) == nil {
		return fault.Typef("the message is a %s, so its first bit says whether that is nil; pass the pointer itself, and not its address, "+
			"to mean a %s, or put the pointer in a struct of one field to keep that bit", of.Type, of.Type.Elem()).In(of.Name())
	}
	most := s.Settings.MaxBytes
	if most < 0 {
		return nil
	}
	switch size, bounded := of.MaxBytes(); {
	case !bounded:
		return fault.Typef("nothing bounds this field, so a message could pass %d bytes; "+
			"give it a maxlen, or its translator a MaxBits method", most).In(of.Largest())
	case size > most:
		return fault.Typef("a message can take %d bytes, more than the %d allowed, and this is its largest field", size, most).In(of.Largest())
	default:
		return nil
	}
}

// HasVersion reports whether an option gave the version.
func (s *Settings) HasVersion() bool { return s.Version != desc.Newest && !s.Inferred }
