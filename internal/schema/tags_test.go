package schema_test

import (
	"image"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/conformance"
	"github.com/pkwire/pk/internal/shapes"
)

type Tile struct {
	Graphic1   int16 `pk:"int16,default=0"`
	Graphic2   int16 `pk:"int16,default=0"`
	Light      int32 `pk:"int32,default=-1"`
	CanWalkOn  bool  `pk:"bool,flag"`
	CanSeePast bool  `pk:"bool,flag,default=true"`
}

type hidden struct{ Shown uint8 }

func init() {
	if err := shapes.Register(pk.DefaultRegistry()); err != nil {
		panic(err)
	}
}

func TestTagErrors(t *testing.T) {
	type list []list
	for _, tc := range []struct {
		value any
		says  string
	}{
		{bindtest.Tagged("float32", 0), "write varint"},
		{bindtest.Tagged("int8", ""), "write string"},
		{bindtest.Tagged("string", 0), "does not apply"},
		{bindtest.Tagged("bits=65", 0), "give 1 to 64"},
		{bindtest.Tagged("bits=2", false), "write bits=1"},
		{bindtest.Tagged("bits=1,default=true", false), "keep one"},
		{bindtest.Tagged("default=yes", false), "true or false"},
		{bindtest.Tagged("flag", 0.0), "does not apply to a float"},
		{bindtest.Tagged("flag,bits=3", 0), "a flag is one header bit"},
		{bindtest.Tagged("flag,default=2", 0), "within 0 to 1"},
		{bindtest.Tagged("min=1", 0), "add the other"},
		{bindtest.Tagged("min=1,max=1", 0), "less than max"},
		{bindtest.Tagged("min=0,max=256", uint8(0)), "give 0 to 255"},
		{bindtest.Tagged("min=0,max=255,bits=7", 0), "give 8 to 64"},
		{bindtest.Tagged("min=0,max=1.5", 0), "not an integer"},
		{bindtest.Tagged("min=1,max=5,default=0,clamp", 0), "within 1 to 5"},
		{bindtest.Tagged("default=256", uint8(0)), "0 to 255"},
		{bindtest.Tagged("default=NaN", 0.0), "not a finite"},
		{bindtest.Tagged("default=0,omitzero", 0), "keep one"},
		{bindtest.Tagged("step=0", 0), "give 1 to"},
		{bindtest.Tagged("step=1s", 0), "only a time.Duration takes a unit"},
		{bindtest.Tagged("step=100", time.Second), "give it a unit"},
		{bindtest.Tagged("min=0s,max=7d", time.Second), "7d is not a duration"},
		{bindtest.Tagged("min=0,max=25,step=10", 0), "write 20 in its place"},
		{bindtest.Tagged("step=1s,default=1200ms", time.Second), "write 1s"},
		{bindtest.Tagged("uint8,min=0,max=2560,step=10,check", 0), "give a wider TYPE"},
		{bindtest.Tagged("step=7ms", time.Time{}), "neither divides a second"},
		{bindtest.Tagged("uint32", time.Time{}), "such as step=1s"},
		{bindtest.Tagged("count=rest,bits=7", []uint16{}), "8 bits or more"},
		{bindtest.Tagged("bits=8", 0.0), "add min and max"},
		{bindtest.Tagged("min=0,max=1,bits=1", 0.0), "give 2 to 32"},
		{bindtest.Tagged("min=0,max=1,bits=8,step=1", 0.0), "keep one"},
		{bindtest.Tagged("min=0,max=1,step=0", 0.0), "above zero"},
		{bindtest.Tagged("min=0,max=1,step=1e-10", 0.0), "1 to 2^32"},
		{bindtest.Tagged("min=0,max=1,bits=24", float32(0)), "finer than a float32"},
		{bindtest.Tagged("min=0,max=1e308,bits=8", 0.0), "too wide"},
		{bindtest.Tagged("min=0,max=1,wrap", 0.0), "for quantised floats"},
		{bindtest.Tagged("norm8,wrap,clamp", 0.0), "keep one"},
		{bindtest.Tagged("norm8,bits=9", 0.0), "norm8 means"},
		{bindtest.Tagged("min=0,max=1,bits=8,wrap,default=2", 0.0), "outside min and max"},
		{bindtest.Tagged("float16,min=0,max=1,bits=8", 0.0), "an encoding of its own"},
		{bindtest.Tagged("oneof=1", 0), "two values or more"},
		{bindtest.Tagged("oneof=1|0x1", 0), "twice"},
		{bindtest.Tagged("oneof=1|2,min=0,max=3", 0), "do not apply to oneof"},
		{bindtest.Tagged("oneof=a|b,default=c", ""), "not in oneof"},
		{bindtest.Tagged("finite", 0), "does not apply to an integer"},
		{bindtest.Tagged("be", 0), "fixed-width"},
		{bindtest.Tagged("be", ""), "does not apply"},
		{bindtest.Tagged("len=int8", ""), "not a length prefix"},
		{bindtest.Tagged("len=uint8", 0), "one per slice, map or string"},
		{bindtest.Tagged("maxlen=1|2", ""), "one per slice, map or string"},
		{bindtest.Tagged("maxlen=-1", ""), "not a length"},
		{bindtest.Tagged("maxlen=1,default=ab", ""), "longer than"},
		{bindtest.Tagged("cstring,len=uint8", ""), "no length prefix"},
		{bindtest.Tagged("align", []int{}), "put it on a struct"},
		{bindtest.Tagged("int16", Tile{}), "tag its fields instead"},
		{bindtest.Tagged("default=0", time.Time{}), "does not apply to a time.Time"},
		{bindtest.Tagged("int16", list{}), "holds no value"},
		{bindtest.Tagged("bits=1|2|3", image.Point{}), "3 entries for 2"},
		{bindtest.Tagged("bits=1|2", []int{}), "2 entries for 1"},
		{bindtest.Tagged("quat32", pk.Vector3{}), "four floats"},
		{bindtest.Tagged("quat", pk.Quaternion{}), "add bits=N"},
		{bindtest.Tagged("quat,bits=21", pk.Quaternion{}), "give 4 to 20"},
		{bindtest.Tagged("quat32,bits=9", pk.Quaternion{}), "write quat,bits=9"},
		{bindtest.Tagged("quat32,default=0", pk.Quaternion{}), "default=identity"},
		{bindtest.Tagged("since=x", 0), "not a version"},
		{bindtest.Tagged("since=2,until=2", 0), "less than until"},
		{bindtest.Tagged("until=0", 0), "no version"},
		{bindtest.Tagged("key", 0.0), "a key cannot hold floats"},
	} {
		_, err := pk.Marshal(tc.value)
		require.ErrorContains(t, err, tc.says, "%T", tc.value)
		bindtest.RequireError(t, err, pk.ErrType, "V")
	}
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
		{struct{ M map[shapes.Figure]int }{}, "M"},
		{struct{ S [][0]int }{}, "S"},
		{struct{ Lock *sync.Mutex }{}, "Lock"},
		{struct{ I unregistered }{}, "I"},
		{struct{ V struct{ *hidden } }{}, "V"},
	} {
		_, err := pk.Marshal(tc.value)
		bindtest.RequireError(t, err, pk.ErrType, tc.path)
	}
}

func TestMistakesInForeignTags(t *testing.T) {
	field := func(name, tag string, v any) reflect.StructField {
		return reflect.StructField{Name: name, Type: reflect.TypeOf(v), Tag: shapes.Tag([]string{tag})}
	}
	plain := reflect.StructField{Name: "_", PkgPath: "test", Type: reflect.TypeFor[struct{}](), Tag: `pk:"layout=le"`}
	for advice, fields := range map[string][]reflect.StructField{
		"declare it earlier":   {field("A", "if=B", 1), field("B", "", true)},
		"name an earlier one":  {field("A", "count=N", "")},
		"case-sensitive":       {field("N", "", 1), field("A", "count=n", "")},
		"same since and until": {field("N", "until=2", 1), field("A", "if=N", 1)},
		"must be last":         {field("A", "count=rest", ""), field("B", "", 1)},
		"is not a count":       {field("N", "", 1), field("A", "count=N+N", "")},
		"multiplies by 0":      {field("N", "", 1), field("A", "count=N*0", "")},
		"0 to 2147483647":      {field("N", "", 1), field("A", "count=N+2147483648", "")},
		"subtract less":        {field("N", "", uint8(1)), field("A", "count=N-256", "")},
		"a whole byte":         {field("A", "end=0", []Tile{})},
		"fill whole bytes":     {plain, field("A", "bits=3", 1)},
		"no header":            {plain, field("A", "default=1", uint8(1))},
		"give it a TYPE":       {plain, field("A", "", 1)},
		"case with code 0":     {{Name: "A", Type: reflect.TypeFor[shapes.Signal]()}},
	} {
		_, err := bindtest.Bind(reflect.StructOf(fields))
		require.ErrorIs(t, err, pk.ErrType)
		require.ErrorContains(t, err, advice)
	}
}

func FuzzTag(f *testing.F) {
	values := []any{
		true, int8(1), uint64(1), 1, float32(1), 1.0, "a", []byte("a"), []string{"a"}, map[string][]int16{"a": {1}},
		bindtest.Ptr(1), [3]float32{1, 1, 1}, image.Pt(1, 1), pk.Quaternion{W: 1}, []Tile{{}}, time.Time{}, shapes.Rough{}, []shapes.Figure{nil},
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
		require.NoError(t, shapes.Register(r))
		b, err := bindtest.Bind(v.Type().Elem(), pk.WithRegistry(r))
		if err != nil {
			bindtest.RequireError(t, err, pk.ErrType, "V")
			return
		}
		conformance.Value(t, conformance.Builtin, v.Interface())
		require.NotZero(t, b.Fingerprint())
	})
}
