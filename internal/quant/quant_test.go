package quant

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/wire"
)

func TestEveryCodeOfAGridSurvivesDecoding(t *testing.T) {
	for _, wrap := range []bool{false, true} {
		grid, err := NewGrid(-40, 40, StepsForBits(-40, 40, 12, wrap), wrap, 4)
		require.NoError(t, err)
		n := Number{Go: GoType{Float, 4}, Mode: Quantised, Grid: grid, Bounded: true, Min: -40, Max: 40}
		for code := range grid.Top() + 1 {
			raw, _ := n.Value(code)
			again, ok := n.Code(raw)
			require.True(t, ok)
			require.Equal(t, code, again)
		}
		require.Zero(t, grid.Value(grid.Steps/2), "zero is exact")
	}
}

func TestWhatAHalfDecodesToCanBeEncoded(t *testing.T) {
	n := Number{Go: GoType{Float, 8}, Mode: IEEE, Format: wire.Format{Layout: wire.Bytes, Width: 16}, Bounded: true, Min: -0.1, Max: 0.3}
	allowed := 0
	for code := range uint64(1 << 16) {
		if raw, ok := n.Value(code); ok {
			again, ok := n.Code(raw)
			require.Equal(t, []any{code, true}, []any{again, ok})
			allowed++
		}
	}
	require.Equal(t, 0x34cd+0x2e66+2, allowed, "from each zero to the binary16 nearest to each end")
}

func TestTheIdentityRotation(t *testing.T) {
	code, ok := NewRotation(10).Code(&[4]float64{3: -2})
	require.True(t, ok)
	require.EqualValues(t, 3|511<<2|511<<12|511<<22, code)
}
