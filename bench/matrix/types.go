package matrix

import "time"

//msgp:tuple Bool BoolByte BoolDefault Int8 Uint8 Int16 Uint16 Int32 Uint32 Int64 Uint64 Varint Uvarint Narrowed BigEndian Float32 Float64 NarrowedFloat Float16 VarFloat16 Norm8 Quat32 Quat64 String Bytes CString Time Binary Text Flag Default DefaultString OmitZero Bits Ranged Checked Quantised OneOf OneOfString Stepped SteppedTime Clamp Wrap Finite Len Align Since Nested Vector Pointer PointerToStruct Array Slice SliceOfBools SliceOfStrings SliceOfStructs Map Union TypedUnion If Count FixedCount End Const Plain Inner Vec Quat
//msgp:binmarshal Mark
//msgp:textmarshal Label

// These are what some rows hold.
type (
	Inner struct {
		ID    uint16
		Ready bool
		Level int8 `pk:"default=0"`
	}
	Vec  struct{ X, Y, Z float32 }
	Quat struct{ X, Y, Z, W float32 }
)

// Each row is a struct of eight fields, and a slice of those.
type (
	Bool     struct{ A, B, C, D, E, F, G, H bool }
	BoolList []Bool

	BoolByte struct {
		A, B, C, D, E, F, G, H bool `pk:"bool"`
	}
	BoolByteList []BoolByte

	BoolDefault struct {
		A, B, C, D, E, F, G, H bool `pk:"default=true"`
	}
	BoolDefaultList []BoolDefault

	Int8     struct{ A, B, C, D, E, F, G, H int8 }
	Int8List []Int8

	Uint8     struct{ A, B, C, D, E, F, G, H uint8 }
	Uint8List []Uint8

	Int16     struct{ A, B, C, D, E, F, G, H int16 }
	Int16List []Int16

	Uint16     struct{ A, B, C, D, E, F, G, H uint16 }
	Uint16List []Uint16

	Int32     struct{ A, B, C, D, E, F, G, H int32 }
	Int32List []Int32

	Uint32     struct{ A, B, C, D, E, F, G, H uint32 }
	Uint32List []Uint32

	Int64     struct{ A, B, C, D, E, F, G, H int64 }
	Int64List []Int64

	Uint64     struct{ A, B, C, D, E, F, G, H uint64 }
	Uint64List []Uint64

	Varint     struct{ A, B, C, D, E, F, G, H int }
	VarintList []Varint

	Uvarint struct {
		A, B, C, D, E, F, G, H uint32 `pk:"uvarint"`
	}
	UvarintList []Uvarint

	Narrowed struct {
		A, B, C, D, E, F, G, H int `pk:"int16"`
	}
	NarrowedList []Narrowed

	BigEndian struct {
		A, B, C, D, E, F, G, H uint32 `pk:"be"`
	}
	BigEndianList []BigEndian

	Float32     struct{ A, B, C, D, E, F, G, H float32 }
	Float32List []Float32

	Float64     struct{ A, B, C, D, E, F, G, H float64 }
	Float64List []Float64

	NarrowedFloat struct {
		A, B, C, D, E, F, G, H float64 `pk:"float32"`
	}
	NarrowedFloatList []NarrowedFloat

	Float16 struct {
		A, B, C, D, E, F, G, H float32 `pk:"float16"`
	}
	Float16List []Float16

	VarFloat16 struct {
		A, B, C, D, E, F, G, H float32 `pk:"varfloat16"`
	}
	VarFloat16List []VarFloat16

	Norm8 struct {
		A, B, C, D, E, F, G, H float32 `pk:"norm8"`
	}
	Norm8List []Norm8

	Quat32 struct {
		A, B, C, D, E, F, G, H Quat `pk:"quat32"`
	}
	Quat32List []Quat32

	Quat64 struct {
		A, B, C, D, E, F, G, H Quat `pk:"quat64"`
	}
	Quat64List []Quat64

	String     struct{ A, B, C, D, E, F, G, H string }
	StringList []String

	Bytes     struct{ A, B, C, D, E, F, G, H []byte }
	BytesList []Bytes

	CString struct {
		A, B, C, D, E, F, G, H string `pk:"cstring"`
	}
	CStringList []CString

	Time     struct{ A, B, C, D, E, F, G, H time.Time }
	TimeList []Time

	Binary struct {
		A, B, C, D, E, F, G, H Mark `pk:"binary"`
	}
	BinaryList []Binary

	Text struct {
		A, B, C, D, E, F, G, H Label `pk:"text"`
	}
	TextList []Text

	Flag struct {
		A, B, C, D, E, F, G, H uint8 `pk:"flag"`
	}
	FlagList []Flag

	Default struct {
		A, B, C, D, E, F, G, H int32 `pk:"default=0"`
	}
	DefaultList []Default

	DefaultString struct {
		A, B, C, D, E, F, G, H string `pk:"default="`
	}
	DefaultStringList []DefaultString

	OmitZero struct {
		A, B, C, D, E, F, G, H Vec `pk:"omitzero"`
	}
	OmitZeroList []OmitZero

	Bits struct {
		A, B, C, D, E, F, G, H uint16 `pk:"bits=11"`
	}
	BitsList []Bits

	Ranged struct {
		A, B, C, D, E, F, G, H int32 `pk:"min=-100,max=900"`
	}
	RangedList []Ranged

	Checked struct {
		A, B, C, D, E, F, G, H int32 `pk:"int16,min=0,max=900,check"`
	}
	CheckedList []Checked

	Quantised struct {
		A, B, C, D, E, F, G, H float32 `pk:"min=0,max=1,step=0.001"`
	}
	QuantisedList []Quantised

	OneOf struct {
		A, B, C, D, E, F, G, H uint8 `pk:"oneof=0|1|2|3|4"`
	}
	OneOfList []OneOf

	OneOfString struct {
		A, B, C, D, E, F, G, H string `pk:"oneof=axe|bow|sword|halberd"`
	}
	OneOfStringList []OneOfString

	Stepped struct {
		A, B, C, D, E, F, G, H int32 `pk:"min=0,max=5000,step=50"`
	}
	SteppedList []Stepped

	SteppedTime struct {
		A, B, C, D, E, F, G, H time.Time `pk:"step=1ms"`
	}
	SteppedTimeList []SteppedTime

	Clamp struct {
		A, B, C, D, E, F, G, H int32 `pk:"min=0,max=100,clamp"`
	}
	ClampList []Clamp

	Wrap struct {
		A, B, C, D, E, F, G, H float32 `pk:"min=0,max=1,bits=12,wrap"`
	}
	WrapList []Wrap

	Finite struct {
		A, B, C, D, E, F, G, H float32 `pk:"finite"`
	}
	FiniteList []Finite

	Len struct {
		A, B, C, D, E, F, G, H string `pk:"len=uint16,maxlen=64"`
	}
	LenList []Len

	Align struct {
		A, B, C, D, E, F, G, H Inner `pk:"align"`
	}
	AlignList []Align

	Since struct {
		A, B, C, D, E, F, G, H int16 `pk:"since=1"`
	}
	SinceList []Since

	Nested     struct{ A, B, C, D, E, F, G, H Inner }
	NestedList []Nested

	Vector struct {
		A, B, C, D, E, F, G, H Vec `pk:"min=0,max=1,bits=10"`
	}
	VectorList []Vector

	Pointer     struct{ A, B, C, D, E, F, G, H *int32 }
	PointerList []Pointer

	PointerToStruct     struct{ A, B, C, D, E, F, G, H *Inner }
	PointerToStructList []PointerToStruct

	Array     struct{ A, B, C, D, E, F, G, H [4]int16 }
	ArrayList []Array

	Slice     struct{ A, B, C, D, E, F, G, H []int32 }
	SliceList []Slice

	SliceOfBools     struct{ A, B, C, D, E, F, G, H []bool }
	SliceOfBoolsList []SliceOfBools

	SliceOfStrings     struct{ A, B, C, D, E, F, G, H []string }
	SliceOfStringsList []SliceOfStrings

	SliceOfStructs     struct{ A, B, C, D, E, F, G, H []Inner }
	SliceOfStructsList []SliceOfStructs

	Map     struct{ A, B, C, D, E, F, G, H map[string]int32 }
	MapList []Map

	Union     struct{ A, B, C, D, E, F, G, H any }
	UnionList []Union

	TypedUnion struct {
		A, B, C, D, E, F, G, H any `pk:"uint8"`
	}
	TypedUnionList []TypedUnion

	If struct {
		On                     bool
		A, B, C, D, E, F, G, H int32 `pk:"if=On"`
	}
	IfList []If

	Count struct {
		N                      uint8
		A, B, C, D, E, F, G, H []int16 `pk:"count=N"`
	}
	CountList []Count

	FixedCount struct {
		A, B, C, D, E, F, G, H string `pk:"count=12"`
	}
	FixedCountList []FixedCount

	End struct {
		A, B, C, D, E, F, G, H []uint16 `pk:"end=255"`
	}
	EndList []End

	Const struct {
		A, B, C, D, E, F, G, H uint16 `pk:"const=7"`
	}
	ConstList []Const

	Plain struct {
		_                      struct{} `pk:"layout=be" msg:"-"`
		A, B, C, D, E, F, G, H uint16
	}
	PlainList []Plain
)
