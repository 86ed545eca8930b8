// Package matrix has a message for each TYPE, option and container, and five
// ordinary ones, each with the code that msgp generates for the same Go type.
package matrix

import (
	"math/rand/v2"
	"reflect"

	"github.com/tinylib/msgp/msgp"

	"github.com/pkwire/pk"
)

// A Coder is one serializer, with a pool of values and one to decode into.
type Coder struct {
	Encode func(dst []byte, i int) ([]byte, error)
	Decode func(data []byte) error
}

// A Pool is some values of one type, as each serializer sees them.
type Pool struct {
	Size     int
	PK, Msgp Coder
	Straight Coder                                   // for a few rows: hand-written code with the bytes of pk
	Decoded  func() any                              // returns what PK or Straight decoded last
	Marshal  func(i int) ([]byte, error)             // is pk.Marshal
	Append   func(dst []byte, i int) ([]byte, error) // is pk.Append
	With     func(pk.Option) Coder                   // is PK with an option
}

// A Row makes its pools on demand, so that the others do not weigh on the collector.
type Row struct {
	Name         string
	Struct, List func() Pool
}

type generated[T any] interface {
	*T
	msgp.Marshaler
	msgp.Unmarshaler
}

func init() {
	if err := pk.RegisterUnion[any](pk.Case[int64](1), pk.Case[float64](2), pk.Case[string](3)); err != nil {
		panic(err)
	}
}

func poolOf[T any, P generated[T]](size int, one func(*rand.Rand) T, hand ...straight[T]) func() Pool {
	return func() Pool {
		r, values := rand.New(rand.NewPCG(1, 2)), make([]T, size)
		for i := range values {
			values[i] = one(r)
		}
		ours, theirs := new(T), P(new(T))
		var beside Coder
		for _, s := range hand {
			beside = Coder{
				func(dst []byte, i int) ([]byte, error) { return s.put(dst, &values[i]) },
				func(data []byte) error {
					_, err := s.get(data, ours)
					return err
				},
			}
		}
		with := func(option pk.Option) Coder {
			codec := pk.MustCompile[T](option)
			return Coder{
				Encode: func(dst []byte, i int) ([]byte, error) { return codec.Append(dst, &values[i]) },
				Decode: func(data []byte) error { return codec.Unmarshal(data, ours) },
			}
		}
		return Pool{
			Size: size,
			PK:   with(nil),
			Msgp: Coder{
				Encode: func(dst []byte, i int) ([]byte, error) { return P(&values[i]).MarshalMsg(dst) },
				Decode: func(data []byte) error {
					_, err := theirs.UnmarshalMsg(data)
					return err
				},
			},
			Straight: beside,
			Decoded:  func() any { return *ours },
			Marshal:  func(i int) ([]byte, error) { return pk.Marshal(&values[i]) },
			Append:   func(dst []byte, i int) ([]byte, error) { return pk.Append(dst, &values[i]) },
			With:     with,
		}
	}
}

// row fills each of the eight fields of a T with what field returns.
func row[T any, L ~[]T, PT generated[T], PL generated[L], F any](field func(*rand.Rand) F, hand ...straight[T]) Row {
	one := func(r *rand.Rand) (v T) {
		s := reflect.ValueOf(&v).Elem()
		for _, name := range "ABCDEFGH" {
			s.FieldByName(string(name)).Set(reflect.ValueOf(new(field(r))).Elem())
		}
		switch v := any(&v).(type) {
		case *If:
			v.On = r.IntN(4) > 0
		case *Count:
			v.N = 2
		}
		return v
	}
	var handLists []straight[L]
	for _, s := range hand {
		handLists = append(handLists, listOf[L](s))
	}
	list := func(r *rand.Rand) L { return several(r, 64, one) }
	return Row{reflect.TypeFor[T]().Name(), poolOf[T, PT](4096, one, hand...), poolOf[L, PL](64, list, handLists...)}
}

// Rows returns the matrix.
func Rows() []Row {
	return []Row{
		row[Bool, BoolList](coin),
		row[BoolByte, BoolByteList](coin),
		row[BoolDefault, BoolDefaultList](coin),
		row[Int8, Int8List](whole[int8]),
		row[Uint8, Uint8List](whole[uint8]),
		row[Int16, Int16List](whole[int16]),
		row[Uint16, Uint16List](whole[uint16]),
		row[Int32, Int32List](whole[int32]),
		row[Uint32, Uint32List](whole[uint32]),
		row[Int64, Int64List](whole[int64]),
		row[Uint64, Uint64List](whole[uint64]),
		row[Varint, VarintList](spread[int]),
		row[Uvarint, UvarintList](spread[uint32]),
		row[Narrowed, NarrowedList](below[int](30000)),
		row[BigEndian, BigEndianList](whole[uint32]),
		row[Float32, Float32List](unit[float32]),
		row[Float64, Float64List](unit[float64]),
		row[NarrowedFloat, NarrowedFloatList](unit[float64]),
		row[Float16, Float16List](unit[float32]),
		row[VarFloat16, VarFloat16List](unit[float32], straightVarFloat16),
		row[Norm8, Norm8List](unit[float32]),
		row[Quat32, Quat32List](rotation, straightQuat32),
		row[Quat64, Quat64List](rotation, straightQuat64),
		row[String, StringList](word),
		row[Bytes, BytesList](blob),
		row[CString, CStringList](word),
		row[Time, TimeList](instant),
		row[Binary, BinaryList](mark),
		row[Text, TextList](label),
		row[Flag, FlagList](below[uint8](2)),
		row[Default, DefaultList](mostlyZero(whole[int32])),
		row[DefaultString, DefaultStringList](mostlyZero(word)),
		row[OmitZero, OmitZeroList](mostlyZero(vector)),
		row[Bits, BitsList](below[uint16](2048)),
		row[Ranged, RangedList](below[int32](900)),
		row[Checked, CheckedList](below[int32](900)),
		row[Quantised, QuantisedList](unit[float32]),
		row[OneOf, OneOfList](below[uint8](5)),
		row[OneOfString, OneOfStringList](weapon),
		row[Clamp, ClampList](below[int32](110)),
		row[Wrap, WrapList](unit[float32]),
		row[Finite, FiniteList](unit[float32]),
		row[Len, LenList](word),
		row[Align, AlignList](inner),
		row[Since, SinceList](whole[int16]),
		row[Nested, NestedList](inner),
		row[Vector, VectorList](vector),
		row[Pointer, PointerList](pointer(whole[int32])),
		row[PointerToStruct, PointerToStructList](pointer(inner)),
		row[Array, ArrayList](quartet),
		row[Slice, SliceList](slice(whole[int32])),
		row[SliceOfBools, SliceOfBoolsList](slice(coin)),
		row[SliceOfStrings, SliceOfStringsList](slice(word)),
		row[SliceOfStructs, SliceOfStructsList](slice(inner)),
		row[Map, MapList](table),
		row[Union, UnionList](either),
		row[TypedUnion, TypedUnionList](either),
		row[If, IfList](whole[int32]),
		row[Count, CountList](pairOf),
		row[FixedCount, FixedCountList](word),
		row[End, EndList](slice(below[uint16](255))),
		row[Const, ConstList](seven),
		row[Plain, PlainList](whole[uint16]),
	}
}
