package shapes

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

func containerShape(t *rapid.T, elem Shape) Shape {
	s := elem
	s.Agrees = func(sent, got reflect.Value) bool { return pairwise(sent, got, elem.Agrees) }
	fillElements := func(d Dice, v reflect.Value) {
		for i := range v.Len() {
			elem.fill(d.Part(i), v.Index(i))
		}
	}
	most := 4
	if elem.Type.Size() <= 2 {
		most = 80
	}
	switch between(t, 0, 4) {
	case 0:
		s.Type, s.fill = reflect.ArrayOf(between(t, 1, most), elem.Type), fillElements
	case 1:
		s.Type = reflect.PointerTo(elem.Type)
		s.fill = func(d Dice, v reflect.Value) {
			if d.Roll().IntN(4) > 0 {
				v.Set(reflect.New(elem.Type))
				elem.fill(d.Part(0), v.Elem())
			}
		}
		s.Agrees = func(sent, got reflect.Value) bool {
			return sent.IsNil() == got.IsNil() && (sent.IsNil() || elem.Agrees(sent.Elem(), got.Elem()))
		}
	case 2:
		keys := pick(t, []any{-1, 0, 5, 300}, []any{"", "a", "ab", "b"}, []any{flagPair{}, flagPair{A: true}, flagPair{B: true}})
		s.Type, s.lens = reflect.MapOf(reflect.TypeOf(keys[0]), elem.Type), s.lens+1
		s.fill = func(d Dice, v reflect.Value) {
			v.Set(reflect.MakeMap(s.Type))
			for i, key := range keys {
				if value := reflect.New(elem.Type).Elem(); d.Part(-i-2).Roll().IntN(2) == 0 {
					elem.fill(d.Part(i), value)
					v.SetMapIndex(reflect.ValueOf(key), value)
				}
			}
		}
	default:
		s.Type, s.lens = reflect.SliceOf(elem.Type), s.lens+1
		s.fill = func(d Dice, v reflect.Value) {
			n := d.Roll().IntN(most)
			v.Set(reflect.MakeSlice(s.Type, n, n))
			fillElements(d, v)
		}
	}
	return s
}

// keyedShape is a slice of structs with a key, which come, go and move.
func keyedShape(t *rapid.T, elem Shape) Shape {
	key := pick(t, reflect.ValueOf([]uint8{9, 2, 5, 7, 1}), reflect.ValueOf([]string{"", "b", "a", "cc", "d"}))
	item := reflect.StructOf([]reflect.StructField{{Name: "ID", Type: key.Type().Elem(), Tag: `pk:"key"`}, structField(t, "V", &elem)})
	return Shape{
		Type: reflect.SliceOf(item),
		fill: func(d Dice, v reflect.Value) {
			for _, i := range d.Roll().Perm(key.Len()) {
				if e := reflect.New(item).Elem(); d.Part(-i-2).Roll().IntN(4) > 0 {
					e.Field(0).Set(key.Index(i))
					elem.fill(d.Part(i), e.Field(1))
					v.Set(reflect.Append(v, e))
				}
			}
		},
		Agrees: func(sent, got reflect.Value) bool {
			return pairwise(sent, got, func(a, b reflect.Value) bool {
				return a.Field(0).Equal(b.Field(0)) && elem.Agrees(a.Field(1), b.Field(1))
			})
		},
	}
}

// structField adds the options that are for a field itself.
func structField(t *rapid.T, name string, s *Shape) reflect.StructField {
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
		inner, Agrees := s.fill, s.Agrees
		s.fill = func(d Dice, v reflect.Value) {
			if has("oneof") && s.Type.Kind() != reflect.Struct || d.Part(-1).Roll().IntN(3) > 0 {
				inner(d, v)
			}
		}
		s.Agrees = func(sent, got reflect.Value) bool { return Identical(sent, got) || Agrees(sent, got) }
	}
	if inner := pointee(s.Type); inner.Kind() == reflect.Struct && !isConverted(inner) && oneIn(t, 4) {
		tag = append(tag, "align")
	}
	return reflect.StructField{Name: name, Type: s.Type, Tag: Tag(tag)}
}

// Tag returns the struct tag with the given items.
func Tag(items []string) reflect.StructTag {
	return reflect.StructTag(`pk:"` + strings.Join(items, ",") + `"`)
}

func pointee(t reflect.Type) reflect.Type {
	for slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map}, t.Kind()) {
		t = t.Elem()
	}
	return t
}

var (
	flatShapes = []Shape{
		valueShape("", func(r *rand.Rand) bool { return r.IntN(2) == 0 }),
		valueShape("default=true", func(r *rand.Rand) bool { return r.IntN(2) == 0 }),
		valueShape("", func(r *rand.Rand) [3]uint8 { return [3]uint8{1, 2, uint8(r.IntN(3))} }),
		valueShape("default=1", func(r *rand.Rand) uint8 { return uint8(r.IntN(3)) }),
		valueShape("default=-1", func(r *rand.Rand) int16 { return int16(r.IntN(3) - 1) }),
		valueShape("omitzero", func(r *rand.Rand) float32 { return anyOf(r, 0, r.Float32()) }),
		valueShape("default=0", func(r *rand.Rand) uint64 { return anyOf(r, 0, r.Uint64()) }),
	}
	textShapes = []Shape{
		valueShape("", func(r *rand.Rand) string { return strings.Repeat("0123456789abc", 10)[:r.IntN(130)] }),
		valueShape("len=uint8,maxlen=200", randomText),
		valueShape("", func(r *rand.Rand) uint8 { return uint8(r.Uint32()) }),
		valueShape("", func(r *rand.Rand) [3]uint64 { return [3]uint64{r.Uint64(), r.Uint64(), r.Uint64()} }),
	}
	sparseShapes = []Shape{
		valueShape("bits=15,default=0", func(r *rand.Rand) uint16 { return uint16(r.IntN(4) / 3 * r.IntN(1<<15)) }),
		valueShape("bits=9,default=-2", func(r *rand.Rand) int16 { return int16(r.IntN(4)/3*r.IntN(200) - 2) }),
		valueShape("min=1,max=7,omitzero", func(r *rand.Rand) int8 { return int8(r.IntN(4) / 3 * r.IntN(8)) }),
	}
)

// Struct draws a struct that nests up to depth levels.
func Struct(t *rapid.T, depth int) Shape {
	parts := make([]Shape, between(t, 1, 7))
	fields := make([]reflect.StructField, len(parts))
	// The shapes of the fastest paths are otherwise rare.
	simple := pick(t, nil, nil, nil, nil, nil, nil, flatShapes, textShapes, sparseShapes)
	for i := range parts {
		if simple == nil {
			parts[i] = anyShape(t, depth-1)
			fields[i] = structField(t, fmt.Sprint("F", i), &parts[i])
		} else {
			parts[i] = pick(t, simple...)
			fields[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: parts[i].Type, Tag: Tag(parts[i].tag)}
		}
	}
	return Shape{
		Type: reflect.StructOf(fields),
		fill: func(d Dice, v reflect.Value) {
			for i, part := range parts {
				part.fill(d.Part(i), v.Field(i))
			}
		},
		Agrees: func(sent, got reflect.Value) bool {
			for i, part := range parts {
				if !part.Agrees(sent.Field(i), got.Field(i)) {
					return false
				}
			}
			return true
		},
	}
}

func anyShape(t *rapid.T, depth int) Shape {
	if depth > 0 {
		switch between(t, 0, 12) {
		case 5, 6, 7:
			return containerShape(t, anyShape(t, depth-1))
		case 8:
			return Struct(t, depth)
		case 9:
			return keyedShape(t, anyShape(t, depth-1))
		case 10:
			return conditionalShape(t, anyShape(t, depth-1))
		case 11:
			return countedShape(t, anyShape(t, depth-1))
		case 12:
			return foreignShape(t, anyShape(t, depth-1))
		}
	}
	return leafShape(t)
}
