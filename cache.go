package pk

import (
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/schema"
)

// A generation is a registry between two changes, with every plan and failure
// that came of it. Its rules and limits never change: registering makes a new
// generation, and marks this one stale.
type generation struct {
	rules  schema.Rules
	limits Limits
	stale  atomic.Bool

	plans    typeTable[*typePlans]
	bindings typeTable[*engine.Binding] // by the type of the argument to Marshal or Unmarshal
}

// typePlans holds the plans of one type, or its tag error.
type typePlans struct {
	err    *fault.Fault
	newest *engine.Plan
	// Versions with the same layout share a plan, so strangers who name
	// versions cannot make this grow.
	older map[int]func() *engine.Plan
}

// Plan implements [engine.Source].
func (g *generation) Plan(t reflect.Type, version int) (*engine.Plan, error) {
	id := reflect.ValueOf(t).Pointer() // of the one description that the runtime has of t
	plans := g.plans.get(id)
	if plans == nil {
		plans = g.plans.add(id, t, g.compile(t))
	}
	if plans.err != nil {
		return nil, publish(plans.err)
	}
	if version < schema.Newest && len(plans.older) > 0 {
		if older := plans.older[plans.newest.Schema.Snap(version)]; older != nil {
			return older(), nil
		}
	}
	return plans.newest, nil
}

func (g *generation) compile(t reflect.Type) *typePlans {
	newest, err := schema.Build(t, schema.Newest, &g.rules)
	if err != nil {
		return &typePlans{err: err}
	}
	plans := &typePlans{newest: engine.Compile(newest), older: map[int]func() *engine.Plan{}}
	for _, next := range newest.Versions {
		version := newest.Snap(next - 1)
		plans.older[version] = sync.OnceValue(func() *engine.Plan {
			s, err := schema.Build(t, version, &g.rules)
			if err != nil { // a tag that is wrong in this version alone
				s = &schema.Schema{Type: t, Unusable: err}
			}
			return engine.Compile(s)
		})
	}
	return plans
}

// Limits implements [engine.Source].
func (g *generation) Limits() engine.Limits { return engine.Limits(g.limits) }

// Stale implements [engine.Source].
func (g *generation) Stale() *atomic.Bool { return &g.stale }

// Error implements [engine.Source].
func (g *generation) Error(f *fault.Fault) error { return publish(f) }

// binding returns the binding, with no options, of the type of v less one
// outer pointer.
func (r *Registry) binding(v any) (*engine.Binding, error) {
	g := r.current()
	if b := g.bindings.get(engine.TypeID(v)); b != nil {
		return b, nil
	}
	return g.bind(v)
}

func (g *generation) bind(v any) (*engine.Binding, error) {
	t := reflect.TypeOf(v)
	if t == nil {
		return nil, typeError("the value is nil")
	}
	settings := engine.Configure[Option](func(s *engine.Settings) { s.Source = func() engine.Source { return g } }, nil)
	b, err := settings.Bind(engine.Pointee(t))
	if err != nil {
		return nil, err
	}
	return g.bindings.add(engine.TypeID(v), t, b), nil
}

// A typeTable maps types to values. A hit takes no lock, and is several times
// faster than one in a sync.Map, which matters when a message takes 10 ns.
type typeTable[V any] struct {
	slots atomic.Pointer[[]atomic.Pointer[typeEntry[V]]] // a power of two, at most half full

	mu    sync.Mutex
	count int
}

type typeEntry[V any] struct {
	id    uintptr
	typ   reflect.Type // keeps id from being given to another type
	value V
}

// find returns the slot that holds id, or else the empty one where it belongs.
func find[V any](slots []atomic.Pointer[typeEntry[V]], id uintptr) (slot int, entry *typeEntry[V]) {
	const scatter = 0x9e3779b97f4a7c15 // 2^64 / the golden ratio
	for i := int(uint64(id) * scatter >> 40); ; i++ {
		i &= len(slots) - 1
		if entry = slots[i].Load(); entry == nil || entry.id == id {
			return i, entry
		}
	}
}

func (tt *typeTable[V]) get(id uintptr) (value V) {
	if slots := tt.slots.Load(); slots != nil {
		if _, entry := find(*slots, id); entry != nil {
			return entry.value
		}
	}
	return value
}

// add returns the value of t, which is the given one unless t had one already.
func (tt *typeTable[V]) add(id uintptr, t reflect.Type, value V) V {
	tt.mu.Lock()
	defer tt.mu.Unlock()
	var slots []atomic.Pointer[typeEntry[V]]
	if current := tt.slots.Load(); current != nil {
		slots = *current
	}
	if 2*(tt.count+1) > len(slots) {
		larger := make([]atomic.Pointer[typeEntry[V]], max(64, 2*len(slots)))
		for i := range slots {
			if entry := slots[i].Load(); entry != nil {
				slot, _ := find(larger, entry.id)
				larger[slot].Store(entry)
			}
		}
		slots = larger
		tt.slots.Store(&larger)
	}
	slot, entry := find(slots, id)
	if entry == nil {
		entry = &typeEntry[V]{id, t, value}
		slots[slot].Store(entry)
		tt.count++
	}
	return entry.value
}
