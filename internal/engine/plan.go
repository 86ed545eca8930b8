package engine

import (
	"math"
	"math/bits"
	"reflect"
	"sync"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/steps"
)

// A Plan is a plan with all that running it needs. It never changes, so any
// goroutine may run it.
type Plan struct {
	*plan.Plan

	// CallsUser reports whether a value can reach a translator or a marshal
	// method, and Translates whether it can reach a translator.
	CallsUser, Translates bool

	fast  *steps.Programs
	whole *steps.Program // of the root, if it has one
	flat  *steps.Flat
	keyed plan.FieldSet // the fields that hold a slice with keys
	hooks []*Hooks      // by the ID of a translated node
	word  func() *wordLayout
}

// Compile returns p, ready to run. Each translated type must be in translators.
func Compile(p *plan.Plan, translators map[reflect.Type]*Hooks) *Plan {
	compiled := &Plan{Plan: p, fast: steps.Compile(p), hooks: make([]*Hooks, len(p.Nodes))}
	compiled.CallsUser, compiled.Translates = desc.Holds[desc.Opaque](p.Message.Root.Type), desc.Holds[*desc.Translated](p.Message.Root.Type)
	if compiled.whole = compiled.fast.Records[p.Root.ID]; compiled.whole != nil {
		compiled.flat = steps.NewFlat(compiled.whole, p.Root)
	}
	compiled.keyed = p.Reaching(func(f *plan.Field) bool {
		s, ok := f.Type.(*desc.Slice)
		return ok && s.ElementKey() != nil
	})
	for _, n := range p.Nodes {
		compiled.hooks[n.ID] = translators[n.Go]
	}
	compiled.word = sync.OnceValue(compiled.layOutWord)
	return compiled
}

// Limits is pk.Limits, with nothing left to inherit.
type Limits struct{ Depth, Memory, MemoryPerByte int }

// Budget returns the memory that decoding size bytes may use.
func (l *Limits) Budget(size int) uint64 {
	high, low := bits.Mul64(uint64(l.MemoryPerByte), uint64(size))
	if high != 0 || low > math.MaxInt {
		return math.MaxInt
	}
	return min(low+uint64(l.Memory), math.MaxInt)
}

// An Env is what stays the same throughout one message.
type Env struct {
	Limits   Limits
	MaxBytes int // of a Writer or Reader on its own; negative for no bound
	Version  int
	Inferred bool // Version was read off the types, so no translator may need another
	General  bool // take no fast path, so that tests can compare the two
	Registry Registry
}

// A Registry is what the engine needs of one, as it stood at one moment.
type Registry interface {
	// Part returns the plan of a type that is written as part of a message.
	Part(reflect.Type) (*Plan, error)

	// Fresh returns the Env for the registry as it stands now, or nil if it has not changed.
	Fresh() *Env

	// Error makes a *pk.Error.
	Error(*fault.Fault) error
}

// fresh returns env, or its like for the registry as it stands now. Only a
// Writer or Reader on its own lives long enough to need that.
func (env *Env) fresh() *Env {
	if now := env.Registry.Fresh(); now != nil {
		return now
	}
	return env
}
