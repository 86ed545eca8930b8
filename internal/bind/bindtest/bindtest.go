// Package bindtest gives the tests of internal packages a compiled type.
package bindtest

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
)

// Of returns the binding of T.
func Of[T any](t testing.TB, opts ...pk.Option) *bind.Binding {
	t.Helper()
	b, err := bind.Resolve(opts).Bind(reflect.TypeFor[T](), bind.Alone)
	require.NoError(t, err)
	return b
}
