// Package bindtest has the helpers that the tests of the serializer's packages
// share: compiled types, one-field structs with a tag, and checks of errors.
package bindtest

import (
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
)

// Of returns the binding of T.
func Of[T any](t testing.TB, opts ...pk.Option) *bind.Binding {
	t.Helper()
	b, err := Bind(reflect.TypeFor[T](), opts...)
	require.NoError(t, err)
	return b
}

// For returns the binding of the type of v.
func For(t testing.TB, v any, opts ...pk.Option) *bind.Binding {
	t.Helper()
	b, err := Bind(reflect.TypeOf(v), opts...)
	require.NoError(t, err)
	return b
}

// Bind returns the binding of a type that may be made at run time.
func Bind(t reflect.Type, opts ...pk.Option) (*bind.Binding, error) {
	return bind.Resolve(opts).Bind(t, bind.Alone)
}

// Tagged returns a struct with one field, V, that has the given pk tag and value.
func Tagged[T any](tag string, v T) any { return WithRawTag(`pk:"`+tag+`"`, v) }

// WithRawTag is Tagged for a whole struct tag.
func WithRawTag[T any](tag string, v T) any {
	field := reflect.StructField{Name: "V", Type: reflect.TypeFor[T](), Tag: reflect.StructTag(tag)}
	s := reflect.New(reflect.StructOf([]reflect.StructField{field})).Elem()
	s.Field(0).Set(reflect.ValueOf(&v).Elem())
	return s.Interface()
}

// Ptr returns a pointer to a copy of v.
func Ptr[T any](v T) *T { return &v }

// Copy is Ptr for the dynamic type of v.
func Copy(v any) any {
	p := reflect.New(reflect.TypeOf(v))
	p.Elem().Set(reflect.ValueOf(v))
	return p.Interface()
}

// Fresh returns a pointer to a zero value of the type of v.
func Fresh(v any) any { return reflect.New(reflect.TypeOf(v)).Interface() }

// Deref returns the value that p points to.
func Deref(p any) any { return reflect.ValueOf(p).Elem().Interface() }

// Marshal returns the message of v.
func Marshal(t testing.TB, v any) []byte {
	t.Helper()
	data, err := pk.Marshal(v)
	require.NoError(t, err)
	return data
}

// RoundTrip returns what the message of v decodes to.
func RoundTrip[T any](t testing.TB, v T) (got T) {
	t.Helper()
	require.NoError(t, pk.Unmarshal(Marshal(t, &v), &got))
	return got
}

// RequireSame checks deep equality, with nil as empty, and NaN as equal to itself.
func RequireSame(t testing.TB, want, got any) {
	t.Helper()
	everything := cmp.Exporter(func(reflect.Type) bool { return true })
	require.Empty(t, cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateNaNs(), everything))
}

// RequireError checks that err is a *pk.Error of the given kind and path.
func RequireError(t testing.TB, err, kind error, path string) {
	t.Helper()
	require.ErrorIs(t, err, kind)
	var e *pk.Error
	require.ErrorAs(t, err, &e)
	require.Equal(t, path, e.Path, "%v", err)
}

// Offset returns the offset of a *pk.Error.
func Offset(t testing.TB, err error) int {
	t.Helper()
	var e *pk.Error
	require.ErrorAs(t, err, &e)
	return e.Offset
}

// Funcs is a translator that is made of two functions.
type Funcs[T any] struct {
	To   func(*pk.Writer, T)
	From func(*pk.Reader) T
}

// ToBytes calls To.
func (f Funcs[T]) ToBytes(w *pk.Writer, v T) error {
	f.To(w, v)
	return nil
}

// FromBytes calls From.
func (f Funcs[T]) FromBytes(r *pk.Reader) (T, error) { return f.From(r), nil }

// RegistryWith returns a new registry that has one translator.
func RegistryWith[T any](t testing.TB, translator pk.Translator[T]) *pk.Registry {
	t.Helper()
	r := pk.NewRegistry()
	require.NoError(t, pk.RegisterIn(r, translator))
	return r
}
