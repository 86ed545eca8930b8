package bind

import (
	"sync"

	"github.com/pkwire/pk/internal/delta"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/generated"
	"github.com/pkwire/pk/internal/migrate"
	"github.com/pkwire/pk/internal/steps"
)

// This file is the only place that chooses among accelerators.

// A FastPath is a set of the quicker ways to run a plan. None of them changes a byte,
// a value or an error. Tests and benchmarks turn them off with Settings.Without.
type FastPath uint16

// The fast paths. docs/architecture.md says what each is for.
const (
	Steps FastPath = 1 << iota

	// These are special paths within the steps.
	Flat
	Cells
	Batches
	Tuning

	// These are special paths of deltas.
	Likeness
	NumberRuns
	CopyFirst
	Codes

	// Generated is the code from pkgen.Go, where a program has it.
	Generated

	// AllFastPaths leaves only the general path when it is turned off.
	AllFastPaths FastPath = 1<<iota - 1
)

func (set FastPath) has(path FastPath) bool { return set&path != 0 }

// Without returns the option that turns some fast paths off.
func Without(paths FastPath) func(*Settings) {
	return func(s *Settings) { s.Without |= paths }
}

// A linked is a compiled type with a choice of fast paths.
type linked struct {
	executable *engine.Executable
	flat       *steps.Flat // or nil
	deltas     func() *delta.Coder
	migrations *migrate.Chain // or nil

	isGenerated bool  // generated code does some or all of the work
	registered  int64 // what generated.Registered returned as this was made
}

// link gives c every fast path that it can have, but for those in without.
func (g *Generation) link(c *compiled, without FastPath) *linked {
	l := &linked{registered: generated.Registered()}
	var accelerator engine.Accelerator
	if !without.has(Steps) {
		accelerator, l.flat = steps.Compile(c.plan, steps.Options{
			NoFlat:    without.has(Flat),
			NoCells:   without.has(Cells),
			NoBatches: without.has(Batches),
			NoTuning:  without.has(Tuning),
		})
	}
	// Nothing is quicker than one copy of the value's memory.
	if !without.has(Generated) && accelerator.CopySize == 0 {
		l.isGenerated = generated.Link(c.plan, &accelerator)
	}
	if l.isGenerated {
		l.flat = nil
	}
	l.executable = engine.Link(c.plan, g.Hooks, accelerator)
	l.migrations = g.migrationsOf(c)
	if l.migrations != nil {
		l.executable.Migrator = l.migrations
	}
	l.deltas = sync.OnceValue(func() *delta.Coder {
		return delta.Compile(c.plan, delta.Options{
			NoLikeness:   without.has(Likeness),
			NoNumberRuns: without.has(NumberRuns),
			NoCopyFirst:  without.has(CopyFirst),
			NoCodes:      without.has(Codes),
		})
	})
	return l
}

// isCurrent reports whether l was made after all generated code was registered. It is
// not if a package-level variable compiled the type, since init functions run later.
func (l *linked) isCurrent() bool { return l != nil && l.registered == generated.Registered() }

// linkedOf is link with a cache. Two goroutines may both link a type, and either result serves.
func (g *Generation) linkedOf(c *compiled, without FastPath) *linked {
	if without == 0 {
		// pk.Write comes here for each value, so the usual case takes no lock.
		l := c.usual.Load()
		if !l.isCurrent() {
			l = g.link(c, without)
			c.usual.Store(l)
		}
		return l
	}
	cached, _ := c.others.Load(without)
	l, _ := cached.(*linked)
	if !l.isCurrent() {
		l = g.link(c, without)
		c.others.Store(without, l)
	}
	return l
}

// IsGenerated reports whether generated code does some or all of b's work. It is for tests.
func (b *Binding) IsGenerated() bool {
	return b.generation.linkedOf(b.compiled, b.scope.Settings.Without).isGenerated
}
