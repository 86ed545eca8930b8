package delta_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
)

func TestOneElementDoesNotDisturbThoseWithNoKey(t *testing.T) {
	type mob struct {
		ID uint16 `pk:"key"`
	}
	type rock struct{ X, Y, Z int32 }
	registry := pk.NewRegistry()
	require.NoError(t, pk.RegisterUnionIn[any](registry, pk.Case[mob](1), pk.Case[rock](2)))
	codec := pk.MustCompile[[]any](pk.WithRegistry(registry))

	rocks := func(first, end, height int32) (list []any) {
		for i := first; i < end; i++ {
			list = append(list, rock{i * 77777, height, i * i})
		}
		return list
	}
	guarded := func(first, end int32) (list []any) {
		for i := first; i < end; i++ {
			list = append(list, mob{uint16(100 + i)}, rocks(i, i+1, 0)[0])
		}
		return list
	}
	one, other := []any{mob{1}}, []any{mob{2}}
	a, b := rocks(0, 500, 0), rocks(500, 1000, 0)
	for name, c := range map[string]struct {
		base, next []any
		most       int
	}{
		"replaced":                  {slices.Concat(one, a), slices.Concat(other, a), 12},
		"removed at the start":      {slices.Concat(one, a), a, 12},
		"removed in the middle":     {slices.Concat(a, one, b), slices.Concat(a, b), 12},
		"added in the middle":       {slices.Concat(a, b), slices.Concat(a, one, b), 12},
		"moved to the start":        {slices.Concat(a, one, b), slices.Concat(one, a, b), 20},
		"moved to the end":          {slices.Concat(one, a, b), slices.Concat(a, b, one), 20},
		"a rock goes, one comes":    {slices.Concat(one, a[:1], guarded(1, 300)), slices.Concat(one, guarded(1, 300), b[:1]), 30},
		"removed as all rocks rise": {slices.Concat(one, a), rocks(0, 500, 1), 1000},
	} {
		t.Run(name, func(t *testing.T) {
			delta, err := codec.AppendDelta(nil, &c.base, &c.next)
			require.NoError(t, err)
			require.LessOrEqual(t, len(delta), c.most)
			var got []any
			require.NoError(t, codec.UnmarshalDelta(delta, &c.base, &got))
			require.Equal(t, c.next, got)
		})
	}
}
