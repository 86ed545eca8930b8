package pk

import (
	"reflect"

	"github.com/pkwire/pk/internal/bind"
)

// Retag gives a field of the struct T a tag in the default registry, as if its source had it.
// It is for a type from another package:
//
//	pk.Retag[sql.NullInt64]("Int64", "varint,default=0")
//
// tag is what would stand between the quotes of pk:"…", and replaces any such tag that the field
// has. A field can be retagged once. Retag reports a malformed tag. One that does not suit its
// field is an [ErrType] from [Compile] or at first use, like any other.
func Retag[T any](field, tag string) error { return RetagIn[T](nil, field, tag) }

// RetagIn is [Retag] for the registry r.
func RetagIn[T any](r *Registry, field, tag string) error {
	t := reflect.TypeFor[T]()
	return r.change(func(g *bind.Generation) error {
		if err := g.Rules.Retag(t, field, tag); err != nil {
			return typeError("retagging %s: %w", t, err)
		}
		return nil
	})
}
