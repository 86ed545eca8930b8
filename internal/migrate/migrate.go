// Package migrate runs users' migrations on a whole value: down before it is encoded
// for an old version, and up after it has been decoded from one. Nothing here touches
// the wire, so every accelerator serves an old version as it does the newest.
//
// A [Chain] has one stage for each version that has migrations. The stage of version N
// walks the plan of version N−1, since only what exists there is sent. Going up, stages
// run by rising version, and the parts of a value go before the value. Going down is the
// mirror of that. So each migration sees all of its value in the same version.
//
// Invariant: going down never stores to the memory that it was given.
package migrate

import (
	"fmt"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/plan"
)

// A Migration is a pk.Migration for values at an address. Both of its functions
// change the value where it lies, and either may be nil.
type Migration struct {
	Version  int
	up, down func(unsafe.Pointer) error
}

// New returns the Migration that must be registered for T.
func New[T any](version int, up func(*T) error, down func(T) (T, error)) *Migration {
	m := &Migration{Version: version}
	if up != nil {
		m.up = func(p unsafe.Pointer) error { return up((*T)(p)) }
	}
	if down != nil {
		m.down = func(p unsafe.Pointer) (err error) {
			*(*T)(p), err = down(*(*T)(p))
			return err
		}
	}
	return m
}

// A Direction is up or down.
type Direction uint8

// The directions.
const (
	Up Direction = iota
	Down
)

// A Set is the migrations that have been registered, by type.
type Set map[reflect.Type][]*Migration

// Has reports whether t has a migration for the version, with a function for the direction.
func (s Set) Has(t reflect.Type, version int, direction Direction) bool {
	return s.function(t, version, direction) != nil
}

func (s Set) function(t reflect.Type, version int, direction Direction) func(unsafe.Pointer) error {
	i := slices.IndexFunc(s[t], func(m *Migration) bool { return m.Version == version })
	switch {
	case i < 0:
		return nil
	case direction == Up:
		return s[t][i].up
	default:
		return s[t][i].down
	}
}

// A Chain is all that migrates one type between the newest version and one older version.
// It never changes once it is built, and implements engine.Migrator.
type Chain struct {
	set       Set
	findField FieldFinder
	stages    [2][]*stage // by Direction, each in the order in which they run

	// opaque has the types that a user's code encodes, in any version.
	opaque map[reflect.Type]bool

	// locked has the marshaled types that guard their state with a lock of their own.
	locked map[reflect.Type]*desc.Marshaled

	holdsLock sync.Map // of bool, by reflect.Type; it is only a cache

	// broken is set if a version on the way has no plan.
	broken *fault.Fault
}

// A Planner returns the plan of the chain's type in a version, or why it has none.
type Planner func(version int) (*plan.Plan, *fault.Fault)

// A FieldFinder returns the i-th field of a struct, with the tag that is in force.
type FieldFinder func(t reflect.Type, i int) reflect.StructField

// Compile returns the chain of a type that has migrations in the given versions, all of which
// are later than the one to be encoded. It returns nil if no migration would run.
func Compile(set Set, findField FieldFinder, laterVersions []int, planOf Planner) *Chain {
	c := &Chain{set: set, findField: findField, opaque: map[reflect.Type]bool{}, locked: map[reflect.Type]*desc.Marshaled{}}
	for _, version := range laterVersions {
		before, f := planOf(version - 1)
		if f != nil {
			c.broken = f
			return c
		}
		c.noteOpaque(before)
		for _, direction := range []Direction{Up, Down} {
			if s := newStage(c, before, version, direction); s != nil {
				c.stages[direction] = append(c.stages[direction], s)
			}
		}
	}
	if c.stages[Up] == nil && c.stages[Down] == nil {
		return nil
	}
	slices.Reverse(c.stages[Down])
	if newest, f := planOf(desc.Newest); f == nil {
		c.noteOpaque(newest)
	}
	return c
}

func (c *Chain) noteOpaque(p *plan.Plan) {
	for _, n := range p.Nodes {
		if desc.Is[desc.Opaque](n.Desc) {
			c.opaque[n.Go] = true
		}
		if marshaled, ok := n.Desc.(*desc.Marshaled); ok && n.HasSkipped {
			c.locked[n.Go] = marshaled
		}
	}
}

// GoesUp reports whether Up can change a value.
func (c *Chain) GoesUp() bool { return c.stages[Up] != nil }

func (c *Chain) refusal() *fault.Fault {
	return &fault.Fault{Err: fmt.Errorf("a version between this one and the newest cannot be migrated through: %s: %w", c.broken.Path(), c.broken.Err)}
}

// Up brings the value at p, which has just been decoded, to the newest version. The
// value may nest depth levels deep.
func (c *Chain) Up(p unsafe.Pointer, depth int) *fault.Fault {
	if c.broken != nil {
		return c.refusal()
	}
	for _, s := range c.stages[Up] {
		if f := s.field(s.root, p, depth); f != nil {
			return f
		}
	}
	return nil
}

// Down returns the value at p as the old version is to have it. The result may share
// memory with that value, or be that value, so it must only be read.
func (c *Chain) Down(p unsafe.Pointer, depth int) (unsafe.Pointer, *fault.Fault) {
	if c.broken != nil {
		return nil, c.refusal()
	}
	if c.stages[Down] == nil {
		return p, nil
	}
	root := c.stages[Down][0].root.Node
	own := root.New()
	c.assign(root, own, p)
	for _, s := range c.stages[Down] {
		if f := s.field(s.root, own, depth); f != nil {
			return nil, f
		}
	}
	return own, nil
}
