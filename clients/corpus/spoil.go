package corpus

import (
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
)

// parts returns all within v that can be set, maps' values and unions' aside.
func parts(v reflect.Value) (all []reflect.Value) {
	if v.CanSet() {
		all = append(all, v)
	}
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			all = append(all, parts(v.Elem())...)
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			all = append(all, parts(v.Index(i))...)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			all = append(all, parts(v.Field(i))...)
		}
	}
	return all
}

func anyOf[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// spoil gives a part of what v points to a value that its tag may refuse. With foreign, that may be
// one that only Go can hold: a NaN with a payload, or a string that is not UTF-8.
func spoil(r *rand.Rand, v reflect.Value, foreign bool) {
	switch part := anyOf(r, parts(v.Elem())...); {
	case part.CanInt():
		part.SetInt(anyOf(r, int64(r.Uint64())>>r.IntN(64), part.Int()+1, part.Int()-1, math.MinInt64>>(64-part.Type().Bits())))
	case part.CanUint():
		part.SetUint(anyOf(r, r.Uint64()>>r.IntN(64), part.Uint()+1, part.Uint()-1, math.MaxUint64))
	case part.CanFloat() && foreign && r.IntN(2) == 0:
		part.SetFloat(math.Float64frombits(anyOf[uint64](r, 0xfff8000000000000, 0x7ffc123400000000)))
	case part.CanFloat():
		part.SetFloat(anyOf(r, math.NaN(), math.Inf(1), math.Inf(-1), 65519.9, 65520, 1+0x1p-11+0x1p-30, 0x1p-25, 3e-8, 1e30, math.Copysign(0, -1),
			part.Float()*1.0000001, part.Float()+0.003, -part.Float(), 300*r.NormFloat64(), math.Round(40000*r.Float64())/1000))
	case part.Kind() == reflect.String && foreign:
		part.SetString(anyOf(r, "ab\xffcdefghij1", "ab\xffcdefghij2", "héllo wörld", "hèllo wörld", "\xe4\xb8"))
	case part.Kind() == reflect.String:
		part.SetString(anyOf(r, "\ufeffx", "a\x00b", "世界😀", "é", "", strings.Repeat("é", 71), strings.Repeat("z", 300)))
	case part.Kind() == reflect.Slice && part.Len() > 0:
		part.Set(anyOf(r, part.Slice(1, part.Len()), reflect.Append(part, part.Index(0))))
	case part.Kind() == reflect.Bool:
		part.SetBool(!part.Bool())
	default:
		part.SetZero()
	}
}

// withOneNaN returns a deep copy of v in which each NaN is the one that clients write.
func withOneNaN(v reflect.Value) reflect.Value {
	c := reflect.New(v.Type()).Elem()
	c.Set(v)
	switch {
	case v.IsZero():
	case v.CanFloat() && math.IsNaN(v.Float()):
		c.SetFloat(math.Float64frombits(0x7ff8 << 48))
	case v.Kind() == reflect.Pointer:
		c.Set(withOneNaN(v.Elem()).Addr())
	case v.Kind() == reflect.Map:
		c.Set(reflect.MakeMap(v.Type()))
		for key, elem := range v.Seq2() {
			c.SetMapIndex(key, withOneNaN(elem))
		}
	case v.Kind() == reflect.Slice, v.Kind() == reflect.Array:
		if v.Kind() == reflect.Slice {
			c.Set(reflect.MakeSlice(v.Type(), v.Len(), v.Len()))
		}
		for i := range v.Len() {
			c.Index(i).Set(withOneNaN(v.Index(i)))
		}
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			if c.Field(i).CanSet() {
				c.Field(i).Set(withOneNaN(v.Field(i)))
			}
		}
	}
	return c
}
