package pk_test

import (
	"image"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
)

func TestTagErrors(t *testing.T) {
	type list []list
	for _, tc := range []struct {
		value any
		says  string
	}{
		{tagged("defualt=0", 0), `did you mean "default"?`},
		{tagged("omitempty", 0), `did you mean "omitzero"?`},
		{tagged("zzzzzz", 0), "give a TYPE"},
		{tagged("default=0,int16", 0), "int16 is a TYPE"},
		{tagged("int16,", 0), "stray comma"},
		{tagged("-,flag", 0), "nothing can follow"},
		{tagged("flag,FLAG", false), "given twice"},
		{tagged("flag=1", false), "takes no value"},
		{tagged("bits", 0), "needs a value"},
		{withRawTag(`pk:int16`, 0), "malformed"},
		{withRawTag(`pk: "int16"`, 0), "malformed"},
		{withRawTag(`json:x pk:"int16"`, 0), "malformed"},
		{withRawTag(`json:"x",pk:"int16"`, 0), "would hide"},
		{withRawTag(`pk:"int16" pk:"int8"`, 0), "two pk keys"},
		{tagged("float32", 0), "write varint"},
		{tagged("int8", ""), "write string"},
		{tagged("string", 0), "does not apply"},
		{tagged("bits=65", 0), "give 1 to 64"},
		{tagged("bits=2", false), "write bits=1"},
		{tagged("bits=1,default=true", false), "keep one"},
		{tagged("default=yes", false), "true or false"},
		{tagged("flag", 0.0), "does not apply to a float"},
		{tagged("flag,bits=3", 0), "a flag is one header bit"},
		{tagged("flag,default=2", 0), "within 0 to 1"},
		{tagged("min=1", 0), "add the other"},
		{tagged("min=1,max=1", 0), "less than max"},
		{tagged("min=0,max=256", uint8(0)), "give 0 to 255"},
		{tagged("min=0,max=255,bits=7", 0), "give 8 to 64"},
		{tagged("min=0,max=1.5", 0), "not an integer"},
		{tagged("min=1,max=5,default=0,clamp", 0), "within 1 to 5"},
		{tagged("default=256", uint8(0)), "0 to 255"},
		{tagged("default=NaN", 0.0), "not a finite"},
		{tagged("default=0,omitzero", 0), "keep one"},
		{tagged("step=1", 0), "does not apply to an integer"},
		{tagged("bits=8", 0.0), "add min and max"},
		{tagged("min=0,max=1,bits=1", 0.0), "give 2 to 32"},
		{tagged("min=0,max=1,bits=8,step=1", 0.0), "keep one"},
		{tagged("min=0,max=1,step=0", 0.0), "above zero"},
		{tagged("min=0,max=1,step=1e-10", 0.0), "1 to 2^32"},
		{tagged("min=0,max=1,bits=24", float32(0)), "finer than a float32"},
		{tagged("min=0,max=1e308,bits=8", 0.0), "too wide"},
		{tagged("min=0,max=1,wrap", 0.0), "for quantised floats"},
		{tagged("norm8,wrap,clamp", 0.0), "keep one"},
		{tagged("norm8,bits=9", 0.0), "norm8 means"},
		{tagged("min=0,max=1,bits=8,wrap,default=2", 0.0), "outside min and max"},
		{tagged("float16,min=0,max=1,bits=8", 0.0), "an encoding of its own"},
		{tagged("oneof=1", 0), "two values or more"},
		{tagged("oneof=1|0x1", 0), "twice"},
		{tagged("oneof=1|2,min=0,max=3", 0), "do not apply to oneof"},
		{tagged("oneof=a|b,default=c", ""), "not in oneof"},
		{tagged("finite", 0), "does not apply to an integer"},
		{tagged("be", 0), "fixed-width"},
		{tagged("be", ""), "does not apply"},
		{tagged("len=int8", ""), "not a length prefix"},
		{tagged("len=uint8", 0), "one per slice, map or string"},
		{tagged("maxlen=1|2", ""), "one per slice, map or string"},
		{tagged("maxlen=-1", ""), "not a length"},
		{tagged("maxlen=1,default=ab", ""), "longer than"},
		{tagged("cstring,len=uint8", ""), "no length prefix"},
		{tagged("align", []int{}), "put it on a struct"},
		{tagged("int16", Tile{}), "tag its fields instead"},
		{tagged("default=0", time.Time{}), "does not apply to a time.Time"},
		{tagged("int16", list{}), "holds no value"},
		{tagged("bits=1|2|3", image.Point{}), "3 entries for 2"},
		{tagged("bits=1|2", []int{}), "2 entries for 1"},
		{tagged("quat32", pk.Vector3{}), "four floats"},
		{tagged("quat", pk.Quaternion{}), "add bits=N"},
		{tagged("quat,bits=21", pk.Quaternion{}), "give 4 to 20"},
		{tagged("quat32,bits=9", pk.Quaternion{}), "write quat,bits=9"},
		{tagged("quat32,default=0", pk.Quaternion{}), "default=identity"},
		{tagged("since=x", 0), "not a version"},
		{tagged("since=2,until=2", 0), "less than until"},
		{tagged("until=0", 0), "no version"},
		{tagged("key", 0.0), "a key cannot hold floats"},
	} {
		_, err := pk.Marshal(tc.value)
		require.ErrorContains(t, err, tc.says, "%T", tc.value)
		requireError(t, err, pk.ErrType, "V")
	}
}

func TestTagErrorNamesStructFieldAndFix(t *testing.T) {
	type Stats struct {
		Level int `pk:"defualt=0"`
	}
	type Player struct{ Stats []Stats }
	_, err := pk.Compile[Player]()
	require.EqualError(t, err, "pk: Player.Stats.Level: unusable type: field Level of Stats, "+
		"tagged `pk:\"defualt=0\"`: unknown item \"defualt\"; did you mean \"default\"?")
	require.Panics(t, func() { pk.MustCompile[Player]() })
}

func TestTagErrorsBetweenFields(t *testing.T) {
	_, err := pk.Marshal(struct {
		n int `pk:"int16"`
		M int
	}{})
	require.ErrorContains(t, err, "export it")
	_, err = pk.Marshal(struct {
		A, B int `pk:"key"`
	}{})
	require.ErrorContains(t, err, "has a key already")
}

func TestHarmlessTags(t *testing.T) {
	for _, v := range []any{
		withRawTag("  ", uint8(1)), withRawTag("not a tag", uint8(1)), withRawTag(`json:"v" npk:"x"`, uint8(1)),
		tagged("", uint8(1)), tagged("byte,be", uint8(1)), tagged("flag", true), tagged("flag,min=0,max=1", 1),
		tagged("flag,oneof=0|1", 1), tagged("oneof=a|b,bits=1", "b"), tagged("norm8,min=0,max=1,bits=8,finite", 0.004),
	} {
		require.Equal(t, []byte{1}, marshal(t, v), "%T", v)
	}
}

func TestTypesWithNoEncoding(t *testing.T) {
	type unregistered interface{ nothing() }
	for _, tc := range []struct {
		value any
		path  string
	}{
		{struct{ C chan int }{}, "C"},
		{struct{ F []func() }{}, "F[]"},
		{struct{ C complex64 }{}, "C"},
		{struct{ U uintptr }{}, "U"},
		{struct{ M map[float32]int }{}, "M"},
		{struct{ M map[*int]int }{}, "M"},
		{struct{ M map[pk.Vector2]int }{}, "M"},
		{struct{ M map[Shape]int }{}, "M"},
		{struct{ S [][0]int }{}, "S"},
		{struct{ Lock *sync.Mutex }{}, "Lock"},
		{struct{ I unregistered }{}, "I"},
		{struct{ V struct{ *hidden } }{}, "V"},
	} {
		_, err := pk.Marshal(tc.value)
		requireError(t, err, pk.ErrType, tc.path)
	}
}
