//go:build !nopkgen

package sample

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/conformance"
	"github.com/pkwire/pk/internal/testutil"
)

func TestEveryVersionConforms(t *testing.T) {
	for seed := range uint64(4) {
		for _, v := range Values(rand.New(rand.NewPCG(seed, 1))) {
			for _, version := range []int{1, 2} {
				t.Run(fmt.Sprintf("%T %d %d", v, version, seed), func(t *testing.T) {
					conformance.GeneratedValue(t, v, pk.WithRegistry(Registry), pk.Version(version))
				})
			}
		}
	}
}

// The usual values are done in line, and these lie on both sides of where that stops.
func TestTimesAndHalvesConformAtTheirEdges(t *testing.T) {
	var matches []Match
	for _, seconds := range []int64{1 << 27, 1 << 32, 1 << 34, math.MaxInt64/1_000_000_000 + 1, math.MaxInt64/1000 + 1} {
		for _, moment := range []time.Time{time.Unix(seconds-1, 1), time.Unix(seconds, 0), time.Unix(-seconds, 0), time.Unix(-seconds-1, 0)} {
			matches = append(matches, Match{Began: moment}, Match{Ends: moment}, Match{Paused: moment})
		}
	}
	for _, wide := range []float64{1e-7, 65519, 65520, math.Inf(-1), math.NaN()} {
		v := float32(wide)
		matches = append(matches, Match{Wind: v}, Match{Gust: v}, Match{Bodies: []body{{Speed: v}}})
	}
	for _, match := range matches {
		match.Cells = []byte{0}
		conformance.Value(t, conformance.Generated, &match, pk.WithRegistry(Registry))
	}
}

func TestAFlagByteIsFullWhenItIsComparedWithTheEndByte(t *testing.T) {
	b, err := bindtest.Bind(reflect.TypeFor[Trail]())
	require.NoError(t, err)
	require.True(t, b.IsGenerated())

	_, err = pk.Marshal(Trail{[]footstep{{Print: footprint{Low: 7, High: 30}}}})
	require.NoError(t, err)
	_, err = pk.Marshal(Trail{[]footstep{{Print: footprint{Low: 7, High: 31}}}})
	require.ErrorIs(t, err, pk.ErrRange)
}

func TestEncodingAllocatesNothing(t *testing.T) {
	match, _ := Values(rand.New(rand.NewPCG(1, 1)))[1].(*Match)
	for i := range int32(100) {
		match.Scores[i*i] = 1
		match.Teams[fmt.Sprint("team ", i)] = Pair[uint8, *int16]{}
	}
	codec, buffer := pk.MustCompile[Match](pk.WithRegistry(Registry)), make([]byte, 0, 4096)
	testutil.RequireAllocs(t, 0, func() {
		if _, err := codec.Append(buffer, match); err != nil {
			t.Fatal(err)
		}
	})
}

func TestADeclineCallsNoMethodAgain(t *testing.T) {
	outcome := func(login Login, input []byte, option pk.Option) string {
		codec := pk.MustCompile[Login](option)
		BadgeCalls = 0
		message, encodeErr := codec.Append(nil, &login)
		encodeCalls := BadgeCalls
		decodeErr := codec.Unmarshal(input, new(Login))
		return fmt.Sprintln(string(message), encodeErr, encodeCalls, decodeErr, BadgeCalls)
	}
	long := strings.Repeat("x", 1<<20) // which is more than any buffer that is kept
	for name, c := range map[string]struct {
		login Login
		input string
	}{
		"a later field is out of range": {Login{Badge: Badge{"gold"}, Level: 51}, "\x04gold\x00\x3f\x00"},
		"a method fails":                {Login{Level: 1, Badges: []Badge{{"gold"}, {"forged"}}}, "\x04gold\x00\x00\x01\x06forged"},
		"a method panics":               {Login{Level: 1, Badges: []Badge{{"gold"}, {"cursed"}}}, "\x04gold\x00\x00\x01\x06cursed"},
		"there is too little room":      {Login{Level: 1, Badges: []Badge{{"gold"}, {long}, {"tin"}}}, "\x04gold\x00\x00\x02\x03tin\x09"},
	} {
		require.Equal(t, outcome(c.login, []byte(c.input), conformance.General()), outcome(c.login, []byte(c.input), nil), name)
	}
}

func TestWhatIsLeftIsReportedWithItsReason(t *testing.T) {
	source, err := os.ReadFile("pk_gen.go")
	require.NoError(t, err)
	var report []string
	for _, line := range strings.Split(string(source), "\n") {
		if note, ok := strings.CutPrefix(strings.TrimSpace(line), "//   - "); ok {
			report = append(report, note)
		}
	}
	require.Equal(t, []string{
		"Trade.Price: it has a translator.",
		"Trade.Offers[]: it has a translator.",
		"Trade.Stall: it has a conversion, which pk must call.",
		"all of Board, because of Board.Tiles: its keys are neither integers nor strings.",
	}, report)

	b, err := bindtest.Bind(reflect.TypeFor[Board](), pk.WithRegistry(Registry))
	require.NoError(t, err)
	require.False(t, b.IsGenerated())
}
