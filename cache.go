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

	plans    typeTable
	bindings typeTable // by the type of the argument to Marshal or Unmarshal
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
	entry := g.plans.get(id)
	if entry == nil {
		entry = g.plans.add(&typeEntry{id: id, typ: t, plans: g.compile(t)})
	}
	plans := entry.plans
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

// Retagged implements [engine.Source].
func (g *generation) Retagged(tags map[schema.FieldID]reflect.StructTag) engine.Source {
	retagged := &generation{rules: g.rules, limits: g.limits}
	retagged.rules.Tags = tags
	return retagged
}

// Error implements [engine.Source].
func (g *generation) Error(f *fault.Fault) error { return publish(f) }

// binding returns the binding, with no options, of the type of v less one
// outer pointer. A hit is spelled out so that it makes no call.
func (r *Registry) binding(v any) (*engine.Binding, error) {
	if r != nil {
		if g := r.now.Load(); g != nil {
			if slots := g.bindings.slots.Load(); slots != nil {
				if _, entry := slots.find(engine.TypeID(v)); entry != nil {
					return entry.binding, nil
				}
			}
		}
	}
	return r.current().bind(v)
}

func (g *generation) bind(v any) (*engine.Binding, error) {
	if entry := g.bindings.get(engine.TypeID(v)); entry != nil {
		return entry.binding, nil
	}
	t := reflect.TypeOf(v)
	if t == nil {
		return nil, typeError("the value is nil")
	}
	settings := engine.Configure[Option](func(s *engine.Settings) { s.Source = func() engine.Source { return g } }, nil)
	b, err := settings.Bind(engine.Pointee(t))
	if err != nil {
		return nil, err
	}
	return g.bindings.add(&typeEntry{id: engine.TypeID(v), typ: t, binding: b}).binding, nil
}

// A typeTable finds what is known of a type. A hit takes no lock, and is
// several times faster than one in a sync.Map, which matters when a message
// takes 20 ns. It has no type parameter, because that would stop find inlining.
type typeTable struct {
	slots atomic.Pointer[typeSlots]

	mu    sync.Mutex
	count int
}

// typeSlots is an open hash table: a power of two in size, and at most half full.
type typeSlots []atomic.Pointer[typeEntry]

type typeEntry struct {
	id      uintptr
	typ     reflect.Type // keeps id from being given to another type
	binding *engine.Binding
	plans   *typePlans
}

// find returns the slot that holds id, or else the empty one where it belongs.
func (slots typeSlots) find(id uintptr) (slot uint, entry *typeEntry) {
	const scatter = 0x9e3779b97f4a7c15 // 2^64 / the golden ratio
	for slot = uint(uint64(id) * scatter >> 40); ; slot++ {
		slot &= uint(len(slots) - 1)
		if entry = slots[slot].Load(); entry == nil || entry.id == id {
			return slot, entry
		}
	}
}

func (tt *typeTable) get(id uintptr) (entry *typeEntry) {
	if slots := tt.slots.Load(); slots != nil {
		_, entry = slots.find(id)
	}
	return entry
}

// add returns the entry with the given one's id: that one, unless another came first.
func (tt *typeTable) add(entry *typeEntry) *typeEntry {
	tt.mu.Lock()
	defer tt.mu.Unlock()
	var slots typeSlots
	if current := tt.slots.Load(); current != nil {
		slots = *current
	}
	if 2*(tt.count+1) > len(slots) {
		larger := make(typeSlots, max(64, 2*len(slots)))
		for i := range slots {
			if old := slots[i].Load(); old != nil {
				slot, _ := larger.find(old.id)
				larger[slot].Store(old)
			}
		}
		slots = larger
		tt.slots.Store(&larger)
	}
	slot, earlier := slots.find(entry.id)
	if earlier != nil {
		return earlier
	}
	slots[slot].Store(entry)
	tt.count++
	return entry
}
