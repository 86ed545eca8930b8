package steps_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/testutil"
)

func TestAnOpenFlagByteDoesNotCopyTheMessage(t *testing.T) {
	type row struct{ A, B, C, D, E, F, G, H, I, J, K, L int }
	const rows = 100_000
	allocated := func(flagByteOpen bool) uint64 {
		return testutil.Allocated(func() {
			var w pk.Writer
			w.WriteBool(true)
			if !flagByteOpen {
				w.Align()
			}
			for range rows {
				pk.Write(&w, row{L: 1})
			}
			require.Len(t, w.Bytes(), 1+12*rows)
			require.Equal(t, []byte{1, 0}, w.Bytes()[:2])
		})
	}
	require.Less(t, allocated(true), 2*allocated(false))
}
