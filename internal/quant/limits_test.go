package quant

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/wire"
)

func signed(v int64) uint64 { return uint64(v) }

// requireCode checks the code of a raw value, both ways.
func requireCode(t *testing.T, n Number, raw, want uint64) {
	t.Helper()
	code, ok := n.Code(raw)
	require.True(t, ok)
	require.Equal(t, want, code)
	back, ok := n.Value(want)
	require.True(t, ok)
	require.Equal(t, raw, back)
}

// requireRefused checks that a raw value has no code, and that clamp gives it the code want.
func requireRefused(t *testing.T, n Number, raw, clamped uint64) {
	t.Helper()
	_, ok := n.Code(raw)
	require.False(t, ok)
	n.Clamp = true
	code, ok := n.Code(raw)
	require.True(t, ok)
	require.Equal(t, clamped, code)
}

func requireNoValue(t *testing.T, n Number, code uint64) {
	t.Helper()
	_, ok := n.Value(code)
	require.False(t, ok)
}

func TestTheEndsOfAnIntegerRange(t *testing.T) {
	n := Number{Go: GoType{Signed, 2}, Format: wire.Format{Layout: wire.Bits, Width: 4}, Low: signed(-3), Span: 12, Bias: signed(-3)}
	requireCode(t, n, signed(-3), 0)
	requireCode(t, n, 9, 12)
	requireRefused(t, n, signed(-4), 0)
	requireRefused(t, n, 10, 12)
	requireNoValue(t, n, 13)
}

func TestTheEndsOfAList(t *testing.T) {
	n := Number{Go: GoType{Unsigned, 1}, Mode: Listed, List: []uint64{20, 10, 30}}
	requireCode(t, n, 30, 2)
	requireNoValue(t, n, 3)
	for raw, nearest := range map[uint64]uint64{9: 1, 14: 1, 15: 0, 25: 0, 26: 2, 31: 2} { // a tie goes to the first listed
		requireRefused(t, n, raw, nearest)
	}

	n.Mode, n.Format = Checked, wire.Format{Layout: wire.Bytes, Width: 8}
	requireCode(t, n, 30, 30)
	requireNoValue(t, n, 31)
}

func TestTheEndsOfAGrid(t *testing.T) {
	grid, err := NewGrid(-1, 4, 5, false, 8)
	require.NoError(t, err)
	n := Number{Go: GoType{Float, 8}, Mode: Quantised, Grid: grid, Bounded: true, Min: -1, Max: 4}
	requireCode(t, n, n.Go.Raw(-1), 0)
	requireCode(t, n, n.Go.Raw(4), 5)
	requireRefused(t, n, n.Go.Raw(math.Nextafter(-1, -2)), 0)
	requireRefused(t, n, n.Go.Raw(math.Nextafter(4, 5)), 5)
	requireNoValue(t, n, 6)

	n.Clamp = true
	_, ok := n.Code(n.Go.Raw(math.NaN()))
	require.False(t, ok, "clamp does not take a NaN")

	n.Grid, err = NewGrid(-1, 4, 5, true, 8)
	require.NoError(t, err)
	requireCode(t, n, n.Go.Raw(3), 4)
	requireNoValue(t, n, 5)
	require.Zero(t, n.Grid.WrappedCode(3.5), "the top of a circle is its start")
}

func TestTheEndsOfAHalf(t *testing.T) {
	n := Number{Go: GoType{Float, 4}, Mode: IEEE, Format: wire.Format{Layout: wire.Bytes, Width: 16}}
	requireCode(t, n, n.Go.Raw(65504), 0x7bff)
	requireCode(t, n, n.Go.Raw(math.Inf(1)), 0x7c00)
	code, ok := n.Code(n.Go.Raw(65519))
	require.True(t, ok)
	require.EqualValues(t, 0x7bff, code)
	requireRefused(t, n, n.Go.Raw(65520), 0x7bff) // which would round to infinity

	n.Finite = true
	requireRefused(t, n, n.Go.Raw(math.Inf(-1)), 0xfbff)
	requireNoValue(t, n, 0x7c00)
}

func TestTheLimitsOfNewGrid(t *testing.T) {
	type grid struct {
		min, max, steps float64
		goSize          uintptr
	}
	for _, tc := range []struct {
		allowed, refused grid
		says             string
	}{
		{grid{0, 1, 1, 8}, grid{1, 1, 1, 8}, "less than max"},
		{grid{0, 1, 1, 8}, grid{0, 1, 0, 8}, "1 to 2^32"},
		{grid{0, 1, 1 << 32, 8}, grid{0, 1, 1<<32 + 1, 8}, "1 to 2^32"},
		{grid{0, 1, 1<<23 - 1, 4}, grid{0, 1, 1 << 23, 4}, "finer than a float32"},
		{grid{1<<48 - 2, 1<<48 - 1, 1, 8}, grid{1<<48 - 1, 1 << 48, 1, 8}, "finer than a float64"},
		{grid{0, 0x1p-126, 1, 4}, grid{0, 0x1p-127, 1, 4}, "finer than a float32"},
		{grid{0, math.MaxFloat32, 2, 4}, grid{0, 0x1p128, 2, 4}, "too wide"},
		{grid{0, 0x1p1021, 2, 8}, grid{0, 0x1p1022, 2, 8}, "too wide"},
	} {
		_, err := NewGrid(tc.allowed.min, tc.allowed.max, tc.allowed.steps, false, tc.allowed.goSize)
		require.NoError(t, err, tc.allowed)
		_, err = NewGrid(tc.refused.min, tc.refused.max, tc.refused.steps, false, tc.refused.goSize)
		require.ErrorContains(t, err, tc.says, tc.refused)
	}
}

func TestTheLimitsOfARotation(t *testing.T) {
	// With 4 bits a component has the codes 0 to 14, and code 7+k stands for k/(7√2).
	// So the squares sum past 1 if those of the three k sum past 98.
	r := NewRotation(4)
	isValid := func(a, b, c uint64) bool { return r.Value(a<<2|b<<6|c<<10, new([4]float64)) }
	require.True(t, isValid(14, 7, 7))
	require.False(t, isValid(15, 7, 7))
	require.False(t, isValid(7, 15, 7))
	require.False(t, isValid(7, 7, 15))
	require.True(t, isValid(7+7, 7+6, 7+3))
	require.False(t, isValid(7+7, 7+7, 7+1))

	for first, want := range map[float64]bool{0: true, 1e-150: true, 1e-200: false, 1e150: true, 1e200: false, math.Inf(1): false} {
		_, ok := r.Code(&[4]float64{first})
		require.Equal(t, want, ok, first)
	}
}
