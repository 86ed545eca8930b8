package pk

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/migrate"
	"github.com/pkwire/pk/internal/schema"
)

// A Registry holds translators, conversions, tags, unions, migrations and limits. The
// package's functions use [DefaultRegistry]; give another to a codec, or to any other part of pk, with
// [WithRegistry].
//
// The zero Registry has the built-in translators and the default limits, and
// is ready to use. A Registry is safe for concurrent use. The order of
// registering does not matter: a change reaches codecs made before it too.
type Registry struct {
	mu  sync.Mutex // held to replace now
	now atomic.Pointer[generation]
}

var defaultRegistry Registry

func init() { bind.DefaultRegistry = defaultRegistry.generation }

// DefaultRegistry returns the registry that is used when none is given.
func DefaultRegistry() *Registry { return &defaultRegistry }

// NewRegistry returns a registry that shares nothing with any other.
func NewRegistry() *Registry { return new(Registry) }

// Limits bound what one message can cost. A field left at zero keeps the value
// that would hold otherwise, and a negative one means zero.
type Limits struct {
	// Depth is how many pointers, slices, maps, interfaces and translators may
	// lie inside each other, when encoding and when decoding. It is what stops a
	// cyclic value. A level can take a kilobyte of stack, so keep it below
	// 100,000. The default is 1,000.
	Depth int

	// One decode may use Memory bytes, plus MemoryPerByte for each byte of its
	// input. New and reused memory count alike. The defaults are 4 MiB and 256.
	Memory, MemoryPerByte int
}

// SetLimits replaces the limits of r. [WithLimits] takes precedence over them.
func (r *Registry) SetLimits(limits Limits) {
	_ = r.change(func(g *bind.Generation) error { // cannot fail
		g.Limits = engine.Limits(limits)
		return nil
	})
}

// SetStrict turns [Strict] on or off for everything that uses r.
func (r *Registry) SetStrict(strict bool) {
	_ = r.change(func(g *bind.Generation) error { // cannot fail
		g.Strict = strict
		return nil
	})
}

// current returns the generation in force. A nil r is the default registry.
func (r *Registry) current() *generation {
	if r != nil {
		if g := r.now.Load(); g != nil {
			return g
		}
	}
	return r.first()
}

func (r *Registry) first() *generation {
	if r == nil {
		return defaultRegistry.current()
	}
	r.now.CompareAndSwap(nil, &generation{Generation: &bind.Generation{Contents: bind.Contents{
		Rules: schema.Rules{
			ParseTag:    parseTag,
			Builtin:     builtinVectors(),
			Retags:      map[schema.FieldID]reflect.StructTag{},
			Conversions: map[reflect.Type]reflect.Type{},
			Translators: map[reflect.Type]*desc.Translator{},
			Unions:      map[reflect.Type][]schema.CaseSpec{},
			Migrations:  map[reflect.Type][]int{},
		},
		Hooks:      map[reflect.Type]*engine.Hooks{},
		Migrations: migrate.Set{},
		Publish:    publish,
	}}})
	return r.now.Load()
}

func (r *Registry) generation() *bind.Generation { return r.current().Generation }

// change replaces the generation with an edited copy, unless edit fails.
func (r *Registry) change(edit func(*bind.Generation) error) error {
	if r == nil {
		r = &defaultRegistry
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	old := r.current()
	next := old.Next()
	if err := edit(next); err != nil {
		return err
	}
	r.now.Store(&generation{Generation: next})
	old.Retire()
	return nil
}

// A UnionCase is one type that a union can hold. [Case] makes one.
type UnionCase struct {
	spec   schema.CaseSpec
	isZero bool // it is meant to have code 0
}

// Case returns the case that is written as code, followed by a T. Code 0 is
// taken: it stands for nil. Codes below 128 take one byte.
func Case[T any](code uint64) UnionCase {
	return UnionCase{spec: schema.CaseSpec{Code: code, Type: reflect.TypeFor[T]()}}
}

// ZeroCase returns the case with code 0, for a format that someone else fixed.
// Each field of its union must be tagged uint8, uint16 or uvarint, and is never nil.
func ZeroCase[T any]() UnionCase {
	return UnionCase{spec: schema.CaseSpec{Type: reflect.TypeFor[T]()}, isZero: true}
}

// Since returns a copy of c that exists only in protocol version n and later ones.
func (c UnionCase) Since(n int) UnionCase {
	c.spec.Span.Since = n
	return c
}

// Until returns a copy of c that exists only in the protocol versions before n.
func (c UnionCase) Until(n int) UnionCase {
	c.spec.Span.SetUntil(n)
	return c
}

// RegisterUnion adds cases to the interface type I in the default registry, so
// that a field of that type can be sent. It may be called again to add more.
// It adds none if a code or a type is repeated, or a type does not implement I.
func RegisterUnion[I any](cases ...UnionCase) error { return RegisterUnionIn[I](nil, cases...) }

// RegisterUnionIn is [RegisterUnion] for the registry r.
func RegisterUnionIn[I any](r *Registry, cases ...UnionCase) error {
	union := reflect.TypeFor[I]()
	if union.Kind() != reflect.Interface {
		return typeError("a union is an interface type, and %s is not one", union)
	}
	return r.change(func(g *bind.Generation) error {
		specs := slices.Clone(g.Rules.Unions[union])
		for _, c := range cases {
			if c.spec.Code == 0 && !c.isZero {
				return typeError("code 0 of %s stands for nil; number the cases from 1, or use ZeroCase", union)
			}
			if err := checkCase(union, specs, c.spec); err != nil {
				return err
			}
			specs = append(specs, c.spec)
		}
		g.Rules.Unions[union] = specs
		return nil
	})
}

func checkCase(union reflect.Type, others []schema.CaseSpec, c schema.CaseSpec) error {
	switch {
	case c.Type.Kind() == reflect.Interface:
		return typeError("the case %s of %s is an interface; register its concrete types", c.Type, union)
	case !c.Type.Implements(union) && reflect.PointerTo(c.Type).Implements(union):
		return typeError("%s does not implement %s; register *%[1]s", c.Type, union)
	case !c.Type.Implements(union):
		return typeError("%s does not implement %s", c.Type, union)
	}
	if err := c.Span.Check(); err != nil {
		return typeError("the case %s of %s: %w", c.Type, union, err)
	}
	for _, other := range others {
		if other.Code == c.Code {
			return typeError("code %d of %s is taken by %s; give %s another", c.Code, union, other.Type, c.Type)
		}
		if other.Type == c.Type {
			return typeError("%s is a case of %s already, with code %d", c.Type, union, other.Code)
		}
	}
	return nil
}
