package schema

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/pkwire/pk/internal/desc"
)

// This file is types that are converted to a stand-in. A place that holds such a
// type is described exactly as if it held the stand-in.

// Converted returns the Go type that f holds, if that is converted, and then each of
// its stand-ins that is converted in turn. The type of f describes the last stand-in.
func (s *Schema) Converted(f *desc.Field) []reflect.Type { return s.converted[f] }

// convertedField describes a place that holds a t, which has a conversion.
func (b *builder) convertedField(t reflect.Type, s Spec) (*desc.Field, error) {
	standIn := b.Conversions[t]
	if b.holdsInPlace(standIn, t, map[reflect.Type]bool{}) {
		return nil, fmt.Errorf("the stand-in of %s holds a %[1]s again, so converting would never end; give it a type of its own, "+
			"or a pointer or slice if the type is recursive", t)
	}
	b.noteMigrations(t)
	f, err := b.field(standIn, s)
	if err != nil {
		return nil, err
	}
	b.converted[f] = slices.Insert(b.converted[f], 0, t)
	return f, nil
}

// holdsInPlace reports whether every value that is sent for a holder has a t in it.
func (b *builder) holdsInPlace(holder, t reflect.Type, seen map[reflect.Type]bool) bool {
	if holder == t || seen[holder] {
		return holder == t
	}
	seen[holder] = true
	switch standIn := b.Conversions[holder]; {
	case standIn != nil:
		return b.holdsInPlace(standIn, t, seen)
	case b.Translators[holder] != nil:
		return false
	case holder.Kind() == reflect.Array:
		return b.holdsInPlace(holder.Elem(), t, seen)
	case holder.Kind() == reflect.Struct:
		return b.anyMember(holder, func(m *member) bool { return b.visible(m) && b.holdsInPlace(m.Type, t, seen) })
	default:
		return false
	}
}

// hasUserCode reports whether t has a translator or a conversion.
func (r *Rules) hasUserCode(t reflect.Type) bool {
	return r.Translators[t] != nil || r.Conversions[t] != nil
}

// convertsWithin reports whether a field inside t is converted.
func (b *builder) convertsWithin(t desc.Type) bool {
	return slices.ContainsFunc(desc.Children(t), func(f *desc.Field) bool { return b.converted[f] != nil || b.convertsWithin(f.Type) })
}
