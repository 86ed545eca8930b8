package corpus

import (
	"math"
	"time"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/shapes"
)

// This file is what the random types leave out: names, recursion, and the rarer tags.

// A Team has named values. Its comment tries to end itself: */ </summary> <b> & \u000a
type Team uint8

// The teams.
const (
	TeamRed Team = iota + 1 // goes first
	TeamBlue
)

// A Mood is a string with named values.
type Mood string

// The moods.
const (
	Calm  Mood = "calm"
	Angry Mood = "\"angry\"\n${x}</script>"
)

// A Serial is an enumeration of 64 bits.
type Serial int64

// NoSerial is the least.
const NoSerial Serial = math.MinInt64

// A Tree holds itself in every way.
type Tree struct {
	Next     *Tree
	Children []Tree
	ByName   map[string]*Tree
	Weight   int8 `pk:"default=3"`
}

// A Map takes a name of JavaScript's, and has fields that take others.
type Map struct {
	Map, Class, Default, Constructor, Encode, Decode, Equals, Object, String, Error, R, W, V, At uint8

	URLPath string `pk:"default=a\"\\b"`
	Ünïcode bool
}

// A Cell is the key of a map.
type Cell struct {
	X    int16
	Name string
}

// Keys has each kind of key.
type Keys struct {
	Texts   map[string]uint8
	Cells   map[Cell]string
	Numbers map[int64]bool
	Teams   map[Team][]Team
	Flags   map[bool]struct{}
	Pairs   map[[2]uint8]int8
}

// Nils has two kinds of nil.
type Nils struct {
	Twice  **uint8
	Figure *shapes.Figure
	Place  *pk.Vector3 `pk:"float16"`
	Text   *string     `pk:"default=x"`
	List   *[]int16
}

// Geometry has vectors and rotations.
type Geometry struct {
	At       pk.Vector3    `pk:"min=-512|0|-512,max=512|64|512,step=0.01"`
	Velocity pk.Vector2    `pk:"float16,default=0"`
	Turn     pk.Quaternion `pk:"quat32,default=identity"`
	Fine     pk.Quaternion `pk:"quat64,omitzero"`
	Plain    pk.Quaternion
	Corner   [3]float32                   `pk:"min=0|-1|0,max=1|1|9,bits=7,default=0"`
	Path     []pk.Vector2                 `pk:"min=0,max=100,bits=12"`
	Wide     float64                      `pk:"min=0,max=1000000,step=0.00025"`
	OffGrid  float32                      `pk:"min=0,max=1,bits=2,default=0.4"`
	Widened  float32                      `pk:"float64"`
	Big      float32                      `pk:"float32,be"`
	Tiles    struct{ Row, Col int64 }     `pk:"min=0,max=99"`
	Reversed struct{ W, X, Y, Z float64 } `pk:"quat,bits=12"`
}

// Rare has what is left.
type Rare struct {
	Team    Team `pk:"bits=3"`
	Mood    Mood
	Serial  Serial `pk:"varint"`
	When    time.Time
	Never   time.Time `pk:"omitzero"`
	Wait    time.Duration
	Kind    string `pk:"oneof=a|b,omitzero"`
	Outside uint8  `pk:"min=5,max=9,omitzero"`
	Inner   struct {
		Level uint8 `pk:"default=7"`
	} `pk:"omitzero"`
	Magic   uint16  `pk:"const=513"`
	Word    [2]byte `pk:"const=ok"`
	Far     uint64  `pk:"min=18446744073709551000,max=18446744073709551615"`
	Raw     []byte  `pk:"count=3"`
	Long    string  `pk:"len=uint16be"`
	Many    [40]bool
	Nothing struct{}
	On      bool
	Rough   shapes.Rough `pk:"if=On"`
}

// Omitted makes a client need the zero value of each type whose translators supply one.
type Omitted struct {
	Rough shapes.Rough     `pk:"omitzero"`
	List  shapes.RoughList `pk:"omitzero"`
}

// A Tail is text that ends where its input does.
type Tail struct {
	Text string `pk:"count=rest,maxlen=9"`
}

// Samples are bit fields that end where their input does.
type Samples struct {
	Stereo bool
	Levels []int16 `pk:"count=rest,bits=12,maxlen=4"`
}

// Cells are structs that end where their input does.
type Cells struct {
	List []Cell `pk:"count=rest"`
}

func declared() []any {
	leaf := &Tree{Weight: 1}
	figure := shapes.Figure(shapes.Heap{nil, shapes.Disc{Radius: 2}})
	return []any{
		&Tree{Next: &Tree{Next: leaf}, Children: []Tree{{Weight: 3}, {Children: []Tree{*leaf}}}, ByName: map[string]*Tree{"a": leaf, "b": nil}},
		&Map{Map: 1, Class: 2, Default: 3, Constructor: 4, Encode: 5, At: 6, URLPath: `a"\b`, Ünïcode: true},
		&Keys{
			Texts:   map[string]uint8{"\uff5e": 1, "\U0001f600": 2, "__proto__": 3, "": 4},
			Cells:   map[Cell]string{{256, "a"}: "x", {1, "a"}: "y", {1, "b"}: ""},
			Numbers: map[int64]bool{math.MinInt64: true, 9: false, 10: true, -1: true},
			Teams:   map[Team][]Team{TeamBlue: {TeamRed, 200}, 77: nil},
			Flags:   map[bool]struct{}{true: {}, false: {}},
			Pairs:   map[[2]uint8]int8{{1, 2}: 1, {0, 9}: -1},
		},
		&Nils{Twice: new(new(uint8(3))), Figure: &figure, Place: &pk.Vector3{X: 1}, Text: new("x"), List: &[]int16{1}},
		&Geometry{At: pk.Vector3{X: 1.005, Y: 2, Z: -3}, Turn: pk.Quaternion{X: 0.6, W: -0.8}, Path: []pk.Vector2{{X: 3, Y: 99}}, Wide: 999999.1234, OffGrid: 0.4, Widened: 1},
		&Rare{Team: TeamRed, Mood: Angry, Serial: NoSerial, When: time.Unix(-5, 999999999), Wait: time.Hour, Magic: 513, Word: [2]byte{'o', 'k'}, Far: math.MaxUint64, Raw: []byte{1, 2, 3}, On: true},
		&Omitted{Rough: shapes.NewRough(6)},
		&Tail{"the end"},
		&Samples{true, []int16{1, -2, 3, 2047}},
		&Cells{[]Cell{{1, "a"}, {2, ""}, {3, "bc"}}},
		&[]Cell{{1, "a"}},
		new(Team(5)),
		&[2]Medley{{N: 200, F: 0.3, Text: "é"}, {N: 1, F: 1}},
	}
}
