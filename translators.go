package pk

import (
	"reflect"

	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/schema"
)

// Vector3Translator writes a [Vector3] as it is written by default. It is the
// model for translators of your own.
type Vector3Translator struct{}

// ToBytes writes X, Y and Z.
func (Vector3Translator) ToBytes(w *Writer, v Vector3) error {
	w.WriteFloat32(v.X)
	w.WriteFloat32(v.Y)
	w.WriteFloat32(v.Z)
	return nil
}

// FromBytes reads what ToBytes wrote.
func (Vector3Translator) FromBytes(r *Reader) (Vector3, error) {
	return Vector3{r.ReadFloat32(), r.ReadFloat32(), r.ReadFloat32()}, nil
}

// WireID names the bytes that ToBytes writes, for fingerprints.
func (Vector3Translator) WireID() string { return "float32 x3" }

// MaxBits returns the most that ToBytes writes.
func (Vector3Translator) MaxBits() int { return 3 * 32 }

// A Vector2 is a point or direction in a plane. Without a tag it takes 8 bytes.
type Vector2 struct{ X, Y float32 }

// A Vector3 is a point or direction in space. Without a tag it takes 12 bytes.
type Vector3 struct{ X, Y, Z float32 }

// A Quaternion is a rotation. Without a tag it takes 16 bytes, and with
// `pk:"quat32"` it takes 4.
type Quaternion struct{ X, Y, Z, W float32 }

// builtinVectors gives the built-in translators of the vector types as the tag
// that writes the same bytes, so that plans can merge their floats with the
// fields around them. The other built-in type, time.Time, is a kind of its own
// in the schema.
func builtinVectors() map[reflect.Type]schema.Spec {
	floats := schema.Spec{Type: "float32"}
	return map[reflect.Type]schema.Spec{
		reflect.TypeFor[Vector2]():    floats,
		reflect.TypeFor[Vector3]():    floats,
		reflect.TypeFor[Quaternion](): floats,
	}
}

// A Translator encodes a type in code, where tags will not do. The [Writer] and
// [Reader] keep their first error, so it needs no check after each call. They
// are lent for the length of the call alone. A translator must be safe for
// concurrent use, and must write the same bytes for the same value.
//
// To pk a translated type is opaque and has no greatest size, unless its
// translator has these optional methods:
//
//	// WireID goes into fingerprints. Change it when the bytes change.
//	WireID() string
//
//	// MaxBits is the most that ToBytes writes, with 7 for each Align.
//	// To write more is an error.
//	MaxBits() int
type Translator[T any] interface {
	ToBytes(w *Writer, v T) error
	FromBytes(r *Reader) (T, error)
}

// Register makes t the translator for T in the default registry. It is used
// wherever a value of exactly that type has no tag that says otherwise. It may
// replace a built-in translator, but a second one for a type is an error.
func Register[T any](t Translator[T]) error { return RegisterIn(nil, t) }

// RegisterIn is [Register] for the registry r.
func RegisterIn[T any](r *Registry, t Translator[T]) error {
	if t == nil {
		return typeError("the translator for %s is nil", reflect.TypeFor[T]())
	}
	typ := reflect.TypeFor[T]()
	translator := &desc.Translator{MaxBits: desc.Unbounded}
	hooks := engine.NewHooks(
		func(e *engine.Encoder, v T) error { return t.ToBytes((*Writer)(e), v) },
		func(d *engine.Decoder) (T, error) { return t.FromBytes((*Reader)(d)) },
	)
	if named, ok := t.(interface{ WireID() string }); ok {
		translator.WireID = named.WireID()
	}
	if bounded, ok := t.(interface{ MaxBits() int }); ok && bounded.MaxBits() >= 0 {
		translator.MaxBits = uint64(bounded.MaxBits())
	}
	return r.change(func(g *bind.Generation) error {
		if err := checkNoCodeFor(g, typ); err != nil {
			return err
		}
		g.Rules.Translators[typ] = translator
		g.Hooks[typ] = hooks
		return nil
	})
}

// Write writes v through the translator for T or, if there is none, by the
// tags of T. Unlike [Marshal], it does not remove a pointer.
func Write[T any](w *Writer, v T) { engine.Write(w.withEnv(), v) }

// Read reads what [Write] wrote. After an error it returns the zero T.
//
// Do not call Read in a loop over separate messages. Values share flag bytes, so it would
// take the unused bits of one message for the start of the next. Use a [Decoder] instead.
func Read[T any](r *Reader) T { return engine.Read[T](r.withEnv()) }

// ReadCount reads what [Writer.WriteCount] wrote, for elements of type E that
// each take one bit or more. It checks the count against the input that is
// left, and charges the elements to the memory limit, so the result is safe to
// pass to make. After an error it returns 0.
func ReadCount[E any](r *Reader) int { return r.withEnv().Count(reflect.TypeFor[E]().Size()) }
