// Package matrix has a message for each TYPE, option and container, and some ordinary
// ones, each with the code that pkgen and msgp generate for the same Go type.
package matrix

import (
	"math/rand/v2"
	"reflect"

	"github.com/tinylib/msgp/msgp"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/bench/primitives"
	"github.com/pkwire/pk/internal/bind"
)

// A Coder is one serializer, with a pool of values and one to decode into.
type Coder struct {
	Encode func(dst []byte, i int) ([]byte, error)
	Decode func(data []byte) error
	Target any // points to the value that Decode reuses
}

// A Pool is some values of one type, as each serializer sees them.
type Pool struct {
	Size       int
	Steps      Coder            // is a pk.Codec that does without the generated code
	Generated  Coder            // is a pk.Codec
	Msgp       Coder            // is msgp's generated code
	Primitives map[string]Coder // are mus-go and benc, for the ordinary messages

	Value   func(i int) any                         // returns a pointer to the i-th value
	Marshal func(i int) ([]byte, error)             // is pk.Marshal
	Append  func(dst []byte, i int) ([]byte, error) // is pk.Append
	With    func(pk.Option) Coder                   // is Steps with an option
}

// A Message is a type. It makes its pool on demand, so that the others do not weigh on the collector.
type Message struct {
	Name string
	Zero any
	Pool func() Pool
}

// A Row is a struct of eight like fields, and a slice of 64 such structs.
type Row struct {
	Name         string
	Struct, List Message
}

// The sizes of pools. Each has more than 100,000 fields, so that a branch predictor cannot learn it by heart.
const (
	smallMessages = 16384
	largeMessages = 2048
	longLists     = 256
)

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

func messageOf[T any, P generated[T]](size int, one func(*rand.Rand) T) Message {
	return Message{reflect.TypeFor[T]().Name(), *new(T), func() Pool {
		return poolOf[T, P](several(rand.New(rand.NewPCG(1, 2)), size, one))
	}}
}

func poolOf[T any, P generated[T]](values []T) Pool {
	codecWith := func(options ...pk.Option) Coder {
		codec, own := pk.MustCompile[T](options...), new(T)
		return Coder{
			Encode: func(dst []byte, i int) ([]byte, error) { return codec.Append(dst, &values[i]) },
			Decode: func(data []byte) error { return codec.Unmarshal(data, own) },
			Target: own,
		}
	}
	theirs := P(new(T))
	p := Pool{
		Size:      len(values),
		Steps:     codecWith(bind.Without(bind.Generated)),
		Generated: codecWith(),
		Msgp: Coder{
			Encode: func(dst []byte, i int) ([]byte, error) { return P(&values[i]).MarshalMsg(dst) },
			Decode: func(data []byte) error {
				_, err := theirs.UnmarshalMsg(data)
				return err
			},
			Target: theirs,
		},
		Primitives: map[string]Coder{},
		Value:      func(i int) any { return &values[i] },
		Marshal:    func(i int) ([]byte, error) { return pk.Marshal(&values[i]) },
		Append:     func(dst []byte, i int) ([]byte, error) { return pk.Append(dst, &values[i]) },
		With:       func(option pk.Option) Coder { return codecWith(bind.Without(bind.Generated), option) },
	}
	for _, code := range primitives.Of[T]() {
		own := new(T)
		p.Primitives[code.Library] = Coder{
			Encode: func(dst []byte, i int) ([]byte, error) { return code.Append(dst, &values[i]) },
			Decode: func(data []byte) error { return code.Unmarshal(data, own) },
			Target: own,
		}
	}
	return p
}

// row fills each of the last eight fields of a T with what field returns.
func row[T any, L ~[]T, PT generated[T], PL generated[L], F any](field func(*rand.Rand) F) Row {
	one := func(r *rand.Rand) (v T) {
		s := reflect.ValueOf(&v).Elem()
		for i := s.NumField() - 8; i < s.NumField(); i++ {
			*s.Field(i).Addr().Interface().(*F) = field(r)
		}
		switch v := any(&v).(type) {
		case *If:
			v.On = r.IntN(4) > 0
		case *Count:
			v.N = 2
		}
		return v
	}
	list := func(r *rand.Rand) L { return several(r, 64, one) }
	return Row{reflect.TypeFor[T]().Name(), messageOf[T, PT](smallMessages, one), messageOf[L, PL](longLists, list)}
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
		row[VarFloat16, VarFloat16List](unit[float32]),
		row[Norm8, Norm8List](unit[float32]),
		row[Quat32, Quat32List](rotation),
		row[Quat64, Quat64List](rotation),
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
		row[Stepped, SteppedList](below[int32](5000)),
		row[SteppedTime, SteppedTimeList](instant),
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
