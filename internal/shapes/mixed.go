package shapes

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"slices"
	"sync"

	"pgregory.net/rapid"
)

// MixedVersion is the protocol version in which Agrees holds for a shape from
// Mixed or Wide.
const MixedVersion = 2

// Mixed draws a struct that nests up to depth levels. It has all that Struct
// has. It also puts the features that split a record among the fast and the
// general path side by side, which Struct seldom does: translated and marshaled
// fields, nested structs, fields of other versions, conditions, constants, and
// types of package sync.
func Mixed(t *rapid.T, depth int) Shape {
	members := []member{named("First", pick(t, flatShapes...))}
	hasGate := oneIn(t, 3)
	if hasGate {
		members = append(members, named("Gate", valueShape("", randomBool)))
	}
	for i := range between(t, 1, 5) {
		name := fmt.Sprint("F", i)
		switch between(t, 0, 9) {
		case 0, 1:
			members = append(members, versionedMember(t, name, mixedShape(t, depth-1)))
		case 2:
			members = append(members, constantMember(t, name))
		case 3:
			members = append(members, unsent[int32]("Skipped"+name, "-"), syncMember(t, name))
		case 4, 5:
			members = append(members, named(name, opaqueShape(t)))
		default:
			shape := mixedShape(t, depth-1)
			if hasGate && oneIn(t, 2) {
				shape = gated(shape)
			}
			field := structField(t, name, &shape)
			members = append(members, member{field, shape})
		}
	}
	return record(members...)
}

func mixedShape(t *rapid.T, depth int) Shape {
	if depth <= 0 {
		return mixedLeaf(t)
	}
	switch between(t, 0, 11) {
	case 0, 1:
		return Mixed(t, depth)
	case 2:
		return smallVersionedStruct(t)
	case 3, 4, 5:
		return containerShape(t, mixedShape(t, depth-1))
	case 6:
		return keyedShape(t, mixedShape(t, depth-1))
	case 7:
		return conditionalShape(t, mixedShape(t, depth-1))
	case 8:
		return countedShape(t, mixedShape(t, depth-1))
	case 9:
		return foreignShape(t, mixedShape(t, depth-1))
	default:
		return mixedLeaf(t)
	}
}

func mixedLeaf(t *rapid.T) Shape {
	switch between(t, 0, 7) {
	case 0:
		return opaqueShape(t)
	case 1:
		return smallVersionedStruct(t)
	case 2:
		return record(named("V", pick(t, shortShapes...)))
	case 3:
		return optionalCountedShape()
	default:
		return leafShape(t)
	}
}

// gated returns s for a field that is sent only if the earlier field Gate is set.
// Its own value does not say whether it was sent, so any result agrees.
func gated(s Shape) Shape {
	s = withOption(s, "if=Gate")
	s.Agrees = alwaysAgrees
	return s
}

func alwaysAgrees(_, _ reflect.Value) bool { return true }

// versionedMember returns a field that MixedVersion has only just, or only just lacks.
func versionedMember(t *rapid.T, name string, s Shape) member {
	if oneIn(t, 3) {
		return named(name, s, pick(t, "since=2", "until=3"))
	}
	s.Agrees = alwaysAgrees // the value is not sent
	return named(name, s, pick(t, "since=3", "until=2"))
}

// smallVersionedStruct is a struct that the fast path lays flat in the record
// that holds it.
func smallVersionedStruct(t *rapid.T) Shape {
	return record(named("X", pick(t, flatShapes...)), versionedMember(t, "Z", pick(t, slices.Concat(flatShapes, shortShapes)...)))
}

func constantMember(t *rapid.T, name string) member {
	number := valueShape("const=7", func(*rand.Rand) uint16 { return 7 })
	text := valueShape("const=ok", func(*rand.Rand) string { return "ok" })
	// A constant does not keep omitzero from leaving its struct out.
	number.Agrees = func(sent, got reflect.Value) bool { return got.IsZero() || Identical(sent, got) }
	text.Agrees = number.Agrees
	return pick(t,
		unsent[uint8]("_", "bits=3,const=5"),
		unsent[[2]byte]("_", "const=PK"),
		named(name, number),
		named(name, text),
	)
}

// syncMember returns a skipped field of a type from package sync.
func syncMember(t *rapid.T, name string) member {
	return pick(t, unsent[sync.Mutex]("Lock"+name, "-"), unsent[sync.RWMutex](name, "-"), unsent[sync.Once](name, "-"))
}

// opaqueShape is a value that a user's code encodes.
func opaqueShape(t *rapid.T) Shape {
	rough := valueShape("", func(r *rand.Rand) Rough { return Rough{uint8(r.IntN(9))} })
	rough.Agrees = func(sent, got reflect.Value) bool { return sent.Field(0).Uint()/2 == got.Field(0).Uint() }

	address := valueShape("", func(r *rand.Rand) netip.Addr { return anyOf(r, netip.Addr{}, netip.IPv6Loopback()) })
	purse := valueShape("binary", func(r *rand.Rand) Purse { return Purse{anyOf(r, "", "Ada"), uint8(r.IntN(3))} })

	tally := Shape{Type: typeOf[Tally](), tag: []string{"binary"}}
	tally.fill = func(d Dice, v reflect.Value) { v.Field(0).SetUint(d.Roll().Uint64N(3)) }
	tally.Agrees = func(sent, got reflect.Value) bool { return sent.Field(0).Equal(got.Field(0)) }

	return pick(t, address, rough, purse, tally)
}

// optionalCountedShape has a count for a field that may be left out, so that the
// count can be wrong with nothing to count.
func optionalCountedShape() Shape {
	s := record(
		named("Len", valueShape("", func(r *rand.Rand) int8 { return int8(r.IntN(3)) })),
		named("Data", valueShape("count=Len", func(*rand.Rand) *[]uint16 { return nil })),
	)
	fillLength := s.fill
	s.fill = func(d Dice, v reflect.Value) {
		fillLength(d, v)
		if d.Part(2).Roll().IntN(2) == 0 {
			data := make([]uint16, v.Field(0).Int())
			v.Field(1).Set(reflect.ValueOf(&data))
		}
	}
	return s
}

// A Tally is a marshaled value that holds types of package sync.
type Tally struct {
	Count  uint8
	lock   sync.Mutex
	loaded sync.Once
}

// MarshalBinary returns the count.
func (t *Tally) MarshalBinary() ([]byte, error) {
	t.lock.Lock()
	defer t.lock.Unlock()
	return []byte{t.Count}, nil
}

// UnmarshalBinary sets the count once, so it must be called on a new value.
func (t *Tally) UnmarshalBinary(data []byte) error {
	if len(data) != 1 {
		return fmt.Errorf("a tally takes 1 byte, not %d", len(data))
	}
	t.loaded.Do(func() { t.Count = data[0] })
	return nil
}

func randomBool(r *rand.Rand) bool { return r.IntN(2) == 0 }
