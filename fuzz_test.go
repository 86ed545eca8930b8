package pk_test

import (
	"image"
	"net/netip"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/shapes"
)

// everything has a field of each kind.
type everything struct {
	Tile     Tile
	Moves    []MoveChar `pk:"align"`
	Bools    []bool
	Count    int
	Level    int           `pk:"min=1,max=100,omitzero"`
	Angle    float32       `pk:"min=0,max=360,step=7,wrap"`
	Half     float64       `pk:"varfloat16,finite"`
	Rotation pk.Quaternion `pk:"quat,bits=6,default=identity"`
	Team     string        `pk:"oneof=red|green|blue,default=red"`
	Names    []string      `pk:"maxlen=4|8"`
	Motto    string        `pk:"cstring"`
	Data     []byte        `pk:"len=uint16,be"`
	Scores   map[string]*int8
	Units    []unit
	Shape    Shape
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

type plainPart struct {
	_         struct{} `pk:"layout=be"`
	_         uint8    `pk:"const=7"`
	High, Low uint8    `pk:"bits=4"`
	_         [2]byte
	Name      string `pk:"count=4"`
}

func fullEverything() everything {
	return everything{
		Tile{1, 2, 3, true, false}, []MoveChar{{1, 2, 3, 4, true}}, make([]bool, 19), -300, 50, 0, 1.5,
		pk.Quaternion{X: 1}, "blue", []string{"a", "bc"}, "hi", []byte{1}, map[string]*int8{"a": nil, "b": new(int8)},
		[]unit{{1, 2}, {3, 4}, {5, 6}}, Group{Circle{1}, &Box{}}, time.Unix(1, 2).UTC(), netip.IPv6Loopback(), shapes.RoughList{},
		&everything{Team: "red"}, false, 3, 1, []int8{4}, []int16{5}, plainPart{High: 6, Name: "ab"},
	}
}

func FuzzUnmarshal(f *testing.F) {
	values := []any{fullEverything(), everything{Team: "red"}}
	for _, g := range goldens() {
		values = append(values, g.value)
	}
	for i, v := range values {
		data, err := pk.Marshal(v)
		require.NoError(f, err)
		f.Add(uint8(i), data)
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		if int(which) >= len(values) {
			which = 0
		}
		b, err := pk.Bind(reflect.TypeOf(values[which]))
		require.NoError(t, err)
		if got, err := requireSamePaths(t, b, data); err == nil {
			again, err := pk.Marshal(got.Interface())
			require.NoError(t, err, "what was accepted can be sent on")
			require.NoError(t, pk.Unmarshal(again, got.Interface()))
		}
	})
}

func FuzzUnmarshalDelta(f *testing.F) {
	codec, sent := pk.MustCompile[everything](), fullEverything()
	moved, emptied := fullEverything(), everything{Team: "red", Data: make([]byte, 50)}
	moved.Units, moved.Motto, moved.Next.Count = []unit{{5, 7}, {9, 9}, {1, 2}}, "ho", 4
	moved.Scores, moved.Shape = map[string]*int8{"b": ptr[int8](1), "c": nil}, Group{Circle{2}}
	for _, v := range []*everything{&sent, &moved, &emptied} {
		delta, err := codec.AppendDelta(nil, &sent, v)
		require.NoError(f, err)
		f.Add(delta)
	}
	base, _ := viaWhole(f, codec, &sent)
	before, _ := viaWhole(f, codec, &sent)
	f.Fuzz(func(t *testing.T, delta []byte) {
		got := *base
		if err := codec.UnmarshalDelta(delta, base, &got); err != nil {
			require.ErrorAs(t, err, new(*pk.Error))
		} else {
			_, err = codec.AppendDelta(nil, base, &got)
			require.NoError(t, err, "what was accepted can be sent on")
		}
		requireIdentical(t, reflect.ValueOf(before), reflect.ValueOf(base))
	})
}

func FuzzTag(f *testing.F) {
	values := []any{
		true, int8(1), uint64(1), 1, float32(1), 1.0, "a", []byte("a"), []string{"a"}, map[string][]int16{"a": {1}},
		ptr(1), [3]float32{1, 1, 1}, image.Pt(1, 1), pk.Quaternion{W: 1}, []Tile{{}}, time.Time{}, shapes.Rough{}, []Shape{nil},
	}
	for i, tag := range []string{
		"bool,flag,default=true", "int8,min=-1,max=0x10,clamp", "bits=64,since=1,until=9", "oneof=1|2|3,default=2,key",
		"min=0,max=360,step=0.5,wrap", "varfloat16,finite,default=-0", "cstring,maxlen=4,default=a", "bytes,len=uint16,be,omitzero",
		"maxlen=8|32", "len=uint8|uint32,int32", "uvarint,default=1", "min=0|0|0,max=1|2|3,bits=4|5|6", "bits=4|5",
		"quat,bits=9,default=identity", "align", "omitzero", "defualt=0", "-",
		"if=V", "const=1", "uint8,min=1,max=9,check", "const=1", "pad=3", "binary", "count=3", "count=rest", "end=255",
	} {
		f.Add(uint8(i), `json:"v" pk:"`+tag+`"`)
	}
	f.Fuzz(func(t *testing.T, which uint8, tag string) {
		field := reflect.ValueOf(values[int(which)%len(values)])
		v := reflect.New(reflect.StructOf([]reflect.StructField{{Name: "V", Type: field.Type(), Tag: reflect.StructTag(tag)}}))
		v.Elem().Field(0).Set(field)
		r := pk.NewRegistry() // so that no plan outlives its run
		require.NoError(t, registerTestTypes(r))
		b, err := pk.Bind(v.Type().Elem(), pk.WithRegistry(r))
		if err != nil {
			requireError(t, err, pk.ErrType, "V")
			return
		}
		data, err := b.Append(make([]byte, 0, 64), v.Interface())
		if err != nil {
			require.ErrorIs(t, err, pk.ErrRange)
			return
		}
		_, err = requireSamePaths(t, b, data)
		require.NoError(t, err)
		if most, bounded := b.Schema.MaxBytes(); bounded {
			require.LessOrEqual(t, len(data), most)
		}
		require.NotZero(t, b.Fingerprint())
	})
}
