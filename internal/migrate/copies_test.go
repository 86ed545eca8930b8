package migrate_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
)

func TestLocksInAnArrayStartAnewInTheCopy(t *testing.T) {
	type seat struct {
		mu    sync.Mutex
		Score uint8
	}
	type table struct{ Seats [2]seat }
	registry := registryWith(t, 2, pk.Migration[*table]{Down: func(v *table) (*table, error) {
		if !v.Seats[1].mu.TryLock() {
			return nil, errHeld
		}
		return v, nil
	}})
	held := &table{[2]seat{{Score: 3}, {Score: 4}}}
	held.Seats[1].mu.Lock()
	defer held.Seats[1].mu.Unlock()
	message, err := codecAt[*table](registry, 1).Append(nil, &held)
	require.NoError(t, err)
	require.Equal(t, []byte{0b1, 3, 4}, message)
}

func TestDownIsNotGivenACopyThatIsCutShort(t *testing.T) {
	type branch struct {
		Next  *branch
		Slice []branch
		Map   map[uint8]branch
	}
	type tree struct{ Root branch }
	// The encoder finds nothing too deep in what Down returns.
	registry := registryWith(t, 2, pk.Migration[tree]{Down: func(tree) (tree, error) { return tree{}, nil }})
	registry.SetLimits(pk.Limits{Depth: 4})
	pointer, slice, mapping := new(branch), make([]branch, 1), map[uint8]branch{}
	pointer.Next = pointer
	slice[0].Slice = slice
	mapping[0] = branch{Map: mapping}
	for i, cyclic := range []branch{*pointer, slice[0], mapping[0]} {
		_, err := codecAt[tree](registry, 1).Append(nil, &tree{cyclic})
		require.ErrorIs(t, err, pk.ErrLimit, i)
	}
}

func TestAnEmptyContainerTakesNoDepthInTheCopy(t *testing.T) {
	type grid struct{ Rows [][]string }
	registry := registryWith(t, 2, pk.Migration[grid]{Down: func(g grid) (grid, error) { return g, nil }})
	registry.SetLimits(pk.Limits{Depth: 1})
	message, err := codecAt[grid](registry, 1).Append(nil, &grid{[][]string{{}}})
	require.NoError(t, err)
	require.Equal(t, []byte{1, 0}, message)
}

func TestAConstantIsNotMigrated(t *testing.T) {
	type level uint8
	type save struct {
		Format level `pk:"const=7"`
		Level  level
	}
	registry := registryWith(t, 2, pk.Migration[level]{Up: func(l *level) error { *l++; return nil }})
	var got save
	require.NoError(t, codecAt[save](registry, 1).Unmarshal([]byte{7, 3}, &got))
	require.Equal(t, save{7, 4}, got)
}
