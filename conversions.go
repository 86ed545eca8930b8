package pk

import (
	"reflect"

	"github.com/pkwire/pk/internal/bind"
)

// RegisterConversion has every T sent as its stand-in, an S, in the default registry:
//
//	pk.RegisterConversion(uuid.UUID.String, uuid.Parse)
//
// A field of type T then has the bytes and the fingerprint that it would have if its type
// were S, and its tag applies to the S. Unlike with a [Translator], pk sees inside, so deltas
// are small, and generated clients have an S with no code written by hand.
//
// Both functions must be safe for concurrent use. The first must not change its argument, and
// must give equal stand-ins for equal values, so it must sort whatever it takes from a map.
// The second must undo the first, for the zero T as well. If it returns an error or panics,
// the input is refused as an [ErrInvalid].
//
// T may be any type but a predeclared one, such as int. It can have one conversion or one translator.
func RegisterConversion[T, S any](to func(T) S, from func(S) (T, error)) error {
	return RegisterConversionIn(nil, to, from)
}

// RegisterConversionIn is [RegisterConversion] for the registry r.
func RegisterConversionIn[T, S any](r *Registry, to func(T) S, from func(S) (T, error)) error {
	t := reflect.TypeFor[T]()
	switch {
	case to == nil || from == nil:
		return typeError("a function of the conversion for %s is nil", t)
	case t.Name() != "" && t.PkgPath() == "":
		return typeError("a conversion for %s would reach every %[1]s, even in pk's own messages; declare a type for it", t)
	case t == reflect.TypeFor[S]():
		return typeError("%s cannot stand in for itself; convert it to another type", t)
	}
	return r.change(func(g *bind.Generation) error {
		if err := checkNoCodeFor(g, t); err != nil {
			return err
		}
		bind.AddConversion(g, to, from)
		return nil
	})
}

// checkNoCodeFor refuses a second translator or conversion for t.
func checkNoCodeFor(g *bind.Generation, t reflect.Type) error {
	switch {
	case g.Rules.Translators[t] != nil:
		return typeError("%s has a translator already; use a separate Registry for another", t)
	case g.Rules.Conversions[t] != nil:
		return typeError("%s has a conversion already; use a separate Registry for another", t)
	default:
		return nil
	}
}
