package bind

import (
	"sync"

	"github.com/pkwire/pk/internal/delta"
	"github.com/pkwire/pk/internal/engine"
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
}

// link gives c every fast path that it can have, but for those in without.
func (g *Generation) link(c *compiled, without FastPath) *linked {
	l := new(linked)
	var accelerator engine.Accelerator
	if !without.has(Steps) {
		accelerator, l.flat = steps.Compile(c.plan, steps.Options{
			NoFlat:    without.has(Flat),
			NoCells:   without.has(Cells),
			NoBatches: without.has(Batches),
			NoTuning:  without.has(Tuning),
		})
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
		})
	})
	return l
}

// linkedOf is link with a cache. Two goroutines may both link a type, and either result serves.
func (g *Generation) linkedOf(c *compiled, without FastPath) *linked {
	if without == 0 {
		// pk.Write comes here for each value, so the usual case takes just one load.
		if c.usual.Load() == nil {
			c.usual.CompareAndSwap(nil, g.link(c, without))
		}
		return c.usual.Load()
	}
	cached, ok := c.others.Load(without)
	if !ok {
		cached, _ = c.others.LoadOrStore(without, g.link(c, without))
	}
	l, _ := cached.(*linked)
	return l
}
