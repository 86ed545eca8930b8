package shapes

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/pkwire/pk"
)

func integerShape(t *rapid.T) Shape {
	s := Shape{Agrees: Identical, Type: pick(t, typeOf[int8](), typeOf[int16](), typeOf[int32](), typeOf[int64](), typeOf[int](),
		typeOf[uint8](), typeOf[uint16](), typeOf[uint32](), typeOf[uint64](), typeOf[uint]())}
	signed := reflect.Zero(s.Type).CanInt()
	lo, hi, whole := 0, 100, false
	if signed {
		lo = -100
	}
	switch between(t, 0, 8) {
	case 0:
		s.tag, lo = []string{pick(t, "uvarint", "varint", "uint8", "int16", "uint32", "int64")}, 0
	case 1:
		s.tag = []string{fmt.Sprint("bits=", between(t, 8, 64))}
	case 2:
		lo = between(t, lo, 50)
		hi = between(t, lo+1, 100)
		s.tag = []string{fmt.Sprint("min=", lo), fmt.Sprint("max=", hi)}
	case 3:
		s.tag, lo, hi = []string{"flag"}, 0, 1
	case 4:
		lo, hi = 3, between(t, 4, 7)
		s.tag = []string{"oneof=" + "3|4|5|6|7"[:2*(hi-lo)+1]}
	case 5:
		s.tag, lo = []string{"int32", "be"}, 0
	default:
		whole = true
	}
	common := between(t, lo, hi)
	if oneIn(t, 3) {
		s.tag = append(s.tag, fmt.Sprint("default=", common))
	}
	s.fill = func(d Dice, v reflect.Value) {
		r := d.Roll()
		n := int64(anyOf(r, common, common, lo, hi, lo+r.IntN(hi-lo+1)))
		if whole && r.IntN(2) == 0 {
			n = int64(r.Uint64()) >> r.IntN(64)
		}
		v.Set(reflect.ValueOf(n).Convert(s.Type))
	}
	return s
}

func floatShape(t *rapid.T) Shape {
	s := Shape{Agrees: Identical, Type: pick(t, typeOf[float32](), typeOf[float64]())}
	lo, hi := pick(t, -40, 0, 0.1, -1000.5), pick(t, 40, 1, 360.0)
	within := func(tolerance func(v float64) float64, turn float64) func(sent, got reflect.Value) bool {
		return func(sent, got reflect.Value) bool {
			off := math.Abs(sent.Float() - got.Float())
			return min(off, math.Abs(turn-off)) <= tolerance(sent.Float()) || math.IsNaN(sent.Float()) && math.IsNaN(got.Float())
		}
	}
	bounds, odd := []string{fmt.Sprint("min=", lo), fmt.Sprint("max=", hi)}, false
	const rounding = 1e-4 // of a float32 as large as 1000
	switch between(t, 0, 5) {
	case 0:
		s.tag = []string{pick(t, "float16", "varfloat16", "float32", "float64")}
		if odd = oneIn(t, 2); !odd {
			s.tag = append(s.tag, bounds...)
		}
		s.Agrees = within(func(v float64) float64 { return math.Abs(v)/2047 + 0x1p-25 }, 0)
	case 1:
		step := pick(t, 0.01, 0.5, 1)
		s.tag = append(slices.Clone(bounds), fmt.Sprint("step=", step))
		s.Agrees = within(func(float64) float64 { return step/2 + rounding }, 0)
	case 2, 3:
		bits, turn := between(t, 2, 20), 0.0
		s.tag = append(slices.Clone(bounds), fmt.Sprint("bits=", bits))
		if oneIn(t, 2) {
			s.tag, turn = append(s.tag, "wrap"), hi-lo
		}
		steps := math.Exp2(float64(bits))
		if turn == 0 {
			if steps--; lo == -hi {
				steps--
			}
		}
		s.Agrees = within(func(float64) float64 { return (hi-lo)/steps/2 + rounding }, turn)
	default:
		odd = true
	}
	if !odd && oneIn(t, 4) {
		s.tag = append(s.tag, fmt.Sprint("default=", lo))
	} else if s.tag == nil && oneIn(t, 2) {
		s.tag = []string{"default=0"}
	}
	s.fill = func(d Dice, v reflect.Value) {
		r := d.Roll()
		v.SetFloat(anyOf(r, lo, hi, max(lo, 0), max(lo, 1e-9), lo+r.Float64()*(hi-lo), lo+r.Float64()*(hi-lo)))
		if odd && r.IntN(4) == 0 {
			v.SetFloat(anyOf(r, math.NaN(), math.Copysign(0, -1)))
		}
	}
	return s
}

func randomText(r *rand.Rand) string {
	return anyOf(r, "", "", "a", "bc", "hello", "jello", "hello, world", strings.Repeat("long", 31+r.IntN(3)))
}

func valueShape[T any](tag string, make func(*rand.Rand) T) Shape {
	return Shape{
		Type: typeOf[T](), tag: slices.DeleteFunc(strings.Split(tag, ","), func(s string) bool { return s == "" }), Agrees: Identical,
		fill: func(d Dice, v reflect.Value) { v.Set(reflect.ValueOf(pointerTo(make(d.Roll()))).Elem()) },
	}
}

func rotationShape(t *rapid.T) Shape {
	s := valueShape(pick(t, "quat32", "quat64", "quat,bits=8", "quat32,default=identity"), func(r *rand.Rand) [4]float64 {
		tie := 0.5 + r.Float64()/1000 // decodes to a rotation that may have other codes
		return anyOf(r, [4]float64{3: 1}, [4]float64{0.5, tie, -0.5, 0.5}, [4]float64{r.NormFloat64(), r.NormFloat64(), r.NormFloat64(), r.NormFloat64()})
	})
	s.Agrees = func(sent, got reflect.Value) bool {
		var dot, norm float64
		for i := range 4 {
			dot, norm = dot+sent.Index(i).Float()*got.Index(i).Float(), norm+sent.Index(i).Float()*sent.Index(i).Float()
		}
		return math.Abs(dot)/math.Sqrt(norm) > 0.9999
	}
	return s
}

func leafShape(t *rapid.T) Shape {
	switch between(t, 0, 22) {
	case 0, 1:
		return valueShape(pick(t, "", "", "bool", "bits=1", "default=true"), func(r *rand.Rand) bool { return r.IntN(2) == 0 })
	case 2, 3, 4:
		return floatShape(t)
	case 5:
		s := valueShape(pick(t, "", "cstring", "default=", "default=a"), randomText)
		s.lens = 1
		return s
	case 6:
		s := valueShape("", func(r *rand.Rand) []byte { return []byte(randomText(r)) })
		s.lens = 1
		return s
	case 7:
		return rotationShape(t)
	case 8:
		return pick(t,
			valueShape("oneof=a|b|c", func(r *rand.Rand) string { return anyOf(r, "a", "b", "c") }),
			valueShape("oneof=a|b,default=b", func(r *rand.Rand) string { return anyOf(r, "a", "b") }),
			valueShape("", func(r *rand.Rand) pk.Vector3 { return pk.Vector3{X: r.Float32(), Z: float32(r.IntN(2))} }),
			valueShape("", func(r *rand.Rand) time.Time { return time.Unix(r.Int64N(3), r.Int64N(2)*r.Int64N(1e9)).UTC() }),
			valueShape("", func(r *rand.Rand) netip.Addr {
				return anyOf(r, netip.Addr{}, netip.IPv6Loopback(), netip.IPv4Unspecified())
			}),
			valueShape("", func(r *rand.Rand) Figure {
				return anyOf[Figure](r, nil, Disc{uint8(r.IntN(2))}, &Crate{Side: uint16(r.IntN(2))}, Heap{Disc{}, &Crate{Solid: r.IntN(2) == 0}})
			}))
	case 9:
		one := valueShape("", func(r *rand.Rand) Rough { return Rough{uint8(r.IntN(9))} })
		one.Agrees = func(sent, got reflect.Value) bool { return sent.Field(0).Uint()/2 == got.Field(0).Uint() }
		list := valueShape("", func(r *rand.Rand) RoughList { return RoughList{[]uint8{0, uint8(r.IntN(9))}[:r.IntN(3)]} })
		list.Agrees = func(sent, got reflect.Value) bool {
			return pairwise(sent.Field(0), got.Field(0), func(a, b reflect.Value) bool { return a.Uint()/2 == b.Uint() })
		}
		return pick(t, one, list)
	case 10:
		return checkedShape(t)
	case 11:
		return declaredShape(t)
	case 12, 13:
		return steppedShape(t)
	case 14, 15:
		return convertedShape(t)
	default:
		return integerShape(t)
	}
}

// checkedShape is a number with clamp, check or finite.
func checkedShape(t *rapid.T) Shape {
	clamped := func(s Shape, lo, hi, tolerance float64) Shape {
		s.Agrees = func(sent, got reflect.Value) bool {
			float := func(v reflect.Value) float64 { return v.Convert(typeOf[float64]()).Float() }
			return math.Abs(min(max(float(sent), lo), hi)-float(got)) <= tolerance
		}
		return s
	}
	wide := func(r *rand.Rand) int16 { return int16(anyOf(r, r.Uint32(), r.Uint32N(9), -r.Uint32N(9))) }
	float := func(r *rand.Rand) float32 { return anyOf(r, float32(r.NormFloat64()), 0.3, 1e9, -1e9) }
	return pick(t,
		clamped(valueShape("min=-3,max=5,clamp", wide), -3, 5, 0),
		clamped(valueShape("uint8,clamp,default=0", wide), 0, 255, 0),
		clamped(valueShape("bits=4,clamp", wide), -8, 7, 0),
		clamped(valueShape("flag,clamp", wide), 0, 1, 0),
		clamped(valueShape("oneof=1|2|3,clamp", wide), 1, 3, 0),
		clamped(valueShape("varint,min=-3,max=200,check,clamp", wide), -3, 200, 0),
		clamped(valueShape("min=-1,max=1,bits=9,clamp", float), -1, 1, 0.002),
		clamped(valueShape("norm8,clamp", float), 0, 1, 0.002),
		clamped(valueShape("float16,min=0,max=0.3,clamp", float), 0, 0.3, 0.001),
		clamped(valueShape("float16,clamp", float), -65504, 65504, 0.01),
		valueShape("finite", float),
		valueShape("oneof=0.5|-2|7", func(r *rand.Rand) float64 { return anyOf(r, 0.5, -2, 7) }),
		valueShape("uint16,be,oneof=7|300|9,check", func(r *rand.Rand) int { return anyOf(r, 7, 300, 9) }),
	)
}

// declaredShape is a type that reflect cannot make: one with methods, or that
// embeds an unexported one.
func declaredShape(t *rapid.T) Shape {
	return pick(t,
		valueShape("text", func(r *rand.Rand) netip.Addr { return anyOf(r, netip.IPv6Loopback(), netip.IPv4Unspecified()) }),
		valueShape("binary", func(r *rand.Rand) Purse { return Purse{anyOf(r, "", "Ada"), uint8(r.IntN(3))} }),
		valueShape("", func(r *rand.Rand) Hero {
			return Hero{stats: stats{Level: uint8(r.IntN(3))}, Disc: Disc{uint8(r.IntN(2))}, Crate: anyOf(r, nil, &Crate{Side: 3})}
		}),
		valueShape(pick(t, "uint8", "uint16,be", "uvarint"), func(r *rand.Rand) Signal {
			return anyOf[Signal](r, Disc{uint8(r.IntN(3))}, &Crate{Side: uint16(r.IntN(2))})
		}),
	)
}
