package replica

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// threeStates returns a track of one entity, and its states from the oldest on. The second
// has lasted so long that it is the baseline of a client with any lag.
func threeStates(t *testing.T) (*track[uint8, dot], [3]*state[dot]) {
	t.Helper()
	world, err := NewWorld[uint8, dot]()
	require.NoError(t, err)
	require.NoError(t, world.Commit([]dot{{X: 0}}))
	for range 300 {
		require.NoError(t, world.Commit([]dot{{X: 1}}))
	}
	require.NoError(t, world.Commit([]dot{{X: 2}}))
	newest := world.tracks[0].entities[0].newest
	return world.tracks[0], [3]*state[dot]{newest.before().before(), newest.before(), newest}
}

func TestNothingIsLearnedFromAStateThatCannotBePatched(t *testing.T) {
	track, states := threeStates(t)
	require.True(t, new(lesson[uint8, dot]).take(track))
	for i, s := range states {
		s.patchable = false
		require.False(t, new(lesson[uint8, dot]).take(track), i)
		s.patchable = true
	}
}

func TestARouteLeavesOutAStateThatCannotBePatched(t *testing.T) {
	track, states := threeStates(t)
	older, from, to := states[0], states[1], states[2]
	sl := slot[dot]{older: holding[dot]{older, older.tick}, baseline: holding[dot]{from, from.tick}}
	for unpatchable, want := range map[*state[dot]][2]*state[dot]{{}: {older, from}, older: {nil, from}, from: {}, to: {}} {
		unpatchable.patchable = false
		var r route[dot]
		r.find(&sl, to, track.tick, true)
		require.Equal(t, want, [2]*state[dot]{r.older, r.from})
		unpatchable.patchable = true
	}
}

func TestAHoldingKeepsNoStateWhoseMemoryHasBeenReused(t *testing.T) {
	for began, isKept := range map[uint64]bool{0: false, 4: true, 5: true, 6: false} {
		h := holding[dot]{&state[dot]{tick: began}, 5}
		require.Equal(t, isKept, h.kept() != nil, began)
	}
}

func TestTheLastSpareStateIsReused(t *testing.T) {
	spare := new(state[dot])
	store := stateStore[dot]{spare: []*state[dot]{spare}}
	require.Same(t, spare, store.spareState())
	require.NotSame(t, spare, store.spareState())
}

func TestAMessageThatCannotBeDecodedHasNoKey(t *testing.T) {
	track, _ := threeStates(t)
	require.True(t, track.decodesToKey([]byte{0, 9}, 0))
	require.False(t, track.decodesToKey([]byte{1, 9}, 0))
	require.False(t, track.decodesToKey([]byte{0}, 0))
}
