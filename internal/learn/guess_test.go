package learn_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/learn"
)

// The numbers here are worked out from docs/formats/learned-worlds.md.

func TestInputs(t *testing.T) {
	step := learn.Step{Older: []uint32{2, 0}, Base: []uint32{255, math.MaxUint32}, Misses: []int32{-9, 0}, Span: 5, Gap: 7}
	signed := learn.Rule{Flip: 128, Zero: 128}
	for kind, want := range map[learn.InputKind]int64{
		learn.One: 16, learn.Span: 80, learn.Value: -16, learn.ValueBySpan: -80, learn.Miss: -144,
		learn.Trend: -34, // 16 × −3 × 5 / 7 is −34.3
	} {
		require.Equal(t, want, learn.Input{Kind: kind}.Of(&step, &signed, 8), kind)
	}
	require.Equal(t, int64(1<<36), learn.Input{Kind: learn.ValueBySpan, Mark: 1}.Of(&step, &learn.Rule{}, 32))
	require.Equal(t, int64(-1<<36), learn.Input{Kind: learn.ValueBySpan, Mark: 1}.Of(&step, &learn.Rule{Flip: math.MaxUint32, Zero: math.MaxUint32}, 32))
}

func TestAGuessRoundsHalvesUp(t *testing.T) {
	half := learn.Rule{Weight: 1, Shift: 1}
	for x, want := range map[int64]int32{15: 0, 16: 1, -16: 0, -17: -1} {
		require.Equal(t, want, int32(half.GuessFrom(x)), x)
	}
}

func TestAContextReachesItsCut(t *testing.T) {
	rule := learn.Rule{Cuts: []uint32{9, 4}}
	for x, want := range map[int64]int{63: 0, 64: 1, -64: 1, 143: 1, 144: 2} {
		require.Equal(t, want, rule.TableFor(x), x)
	}
}

func TestTicksAreHeldWithinTheirBounds(t *testing.T) {
	require.Equal(t, []uint8{1, 63, 64, 64, 64, 3}, []uint8{
		learn.Ticks(5, 5), learn.Ticks(0, 63), learn.Ticks(0, 64), learn.Ticks(0, 65), learn.Ticks(1, 0), learn.Ticks(math.MaxUint32, 2),
	})
}
