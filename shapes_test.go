package pk_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"net/netip"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/pkwire/pk"
)

// This file makes random types, with tags, and random values of them.

func TestMain(m *testing.M) {
	// Runs repeat exactly, unless -rapid.seed says otherwise.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "400", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// dice decide a value. The same seed gives the same value, but each part of it
// is rolled anew with a chance of drift, which gives related values for deltas.
type dice struct {
	seed  uint64
	drift float64
	other *rand.Rand
}

func (d dice) roll() *rand.Rand {
	if d.drift > 0 && d.other.Float64() < d.drift {
		return d.other
	}
	return rand.New(rand.NewPCG(d.seed, 0))
}

func (d dice) part(i int) dice {
	d.seed = rand.New(rand.NewPCG(d.seed, uint64(i)+1)).Uint64()
	return d
}

// A shape is a type with a tag.
type shape struct {
	typ    reflect.Type
	tag    []string
	lens   int // slices, maps and strings that the tag passes through
	fill   func(d dice, v reflect.Value)
	agrees func(sent, got reflect.Value) bool // got is what sent should decode to
}

// identical is deep equality, with floats by their bits, and nil as empty.
func identical(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.Float32, reflect.Float64:
		return math.Float64bits(a.Float()) == math.Float64bits(b.Float())
	case reflect.Pointer, reflect.Interface:
		if a.IsNil() || b.IsNil() {
			return a.IsNil() == b.IsNil()
		}
		return a.Elem().Type() == b.Elem().Type() && identical(a.Elem(), b.Elem())
	case reflect.Slice, reflect.Array, reflect.Map:
		return pairwise(a, b, identical)
	case reflect.Struct:
		for i := range a.NumField() {
			if !identical(a.Field(i), b.Field(i)) {
				return false
			}
		}
		return true
	default:
		return a.Equal(b)
	}
}

func pairwise(a, b reflect.Value, agree func(a, b reflect.Value) bool) bool {
	if a.Len() != b.Len() {
		return false
	}
	if a.Kind() == reflect.Map {
		return !slices.ContainsFunc(a.MapKeys(), func(k reflect.Value) bool {
			return !b.MapIndex(k).IsValid() || !agree(a.MapIndex(k), b.MapIndex(k))
		})
	}
	for i := range a.Len() {
		if !agree(a.Index(i), b.Index(i)) {
			return false
		}
	}
	return true
}

func pick[T any](t *rapid.T, choices ...T) T { return rapid.SampledFrom(choices).Draw(t, "choice") }
func between(t *rapid.T, lo, hi int) int     { return rapid.IntRange(lo, hi).Draw(t, "number") }
func oneIn(t *rapid.T, n int) bool           { return between(t, 1, n) == n }
func anyOf[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func typeOf[T any]() reflect.Type { return reflect.TypeFor[T]() }

func integerShape(t *rapid.T) shape {
	s := shape{agrees: identical, typ: pick(t, typeOf[int8](), typeOf[int16](), typeOf[int32](), typeOf[int64](), typeOf[int](),
		typeOf[uint8](), typeOf[uint16](), typeOf[uint32](), typeOf[uint64](), typeOf[uint]())}
	signed := reflect.Zero(s.typ).CanInt()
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
	s.fill = func(d dice, v reflect.Value) {
		r := d.roll()
		n := int64(anyOf(r, common, common, lo, hi, lo+r.IntN(hi-lo+1)))
		if whole && r.IntN(2) == 0 {
			n = int64(r.Uint64()) >> r.IntN(64)
		}
		v.Set(reflect.ValueOf(n).Convert(s.typ))
	}
	return s
}

func floatShape(t *rapid.T) shape {
	s := shape{agrees: identical, typ: pick(t, typeOf[float32](), typeOf[float64]())}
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
		s.agrees = within(func(v float64) float64 { return math.Abs(v)/2047 + 0x1p-25 }, 0)
	case 1:
		step := pick(t, 0.01, 0.5, 1)
		s.tag = append(slices.Clone(bounds), fmt.Sprint("step=", step))
		s.agrees = within(func(float64) float64 { return step/2 + rounding }, 0)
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
		s.agrees = within(func(float64) float64 { return (hi-lo)/steps/2 + rounding }, turn)
	default:
		odd = true
	}
	if !odd && oneIn(t, 4) {
		s.tag = append(s.tag, fmt.Sprint("default=", lo))
	} else if s.tag == nil && oneIn(t, 2) {
		s.tag = []string{"default=0"}
	}
	s.fill = func(d dice, v reflect.Value) {
		r := d.roll()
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

// rough has a translator that loses a little more at every trip.
type (
	rough     struct{ level uint8 }
	roughList struct{ levels []uint8 }
)

func registerTestTypes(r *pk.Registry) error {
	halve := func(w *pk.Writer, level uint8) { w.WriteBits(uint64(level/2), 7) }
	return errors.Join(
		pk.RegisterUnionIn[Shape](r, pk.Case[Circle](1), pk.Case[*Box](300), pk.Case[Group](2)),
		pk.RegisterIn[rough](r, funcs[rough]{
			func(w *pk.Writer, v rough) { halve(w, v.level) },
			func(r *pk.Reader) rough { return rough{uint8(r.ReadBits(7))} },
		}),
		pk.RegisterIn[roughList](r, funcs[roughList]{
			func(w *pk.Writer, v roughList) {
				w.WriteCount(len(v.levels))
				for _, level := range v.levels {
					halve(w, level)
				}
			},
			func(r *pk.Reader) roughList {
				levels := make([]uint8, pk.ReadCount[uint8](r))
				for i := range levels {
					levels[i] = uint8(r.ReadBits(7))
				}
				return roughList{levels}
			},
		}),
	)
}

func valueShape[T any](tag string, make func(*rand.Rand) T) shape {
	return shape{
		typ: typeOf[T](), tag: slices.DeleteFunc(strings.Split(tag, ","), func(s string) bool { return s == "" }), agrees: identical,
		fill: func(d dice, v reflect.Value) { v.Set(reflect.ValueOf(ptr(make(d.roll()))).Elem()) },
	}
}

func rotationShape(t *rapid.T) shape {
	s := valueShape(pick(t, "quat32", "quat64", "quat,bits=8", "quat32,default=identity"), func(r *rand.Rand) [4]float64 {
		tie := 0.5 + r.Float64()/1000 // decodes to a rotation that may have other codes
		return anyOf(r, [4]float64{3: 1}, [4]float64{0.5, tie, -0.5, 0.5}, [4]float64{r.NormFloat64(), r.NormFloat64(), r.NormFloat64(), r.NormFloat64()})
	})
	s.agrees = func(sent, got reflect.Value) bool {
		var dot, norm float64
		for i := range 4 {
			dot, norm = dot+sent.Index(i).Float()*got.Index(i).Float(), norm+sent.Index(i).Float()*sent.Index(i).Float()
		}
		return math.Abs(dot)/math.Sqrt(norm) > 0.9999
	}
	return s
}

func leafShape(t *rapid.T) shape {
	switch between(t, 0, 15) {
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
			valueShape("", func(r *rand.Rand) Shape {
				return anyOf[Shape](r, nil, Circle{uint8(r.IntN(2))}, &Box{Side: uint16(r.IntN(2))}, Group{Circle{}, &Box{Solid: r.IntN(2) == 0}})
			}))
	case 9:
		one := valueShape("", func(r *rand.Rand) rough { return rough{uint8(r.IntN(9))} })
		one.agrees = func(sent, got reflect.Value) bool { return sent.Field(0).Uint()/2 == got.Field(0).Uint() }
		list := valueShape("", func(r *rand.Rand) roughList { return roughList{[]uint8{0, uint8(r.IntN(9))}[:r.IntN(3)]} })
		list.agrees = func(sent, got reflect.Value) bool {
			return pairwise(sent.Field(0), got.Field(0), func(a, b reflect.Value) bool { return a.Uint()/2 == b.Uint() })
		}
		return pick(t, one, list)
	default:
		return integerShape(t)
	}
}

func containerShape(t *rapid.T, elem shape) shape {
	s := elem
	s.agrees = func(sent, got reflect.Value) bool { return pairwise(sent, got, elem.agrees) }
	fillElements := func(d dice, v reflect.Value) {
		for i := range v.Len() {
			elem.fill(d.part(i), v.Index(i))
		}
	}
	most := 4
	if elem.typ.Size() <= 2 {
		most = 80
	}
	switch between(t, 0, 4) {
	case 0:
		s.typ, s.fill = reflect.ArrayOf(between(t, 1, most), elem.typ), fillElements
	case 1:
		s.typ = reflect.PointerTo(elem.typ)
		s.fill = func(d dice, v reflect.Value) {
			if d.roll().IntN(4) > 0 {
				v.Set(reflect.New(elem.typ))
				elem.fill(d.part(0), v.Elem())
			}
		}
		s.agrees = func(sent, got reflect.Value) bool {
			return sent.IsNil() == got.IsNil() && (sent.IsNil() || elem.agrees(sent.Elem(), got.Elem()))
		}
	case 2:
		keys := pick(t, []any{-1, 0, 5, 300}, []any{"", "a", "ab", "b"}, []any{flagPair{}, flagPair{A: true}, flagPair{B: true}})
		s.typ, s.lens = reflect.MapOf(reflect.TypeOf(keys[0]), elem.typ), s.lens+1
		s.fill = func(d dice, v reflect.Value) {
			v.Set(reflect.MakeMap(s.typ))
			for i, key := range keys {
				if value := reflect.New(elem.typ).Elem(); d.part(-i-2).roll().IntN(2) == 0 {
					elem.fill(d.part(i), value)
					v.SetMapIndex(reflect.ValueOf(key), value)
				}
			}
		}
	default:
		s.typ, s.lens = reflect.SliceOf(elem.typ), s.lens+1
		s.fill = func(d dice, v reflect.Value) {
			n := d.roll().IntN(most)
			v.Set(reflect.MakeSlice(s.typ, n, n))
			fillElements(d, v)
		}
	}
	return s
}

// keyedShape is a slice of structs with a key, which come, go and move.
func keyedShape(t *rapid.T, elem shape) shape {
	key := pick(t, reflect.ValueOf([]uint8{9, 2, 5, 7, 1}), reflect.ValueOf([]string{"", "b", "a", "cc", "d"}))
	item := reflect.StructOf([]reflect.StructField{{Name: "ID", Type: key.Type().Elem(), Tag: `pk:"key"`}, structField(t, "V", &elem)})
	return shape{
		typ: reflect.SliceOf(item),
		fill: func(d dice, v reflect.Value) {
			for _, i := range d.roll().Perm(key.Len()) {
				if e := reflect.New(item).Elem(); d.part(-i-2).roll().IntN(4) > 0 {
					e.Field(0).Set(key.Index(i))
					elem.fill(d.part(i), e.Field(1))
					v.Set(reflect.Append(v, e))
				}
			}
		},
		agrees: func(sent, got reflect.Value) bool {
			return pairwise(sent, got, func(a, b reflect.Value) bool {
				return a.Field(0).Equal(b.Field(0)) && elem.agrees(a.Field(1), b.Field(1))
			})
		},
	}
}

// structField adds the options that are for a field itself.
func structField(t *rapid.T, name string, s *shape) reflect.StructField {
	tag := slices.Clone(s.tag)
	has := func(item string) bool { return strings.Contains(strings.Join(tag, ","), item) }
	if s.lens > 0 && oneIn(t, 2) {
		tag = append(tag, "maxlen="+strings.Repeat("|140", s.lens)[1:])
	}
	if s.lens > 0 && !has("cstring") && oneIn(t, 3) {
		tag = append(tag, "len="+pick(t, "uint8", "uint16", "uint32"))
	}
	if !has("default") && oneIn(t, 4) {
		tag = append(tag, "omitzero")
		inner, agrees := s.fill, s.agrees
		s.fill = func(d dice, v reflect.Value) {
			if has("oneof") && s.typ.Kind() != reflect.Struct || d.part(-1).roll().IntN(3) > 0 {
				inner(d, v)
			}
		}
		s.agrees = func(sent, got reflect.Value) bool { return identical(sent, got) || agrees(sent, got) }
	}
	if inner := pointee(s.typ); inner.Kind() == reflect.Struct && oneIn(t, 4) {
		tag = append(tag, "align")
	}
	return reflect.StructField{Name: name, Type: s.typ, Tag: pkTag(tag)}
}

func pkTag(items []string) reflect.StructTag {
	return reflect.StructTag(`pk:"` + strings.Join(items, ",") + `"`)
}

func pointee(t reflect.Type) reflect.Type {
	for slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map}, t.Kind()) {
		t = t.Elem()
	}
	return t
}

var (
	flatShapes = []shape{
		valueShape("", func(r *rand.Rand) bool { return r.IntN(2) == 0 }),
		valueShape("default=true", func(r *rand.Rand) bool { return r.IntN(2) == 0 }),
		valueShape("", func(r *rand.Rand) [3]uint8 { return [3]uint8{1, 2, uint8(r.IntN(3))} }),
		valueShape("default=1", func(r *rand.Rand) uint8 { return uint8(r.IntN(3)) }),
		valueShape("default=-1", func(r *rand.Rand) int16 { return int16(r.IntN(3) - 1) }),
		valueShape("omitzero", func(r *rand.Rand) float32 { return anyOf(r, 0, r.Float32()) }),
		valueShape("default=0", func(r *rand.Rand) uint64 { return anyOf(r, 0, r.Uint64()) }),
	}
	textShapes = []shape{
		valueShape("", func(r *rand.Rand) string { return strings.Repeat("0123456789abc", 10)[:r.IntN(130)] }),
		valueShape("len=uint8,maxlen=200", randomText),
		valueShape("", func(r *rand.Rand) uint8 { return uint8(r.Uint32()) }),
		valueShape("", func(r *rand.Rand) [3]uint64 { return [3]uint64{r.Uint64(), r.Uint64(), r.Uint64()} }),
	}
	sparseShapes = []shape{
		valueShape("bits=15,default=0", func(r *rand.Rand) uint16 { return uint16(r.IntN(4) / 3 * r.IntN(1<<15)) }),
		valueShape("bits=9,default=-2", func(r *rand.Rand) int16 { return int16(r.IntN(4)/3*r.IntN(200) - 2) }),
		valueShape("min=1,max=7,omitzero", func(r *rand.Rand) int8 { return int8(r.IntN(4) / 3 * r.IntN(8)) }),
	}
)

func structShape(t *rapid.T, depth int) shape {
	parts := make([]shape, between(t, 1, 7))
	fields := make([]reflect.StructField, len(parts))
	// The shapes of the fastest paths are otherwise rare.
	simple := pick(t, nil, nil, nil, nil, nil, nil, flatShapes, textShapes, sparseShapes)
	for i := range parts {
		if simple == nil {
			parts[i] = anyShape(t, depth-1)
			fields[i] = structField(t, fmt.Sprint("F", i), &parts[i])
		} else {
			parts[i] = pick(t, simple...)
			fields[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: parts[i].typ, Tag: pkTag(parts[i].tag)}
		}
	}
	return shape{
		typ: reflect.StructOf(fields),
		fill: func(d dice, v reflect.Value) {
			for i, part := range parts {
				part.fill(d.part(i), v.Field(i))
			}
		},
		agrees: func(sent, got reflect.Value) bool {
			for i, part := range parts {
				if !part.agrees(sent.Field(i), got.Field(i)) {
					return false
				}
			}
			return true
		},
	}
}

func anyShape(t *rapid.T, depth int) shape {
	if depth > 0 {
		switch between(t, 0, 9) {
		case 5, 6, 7:
			return containerShape(t, anyShape(t, depth-1))
		case 8:
			return structShape(t, depth)
		case 9:
			return keyedShape(t, anyShape(t, depth-1))
		}
	}
	return leafShape(t)
}

// value returns a pointer to a new value.
func (s shape) value(d dice) reflect.Value {
	p := reflect.New(s.typ)
	s.fill(d, p.Elem())
	return p
}

func drawDice(t *rapid.T) dice { return dice{seed: rapid.Uint64().Draw(t, "seed")} }
