package desc_test

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/conformance"
	"github.com/pkwire/pk/internal/shapes"
)

// Each text is written from docs/formats/fingerprints.md, and each number is the start of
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
		b, err := bindtest.Bind(reflect.TypeOf(tc.value))
		require.NoError(t, err)
		require.Equal(t, tc.text, b.Schema.Canonical())
		require.Equal(t, tc.want, b.Fingerprint())
	}
}

func fingerprintOf(t require.TestingT, fields []reflect.StructField) uint64 {
	b, err := bindtest.Bind(reflect.StructOf(fields))
	require.NoError(t, err)
	return b.Fingerprint()
}

func TestFingerprintIgnoresWhatLeavesBytesAlone(t *testing.T) {
	type twin MoveChar
	type wFirst struct {
		W float32
		V [3]float32
	}
	type unrolled struct{ Next *chain }
	for _, pair := range [][2]any{
		{bindtest.Tagged("maxlen=5", ""), bindtest.Tagged("key", []byte{})},
		{bindtest.Tagged("int16,clamp", 0), bindtest.Tagged("", int16(0))},
		{struct{ A, B MoveChar }{}, struct {
			A MoveChar
			B twin
		}{}},
		{chain{}, unrolled{}},
		{bindtest.Tagged("quat32", pk.Quaternion{}), bindtest.Tagged("quat32", wFirst{})},
	} {
		of := func(v any) uint64 {
			return fingerprintOf(t, []reflect.StructField{{Name: "V", Type: reflect.TypeOf(v)}})
		}
		require.Equal(t, of(pair[0]), of(pair[1]), "%T", pair[0])
	}
	opaque := bindtest.RegistryWith[pk.Vector3](t, bindtest.Funcs[pk.Vector3]{})
	named := bindtest.RegistryWith[pk.Vector3](t, pk.Vector3Translator{})
	require.NotEqual(t, pk.MustCompile[pk.Vector3](pk.WithRegistry(opaque)).Fingerprint(), pk.MustCompile[pk.Vector3](pk.WithRegistry(named)).Fingerprint())
}

func TestAFingerprintFollowsBytesAndNotNames(t *testing.T) {
	edits := [][2]string{
		{"bits=7", "bits=8"}, {"int16", "uint16"}, {"int16", "int32"}, {"int16", "int16,be"},
		{"min=0,max=9", "min=0,max=10"}, {"min=0,max=99", "max=99,min=2"},
		{"default=2", "default=3"}, {"", "default=0"}, {"oneof=1|2", "oneof=2|1"},
	}
	holders := []any{0, []int{}, map[string]*int{}, struct{ X, Y int }{}}
	for i, around := range conformance.Nested(0, 3*len(edits)*len(holders)) {
		edit, holder := edits[i%len(edits)], holders[i%len(holders)]
		with := func(name, tag string) []reflect.StructField {
			return []reflect.StructField{
				{Name: name + "1", Type: around.Shape.Type},
				{Name: name + "2", Type: reflect.TypeOf(holder), Tag: shapes.Tag([]string{tag})},
				{Name: name + "3", Type: reflect.TypeFor[MoveChar]()},
			}
		}
		original := fingerprintOf(t, with("A", edit[0]))
		require.Equal(t, original, fingerprintOf(t, with("Renamed", edit[0])))
		require.NotEqual(t, original, fingerprintOf(t, with("A", edit[1])))
		swapped := with("A", edit[0])
		slices.Reverse(swapped[1:])
		require.NotEqual(t, original, fingerprintOf(t, swapped))
	}
}

func TestAFingerprintFollowsTheCodeOfACase(t *testing.T) {
	withCode := func(code uint64) uint64 {
		r := pk.NewRegistry()
		require.NoError(t, pk.RegisterUnionIn[any](r, pk.Case[Tile](code)))
		return pk.MustCompile[any](pk.WithRegistry(r)).Fingerprint()
	}
	require.NotEqual(t, withCode(1), withCode(2))
}
