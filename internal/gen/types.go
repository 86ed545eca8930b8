package gen

import (
	"fmt"
	"math"
	"slices"

	"github.com/pkwire/pk/internal/desc"
)

// This file answers the questions that every printer asks about a type.

// IsPrimitive reports whether values of t compare by what they hold, in every language.
func IsPrimitive(t desc.Type) bool {
	if s, ok := t.(*desc.String); ok {
		return !s.IsBytes
	}
	return desc.Is[*desc.Number](t) || desc.Is[*desc.Choice](t)
}

// IsNilable reports whether t has a nil of its own, so that a pointer to it needs a box.
func IsNilable(t desc.Type) bool { return desc.Is[*desc.Pointer](t) || desc.Is[*desc.Union](t) }

// IsBytes reports whether a client holds t as bytes.
func IsBytes(t desc.Type) bool {
	if s, ok := t.(*desc.String); ok {
		return s.IsBytes
	}
	marshaled, ok := t.(*desc.Marshaled)
	return ok && !marshaled.IsText
}

// IsPadded reports whether t is a string that zeros fill out to a fixed size.
func IsPadded(t desc.Type) bool {
	s, ok := t.(*desc.String)
	return ok && s.Padded()
}

// IsList reports whether t is a Go array whose elements have different encodings.
// Its description is a struct, and a client holds it as an array.
func IsList(t desc.Type) bool {
	s, ok := t.(*desc.Struct)
	return ok && s.IsArray
}

// Unwrap returns the element inside t, if t is a struct that exists only to give an
// element of a list its own header bit. Otherwise it returns nil.
func Unwrap(t desc.Type) *desc.Field {
	s, ok := t.(*desc.Struct)
	if ok && !s.IsArray && len(s.Fields) == 1 && s.Fields[0].Name == "" {
		return s.Fields[0]
	}
	return nil
}

// HasValue reports whether the field f of a struct is a member of the client's type.
func HasValue(of desc.Type, f *desc.Field) bool { return !f.Blank() && !isFeedMarker(of, f) }

// isFeedMarker reports whether f is the empty array that names the state of a feed. It takes no bits.
func isFeedMarker(of desc.Type, f *desc.Field) bool {
	return StateOf(of) != nil && desc.Is[*desc.Array](f.Type)
}

// ConstType returns the type in which a client holds a constant.
func ConstType(c *desc.Const) desc.Type {
	if c.Number != nil {
		return c.Number
	}
	return &desc.String{IsBytes: c.IsArray}
}

// IsCounted reports whether t, or what it points to, takes its length from earlier fields.
func IsCounted(t desc.Type) bool {
	// This ends, because a model has no pointer that leads to itself through pointers alone.
	for desc.Is[*desc.Pointer](t) {
		t = desc.Children(t)[0].Type
	}
	length := desc.LengthOf(t)
	return length != nil && length.Extent == desc.Counted
}

// WithCount returns the arguments of a routine's function, followed by count if t takes a count.
func WithCount(arguments string, t desc.Type, count string) string {
	if IsCounted(t) {
		return arguments + ", " + count
	}
	return arguments
}

// MaxLength returns the greatest length of l that a client can hold.
func MaxLength(l *desc.Length) uint64 { return min(l.Max, math.MaxInt32) }

// holdsItselfBare reports whether t is a container that holds itself with no struct or
// union between. No language can spell such a type without giving it a name.
func holdsItselfBare(t desc.Type) bool {
	seen := map[desc.Type]bool{}
	var leadsBack func(from desc.Type) bool
	leadsBack = func(from desc.Type) bool {
		if seen[from] || desc.Is[*desc.Struct](from) || desc.Is[*desc.Union](from) {
			return false
		}
		seen[from] = true
		return slices.ContainsFunc(desc.Children(from), func(f *desc.Field) bool { return f.Type == t || leadsBack(f.Type) })
	}
	return leadsBack(t)
}

// CountsDepth reports whether a client counts a level of nesting at t. It counts only
// where a value can hold another of its own type, since all other depth is bounded.
func (m *Model) CountsDepth(t desc.Type) bool {
	if desc.Is[*desc.Struct](t) || desc.Is[*desc.Array](t) {
		return false
	}
	return slices.ContainsFunc(m.Parts(t), func(f *desc.Field) bool { return slices.Contains(m.Reachable(f.Type), t) })
}

// BitsToCheck returns the bits that each element of the container t must take, if a translated
// element could take fewer, and otherwise 0. A client must then check each element.
func BitsToCheck(t desc.Type) uint64 {
	if length := desc.LengthOf(t); length != nil && new(desc.Sizer).ElemBits(t) < length.NeededElemBits() {
		return length.NeededElemBits()
	}
	return 0
}

// TakesRest reports whether t is a slice whose elements run to the end of the input.
func TakesRest(t desc.Type) bool {
	s, ok := t.(*desc.Slice)
	return ok && s.Length.Extent == desc.Rest
}

// LeastBits returns how much input each element of a slice or map needs. It is 0 for a
// fixed count, since those elements are part of the least size of whatever holds them.
func LeastBits(container desc.Type) uint64 {
	if desc.LengthOf(container).Extent == desc.Fixed {
		return 0
	}
	return max(new(desc.Sizer).ElemBits(container), 1)
}

// Weight returns roughly the bytes that a value of t takes in a client, without what it points to.
func (m *Model) Weight(t desc.Type) int {
	const word, object, most = 8, 32, 1 << 30
	if array, ok := t.(*desc.Array); ok {
		return int(min(object+uint64(array.Len)*uint64(m.Weight(array.Elem.Type)), most))
	}
	switch {
	case desc.Is[*desc.Struct](t):
		return object + min(m.ElementWeight(t), most)
	case desc.Is[desc.Coded](t), IsNilable(t):
		return word
	default:
		return object
	}
}

// ElementWeight returns the total Weight of the children of t: for a container, of one element or entry.
func (m *Model) ElementWeight(t desc.Type) int {
	var total int64
	for _, f := range m.Parts(t) {
		total += int64(m.Weight(f.Type))
	}
	return int(min(total, math.MaxInt32))
}

// A Component is one of the four numbers of a rotation.
type Component struct {
	Number *desc.Number
	Steps  []ComponentStep // lead to it from the rotation's value
}

// A ComponentStep leads from a value of type Of to its Field, or to its element at Index if Of is an array.
type ComponentStep struct {
	Of    desc.Type
	Field *desc.Field
	Index int
}

// Components returns the x, y, z and w of a rotation.
func Components(rotation *desc.Rotation) []Component {
	components := make([]Component, len(rotation.Parts))
	var visit func(t desc.Type, path string, steps []ComponentStep)
	visit = func(t desc.Type, path string, steps []ComponentStep) {
		steps = slices.Clip(steps) // so that siblings do not share what they append
		if n, ok := t.(*desc.Number); ok {
			if i := slices.Index(rotation.Parts[:], path); i >= 0 {
				components[i] = Component{n, steps}
			}
			return
		}
		if array, ok := t.(*desc.Array); ok {
			for i := range array.Len {
				visit(array.Elem.Type, fmt.Sprintf("%s[%d]", path, i), append(steps, ComponentStep{t, array.Elem, i}))
			}
			return
		}
		for _, f := range desc.Children(t) {
			visit(f.Type, path+f.Step, append(steps, ComponentStep{Of: t, Field: f}))
		}
	}
	visit(rotation.Shape, "", nil)
	return components
}
