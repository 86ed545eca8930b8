package pk_test

import (
	"errors"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/shapes"
	"github.com/pkwire/pk/internal/testutil"
)

var unhex = testutil.Hex

type Tile struct {
	Graphic1   int16 `pk:"int16,default=0"`
	Graphic2   int16 `pk:"int16,default=0"`
	Light      int32 `pk:"int32,default=-1"`
	CanWalkOn  bool  `pk:"bool,flag"`
	CanSeePast bool  `pk:"bool,flag,default=true"`
}

type MoveChar struct {
	Index   int16
	X, Y    uint8
	Heading uint8 `pk:"bits=7"`
	Running bool  `pk:"bits=1"`
}

type PhysicsState struct{ Position, Velocity, Spin, Force pk.Vector3 }

type (
	Shape  interface{ isShape() }
	Circle struct{ Radius uint8 }
	Box    struct {
		Solid bool
		Side  uint16
	}
	Group []Shape
	Blob  struct{} // never registered
)

func (Circle) isShape() {}
func (*Box) isShape()   {}
func (Group) isShape()  {}
func (Blob) isShape()   {}

func init() {
	if err := registerTestTypes(pk.DefaultRegistry()); err != nil {
		panic(err)
	}
}

func ptr[T any](v T) *T { return &v }

// tagged returns a struct with one field, V, that has the given pk tag and value.
func tagged[T any](tag string, v T) any { return withRawTag(`pk:"`+tag+`"`, v) }

func withRawTag[T any](tag string, v T) any {
	s := reflect.New(reflect.StructOf([]reflect.StructField{{Name: "V", Type: reflect.TypeFor[T](), Tag: reflect.StructTag(tag)}})).Elem()
	s.Field(0).Set(reflect.ValueOf(&v).Elem())
	return s.Interface()
}

// fresh returns a pointer to a zero value of the type of v.
func fresh(v any) any { return reflect.New(reflect.TypeOf(v)).Interface() }

func deref(p any) any { return reflect.ValueOf(p).Elem().Interface() }

func requireSame(t *testing.T, want, got any) {
	t.Helper()
	everything := cmp.Exporter(func(reflect.Type) bool { return true })
	require.Empty(t, cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateNaNs(), everything))
}

func marshal(t *testing.T, v any) []byte {
	t.Helper()
	data, err := pk.Marshal(v)
	require.NoError(t, err)
	return data
}

func roundTrip[T any](t *testing.T, v T) (got T) {
	t.Helper()
	require.NoError(t, pk.Unmarshal(marshal(t, &v), &got))
	return got
}

// requireError checks that err is a *pk.Error of the given kind and path.
func requireError(t *testing.T, err, kind error, path string) {
	t.Helper()
	require.ErrorIs(t, err, kind)
	require.Equal(t, path, errorIn(t, err).Path, "%v", err)
}

func errorIn(t *testing.T, err error) (e *pk.Error) {
	t.Helper()
	require.ErrorAs(t, err, &e)
	return e
}

// funcs is a translator made of two functions.
type funcs[T any] struct {
	to   func(*pk.Writer, T)
	from func(*pk.Reader) T
}

func (f funcs[T]) ToBytes(w *pk.Writer, v T) error {
	f.to(w, v)
	return nil
}

func (f funcs[T]) FromBytes(r *pk.Reader) (T, error) { return f.from(r), nil }

func registryWith[T any](t testing.TB, translator pk.Translator[T]) *pk.Registry {
	t.Helper()
	r := pk.NewRegistry()
	require.NoError(t, pk.RegisterIn(r, translator))
	return r
}

func registerTestTypes(r *pk.Registry) error {
	return errors.Join(shapes.Register(r),
		pk.RegisterIn[nameless](r, funcs[nameless]{func(*pk.Writer, nameless) {}, func(*pk.Reader) nameless { return nameless{} }}),
		pk.RegisterUnionIn[Shape](r, pk.Case[Circle](1), pk.Case[*Box](300), pk.Case[Group](2)))
}

// nameless has a translator with no WireID.
type nameless struct{}

func pick[T any](t *rapid.T, choices ...T) T { return rapid.SampledFrom(choices).Draw(t, "choice") }
