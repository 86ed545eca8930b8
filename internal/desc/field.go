package desc

import (
	"math"
	"slices"
)

// A Field is a place for a value: a struct's field, or else an element, key,
// target, case or root, each of which is written as a struct of one field.
type Field struct {
	Name string // of a struct's field; else empty
	Step string // its part of a path: ".Health", "[2]", ".(Circle)", or empty
	Type Type

	Presence Presence
	Align    bool // the open flag byte is closed before and after the value
	Key      bool // it identifies its struct in deltas
	Embedded bool
	Span     Span

	// Position is the field's index among those that its struct has in this version.
	Position int

	// If, when not nil, decides whether the field is sent. Such a field has no
	// bit in its struct's header: it is written as a struct of its own.
	If *Condition

	// Count, when not nil, gives the length of the Counted string or slice that this
	// field holds or points to.
	Count *Count
}

// A Count is the product of some earlier fields of the same struct, times Times, plus Plus.
type Count struct {
	Factors []*Field
	Times   uint64 // from 1 to MaxCountConstant
	Plus    int64  // at most MaxCountConstant from zero
}

// MaxCountConstant is the greatest number in a count, so that every language holds it.
const MaxCountConstant = math.MaxInt32

// BadCount stands for a count that is negative, or overflows. No length equals it.
const BadCount = math.MaxUint64

// IsProduct reports whether c has no constant.
func (c *Count) IsProduct() bool { return c.Times == 1 && c.Plus == 0 }

// Has reports whether f is a factor of c, which may be nil.
func (c *Count) Has(f *Field) bool { return c != nil && slices.Contains(c.Factors, f) }

// Of returns the length that a product of the factors gives, or BadCount.
func (c *Count) Of(product uint64) uint64 {
	scaled := mul(product, c.Times)
	switch {
	case c.Plus >= 0:
		return add(scaled, uint64(c.Plus))
	case scaled == BadCount || scaled < uint64(-c.Plus):
		return BadCount
	default:
		return scaled - uint64(-c.Plus)
	}
}

// A Presence says what a field's header bit means.
type Presence uint8

// The meanings of a header bit.
const (
	Always     Presence = iota // there is none
	Flag                       // the value differs from its default, and there is no body
	NotNil                     // the pointer has a target
	NotZero                    // omitzero
	NotDefault                 // the value differs from its default
)

// InHeader reports whether f has a bit in the header of its struct.
func (f *Field) InHeader() bool { return f.Presence != Always && f.If == nil }

// Blank reports whether f is named _, and so has no value to read or store.
func (f *Field) Blank() bool { return f.Name == "_" }

// A Condition tests an earlier field of the same struct, as it decodes.
type Condition struct {
	Field  *Field
	Test   Test
	Values []uint64 // raw, as package quant has them; one mask for AnyBit
}

// A Test is a way to compare a field with values.
type Test uint8

// The tests.
const (
	OneOf  Test = iota // it is one of the values
	NoneOf             // it is none of them
	AnyBit             // it has a bit of the mask
)

// Holds reports whether a field with the given raw value passes.
func (c *Condition) Holds(raw uint64) bool {
	if c.Test == AnyBit {
		return raw&c.Values[0] != 0
	}
	return slices.Contains(c.Values, raw) == (c.Test == OneOf)
}

// Same reports whether c and other, either of which may be nil, always agree.
func (c *Condition) Same(other *Condition) bool {
	if c == nil || other == nil {
		return c == other
	}
	return c.Field == other.Field && c.Test == other.Test && slices.Equal(c.Values, other.Values)
}

// Children returns the fields directly inside t, in wire order.
func Children(t Type) []*Field {
	switch t := t.(type) {
	case *Struct:
		return t.Fields
	case *Map:
		return []*Field{t.Key, t.Elem}
	case *Array:
		return []*Field{t.Elem}
	case *Slice:
		return []*Field{t.Elem}
	case *Pointer:
		return []*Field{t.Elem}
	case *Union:
		fields := make([]*Field, len(t.Cases))
		for i, c := range t.Cases {
			fields[i] = c.Field
		}
		return fields
	case Leaf:
	}
	return nil
}

// ChildrenInAnyVersion returns the children of t, and then the fields or cases that only other versions have.
func ChildrenInAnyVersion(t Type) []*Field {
	children := slices.Clip(Children(t))
	if s, ok := t.(*Struct); ok {
		children = append(children, s.Absent...)
	}
	if union, ok := t.(*Union); ok {
		for _, c := range union.Absent {
			children = append(children, c.Field)
		}
	}
	return children
}

// StepTo returns the step that leads from t to its child f in a path that is
// about the type, and so has no indexes.
func StepTo(t Type, f *Field) string {
	switch t := t.(type) {
	case *Map:
		if f == t.Key {
			return "[key]"
		}
		return "[]"
	case *Array, *Slice:
		return "[]"
	case *Struct, *Pointer, *Union, Leaf:
	}
	return f.Step
}

// Reachable returns t and every type below it, each once, in wire order.
func Reachable(t Type) []Type { return ReachableBy(t, Children) }

// ReachableBy is Reachable, where children gives the fields inside a type.
func ReachableBy(t Type, children func(Type) []*Field) []Type {
	var types []Type
	seen := map[Type]bool{}
	var visit func(Type)
	visit = func(t Type) {
		if seen[t] {
			return
		}
		seen[t] = true
		types = append(types, t)
		for _, f := range children(t) {
			visit(f.Type)
		}
	}
	visit(t)
	return types
}

// Is reports whether t is of kind K.
func Is[K Type](t Type) bool {
	_, ok := t.(K)
	return ok
}

// Holds reports whether t, or a type below it, is of kind K.
func Holds[K Type](t Type) bool { return slices.ContainsFunc(Reachable(t), Is[K]) }

// KeyOf returns the fields that lead from the struct t to its key, which may be
// promoted from an embedded struct. It returns nil if there is none.
func KeyOf(t Type) []*Field {
	s, ok := t.(*Struct)
	if !ok {
		return nil
	}
	var promoted []*Field
	for _, f := range s.Fields {
		if f.Key {
			return []*Field{f}
		}
		if f.Embedded && f.If == nil && promoted == nil {
			if inner := KeyOf(f.Type); inner != nil {
				promoted = append([]*Field{f}, inner...)
			}
		}
	}
	return promoted
}

// ElementKey returns the key that no two elements of s may share in a delta:
// that of a struct, held by value or through one pointer.
func (s *Slice) ElementKey() []*Field {
	if p, ok := s.Elem.Type.(*Pointer); ok {
		return KeyOf(p.Elem.Type)
	}
	return KeyOf(s.Elem.Type)
}
