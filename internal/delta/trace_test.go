package delta_test

import (
	"errors"
	"fmt"
	"math/bits"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/conformance"
	"github.com/pkwire/pk/internal/delta"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/shapes"
)

func traceDelta(b *bind.Binding, data []byte, base any) (parts []engine.Part, result any, err error) {
	result, err = b.TraceDelta(data, base, delta.Watcher{Emit: func(p engine.Part) { parts = append(parts, p) }})
	return parts, result, err
}

func requireEachBitOnce(t *testing.T, data []byte, parts []engine.Part) {
	t.Helper()
	seen := make([]byte, len(data))
	for _, part := range parts {
		for _, piece := range part.Pieces {
			for i := piece.Index; i < piece.Index+piece.Len; i++ {
				require.Zero(t, seen[i]&piece.Mask, part.Path)
				seen[i] |= piece.Mask
			}
		}
	}
	require.Equal(t, slices.Repeat([]byte{0xff}, len(data)), seen)
}

// With a base, the tracer must account for every bit that the patcher takes. With none, it
// must give the same bits to the same fields, as far as it gets.
func TestTracesOfRandomTypes(t *testing.T) {
	registry := pk.NewRegistry()
	require.NoError(t, shapes.Register(registry))
	var readBlind, stoppedBlind int
	for i, subject := range slices.Concat(conformance.Mixed(3000, 80), conformance.Nested(3000, 60), conformance.Wide(3000, 10)) {
		shape := shapes.WithBallast(subject.Shape)
		settings := bind.Resolve(append([]pk.Option{pk.WithRegistry(registry)}, subject.Options...))
		dice := shapes.NewDice(uint64(i))
		drift := dice.Part(-2).Roll()
		first := shape.Value(dice)
		b, err := settings.Bind(first.Type().Elem(), bind.Alone)
		if err != nil {
			continue // Nothing can follow a type that takes the rest of its input.
		}
		t.Run(subject.Name, func(t *testing.T) {
			message, err := b.Append(nil, first.Interface())
			require.NoError(t, err)
			base := reflect.New(b.Type()).Interface()
			require.NoError(t, b.Unmarshal(message, base))

			for _, chance := range []float64{0, 0.05, 0.1, 0.4, 1} {
				data, err := b.AppendDelta(nil, first.Interface(), shape.Value(dice.Drifting(chance, drift)).Interface())
				require.NoError(t, err)
				parts, result, err := traceDelta(b, data, base)
				require.NoError(t, err)
				require.NotNil(t, result)
				requireEachBitOnce(t, data, parts)

				blind, _, err := traceDelta(b, data, nil)
				if errors.Is(err, delta.ErrNeedsBase) {
					stoppedBlind++
				} else {
					require.NoError(t, err)
					require.Len(t, blind, len(parts))
					readBlind++
				}
				for i, part := range blind {
					require.Equal(t, parts[i].Path, part.Path)
					require.Equal(t, parts[i].Pieces, part.Pieces)
				}

				for range 10 {
					damaged := shapes.Damage(drift, data)
					parts, _, err := traceDelta(b, damaged, base)
					require.Equal(t, b.UnmarshalDelta(damaged, base, reflect.New(b.Type()).Interface()), err)
					if err == nil {
						requireEachBitOnce(t, damaged, parts)
					}
					if parts, _, err := traceDelta(b, damaged, nil); err == nil {
						requireEachBitOnce(t, damaged, parts)
					}
				}
			}
		})
	}
	require.Greater(t, readBlind, 100)
	require.Greater(t, stoppedBlind, 100)
}

func TestATraceNamesFieldsAndValues(t *testing.T) {
	type unit struct {
		ID     uint8 `pk:"key"`
		Health uint8
	}
	type state struct {
		Ballast [4]uint64
		Round   uint8
		Units   []unit
	}
	b, err := bind.Resolve([]pk.Option{}).Bind(reflect.TypeFor[state](), bind.Alone)
	require.NoError(t, err)
	base := &state{Round: 9, Units: []unit{{1, 50}, {2, 60}}}
	data, err := b.AppendDelta(nil, base, &state{Round: 8, Units: []unit{{1, 50}, {2, 63}}})
	require.NoError(t, err)

	values := func(parts []engine.Part) (lines []string) {
		for _, part := range parts {
			size := 0
			for _, piece := range part.Pieces {
				size += piece.Len * bits.OnesCount8(piece.Mask)
			}
			if part.Role == engine.Value {
				lines = append(lines, fmt.Sprint(part.Path, " ", part.Text, " in ", size))
			}
		}
		return lines
	}
	// A difference of a byte is its size in 3 bits, and then the bits below the top of its zigzag.
	parts, _, err := traceDelta(b, data, base)
	require.NoError(t, err)
	require.Equal(t, []string{".Round 8 in 3", ".Units[1].Health 63 in 5"}, values(parts))

	parts, result, err := traceDelta(b, data, nil)
	require.ErrorIs(t, err, delta.ErrNeedsBase)
	require.ErrorContains(t, err, "state.Units")
	require.Nil(t, result)
	require.Equal(t, []string{".Round (code -1) in 3"}, values(parts))
}
