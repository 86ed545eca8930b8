//go:build !nopkgen

package sample

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/conformance"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/testutil"
)

// This file is about code that calls marshal methods, where its message is part of another.

// A guest has a translator, which sends its Login as a part.
type guest struct{ login Login }

func withGuests(t *testing.T) pk.Option {
	return pk.WithRegistry(bindtest.RegistryWith[guest](t, bindtest.Funcs[guest]{
		To: func(w *pk.Writer, g guest) {
			pk.Write(w, g.login)
			w.Align() // so that the next guest starts on a byte too
		},
		From: func(r *pk.Reader) guest {
			defer r.Align()
			return guest{pk.Read[Login](r)}
		},
	}))
}

// requireAsGeneral requires that work has the outcome that it has on the general path.
func requireAsGeneral(t *testing.T, work func(path pk.Option) []any) {
	t.Helper()
	require.Equal(t, fmt.Sprint(work(conformance.General())), fmt.Sprint(work(nil)))
}

func TestAPartMayFollowABit(t *testing.T) {
	requireAsGeneral(t, func(path pk.Option) []any {
		w := pk.NewWriter(nil, path)
		w.WriteBool(true)
		pk.Write(w, Login{Level: 12})
		w.WriteUint8(0) // so that a reader which overlooks the open flag byte does not run out of input
		r := pk.NewReader(w.Bytes(), path)
		return []any{w.Bytes(), r.ReadBool(), pk.Read[Login](r), r.ReadUint8(), r.Finish()}
	})
}

func TestAPartKeepsToTheLimitsOfItsMessage(t *testing.T) {
	registry, sent := withGuests(t), []guest{{login}, {login}}
	message, err := pk.MustCompile[[]guest](registry).Append(nil, &sent)
	require.NoError(t, err)
	tryWithin := func(limits pk.Limits) (decodeErr error) {
		requireAsGeneral(t, func(path pk.Option) []any {
			codec := pk.MustCompile[[]guest](registry, path, pk.WithLimits(limits))
			_, encodeErr := codec.Append(nil, &sent)
			decodeErr = codec.Unmarshal(message, new([]guest))
			return []any{encodeErr, decodeErr}
		})
		return decodeErr
	}
	// The slice, the translator and the badges each take a level.
	require.ErrorIs(t, tryWithin(pk.Limits{Depth: 2}), pk.ErrLimit)
	require.NoError(t, tryWithin(pk.Limits{Depth: 3}))

	for memory := 1; tryWithin(pk.Limits{Memory: memory, MemoryPerByte: -1}) != nil; memory++ {
		require.Less(t, memory, 1000)
	}
}

func TestAPartLeavesTheInputThatLaterElementsNeed(t *testing.T) {
	registry, sent := withGuests(t), slices.Repeat([]guest{{Login{Level: 1, Badges: []Badge{{}}}}}, 12)
	message, err := pk.MustCompile[[]guest](registry).Append(nil, &sent)
	require.NoError(t, err)
	for cut := range message {
		requireAsGeneral(t, func(path pk.Option) []any {
			return []any{pk.MustCompile[[]guest](registry, path).Unmarshal(message[:cut], new([]guest))}
		})
	}
}

func TestAPartThatIsDeclinedLeavesNothingToTheNext(t *testing.T) {
	// No buffer that is kept has room for the first.
	huge := Login{Level: 1, Badges: []Badge{{"gold"}, {strings.Repeat("x", 1<<20)}}}
	invalid := Login{Badge: Badge{"tin"}, Level: 51}
	puts.Store(0)
	requireAsGeneral(t, func(path pk.Option) []any {
		BadgeCalls = 0
		w := pk.NewWriter(nil, path)
		for _, part := range []Login{huge, login, invalid} {
			pk.Write(w, part)
			w.Align()
		}
		return []any{w.Err(), BadgeCalls}
	})
	require.EqualValues(t, 1, puts.Load())
}

func TestTheErrorOfAMethodDoesNotReachTheNextMessage(t *testing.T) {
	message := bindtest.Marshal(t, login)
	require.ErrorIs(t, pk.Unmarshal([]byte("\x06forged"), new(Login)), ErrForged)
	require.NoError(t, pk.NewDecoder(testutil.CutAt(message, 2)).Decode(new(Login)))
}

func TestATraceSeesEveryField(t *testing.T) {
	message := bindtest.Marshal(t, login)
	requireAsGeneral(t, func(path pk.Option) (paths []any) {
		_, err := bindtest.Of[Login](t, path).Trace(message, "", func(part engine.Part) { paths = append(paths, part.Path) })
		require.NoError(t, err)
		return paths
	})
}
