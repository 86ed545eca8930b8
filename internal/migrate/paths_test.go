package migrate_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
)

// requireRefusedAt requires that a migration which refuses every level fails the encoding of v at a path.
func requireRefusedAt[T any](t *testing.T, v T, path string) {
	t.Helper()
	refusal := errors.New("no level may go down")
	registry := registryWith(t, 2, pk.Migration[level]{Down: func(l level) (level, error) { return l, refusal }})
	require.NoError(t, pk.RegisterUnionIn[any](registry, pk.Case[level](1)))
	_, err := codecAt[T](registry, 1).Append(nil, &v)
	require.ErrorIs(t, err, refusal)
	require.ErrorContains(t, err, path)
}

func TestAFailureComesOutOfEveryContainer(t *testing.T) {
	type hero struct{ Level level }
	requireRefusedAt(t, hero{}, "hero.Level")
	requireRefusedAt(t, &hero{}, "Level")
	requireRefusedAt(t, []hero{{}}, "[0].Level")
	requireRefusedAt(t, [1]hero{}, "[0].Level")
	requireRefusedAt(t, map[uint8]hero{3: {}}, "[3].Level")
	requireRefusedAt(t, map[level]uint8{3: 0}, "[key]")
	requireRefusedAt(t, struct{ Held any }{level(0)}, "Held.(level)")
}

func TestAFieldThatIsNotSentIsNotMigrated(t *testing.T) {
	type hero struct {
		Alive uint8
		Level level `pk:"if=Alive"`
	}
	registry := registryWith(t, 2, pk.Migration[level]{Up: func(l *level) error { *l++; return nil }})
	requireBothWays(t, registry, func() hero { return hero{} }, []byte{0}, hero{})
}

func TestDownsCopyLeavesOutWhatIsNeverSent(t *testing.T) {
	type hero struct {
		Level   uint8
		Skipped *hero `pk:"-"`
		private *hero
	}
	// To copy either field would never end.
	cyclic := &hero{Level: 7}
	cyclic.Skipped, cyclic.private = cyclic, cyclic
	registry := registryWith(t, 2, pk.Migration[hero]{Down: func(h hero) (hero, error) { return h, nil }})
	message, err := codecAt[hero](registry, 1).Append(nil, cyclic)
	require.NoError(t, err)
	require.Equal(t, []byte{7}, message)
}

// requireCycleRefused requires that the encoding of a value that holds itself ends, whether the
// migration is of a level in it or of all of it.
func requireCycleRefused[T any](t *testing.T, cyclic T) {
	t.Helper()
	for _, registry := range []*pk.Registry{
		registryWith(t, 2, doubling),
		registryWith(t, 2, pk.Migration[T]{Down: func(v T) (T, error) { return v, nil }}),
	} {
		registry.SetLimits(pk.Limits{Depth: 4})
		_, err := codecAt[T](registry, 1).Append(nil, &cyclic)
		require.ErrorIs(t, err, pk.ErrLimit)
	}
}

func TestACycleThroughASliceOrAMapIsRefused(t *testing.T) {
	type branch struct {
		Level level
		Slice []branch
		Map   map[uint8]branch
	}
	slice := make([]branch, 1)
	slice[0].Slice = slice
	requireCycleRefused(t, slice[0])
	mapping := map[uint8]branch{}
	mapping[0] = branch{Map: mapping}
	requireCycleRefused(t, mapping[0])
}

func TestNoValueMigratesThroughAVersionThatHasNoEncoding(t *testing.T) {
	type hero struct {
		Level level
		Trial fmt.Stringer `pk:"since=2,until=3"`
	}
	codec := codecAt[hero](registryWith(t, 3, doubling), 1)
	_, err := codec.Append(nil, new(hero))
	require.ErrorContains(t, err, "cannot be migrated through")
	require.ErrorContains(t, codec.Unmarshal([]byte{1}, new(hero)), "cannot be migrated through")
}
