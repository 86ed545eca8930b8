package bind

import (
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/migrate"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/schema"
)

// A Generation is a registry between two changes, with every plan and failure
// that came of it. Registering makes a new one, and retires this.
type Generation struct {
	Contents
	stale atomic.Bool
	types Table[*versions]
	past  sync.Map // of *Generation, by schema.Release
}

// Contents is what has been registered.
type Contents struct {
	Rules      schema.Rules
	Hooks      map[reflect.Type]*engine.Hooks
	Converters map[reflect.Type]*plan.Converter
	Migrations migrate.Set
	Limits     engine.Limits
	Strict     bool

	// Publish makes a *pk.Error.
	Publish func(*fault.Fault) error
}

// Next returns a copy of g that may be edited until it is first used.
func (g *Generation) Next() *Generation {
	next := &Generation{Contents: g.Contents}
	next.Rules.Translators = maps.Clone(g.Rules.Translators)
	next.Rules.Retags = maps.Clone(g.Rules.Retags)
	next.Rules.Conversions = maps.Clone(g.Rules.Conversions)
	next.Rules.Unions = maps.Clone(g.Rules.Unions)
	next.Rules.Migrations = maps.Clone(g.Rules.Migrations)
	next.Hooks = maps.Clone(g.Hooks)
	next.Converters = maps.Clone(g.Converters)
	next.Migrations = maps.Clone(g.Migrations)
	return next
}

// AddConversion gives T a conversion in a generation that may still be edited.
func AddConversion[T, S any](g *Generation, to func(T) S, from func(S) (T, error)) {
	if g.Converters == nil {
		g.Converters = map[reflect.Type]*plan.Converter{}
	}
	g.Converters[reflect.TypeFor[T]()] = plan.NewConverter(to, from)
	g.Rules.Conversions[reflect.TypeFor[T]()] = reflect.TypeFor[S]()
}

// Retire notes that the registry has changed.
func (g *Generation) Retire() { g.stale.Store(true) }

// Stale reports whether the registry has changed since g.
func (g *Generation) Stale() bool { return g.stale.Load() }

// Retagged returns s with other tags on some fields, to try those out.
func (s Settings) Retagged(tags map[schema.FieldID]reflect.StructTag) Settings {
	retagged := &Generation{Contents: s.Registry().Contents}
	retagged.Rules.Tags = tags
	s.Registry = func() *Generation { return retagged }
	return s
}

// asOf returns g as the given release would have had it.
func (g *Generation) asOf(release schema.Release) *Generation {
	past := &Generation{Contents: g.Contents}
	past.Rules.Release = release
	cached, _ := g.past.LoadOrStore(release, past)
	past, _ = cached.(*Generation)
	return past
}

// A compiled is one type in one version. It has no plan if it is unusable.
type compiled struct {
	*schema.Schema
	plan        *plan.Plan
	later       []int // the later versions in which the type, or a part of it, has a migration
	fingerprint func() uint64

	usual  atomic.Pointer[linked] // with every fast path
	others sync.Map               // of *linked, by the FastPath that is turned off
}

// versions is one type in all its versions, or its tag error.
type versions struct {
	err    *fault.Fault
	newest *compiled

	// Versions with the same layout share a plan, so strangers who name
	// versions cannot make this grow.
	older map[int]func() *compiled
}

// compiled fails on tag errors. What it returns may still be unusable.
func (g *Generation) compiled(t reflect.Type, version int) (*compiled, *fault.Fault) {
	id := reflect.ValueOf(t).Pointer() // of the one description that the runtime has of t
	all, ok := g.types.Get(id)
	if !ok {
		all = g.types.Add(id, t, g.compileVersions(t))
	}
	if all.err != nil {
		return nil, all.err
	}
	if version < desc.Newest && len(all.older) > 0 {
		if older := all.older[all.newest.Snap(version)]; older != nil {
			return older(), nil
		}
	}
	return all.newest, nil
}

func (g *Generation) compileVersions(t reflect.Type) *versions {
	rules := g.Rules
	rules.ParseTag = remembering(rules.ParseTag)
	newest, err := schema.Build(t, desc.Newest, &rules)
	if err != nil {
		return &versions{err: err}
	}
	all := &versions{newest: g.compile(newest), older: map[int]func() *compiled{}}
	for _, next := range newest.Changes {
		version := newest.Snap(next - 1)
		all.older[version] = sync.OnceValue(func() *compiled {
			s, err := schema.Build(t, version, &rules)
			if err != nil { // a tag that is wrong in this version alone
				s = &schema.Schema{Type: t, Unusable: err}
			}
			c := g.compile(s)
			firstLater, _ := slices.BinarySearch(newest.MigratesAt, next)
			c.later = newest.MigratesAt[firstLater:]
			return c
		})
	}
	return all
}

// remembering returns parse with a cache. Each version of a type reads all of its
// tags again, and that would otherwise be most of the time that compiling takes.
func remembering(parse func(reflect.StructTag) (schema.Tag, error)) func(reflect.StructTag) (schema.Tag, error) {
	var parsed sync.Map // of schema.Tag, by reflect.StructTag
	return func(text reflect.StructTag) (schema.Tag, error) {
		cached, _ := parsed.Load(text)
		if tag, ok := cached.(schema.Tag); ok {
			return tag, nil
		}
		tag, err := parse(text)
		if err == nil {
			parsed.Store(text, tag)
		}
		return tag, err
	}
}

func (g *Generation) compile(s *schema.Schema) *compiled {
	c := &compiled{Schema: s}
	if s.Unusable == nil {
		c.plan = plan.Compile(&s.Message, s, g.Converters)
		c.fingerprint = sync.OnceValue(s.Fingerprint)
	}
	return c
}
