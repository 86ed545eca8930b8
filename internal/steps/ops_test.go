package steps_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/shapes"
	"github.com/pkwire/pk/internal/testutil"
)

// The random types of package pk are deep, with valid values. These are wide, with
// runs of one op, and with the values at which an op hands over or declines.

type field struct {
	value any
	tag   string
}

var (
	// Every kind of cell is among these.
	simple = []field{
		{false, ""}, {false, "default=true"}, {uint8(0), ""}, {uint16(0), ""}, {int32(0), ""}, {int64(0), ""}, {[4]uint32{}, ""}, {[5]uint64{}, ""},
		{int16(0), "default=7"}, {uint8(0), "omitzero"}, {int8(0), "min=-3,max=99"}, {uint16(0), "bits=13,default=0"}, {int32(0), "min=0,max=99,clamp"},
		{int64(0), "bits=50"}, {uint32(0), "uvarint"}, {int64(0), "varint"}, {"", ""}, {"", "omitzero"}, {int16(0), "until=1"}, {"", "until=1"},
	}
	numbers = []field{
		{false, "bool"}, {uint8(0), ""}, {uint16(0), "be"}, {float32(0), "be"}, {int64(0), "be"}, {int32(0), "int16,be"}, {int32(0), "bits=24"},
		{int16(0), "min=0,max=200,clamp"}, {uint64(0), "bits=64"}, {uint8(0), "min=0,max=200"}, {uint16(0), "const=7,be"}, {float64(0), "float32,be"}, {float64(0), "finite,be"},
		{float32(0), "float16"}, {float64(0), "float16,be"},
	}
	others = []field{
		{float32(0), "varfloat16"}, {float64(0), "varfloat16"}, {float32(0), "min=0,max=99,bits=17,wrap"}, {float64(0), "min=-9,max=99,bits=30,clamp"},
		{uint8(0), "oneof=0|1|2|3|7,clamp"}, {float32(0), "oneof=0|1|2|0.5"}, {uint8(0), "flag"}, {time.Time{}, ""}, {[]byte{}, "cstring"}, {"", "len=uint16"},
		{pk.Quaternion{}, "quat32"}, {pk.Quaternion{}, "quat64"}, {[]uint8{}, "end=7,maxlen=5"}, {[]bool{}, ""}, {new(uint16), ""},
	}
)

// randomRecords returns a struct with one record, and a slice of those.
func randomRecords(r *rand.Rand) reflect.Type {
	var fields []reflect.StructField
	from := simple
	switch r.IntN(4) {
	case 0:
		from, fields = numbers, []reflect.StructField{{Name: "_", PkgPath: "steps", Type: reflect.TypeFor[struct{}](), Tag: `pk:"layout=be"`}}
	case 1:
		from = append(append(append(from[:0:0], simple...), numbers...), others...)
	}
	for range 1 + r.IntN(6) {
		f := from[r.IntN(len(from))]
		for range []int{1, 1, 1, 1, 2, 9}[r.IntN(6)] {
			fields = append(fields, reflect.StructField{Name: fmt.Sprint("F", len(fields)), Type: reflect.TypeOf(f.value), Tag: reflect.StructTag(`pk:"` + f.tag + `"`)})
		}
	}
	record := reflect.StructOf(append(fields, reflect.StructField{Name: "Last", Type: reflect.TypeFor[uint8]()}))
	return reflect.StructOf([]reflect.StructField{{Name: "One", Type: record}, {Name: "Many", Type: reflect.SliceOf(record)}})
}

// randomize gives v small values, and one time in odds any at all.
func randomize(r *rand.Rand, v reflect.Value, odds int) {
	whole, float, length := r.Int64N(2), float64(r.IntN(3)), r.IntN(5)
	if r.IntN(odds) == 0 {
		whole, length = int64(r.Uint64())>>r.IntN(64), r.IntN(80)
		float = []float64{math.NaN(), math.Inf(1), 1e-6, -0.3, 99, 200.7, 1e9, r.Float64()}[r.IntN(8)]
	}
	switch {
	case !v.CanSet():
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(whole, r.Int64N(2)*r.Int64N(1e9))))
	case v.CanInt():
		v.SetInt(whole)
	case v.CanUint():
		v.SetUint(uint64(whole))
	case v.CanFloat():
		v.SetFloat(float)
	case v.Kind() == reflect.Bool:
		v.SetBool(whole > 0)
	case v.Kind() == reflect.String:
		v.SetString(strings.Repeat("abcdefg", 20)[r.IntN(2):][:length])
	case v.Kind() == reflect.Pointer:
		if whole != 0 {
			v.Set(reflect.New(v.Type().Elem()))
			randomize(r, v.Elem(), odds)
		}
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			randomize(r, v.Field(i), odds)
		}
	default:
		if v.Kind() == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), min(length, 12), 12))
		}
		for i := range v.Len() {
			randomize(r, v.Index(i), odds)
		}
	}
}

func TestEveryOpDoesWhatTheGeneralPathDoes(t *testing.T) {
	r, valid := rand.New(rand.NewPCG(1, 2)), 0
	for range 1500 {
		typ, settings := randomRecords(r), bind.Resolve([]pk.Option{})
		fast, err := settings.Bind(typ, bind.Alone)
		require.NoError(t, err)
		settings.General = true
		general, err := settings.Bind(typ, bind.Alone)
		require.NoError(t, err)

		used := reflect.New(typ)
		for _, odds := range []int{2, 5, 20, 20, 100} {
			sent := reflect.New(typ)
			randomize(r, sent.Elem(), odds)
			want, refusal := general.Append(nil, sent.Interface())
			buffer, free := testutil.Guarded(r.IntN(2*len(want)+300), true)
			got, err := fast.Append(buffer[:0], sent.Interface())
			require.Equal(t, []any{string(want), fmt.Sprint(refusal)}, []any{string(got), fmt.Sprint(err)}, typ)
			if free(); err != nil {
				continue
			}
			valid++
			require.False(t, fast.Declines(sent.Interface(), want), typ)
			for _, data := range [][]byte{want, want, shapes.Damage(r, want), shapes.Damage(r, want), want[:r.IntN(len(want))]} {
				fresh := reflect.New(typ)
				input, free := testutil.Guarded(len(data), true)
				copy(input, data)
				refusal, err = general.Unmarshal(data, fresh.Interface()), fast.Unmarshal(input, used.Interface())
				require.Equal(t, fmt.Sprint(refusal), fmt.Sprint(err), typ)
				require.True(t, err != nil || shapes.Identical(fresh, used), "%v: %+v, and not %+v", typ, used, fresh)
				free()
			}
		}
	}
	require.Greater(t, valid, 4000)
}
