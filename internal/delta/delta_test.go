package delta_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/delta"
)

func TestThePatchOfOneNumber(t *testing.T) {
	type pair struct{ A, B, C uint8 }
	b := bindtest.Of[pair](t)
	for _, fast := range []bool{false, true} {
		// The bits are 10, 0 for A, 1 for B, the size 1 in three bits, the low bit of zigzag 2, and 0 for C.
		patch, err := delta.Compile(b.Plan, fast).Append(&b.Binding, nil, &pair{1, 2, 3}, &pair{1, 3, 3})
		require.NoError(t, err)
		require.Equal(t, []byte{0b0001_1001, 0}, patch)
	}
}

func TestACloneSharesNothing(t *testing.T) {
	type tree map[string][]*int
	b, n := bindtest.Of[tree](t), 5
	var clone tree
	require.NoError(t, b.Clone(&clone, &tree{"a": {&n, nil}}))
	require.Equal(t, tree{"a": {&n, nil}}, clone)
	require.NotSame(t, &n, clone["a"][0])
}
