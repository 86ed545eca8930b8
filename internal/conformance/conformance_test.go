package conformance_test

import (
	"math/rand/v2"
	"net/netip"
	"testing"
	"time"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/conformance"
	"github.com/pkwire/pk/internal/shapes"
)

// The tests of steps, engine and delta run the suite on other random types.

func TestMixedTypes(t *testing.T) {
	conformance.Run(t, conformance.Builtin, conformance.Mixed(0, 80)...)
}

func TestNestedTypes(t *testing.T) {
	conformance.Run(t, conformance.Builtin, conformance.Nested(0, 30)...)
}

func TestWideTypes(t *testing.T) { conformance.Run(t, conformance.Builtin, conformance.Wide(0, 30)...) }

func TestDeclaredTypes(t *testing.T) { conformance.Run(t, conformance.Builtin, declared()...) }

type (
	// whole is a message that is all of its value's memory.
	whole struct{ A, B, C, D, E uint32 }

	// tiny is the same, in less than a word.
	tiny struct{ A, B, C uint8 }

	// padded is a message that is only the start of its value's memory.
	padded struct {
		A uint32
		B uint8
	}

	tile struct {
		Graphic int16 `pk:"default=0"`
		Layer   int16
		Light   int32 `pk:"default=-1"`
		Solid   bool
		Clear   bool `pk:"default=true"`
	}

	unit struct {
		ID   uint32 `pk:"key"`
		Life uint8  `pk:"min=0,max=100"`
	}

	// trailing ends where its input does.
	trailing struct {
		Kind uint8  `pk:"min=1,max=5"`
		Rest []byte `pk:"count=rest,maxlen=9"`
	}

	// samples ends where its input does, with elements of one size.
	samples struct {
		Stereo bool
		Levels []int16 `pk:"count=rest,maxlen=9"`
	}

	// tiling does so with elements that differ in size, and share flag bytes.
	tiling struct {
		Wraps bool
		Tiles []tile `pk:"count=rest,maxlen=5"`
	}

	// everything has a field of each kind, and holds itself.
	everything struct {
		Tiles    []tile `pk:"align"`
		Bools    []bool
		Count    int
		Level    int           `pk:"min=1,max=100,omitzero"`
		Angle    float32       `pk:"min=0,max=360,step=8,wrap"`
		Half     float64       `pk:"varfloat16,finite"`
		Rotation pk.Quaternion `pk:"quat,bits=6,default=identity"`
		Team     string        `pk:"oneof=red|green|blue,default=red"`
		Names    []string      `pk:"maxlen=4|8"`
		Motto    string        `pk:"cstring"`
		Data     []byte        `pk:"len=uint16,be"`
		Scores   map[string]*int8
		Units    []unit
		Figure   shapes.Figure
		At       time.Time
		Addr     netip.Addr
		Wear     shapes.RoughList
		Next     *everything
		Resting  bool
		Speed    int16 `pk:"if=!Resting"`
		Width    uint8
		Cells    []int8  `pk:"count=Width*Width"`
		Path     []int16 `pk:"end=255"`
		Plain    plainPart
	}

	plainPart struct {
		_         struct{} `pk:"layout=be"`
		_         uint8    `pk:"const=7"`
		High, Low uint8    `pk:"bits=4"`
		_         [2]byte
		Name      string `pk:"count=4"`
	}
)

func randomTile(r *rand.Rand) tile {
	return tile{int16(r.IntN(2)), int16(r.Uint32()), r.Int32N(2) - 1, r.IntN(2) == 0, r.IntN(2) == 0}
}

func randomEverything(r *rand.Rand) everything {
	identity := pk.Quaternion{W: 1}
	units := []unit{{1, 2}, {3, 4}, {5, uint8(r.IntN(9))}}
	r.Shuffle(len(units), func(i, j int) { units[i], units[j] = units[j], units[i] })
	return everything{
		Tiles: []tile{randomTile(r), randomTile(r)}, Bools: make([]bool, r.IntN(20)), Count: -r.IntN(300), Level: r.IntN(3),
		Half: 1.5, Rotation: identity, Team: "blue", Names: []string{"a", "bc"}[r.IntN(2):], Motto: "hi", Data: []byte{1},
		Scores: map[string]*int8{"a": nil, "bcd"[r.IntN(3):]: new(int8)}, Units: units[r.IntN(2):],
		Figure: shapes.Heap{shapes.Disc{Radius: uint8(r.IntN(2))}, &shapes.Crate{}},
		At:     time.Unix(r.Int64N(9), 2).UTC(), Addr: netip.IPv6Loopback(),
		Next:  &everything{Team: "red", Rotation: identity, Count: r.IntN(2)},
		Speed: 3, Width: 1, Cells: []int8{4}, Path: []int16{5}, Plain: plainPart{High: 6, Name: "ab"},
	}
}

// declared returns the types that also meet the generic entry points.
func declared() []conformance.Subject {
	return []conformance.Subject{
		conformance.Declared(randomEverything),
		conformance.Declared(randomTile),
		conformance.Declared(func(r *rand.Rand) whole { return whole{A: r.Uint32(), C: 3, E: r.Uint32()} }),
		conformance.Declared(func(r *rand.Rand) tiny { return tiny{1, 2, uint8(r.Uint32())} }),
		conformance.Declared(func(r *rand.Rand) padded { return padded{r.Uint32(), uint8(r.Uint32())} }),
		conformance.Declared(func(r *rand.Rand) unit { return unit{r.Uint32(), uint8(r.IntN(101))} }),
		conformance.Declared(func(r *rand.Rand) samples { return samples{true, []int16{1, -2, int16(r.IntN(3))}[r.IntN(4):]} }),
		conformance.Declared(func(r *rand.Rand) tiling { return tiling{true, []tile{randomTile(r), {}, randomTile(r)}[r.IntN(4):]} }),
		conformance.Declared(func(r *rand.Rand) trailing { return trailing{2, []byte("abc")[r.IntN(3):]} }),
	}
}
