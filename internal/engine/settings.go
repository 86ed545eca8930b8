package engine

import (
	"cmp"
	"math"
	"math/bits"
	"reflect"
	"sync/atomic"

	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/schema"
)

// Limits is pk.Limits. A zero field is one that is not set.
type Limits struct{ Depth, Memory, MemoryPerByte int }

var defaultLimits = Limits{Depth: 1000, Memory: 4 << 20, MemoryPerByte: 256}

// or fills the fields of l that are not set.
func (l Limits) or(m Limits) Limits {
	return Limits{cmp.Or(l.Depth, m.Depth), cmp.Or(l.Memory, m.Memory), cmp.Or(l.MemoryPerByte, m.MemoryPerByte)}
}

// Budget returns the memory that decoding size bytes may use.
func (l *Limits) Budget(size int) uint64 {
	high, low := bits.Mul64(uint64(l.MemoryPerByte), uint64(size))
	if high != 0 || low > math.MaxInt {
		return math.MaxInt
	}
	return min(low+uint64(l.Memory), math.MaxInt)
}

// A Source is a registry as it stood at one moment. Package pk implements it.
type Source interface {
	// Plan fails on tag errors. The plan may still be of an unusable schema.
	Plan(t reflect.Type, version int) (*Plan, error)
	Limits() Limits
	// Stale is set once the registry has changed.
	Stale() *atomic.Bool
	// Retagged returns a source in which the given fields have other tags.
	Retagged(map[schema.FieldID]reflect.StructTag) Source
	// Error makes a *pk.Error.
	Error(*fault.Fault) error
}

// Settings is what pk's options add up to.
type Settings struct {
	Source   func() Source
	Version  int  // schema.Newest unless an option gave one
	Inferred bool // Version was read off the types, so no translator may need another
	Limits   Limits
	Fallback Limits // for what neither Limits nor the registry sets
	General  bool   // take no fast path, so that tests can compare the two
	MaxBytes int    // negative for no bound
}

// Configure applies base, which must give a registry, and then opts.
func Configure[Option ~func(*Settings)](base Option, opts []Option) Settings {
	s := Settings{Version: schema.Newest, MaxBytes: -1}
	base(&s)
	for _, opt := range opts {
		if opt != nil {
			opt(&s)
		}
	}
	return s
}

// An Env is what stays the same throughout one message.
type Env struct {
	Limits  Limits
	Version int
	stale   *atomic.Bool
	source  Source
	origin  *Settings
}

// Env resolves the settings against their registry as it stands now.
func (s Settings) Env() Env {
	source := s.Source()
	l := s.Limits.or(source.Limits()).or(s.Fallback).or(defaultLimits)
	l = Limits{max(l.Depth, 0), max(l.Memory, 0), max(l.MemoryPerByte, 0)}
	return Env{Limits: l, Version: s.Version, stale: source.Stale(), source: source, origin: &s}
}

// Error makes a *pk.Error.
func (env *Env) Error(f *fault.Fault) error { return env.source.Error(f) }

// Stale reports whether the registry has changed since env was made.
func (env *Env) Stale() bool { return env.stale.Load() }

// fresh returns env, or its like for the registry as it stands now. Only a
// Writer or Reader on its own lives long enough to need that.
func (env *Env) fresh() *Env {
	if env == nil || !env.Stale() {
		return env
	}
	now := env.origin.Env()
	return &now
}

// plan returns the plan of t, which may be of an unusable schema.
func (env *Env) plan(t reflect.Type) (*Plan, error) {
	if env.Version < 0 || env.Version > schema.Newest {
		return nil, env.Error(fault.Typef("there is no version %d; give 0 to %d", env.Version, schema.Newest).In(t.Name()))
	}
	return env.source.Plan(t, env.Version)
}

// usablePlan returns a plan of t that can be run.
func (env *Env) usablePlan(t reflect.Type) (*Plan, error) {
	p, err := env.plan(t)
	if err != nil {
		return nil, err
	}
	if p.Schema.Unusable != nil {
		return nil, env.Error(p.Schema.Unusable)
	}
	if env.origin.Inferred {
		newest, err := env.source.Plan(t, schema.Newest)
		if err != nil {
			return nil, err
		}
		if latest := newest.Schema.Latest(); latest > env.Version {
			return nil, env.Error(fault.Typef("%s changes in version %d, which its translator hides; pass pk.Version", t, latest))
		}
	}
	return p, nil
}

// A Binding is a usable plan with the Env to run it in.
type Binding struct {
	Env
	*Plan
	pointerID uintptr // the TypeID of a pointer to the plan's type
}

// Bind returns the binding of t.
func (s *Settings) Bind(t reflect.Type) (*Binding, error) {
	env := s.Env()
	p, err := env.usablePlan(t)
	if err != nil {
		return nil, err
	}
	if f := s.checkSize(p.Schema); f != nil {
		return nil, env.Error(f.In(p.Schema.Largest()))
	}
	if s.General {
		p = p.General()
	}
	return &Binding{env, p, TypeID(reflect.Zero(reflect.PointerTo(t)).Interface())}, nil
}

func (s *Settings) checkSize(of *schema.Schema) *fault.Fault {
	if s.MaxBytes < 0 {
		return nil
	}
	switch size, bounded := of.MaxBytes(); {
	case !bounded:
		return fault.Typef("nothing bounds this field, so a message could pass %d bytes; "+
			"give it a maxlen, or its translator a MaxBits method", s.MaxBytes)
	case size > s.MaxBytes:
		return fault.Typef("a message can take %d bytes, more than the %d allowed, and this is its largest field", size, s.MaxBytes)
	default:
		return nil
	}
}

// Check returns the errors of Bind that no later registering can mend.
func (s *Settings) Check(t reflect.Type) error {
	env := s.Env()
	p, err := env.plan(t)
	if err == nil && p.Schema.Unusable == nil {
		_, err = s.Bind(t)
	}
	return err
}

// Refuse returns an error of the given kind about the binding's type as a whole.
func (b *Binding) Refuse(kind error, offset int, format string, args ...any) error {
	return b.fail(fault.New(kind, offset, format, args...))
}

// fail reports a fault that happened inside a value of the binding's type.
func (b *Binding) fail(f *fault.Fault) error { return b.Error(f.In(b.Schema.Name())) }
