package pk_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/shapes"
)

func TestMaxSize(t *testing.T) {
	const unbounded = -1
	for want, values := range map[int][]any{
		0:         {struct{}{}},
		2:         {tagged("align", [2]flagPair{}), tagged("uvarint", uint8(0)), tagged("", new(uint8))},
		3:         {tagged("varfloat16", 0.0), tagged("cstring,maxlen=2", ""), tagged("maxlen=9", []bool{})},
		5:         {MoveChar{}, tagged("maxlen=2", map[uint8]uint8{})},
		9:         {Tile{}, tagged("maxlen=2|3", []string{})},
		15:        {time.Time{}},
		256:       {tagged("len=uint8", "")},
		unbounded: {"", chain{}, shapes.Rough{}, tagged("maxlen=2", []string{}), tagged[Shape]("", nil)},
	} {
		for _, v := range values {
			b, err := pk.Bind(reflect.TypeOf(v))
			require.NoError(t, err)
			size, bounded := b.Schema.MaxBytes()
			require.Equal(t, []any{max(want, 0), want != unbounded}, []any{size, bounded}, "%T", v)
		}
	}

	r := registryWith[pk.Vector3](t, pk.Vector3Translator{})
	require.NoError(t, pk.RegisterUnionIn[any](r, pk.Case[uint8](1), pk.Case[PhysicsState](200)))
	size, bounded := pk.MustCompile[any](pk.WithRegistry(r)).MaxSize()
	require.True(t, bounded)
	require.Equal(t, 2+48, size)
}

func TestMaxBytes(t *testing.T) {
	type Item struct {
		ID   uint16
		Name string `pk:"maxlen=20"`
	}
	type Bag struct {
		Owner Item
		Items []Item `pk:"maxlen=2"`
	}
	type Open struct {
		Bag   Bag
		Notes []struct{ Text string } `pk:"maxlen=3"`
	}
	_, err := pk.Compile[Bag](pk.MaxBytes(70))
	require.NoError(t, err)
	_, err = pk.Compile[Bag](pk.MaxBytes(69))
	requireError(t, err, pk.ErrType, "Bag.Items")
	require.ErrorContains(t, err, "can take 70 bytes")
	_, err = pk.Compile[Open](pk.MaxBytes(525))
	requireError(t, err, pk.ErrType, "Open.Notes[].Text")
	require.ErrorContains(t, err, "give it a maxlen")
}

type (
	playerV1 struct {
		Alive bool
		Mana  uint8
		Level uint8
	}
	playerV3 struct {
		Admin bool `pk:"since=2"`
		Alive bool
		Mana  uint8      `pk:"until=3"`
		Speed uint8      `pk:"since=2,default=5"`
		Scale pk.Vector2 `pk:"since=3,default=1|2"`
		Home  Tile       `pk:"since=3"`
		Pets  []struct {
			Age uint8 `pk:"since=3"`
		} `pk:"since=3"`
		Level uint8
	}
)

func TestVersions(t *testing.T) {
	v := playerV3{Admin: true, Alive: true, Mana: 7, Speed: 6, Scale: pk.Vector2{X: 1, Y: 2}, Home: Tile{Light: -1, CanSeePast: true}, Level: 9}
	absent := playerV3{Alive: true, Mana: 7, Speed: 5, Scale: v.Scale, Level: 9}
	middle, newest := absent, v
	middle.Admin, middle.Speed, newest.Mana = true, 6, 0
	for _, tc := range []struct {
		option pk.Option
		bytes  string
		want   playerV3
	}{
		{pk.Version(1), "01 07 09", absent},
		{pk.Version(2), "07 07 06 09", middle},
		{pk.Version(3), "07 06 00 00 09", newest},
		{pk.Version(99), "07 06 00 00 09", newest},
		{nil, "07 06 00 00 09", newest},
	} {
		codec := pk.MustCompile[playerV3](tc.option)
		data, err := codec.Append(nil, &v)
		require.NoError(t, err)
		require.Equal(t, unhex(tc.bytes), data)
		got := v
		require.NoError(t, codec.Unmarshal(data, &got))
		require.Equal(t, tc.want, got)
	}
	require.Equal(t, pk.MustCompile[playerV1]().Fingerprint(), pk.MustCompile[playerV3](pk.Version(1)).Fingerprint())
	_, err := pk.Compile[playerV3](pk.Version(-1))
	require.ErrorIs(t, err, pk.ErrType)
}

func TestVersionsOfUnionCases(t *testing.T) {
	r := pk.NewRegistry()
	require.NoError(t, pk.RegisterUnionIn[Shape](r, pk.Case[Circle](1).Until(2), pk.Case[Blob](2).Since(2)))
	old, current := pk.MustCompile[Shape](pk.WithRegistry(r), pk.Version(1)), pk.MustCompile[Shape](pk.WithRegistry(r))
	var got Shape
	require.NoError(t, old.Unmarshal(unhex("01 04"), &got))
	require.ErrorIs(t, current.Unmarshal(unhex("01 04"), &got), pk.ErrInvalid)
	require.NoError(t, current.Unmarshal(unhex("02"), &got))
	_, err := old.Append(nil, &got)
	require.ErrorIs(t, err, pk.ErrRange)
}

func TestVersionReachesTranslators(t *testing.T) {
	r := registryWith[toggle](t, funcs[toggle]{to: func(w *pk.Writer, _ toggle) {
		w.WriteUint8(uint8(w.Version()))
		pk.Write(w, playerV3{Mana: 7})
	}})
	data, err := pk.MustCompile[toggle](pk.WithRegistry(r), pk.Version(1)).Append(nil, &toggle{})
	require.NoError(t, err)
	require.Equal(t, unhex("01 00 07 00"), data)
}

// Each text is written from docs/versions.md, and each number is the start of
// what sha256sum makes of its text.
func TestFingerprintsArePinned(t *testing.T) {
	for _, tc := range []struct {
		value any
		text  string
		want  uint64
	}{
		{Tile{}, `struct{int16,default=0;int16,default=0;int32,default=-1;bool,default=false,flag;bool,default=true,flag}`, 0xfbe2e6f628aca7a1},
		{MoveChar{}, `struct{int16;uint8;uint8;uint,bits=7;bool,bits=1}`, 0x18d6fb0719387abd},
		{PhysicsState{}, `struct{struct{float32;float32;float32};#1;#1;#1}`, 0x9c1d26dc7f6ab68b},
		{chain{}, `struct{pointer{#0}}`, 0x51ff8f738ddc5fef},
		{[]Shape{}, `slice{union,codes=1|2|300{struct{uint8};#0;struct{bool,default=false,flag;uint16}}}`, 0x4f12b570ada75123},
		{struct {
			A float32            `pk:"min=-40,max=40,bits=8,default=0.1"`
			B float64            `pk:"min=0,max=360,step=0.5,wrap"`
			C int                `pk:"min=1,max=100"`
			D [2]string          `pk:"oneof=a b|é"`
			E map[uint]time.Time `pk:"len=uint16,be,omitzero,maxlen=9"`
			F pk.Quaternion      `pk:"quat32,default=identity,align"`
			G nameless
		}{}, `struct{float,min=-40,max=40,steps=254,default=0.10000000149011612;float,min=0,max=360,steps=720,wrap;int,min=1,max=100,bits=7;array,count=2{string,oneof="a\x20b"|"\xc3\xa9"};map,len=uint16,be,omitzero{uvarint;time};quat,bits=10,default=identity,align;translated}`, 0xd0c6f7b2a6c4d252},
	} {
		b, err := pk.Bind(reflect.TypeOf(tc.value))
		require.NoError(t, err)
		require.Equal(t, tc.text, b.Schema.Canonical())
		require.Equal(t, tc.want, b.Fingerprint())
	}
}

func fingerprintOf(t require.TestingT, fields []reflect.StructField) uint64 {
	b, err := pk.Bind(reflect.StructOf(fields))
	require.NoError(t, err)
	return b.Fingerprint()
}

func TestPropertyFingerprintFollowsBytesAndNotNames(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		around := shapes.Struct(t, 3).Type
		n := rapid.IntRange(2, 20).Draw(t, "n")
		edit := pick(t,
			[2]string{fmt.Sprint("bits=", n), fmt.Sprint("bits=", n+1)},
			[2]string{"int16", "uint16"}, [2]string{"int16", "int32"}, [2]string{"int16", "int16,be"},
			[2]string{fmt.Sprint("min=0,max=", n), fmt.Sprint("min=0,max=", n+1)},
			[2]string{"min=0,max=99", fmt.Sprint("max=99,min=", n)},
			[2]string{fmt.Sprint("default=", n), fmt.Sprint("default=", n+1)},
			[2]string{"", "default=0"}, [2]string{"oneof=1|2", "oneof=2|1"})
		holder := pick(t, reflect.TypeFor[int](), reflect.TypeFor[[]int](), reflect.TypeFor[map[string]*int](), reflect.TypeFor[struct{ X, Y int }]())
		with := func(name, tag string) []reflect.StructField {
			return []reflect.StructField{
				{Name: name + "1", Type: around},
				{Name: name + "2", Type: holder, Tag: reflect.StructTag(`pk:"` + tag + `"`)},
				{Name: name + "3", Type: reflect.TypeFor[MoveChar]()},
			}
		}
		original := fingerprintOf(t, with("A", edit[0]))
		require.Equal(t, original, fingerprintOf(t, with("Renamed", edit[0])))
		require.NotEqual(t, original, fingerprintOf(t, with("A", edit[1])))
		swapped := with("A", edit[0])
		slices.Reverse(swapped[1:])
		require.NotEqual(t, original, fingerprintOf(t, swapped))

		asCase := func(code uint64) uint64 {
			r := pk.NewRegistry()
			require.NoError(t, registerTestTypes(r))
			require.NoError(t, pk.RegisterUnionIn[any](r, pk.CaseOf(code, around)))
			return pk.MustCompile[any](pk.WithRegistry(r)).Fingerprint()
		}
		require.NotEqual(t, asCase(uint64(n)), asCase(uint64(n)+1))
	})
}

func TestFingerprintIgnoresWhatLeavesBytesAlone(t *testing.T) {
	type twin MoveChar
	type unrolled struct{ Next *chain }
	for _, pair := range [][2]any{
		{tagged("maxlen=5", ""), tagged("key", []byte{})},
		{tagged("int16,clamp", 0), tagged("", int16(0))},
		{struct{ A, B MoveChar }{}, struct {
			A MoveChar
			B twin
		}{}},
		{chain{}, unrolled{}},
		{tagged("quat32", pk.Quaternion{}), tagged("quat32", wFirst{})},
	} {
		of := func(v any) uint64 {
			return fingerprintOf(t, []reflect.StructField{{Name: "V", Type: reflect.TypeOf(v)}})
		}
		require.Equal(t, of(pair[0]), of(pair[1]), "%T", pair[0])
	}
	opaque := registryWith[pk.Vector3](t, funcs[pk.Vector3]{})
	named := registryWith[pk.Vector3](t, pk.Vector3Translator{})
	require.NotEqual(t, pk.MustCompile[pk.Vector3](pk.WithRegistry(opaque)).Fingerprint(), pk.MustCompile[pk.Vector3](pk.WithRegistry(named)).Fingerprint())
}
