package bind

import (
	"sync"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/migrate"
	"github.com/pkwire/pk/internal/plan"
)

// A binding with migrations wraps one that has none. It migrates a value down and hands
// that to the inner binding, or has the inner binding decode and then migrates up.
//
// A value as the old version has it, after Down or before Up, is called its wire form.

// migrating is what a binding with migrations has beyond the usual.
type migrating struct {
	chain  *migrate.Chain
	inner  *Binding
	newest func() (*Binding, error)
}

// migrationsOf returns the migrations between c and the newest version, or nil.
func (g *Generation) migrationsOf(c *compiled) *migrate.Chain {
	return migrate.Compile(g.Migrations, g.Rules.FieldOf, c.later, func(version int) (*plan.Plan, *fault.Fault) {
		other, f := g.compiled(c.Type, version)
		if f != nil {
			return nil, f
		}
		return other.plan, other.Unusable
	})
}

// withMigrations returns the binding that wraps inner. It has no fast path of its own, so the
// test for migrations stands only on the slow path, and costs the newest version nothing.
func withMigrations(inner *Binding, chain *migrate.Chain) *Binding {
	outer := *inner
	outer.flat = nil
	outer.whole = nil
	outer.migrating = &migrating{
		chain:  chain,
		inner:  inner,
		newest: sync.OnceValues(func() (*Binding, error) { return inner.At(desc.Newest) }),
	}
	return &outer
}

// Unmigrated returns the binding that writes and reads the wire forms of b's values. It is
// b itself if no migration applies. Whoever keeps bases for deltas keeps wire forms, and
// uses this binding for them, with Down before it and Up after it.
func (b *Binding) Unmigrated() *Binding {
	if b.migrating == nil {
		return b
	}
	return b.migrating.inner
}

// Migrates reports whether a migration applies to b's version.
func (b *Binding) Migrates() bool { return b.migrating != nil }

// Down returns the wire form of *v, for a binding of T. That may be v itself, and may
// share memory with *v, so it must only be read.
func Down[T any](b *Binding, v *T) (*T, error) {
	if b.migrating == nil {
		return v, nil
	}
	p, err := b.Target(v)
	if err == nil {
		p, err = b.down(p)
	}
	return (*T)(p), err
}

func (b *Binding) down(p unsafe.Pointer) (unsafe.Pointer, error) {
	if b.migrating == nil {
		return p, nil
	}
	wireForm, f := b.migrating.chain.Down(p, b.Limits.Depth)
	if f != nil {
		return nil, b.Error(f)
	}
	return wireForm, nil
}

// Up migrates the wire form that v points to, in place.
func (b *Binding) Up(v any) error {
	if b.migrating == nil {
		return nil
	}
	p, err := b.Target(v)
	if err != nil {
		return err
	}
	if f := b.migrating.chain.Up(p, b.Limits.Depth); f != nil {
		return b.Error(f)
	}
	return nil
}

// upAfter is Up, unless decoding v has failed.
func (b *Binding) upAfter(decodeErr error, v any) error {
	if decodeErr != nil {
		return decodeErr
	}
	return b.Up(v)
}

// lengthAfterUp is upAfter for a decoder that returns a length, which is 0 with any error.
func (b *Binding) lengthAfterUp(length int, decodeErr error, v any) (int, error) {
	if err := b.upAfter(decodeErr, v); err != nil {
		return 0, err
	}
	return length, nil
}

func (b *Binding) appendMigrated(dst []byte, p unsafe.Pointer) ([]byte, error) {
	wireForm, err := b.down(p)
	if err != nil {
		return dst, err
	}
	return b.Unmigrated().Append(dst, b.RootNode().Pointer(wireForm))
}
