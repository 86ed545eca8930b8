//go:build !nopkgen

package sample

import (
	"image/color"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
)

// A miss has the fields of a Hit, so only its Go type tells the two apart.
type miss Hit

func (miss) isEvent() {}

// To the file, another registry or a type with the same layout is just what an edit would be.
func TestCodeRunsOnlyOnWhatItWasWrittenFor(t *testing.T) {
	type (
		definedMove Move
		name        string
		namedMove   struct {
			ID     uint16 `pk:"key"`
			Name   name   `pk:"maxlen=16"`
			Health uint8  `pk:"min=0,max=100"`
			Shield uint8  `pk:"default=0,since=2"`
		}
		seats Pair[uint8, uint8]
		row   uint8
	)
	withCases := func(cases ...pk.UnionCase) *pk.Registry {
		r := pk.NewRegistry()
		require.NoError(t, pk.RegisterUnionIn[Event](r, cases...))
		return r
	}
	retagged := pk.NewRegistry()
	require.NoError(t, pk.RetagIn[Move](retagged, "Health", "min=1,max=101"))

	for name, c := range map[string]struct {
		value    any
		registry *pk.Registry
		runs     bool
	}{
		"a type with the same fields":   {definedMove{}, Registry, true},
		"a field of another Go type":    {namedMove{}, Registry, false},
		"a retagged field":              {Move{}, retagged, false},
		"the same cases":                {Match{}, withCases(pk.Case[Hit](1), pk.Case[*Said](200)), true},
		"swapped cases":                 {Match{}, withCases(pk.Case[Hit](200), pk.Case[*Said](1)), false},
		"a case of another Go type":     {Match{}, withCases(pk.Case[miss](1), pk.Case[*Said](200)), false},
		"a stand-in of the same fields": {Trade{}, withStandIn[seats](t), true},
		"a stand-in of other Go types":  {Trade{}, withStandIn[Pair[row, uint8]](t), false},
	} {
		require.Equal(t, c.runs, bindtest.For(t, c.value, pk.WithRegistry(c.registry)).IsGenerated(), name)
	}
}

// withStandIn returns a registry for a Trade, in which a stall is converted to an S.
func withStandIn[S any](t *testing.T) *pk.Registry {
	r := bindtest.RegistryWith[Coins](t, coinsTranslator{})
	require.NoError(t, pk.RetagIn[color.RGBA](r, "A", "bits=1"))
	require.NoError(t, pk.RegisterConversionIn(r, func(stall) (s S) { return s }, func(S) (stall, error) { return stall{}, nil }))
	return r
}
