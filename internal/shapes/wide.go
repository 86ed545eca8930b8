package shapes

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/pkwire/pk"
)

// Wide draws a struct that is wide rather than deep, with runs of fields that
// have one encoding. Accelerators have their tightest loops for those. The struct
// stands alone, or in a slice, or both.
func Wide(t *rapid.T) Shape {
	var members []member
	choices := cellShapes
	switch between(t, 0, 6) {
	case 1:
		choices = plainShapes
		members = append(members, unsent[struct{}]("_", "layout=be"))
	case 2, 3:
		choices = slices.Concat(cellShapes, plainShapes, rareShapes, shortShapes)
	case 4:
		choices = flatShapes
	}
	// The draws of rapid favour the start of a list, and each encoding needs its turn.
	r := DrawDice(t).Roll()
	for range 1 + r.IntN(5) {
		shape := anyOf(r, choices...)
		for range anyOf(r, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 9, 9, 33) {
			members = append(members, named(fmt.Sprint("F", len(members)), shape))
		}
	}
	// The last field keeps the struct from taking no bits, which no slice allows.
	members = append(members, named("Last", anyOf(r, small[uint8](""), small[uint8](""), members[len(members)-1].alwaysSent())))
	one := record(members...)
	switch r.IntN(4) {
	case 0:
		return one
	case 1:
		return record(named("One", one), named("Many", sliceOf(one)))
	default:
		return sliceOf(one)
	}
}

// alwaysSent returns the shape of m, or the shape of a byte if MixedVersion lacks m.
func (m member) alwaysSent() Shape {
	if slices.Contains(m.tag, "until=1") {
		return small[uint8]("")
	}
	return m.Shape
}

func sliceOf(elem Shape) Shape {
	return Shape{
		Type: reflect.SliceOf(elem.Type),
		fill: func(d Dice, v reflect.Value) {
			length := anyOf(d.Roll(), 0, 1, 2, 2, 3, 3, 4, 9)
			v.Set(reflect.MakeSlice(v.Type(), length, length))
			for i := range length {
				elem.fill(d.Part(i), v.Index(i))
			}
		},
		Agrees: func(sent, got reflect.Value) bool { return pairwise(sent, got, elem.Agrees) },
	}
}

type integer interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// small is an integer that is 0 or 1, which every tag here allows.
func small[T integer](tag string) Shape {
	return valueShape(tag, func(r *rand.Rand) T { return T(r.IntN(2)) })
}

// smallFloat is a float that is 0, 1 or 2, which every tag here allows.
func smallFloat[T float32 | float64](tag string) Shape {
	s := valueShape(tag, func(r *rand.Rand) T { return T(r.IntN(3)) })
	s.Agrees = func(sent, got reflect.Value) bool { return math.Abs(sent.Float()-got.Float()) < 0.001 }
	return s
}

func shortText(r *rand.Rand) string { return "abcdefg"[r.IntN(2):][:r.IntN(6)] }

func shortList(r *rand.Rand) []uint16 { return []uint16{uint16(r.IntN(3)), 2, 3}[:r.IntN(4)] }

// retired returns s for a field that MixedVersion lacks.
func retired(s Shape) Shape {
	s = withOption(s, "until=1")
	s.Agrees = func(_, got reflect.Value) bool { return got.IsZero() }
	return s
}

func axisRotation(tag string) Shape {
	return valueShape(tag, func(r *rand.Rand) pk.Quaternion { return anyOf(r, pk.Quaternion{W: 1}, pk.Quaternion{Y: 1}) })
}

var (
	// cellShapes are the fields of most entities: integers, flags and short strings.
	cellShapes = []Shape{
		valueShape("", randomBool), valueShape("default=true", randomBool),
		small[uint8](""), small[uint16](""), small[int32](""), small[int64](""),
		valueShape("", func(r *rand.Rand) [4]uint32 { return [4]uint32{r.Uint32(), 3: r.Uint32()} }),
		valueShape("", func(r *rand.Rand) [5]uint64 { return [5]uint64{r.Uint64(), 4: r.Uint64()} }),
		small[int16]("default=1"), small[uint8]("omitzero"),
		small[int8]("min=-3,max=99"), small[uint16]("min=0,max=999"), small[int32]("min=-5,max=70000"), small[int64]("min=-9,max=5000000000"),
		small[uint16]("bits=13,default=0"), small[int32]("min=0,max=99,clamp"), small[int64]("bits=50"),
		small[uint32]("uvarint"), small[int64]("varint"), small[int16]("varint,min=-3,max=200,check"),
		valueShape("", shortText), valueShape("omitzero", shortText), valueShape("maxlen=5", shortText),
		retired(small[int16]("")), retired(valueShape("", shortText)),
	}

	// plainShapes are the numbers that a plain layout allows.
	plainShapes = []Shape{
		valueShape("bool", randomBool), small[uint8](""), small[uint16]("be"), small[int64]("be"), small[int32]("int16,be"),
		small[int32]("bits=24"), small[uint64]("bits=64"), small[int16]("min=0,max=200,clamp"), small[uint8]("min=0,max=200"),
		small[int32]("uint16,be,min=0,max=999,check"), small[int32]("uint8,clamp"),
		valueShape("const=7,be", func(*rand.Rand) uint16 { return 7 }),
		smallFloat[float32]("be"), smallFloat[float64]("float32,be"), smallFloat[float64]("finite,be"),
		smallFloat[float32]("float16"), smallFloat[float64]("float16,be"), smallFloat[float32]("float16,min=0,max=2.3"),
	}

	// rareShapes are the other encodings that have a loop of their own.
	rareShapes = []Shape{
		smallFloat[float32]("varfloat16"), smallFloat[float64]("varfloat16"), smallFloat[float32]("varfloat16,min=-1,max=2.3"),
		smallFloat[float32]("min=0,max=99,bits=17,wrap"), smallFloat[float64]("min=-9,max=99,bits=30,clamp"),
		smallFloat[float32]("min=0,max=5,step=1"), smallFloat[float32]("min=-1,max=7"), smallFloat[float32]("oneof=0|1|2|0.5"),
		small[uint8]("oneof=0|1|2|3|7,clamp"), small[int16]("oneof=0|1|-300"), small[uint8]("flag"), small[uint64]("uvarint"),
		axisRotation("quat32"), axisRotation("quat64"),
		valueShape("", func(r *rand.Rand) time.Time { return time.Unix(r.Int64N(2), r.Int64N(2)*r.Int64N(1e9)).UTC() }),
		valueShape("cstring", func(r *rand.Rand) []byte { return []byte(shortText(r)) }),
		valueShape("len=uint16", shortText),
		valueShape("", func(r *rand.Rand) []bool { return slices.Repeat([]bool{true, randomBool(r), false}, r.IntN(8)) }),
		valueShape("", func(r *rand.Rand) *uint16 { return anyOf(r, nil, pointerTo(uint16(r.IntN(3)))) }),
	}

	// shortShapes have a greatest length that is close to their values' lengths.
	shortShapes = []Shape{
		valueShape("maxlen=5", shortText), valueShape("cstring,maxlen=5", shortText), valueShape("count=5", shortText),
		valueShape("maxlen=5", func(r *rand.Rand) []byte { return []byte(shortText(r)) }),
		valueShape("len=uint8", func(r *rand.Rand) []byte { return []byte(shortText(r)) }),
		valueShape("maxlen=3", shortList), valueShape("len=uint16,maxlen=3", shortList), valueShape("end=7,maxlen=3", shortList),
		valueShape("maxlen=2", func(r *rand.Rand) map[uint8]int8 { return map[uint8]int8{1: int8(r.IntN(2)), uint8(r.IntN(3)): 1} }),
	}
)
