package shapes

import (
	"fmt"
	"go/token"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"

	"pgregory.net/rapid"

	"github.com/pkwire/pk"
)

// This file is structs whose fields depend on each other, or are never sent.

// A member is a field with the shape of its value. One that is not sent has no fill.
type member struct {
	reflect.StructField
	Shape
}

func named(name string, s Shape, options ...string) member {
	return member{reflect.StructField{Name: name, Type: s.Type, Tag: Tag(slices.Concat(s.tag, options))}, s}
}

// unsent returns a field whose value is not what is written.
func unsent[T any](name, tag string) member {
	m := member{StructField: reflect.StructField{Name: name, Type: typeOf[T](), Tag: Tag([]string{tag})}}
	if !token.IsExported(name) {
		m.PkgPath = typeOf[Shape]().PkgPath()
	}
	return m
}

// record returns the struct of members.
func record(members ...member) Shape {
	fields := make([]reflect.StructField, len(members))
	for i, m := range members {
		fields[i] = m.StructField
	}
	return Shape{
		Type: reflect.StructOf(fields),
		fill: func(d Dice, v reflect.Value) {
			for i, m := range members {
				if m.fill != nil {
					m.fill(d.Part(i), v.Field(i))
				}
			}
		},
		Agrees: func(sent, got reflect.Value) bool {
			for i, m := range members {
				if m.fill != nil && !m.Agrees(sent.Field(i), got.Field(i)) {
					return false
				}
			}
			return true
		},
	}
}

func conditionalShape(t *rapid.T, elem Shape) Shape {
	holds := map[string][]int64{"F": {1, 2, 3}, "!F": {0}, "F==1|2": {1, 2}, "F!=3": {0, 1, 2}, "F&2": {2, 3}}
	condition := pick(t, slices.Sorted(maps.Keys(holds))...)
	subject := valueShape(pick(t, "", "min=0,max=3", "default=1", "min=0,max=3,clamp"), func(r *rand.Rand) int8 { return int8(r.IntN(4)) })
	elem.tag = append(slices.Clone(elem.tag), "if="+condition)
	v := member{StructField: structField(t, "V", &elem)}
	v.Shape = elem
	s := record(named("F", subject), v, named("W", pick(t, flatShapes...), "if="+condition), named("Last", pick(t, flatShapes...)))
	whole := s.Agrees
	s.Agrees = func(sent, got reflect.Value) bool {
		if slices.Contains(holds[condition], sent.Field(0).Int()) {
			return whole(sent, got)
		}
		return sent.Field(0).Equal(got.Field(0)) && Identical(sent.Field(3), got.Field(3))
	}
	return s
}

func countedShape(t *rapid.T, elem Shape) Shape {
	small := valueShape(pick(t, "", "min=0,max=2", "default=1"), func(r *rand.Rand) int16 { return int16(r.IntN(3)) })
	list := Shape{Type: reflect.SliceOf(elem.Type), tag: elem.tag, fill: func(Dice, reflect.Value) {}}
	list.Agrees = func(sent, got reflect.Value) bool { return pairwise(sent, got, elem.Agrees) }
	times, plus := pick(t, 1, 1, 2), pick(t, 0, 0, 1)
	s := record(named("W", small), named("H", small), named("List", list, fmt.Sprintf("count=W*H*%d+%d", times, plus)), named("Text", valueShape("count=H", randomText)),
		named("Name", valueShape("count=5", func(r *rand.Rand) string { return anyOf(r, "", "ab", "jello") })),
		named("Pair", valueShape("count=2", func(r *rand.Rand) []int16 { return []int16{1, int16(r.IntN(3))} })),
		named("Size", valueShape("step=2", func(r *rand.Rand) uint8 { return uint8(4 + 2*r.IntN(3)) })),
		named("Data", valueShape("count=Size-4", randomText)))
	fill := s.fill
	s.fill = func(d Dice, v reflect.Value) {
		fill(d, v)
		count := int(v.Field(0).Int()*v.Field(1).Int())*times + plus
		v.Field(2).Set(reflect.MakeSlice(list.Type, count, count))
		for i := range count {
			elem.fill(d.Part(10+i), v.Field(2).Index(i))
		}
		v.Field(3).SetString("xy"[:v.Field(1).Int()])
		v.FieldByName("Data").SetString("data"[:v.FieldByName("Size").Uint()-4])
	}
	return s
}

// foreignShape is a struct with skipped fields, constants, end bytes or a plain layout.
func foreignShape(t *rapid.T, elem Shape) Shape {
	number := func(tag string, below int) Shape {
		return valueShape(tag, func(r *rand.Rand) uint16 { return uint16(r.IntN(below)) })
	}
	switch between(t, 0, 3) {
	case 0:
		return record(unsent[int32]("Skipped", "-"), named("V", elem), unsent[[]byte]("cache", ""), named("N", number("", 3)), unsent[bool]("Dirty", "-"))
	case 1:
		return record(unsent[[2]byte]("_", "const=PK"), named("V", elem), unsent[uint8]("_", "bits=3,const=5"), unsent[uint16]("_", "pad"),
			unsent[int32]("_", "varint,const=-300"), unsent[string]("_", "const=a b"), named("N", number("", 3)))
	case 2:
		return record(named("V", elem), named("Text", valueShape("end=10", randomText)),
			named("List", valueShape("end=255", func(r *rand.Rand) []uint16 { return []uint16{1, 0xff00, uint16(r.IntN(3))}[:r.IntN(4)] })))
	}
	inner := record(named("V", elem))
	return record(unsent[struct{}]("_", pick(t, "layout=le", "layout=be")), named("A", number("bits=3", 8)), named("B", number("bits=13", 8192)),
		named("On", valueShape("", func(r *rand.Rand) bool { return r.IntN(2) == 0 })), unsent[[3]byte]("_", ""), named("N", number("", 1<<16)), named("Zero", number("", 1), "if=On"),
		named("Turn", valueShape("min=0,max=255,bits=8", func(r *rand.Rand) float32 { return float32(r.IntN(256)) })),
		named("Text", valueShape("len=uint16", randomText)), named("Mask", inner, "align"),
		named("Place", valueShape("", func(r *rand.Rand) *pk.Vector2 { return &pk.Vector2{X: r.Float32()} })))
}
