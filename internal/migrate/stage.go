package migrate

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
)

// A stage runs the migrations of one version, in one direction, on every part of a value.
//
// Each of its methods is given memory that it may store to. Going down, what that memory
// points to may still be the game's. So a stage replaces each slice, map, pointer and
// union on its way with a copy, before it goes inside.
type stage struct {
	chain     *Chain
	version   int
	direction Direction
	root      *plan.Field
	reaching  plan.FieldSet // the fields that have work in them
}

// newStage returns nil if the stage would have no work. p is the plan of the version before.
func newStage(chain *Chain, p *plan.Plan, version int, direction Direction) *stage {
	s := &stage{chain: chain, version: version, direction: direction, root: p.Root.Only()}
	s.reaching = p.Reaching(func(f *plan.Field) bool { return slices.ContainsFunc(typesAt(f), s.migrates) })
	if !s.reaching[s.root.ID] {
		return nil
	}
	return s
}

// typesAt returns the Go types that a stage meets at f, and at no field below it.
func typesAt(f *plan.Field) []reflect.Type {
	n := f.Node
	if !holdsOwnValue(f) {
		return nil
	}
	types := []reflect.Type{n.Go}
	if text, ok := n.Desc.(*desc.String); ok && text.IsBytes {
		types = append(types, n.Go.Elem())
	}
	for _, c := range n.Cases {
		if c.Indirect {
			types = append(types, c.Go)
		}
	}
	return types
}

// holdsOwnValue is false for constants and padding. It is also false for the struct that
// package schema wraps around an array's element, whose one field is the same value again.
func holdsOwnValue(f *plan.Field) bool {
	if s, ok := f.Type.(*desc.Struct); ok {
		isWrapper := s.Vector && !s.IsArray && s.Fields[0].Name == ""
		return !isWrapper
	}
	return !desc.Is[*desc.Const](f.Type) && !desc.Is[*desc.Padding](f.Type)
}

func (s *stage) migrates(t reflect.Type) bool { return s.chain.set.Has(t, s.version, s.direction) }

// field migrates the value of f, which lies at p, and all that is inside it.
func (s *stage) field(f *plan.Field, p unsafe.Pointer, depth int) *fault.Fault {
	if !s.reaching[f.ID] {
		return nil
	}
	if !holdsOwnValue(f) {
		return s.inside(f.Node, p, depth)
	}
	return s.value(f.Node.Go, p, depth, func() *fault.Fault { return s.inside(f.Node, p, depth) })
}

// value runs the migration of the t at p, if it has one. It calls inside before that
// when going up, and after that when going down.
func (s *stage) value(t reflect.Type, p unsafe.Pointer, depth int, inside func() *fault.Fault) *fault.Fault {
	migration := s.chain.set.function(t, s.version, s.direction)
	if migration == nil {
		return inside()
	}
	if s.direction == Up {
		if f := inside(); f != nil {
			return f
		}
		return s.call(migration, p)
	}
	// Down takes its argument by value, but could still reach the game's memory through it.
	if f := s.chain.unshare(reflect.NewAt(t, p).Elem(), depth, false); f != nil {
		return f
	}
	if f := s.call(migration, p); f != nil {
		return f
	}
	return inside()
}

// call runs a user's function. A panic becomes an error, since Up is given strangers' values.
func (s *stage) call(migration func(unsafe.Pointer) error, p unsafe.Pointer) (f *fault.Fault) {
	failure := func(cause error) *fault.Fault {
		if s.direction == Up {
			return &fault.Fault{Err: fmt.Errorf("migrating up to version %d: %w", s.version, cause)}
		}
		return &fault.Fault{Err: fmt.Errorf("migrating down from version %d: %w", s.version, cause)}
	}
	defer func() {
		if cause := recover(); cause != nil {
			f = failure(fmt.Errorf("%w: it panicked: %s", s.kindOfRefusal(), fault.Quote(fmt.Sprint(cause))))
		}
	}()
	if err := migration(p); err != nil {
		return failure(err)
	}
	return nil
}

func (s *stage) kindOfRefusal() error {
	if s.direction == Up {
		return fault.ErrInvalid
	}
	return fault.ErrRange
}

func tooDeep() *fault.Fault {
	return fault.New(fault.ErrLimit, 0, "values nest too deep to migrate; if that is no cycle, raise Limits.Depth with pk.WithLimits or Registry.SetLimits")
}

// inside migrates the parts of the value at p.
func (s *stage) inside(n *plan.Node, p unsafe.Pointer, depth int) *fault.Fault {
	switch t := n.Desc.(type) {
	case *desc.Struct:
		return s.structure(n.Fields, plan.Frame{Struct: p}, depth)
	case *desc.Array:
		return s.elements(n.Elem, mem.Elements{Data: p, Len: t.Len}, depth)
	case *desc.Slice:
		return s.slice(n, p, depth)
	case *desc.Map:
		return s.mapping(n, p, depth)
	case *desc.Pointer:
		return s.target(n.Elem.Only(), p, depth)
	case *desc.Union:
		return s.union(n, p, depth)
	case *desc.String:
		if t.IsBytes && s.migrates(n.Go.Elem()) {
			return s.bytes(n, p)
		}
	case desc.Opaque:
		if standIn := n.StandIn(); standIn != nil && s.reaching[standIn.ID] {
			return s.converted(n, p, depth)
		}
	case desc.Coded, *desc.Time, *desc.Const, *desc.Padding:
	}
	return nil
}

// converted migrates the stand-in of the value at p, and replaces that value with the result.
func (s *stage) converted(n *plan.Node, p unsafe.Pointer, depth int) *fault.Fault {
	standIn, err := n.ToStandIn(p)
	if err == nil {
		if f := s.field(n.StandIn(), standIn, depth); f != nil {
			return f
		}
		err = n.FromStandIn(p, standIn)
	}
	if err != nil {
		return fault.New(s.kindOfRefusal(), 0, "converting a %s, to migrate its stand-in: %w", n.Go, err)
	}
	return nil
}

// structure passes over a field whose condition fails. A condition tests an earlier field as
// the old version has it. So going up, the fields are taken from last to first.
func (s *stage) structure(r *plan.Record, frame plan.Frame, depth int) *fault.Fault {
	order := slices.All(r.Fields)
	if s.direction == Up {
		order = slices.Backward(r.Fields)
	}
	for _, f := range order {
		if !frame.IsSent(f) {
			continue
		}
		if failure := s.field(f, frame.Of(f), depth); failure != nil {
			return failure.In(f.Step)
		}
	}
	return nil
}

func (s *stage) elements(place *plan.Record, list mem.Elements, depth int) *fault.Fault {
	for i := range list.Len {
		if f := s.field(place.Only(), mem.Index(list.Data, i, place.Size), depth); f != nil {
			return f.In(fault.Index(i))
		}
	}
	return nil
}

func (s *stage) slice(n *plan.Node, p unsafe.Pointer, depth int) *fault.Fault {
	list, elem := mem.ElementsAt(p), n.Elem.Only()
	if list.Len == 0 || !s.reaching[elem.ID] {
		return nil
	}
	if depth == 0 {
		return tooDeep()
	}
	if s.direction == Down {
		n.At(p).Set(reflect.MakeSlice(n.Go, list.Len, list.Len))
		own := mem.ElementsAt(p)
		for i := range list.Len {
			s.chain.assign(elem.Node, mem.Index(own.Data, i, n.Elem.Size), mem.Index(list.Data, i, n.Elem.Size))
		}
		list = own
	}
	return s.elements(n.Elem, list, depth-1)
}

// bytes migrates a slice of a named byte type, which a plan has as a string.
func (s *stage) bytes(n *plan.Node, p unsafe.Pointer) *fault.Fault {
	list := (*[]byte)(p)
	if s.direction == Down {
		*list = slices.Clone(*list)
	}
	migration := s.chain.set.function(n.Go.Elem(), s.version, s.direction)
	for i := range *list {
		if f := s.call(migration, unsafe.Pointer(&(*list)[i])); f != nil {
			return f.In(fault.Index(i))
		}
	}
	return nil
}

// mapping builds a new map in either direction, since a key may change.
func (s *stage) mapping(n *plan.Node, p unsafe.Pointer, depth int) *fault.Fault {
	key, elem := n.Key.Only(), n.Elem.Only()
	if n.At(p).Len() == 0 || !s.reaching[key.ID] && !s.reaching[elem.ID] {
		return nil
	}
	if depth == 0 {
		return tooDeep()
	}
	entries := n.EntriesOf(n.At(p))
	defer entries.Release()
	migrated := reflect.MakeMapWithSize(n.Go, entries.Len())
	for i := range entries.Len() {
		keyAt, valueAt := entries.At(i)
		if f := s.field(elem, valueAt, depth-1); f != nil {
			return f.In(n.KeyStep(keyAt))
		}
		if f := s.field(key, keyAt, depth-1); f != nil {
			return f.In("[key]")
		}
		migrated.SetMapIndex(key.Node.At(keyAt), elem.Node.At(valueAt))
		if migrated.Len() == i {
			return fault.New(s.kindOfRefusal(), 0, "two keys migrate to this one, so an entry would be lost; merge them in a migration of what holds the map").In(n.KeyStep(keyAt))
		}
	}
	n.At(p).Set(migrated)
	return nil
}

// target migrates what the pointer at p points to.
func (s *stage) target(f *plan.Field, p unsafe.Pointer, depth int) *fault.Fault {
	if mem.Target(p) == nil || !s.reaching[f.ID] {
		return nil
	}
	if depth == 0 {
		return tooDeep()
	}
	if s.direction == Down {
		own := f.Node.New()
		s.chain.assign(f.Node, own, mem.Target(p))
		mem.SetTarget(p, own)
	}
	return s.field(f, mem.Target(p), depth-1)
}

// union leaves a case that the version lacks alone. The encoder refuses that, unless
// the migration of an earlier version replaces it.
func (s *stage) union(n *plan.Node, p unsafe.Pointer, depth int) *fault.Fault {
	c, value := n.Open(p)
	if c == nil {
		return nil
	}
	held := c.Place.Only()
	var f *fault.Fault
	switch {
	case c.Indirect:
		pointer := unsafe.Pointer(&(*mem.Interface)(p).Data)
		f = s.value(c.Go, pointer, depth, func() *fault.Fault { return s.target(held, pointer, depth) })
	case !s.reaching[held.ID]:
	case depth == 0:
		f = tooDeep()
	default:
		// Other interfaces may share the value, so in either direction a copy is changed.
		own := held.Node.New()
		held.Node.Assign(own, value)
		f = s.field(held, own, depth-1)
		c.Store(p, own)
	}
	if f != nil {
		return f.In(held.Step)
	}
	return nil
}
