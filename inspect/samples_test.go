package inspect_test

import (
	"bytes"
	"fmt"
	"image"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/inspect"
	"github.com/pkwire/pk/internal/gamedata"
	"github.com/pkwire/pk/internal/testutil"
)

func TestProfile(t *testing.T) {
	type Pet struct {
		Age   *uint8 `pk:"default=1"`
		Marks []uint16
	}
	one, two := uint8(1), uint8(2)
	p, err := inspect.ProfileOf([]Pet{{nil, []uint16{1, 2}}, {&one, nil}, {&two, nil}})
	require.NoError(t, err)
	require.Equal(t, &inspect.Profile{Samples: 3, Bytes: 6 + 2 + 3, Fields: []inspect.Spending{
		{Path: "Pet.Marks[]", Bits: 32},
		{Path: "Pet.Marks", Bits: 24},
		{Path: "(unused)", Bits: 7 + 6 + 6},
		{Path: "Pet.Age", Bits: 1 + 2 + 10, Hits: 2, Chances: 3},
	}}, p)
}

func TestBadSamples(t *testing.T) {
	type Score struct {
		Points int `pk:"min=0,max=9"`
	}
	_, err := inspect.ProfileOf([]Score{{1}, {10}})
	require.ErrorContains(t, err, "sample 1: pk: Score.Points")
	_, err = inspect.Suggest([]Score{{1}, {10}})
	require.ErrorIs(t, err, pk.ErrRange)
	_, err = inspect.ProfileOf([]Score{})
	require.ErrorContains(t, err, "no samples")
	_, err = inspect.Suggest([]Score{})
	require.ErrorContains(t, err, "no samples")
}

func declarations(suggestions []inspect.Suggestion) (lines []string) {
	for _, s := range suggestions {
		lines = append(lines, s.Declaration)
	}
	return lines
}

func TestSuggestions(t *testing.T) {
	type Stats struct{ Kills uint32 }
	type Unit struct {
		Team   string `json:"team" pk:"maxlen=9"`
		Health uint8  `pk:"min=0,max=100"`
		Cell   image.Point
		Drift  pk.Vector3
		Stats  Stats
		Noise  float32
		Later  uint8 `pk:"since=2"`
		Titles map[string]uint8
	}
	units := make([]Unit, 800)
	for i := range units {
		units[i] = Unit{
			Team: []string{"red", "red", "blue", "green"}[i%4], Health: 100, Cell: image.Pt(i%16, i%15),
			Stats: Stats{uint32(i % 128)}, Noise: float32(i), Later: 9, Titles: map[string]uint8{"a": 3},
		}
	}
	advice, err := inspect.Suggest(units)
	require.NoError(t, err)
	require.Equal(t, []inspect.Suggestion{
		{"Unit.Drift", "omitzero", "Drift pk.Vector3 `pk:\"omitzero\"`", 800 * 95 / 8},
		{"Stats.Kills", "uvarint", "Kills uint32 `pk:\"uvarint\"`", 800 * 3},
		{"Unit.Team", "maxlen=9,default=red", "Team string `json:\"team\" pk:\"maxlen=9,default=red\"`", 400*4 - 100},
		{"Unit.Titles", "default=3", "Titles map[string]uint8 `pk:\"default=3\"`", 700},
		{"Unit.Health", "min=0,max=100,default=100", "Health uint8 `pk:\"min=0,max=100,default=100\"`", 600},
	}, advice.Safe)
	require.ElementsMatch(t, []string{
		"Team string `json:\"team\" pk:\"oneof=red|blue|green,maxlen=9\"`",
		"Cell image.Point `pk:\"min=0,max=15\"`",
		"Kills uint32 `pk:\"bits=7\"`",
		"Later uint8 `pk:\"bits=4,since=2\"`",
	}, declarations(advice.Narrowing))
}

func TestTextThatATagCannotSpellIsNotSuggested(t *testing.T) {
	type Chat struct{ Text string }
	for _, text := range []string{"a,b", "`", "\x1b[2J", `"`, "a|b", " a"} {
		advice, err := inspect.Suggest(slices.Repeat([]Chat{{text}}, 100))
		require.NoError(t, err)
		require.Contains(t, advice.String(), "No tag was found", "%q", text)
	}
}

// The tags are pasted into a new type, which Marshal then encodes.
func TestSavingsAreReal(t *testing.T) {
	tiles := gamedata.GenerateTiles()
	advice, err := inspect.Suggest(tiles)
	require.NoError(t, err)
	require.Len(t, advice.Safe, 5)

	fields, size := reflect.VisibleFields(reflect.TypeFor[gamedata.Tile]()), advice.Bytes
	for _, suggestions := range [][]inspect.Suggestion{advice.Safe, advice.Narrowing} {
		for _, s := range suggestions {
			i := slices.IndexFunc(fields, func(f reflect.StructField) bool { return "Tile."+f.Name == s.Field })
			fields[i].Tag, size = reflect.StructTag(`pk:"`+s.Tag+`"`), size-s.Saved
		}
		pasted := reflect.MakeSlice(reflect.SliceOf(reflect.StructOf(fields)), len(tiles), len(tiles))
		for i, tile := range tiles {
			pasted.Index(i).Set(reflect.ValueOf(tile).Convert(pasted.Type().Elem()))
		}
		data, err := pk.Marshal(pasted.Interface())
		require.NoError(t, err)
		require.Len(t, data, size)
	}
}

func ExampleProfileOf() {
	profile, _ := inspect.ProfileOf([]Tile{{Graphic1: 8, Light: -1}, {Light: -1, CanWalkOn: true}})
	fmt.Print(profile)
	// Output:
	// Field            Bits a sample  Share  Default hit
	// Tile.Graphic1    9.00           56.2%  50.0%
	// (unused)         3.00           18.8%
	// Tile.Graphic2    1.00           6.2%   100.0%
	// Tile.Light       1.00           6.2%   100.0%
	// Tile.CanWalkOn   1.00           6.2%   50.0%
	// Tile.CanSeePast  1.00           6.2%   0.0%
	// 2 samples, 2.00 bytes each
}

func ExampleSuggest() {
	type Shot struct{ Weapon uint32 }
	shots := make([]Shot, 80)
	for i := range shots {
		shots[i].Weapon = uint32(i % 8)
	}
	advice, _ := inspect.Suggest(shots)
	fmt.Print(advice)
	// Output:
	// // 80 samples take 321 bytes, 4.01 each.
	//
	// // These accept every value.
	// Weapon uint32 `pk:"uvarint"`  // Shot.Weapon saves 240 bytes
	// // With them: 81 bytes, 1.01 each.
	//
	// // WARNING: these refuse values that are unlike the samples. Widen them to what the game allows.
	// Weapon uint32 `pk:"bits=3"`  // Shot.Weapon saves 50 bytes
	// // With them: 31 bytes, 0.39 each.
}

func TestCostGrowsInLineWithTheInput(t *testing.T) {
	type nest struct{ In []nest }
	deep := append(bytes.Repeat([]byte{1}, 1400), 0)
	require.Less(t, testutil.Allocated(func() {
		dump := inspect.Dump[nest](deep, pk.WithLimits(pk.Limits{Depth: 2000}))
		require.NoError(t, dump.Err)
		require.NotEmpty(t, dump.String())
	}), uint64(20<<20))

	type ten struct{ A, B, C, D, E, F, G, H, I, J int32 }
	type many struct {
		A0, B0, C0, D0, E0, F0, G0, H0, I0, J0, A1, B1, C1, D1, E1, F1, G1, H1, I1, J1, A2, B2, C2, D2, E2, F2, G2, H2, I2, J2 int32
		A3, B3, C3, D3, E3, F3, G3, H3, I3, J3, A4, B4, C4, D4, E4, F4, G4, H4, I4, J4, A5, B5, C5, D5, E5, F5, G5, H5, I5, J5 int32
	}
	few := testutil.Allocated(func() { _, _ = inspect.Suggest(make([]ten, 50)) })
	require.Less(t, testutil.Allocated(func() {
		advice, err := inspect.Suggest(make([]many, 50))
		require.NoError(t, err)
		require.Len(t, advice.Safe, 60)
	}), 9*few)
}
