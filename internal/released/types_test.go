package released_test

import (
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pkwire/pk"
)

// The types of this file are those of release 00b3737. They are never edited.
// A try tag lists the values that fill chooses from.

// Every has each TYPE and option. Its parameters put them in a container.
type Every[B, I, U, F, D, S, Y, Q, V any] struct {
	Flag     B
	Byte     B `pk:"bool"`
	Bit      B `pk:"bits=1"`
	True     B `pk:"bool,flag,default=true"`
	Int      I `try:"0|-1|63|64|-2147483648"`
	Int8     I `pk:"int8" try:"-128|127|0"`
	Int16    I `pk:"int16,default=0" try:"0|-300|32767"`
	Int32    I `pk:"int32,be" try:"-1|70000"`
	Int64    I `pk:"int64" try:"-5|2147483647"`
	Varint   I `pk:"varint,default=-1" try:"-1|0|8192"`
	Signed   I `pk:"bits=5" try:"-16|15|0"`
	Ranged   I `pk:"min=-10,max=1000" try:"-10|1000|7"`
	Padded   I `pk:"min=1,max=6,bits=11" try:"1|6"`
	Clamped  I `pk:"min=0,max=100,clamp" try:"-7|50|900"`
	Listed   I `pk:"oneof=-1|5|99" try:"-1|5|99"`
	Nearest  I `pk:"oneof=0|10|20,clamp,default=10" try:"4|11|300"`
	Either   I `pk:"oneof=3|8,default=8" try:"3|8"`
	Uint8    U `pk:"uint8" try:"0|255"`
	Octet    U `pk:"byte,omitzero" try:"0|9"`
	Uint16   U `pk:"uint16,be" try:"258|65535"`
	Uint32   U `pk:"uint32" try:"0|4294967295"`
	Uint64   U `try:"1|18446744073709551615"`
	Uvarint  U `pk:"uvarint" try:"127|128|18446744073709551615"`
	Wide     U `pk:"bits=61" try:"0|2305843009213693951"`
	Bitflag  U `pk:"flag" try:"0|1"`
	Float32  F `try:"0|-0|1.5|NaN|Inf"`
	Widened  F `pk:"float64,be" try:"0.1|-2"`
	Half     F `pk:"float16" try:"0.1|65504|1e-7|NaN"`
	VarHalf  F `pk:"varfloat16,finite" try:"1|0.3|-2"`
	Bounded  F `pk:"float16,min=0,max=0.3" try:"0|0.1|0.25"`
	Norm     F `pk:"norm8" try:"0|0.5|1"`
	Stepped  F `pk:"min=-500,max=500,step=0.02" try:"-500|0|123.456"`
	Angle    F `pk:"min=0,max=360,bits=12,wrap" try:"0|359.99|-90|725"`
	Health   F `pk:"min=0,max=100,step=1,default=100,clamp" try:"100|99.7|-4|31"`
	Float64  D `try:"0.1|-1e300|NaN"`
	Narrowed D `pk:"float32,default=0" try:"0|0.1|-0"`
	Fine     D `pk:"min=-1,max=1,bits=32" try:"-1|0|0.333"`
	Picked   D `pk:"oneof=0.5|1|2" try:"0.5|1|2"`
	String   S `try:"|hello|héllo, world|jello"`
	Named    S `pk:"string,default=guest" try:"guest||Ada"`
	Short    S `pk:"len=uint8,maxlen=20" try:"|abc"`
	Long     S `pk:"len=uint16,be" try:"|abc"`
	Longer   S `pk:"len=uint32,omitzero" try:"|abc"`
	Zeroed   S `pk:"cstring" try:"|abc"`
	Team     S `pk:"oneof=red|green|blue,default=red" try:"red|green|blue"`
	Bytes    Y `pk:"bytes" try:"|raw|raw bytes"`
	Quat32   Q `pk:"quat32"`
	Quat64   Q `pk:"quat64,default=identity"`
	Quat     Q `pk:"quat,bits=7"`
	Vector   V `try:"0|1.25"`
	PerAxis  V `pk:"min=-5|-5|0,max=5|5|1,bits=7|7|6" try:"0|0.5|1"`
	Retired  I `pk:"until=2" try:"1|2"`
	Newer    I `pk:"since=2,default=5" try:"5|6"`
	Skipped  I `pk:"-"`
}

type (
	bare     = Every[bool, int, uint64, float32, float64, string, []byte, pk.Quaternion, pk.Vector3]
	pointers = Every[*bool, *int, *uint64, *float32, *float64, *string, *[]byte, *pk.Quaternion, *pk.Vector3]
	lists    = Every[[]bool, []int, []uint64, []float32, []float64, []string, [][]byte, []pk.Quaternion, []pk.Vector3]
	arrays   = Every[[3]bool, [2]int, [2]uint64, [2]float32, [2]float64, [2]string, [2][]byte, [2]pk.Quaternion, [3]float32]
	tables   = Every[map[bool]bool, map[int8]int, map[string]uint64, map[image.Point]float32, map[uint16]float64,
		map[string]string, map[int][]byte, map[int]pk.Quaternion, map[int]pk.Vector3]
)

type (
	World struct {
		Header
		Units   []Unit `pk:"maxlen=100"`
		Named   []*Pet
		Aligned []Header `pk:"align"`
		Shapes  []Shape
		At      time.Time
		Addr    netip.Addr
		Square  square
		Turn    struct{ W, X, Y, Z float64 } `pk:"quat32"`
		Rest    Header                       `pk:"omitzero"`
		Deep    **uint8                      `try:"0|1"`
		Next    *World
	}
	Header struct {
		Tick  uint32 `try:"0|1|1000"`
		Night bool
	}
	Unit struct {
		ID   uint16     `pk:"key" try:"unique"`
		At   pk.Vector2 `pk:"min=-100,max=100,step=0.5" try:"0|3|-50"`
		Life uint8      `try:"100|100|3"`
	}
	Pet struct {
		Name string `pk:"key" try:"unique"`
		Age  int8   `try:"1|2"`
	}

	Shape  interface{ isShape() }
	Circle struct {
		Radius uint8 `try:"1|2"`
	}
	Box struct {
		Solid bool
		Side  uint16 `try:"1|300"`
	}

	square struct{ file, rank int64 }

	Offer struct {
		Item   uint16  `pk:"bits=10" try:"0|1023"`
		Count  int     `pk:"min=1,max=64" try:"1|64"`
		Shares [2]int8 `pk:"bits=3" try:"-4|3"`
		Price  float32 `pk:"norm8" try:"0|1"`
		Sold   bool
	}
	Pose struct {
		Turn pk.Quaternion `pk:"quat32"`
		Team string        `pk:"oneof=red|blue" try:"red|blue"`
		Heat float32       `pk:"float16" try:"0.1|-7"`
		Load uint8         `try:"0|200"`
	}
)

func (Circle) isShape() {}
func (*Box) isShape()   {}

type squareTranslator struct{}

func (squareTranslator) WireID() string { return "square" }

func (squareTranslator) ToBytes(w *pk.Writer, s square) error {
	w.WriteRangedInt(s.file, 0, 7)
	w.WriteRangedInt(s.rank, 0, 7)
	return nil
}

func (squareTranslator) FromBytes(r *pk.Reader) (square, error) {
	return square{r.ReadRangedInt(0, 7), r.ReadRangedInt(0, 7)}, nil
}

func init() {
	must(0, pk.Register[square](squareTranslator{}))
	must(0, pk.RegisterUnion[Shape](pk.Case[Circle](1), pk.Case[*Box](300)))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// states returns values that each keep most of the one before.
func states[T any](count int) []T {
	values := make([]T, count)
	for i := range values {
		fill(reflect.ValueOf(&values[i]).Elem(), "", 1, uint64(i), 0)
	}
	return values
}

// fill gives v the value that its place has at a moment. Each place changes
// at every fifth moment.
func fill(v reflect.Value, try string, place, moment uint64, depth int) {
	r := rand.NewPCG(place, (moment+place%5)/5)
	roll := func(n int) int { return int(r.Uint64() % uint64(n)) }
	inner := func(v reflect.Value, try string, i int) {
		fill(v, try, rand.NewPCG(place, uint64(i)).Uint64(), moment, depth+1)
	}
	choices := strings.Split(try, "|")
	text := choices[roll(len(choices))]
	if try == "unique" {
		text = fmt.Sprint(place % 65536)
	}
	switch p := v.Addr().Interface().(type) {
	case *time.Time:
		*p = time.Unix(int64(roll(3)-1)*1e9, int64(roll(2)*999_999_999))
	case *netip.Addr:
		*p = []netip.Addr{{}, netip.IPv6Loopback(), netip.IPv4Unspecified()}[roll(3)]
	case *square:
		*p = square{int64(roll(8)), int64(roll(8))}
	case *[]byte:
		*p = []byte(text)
	case *Shape:
		*p = []Shape{nil, Circle{uint8(roll(2))}, &Box{roll(2) == 0, 300}}[roll(3)]
	default:
		fillKind(v, try, text, roll, inner, depth)
	}
}

func fillKind(v reflect.Value, try, text string, roll func(int) int, inner func(reflect.Value, string, int), depth int) {
	switch {
	case v.Kind() == reflect.Bool:
		v.SetBool(roll(2) == 0)
	case v.Kind() == reflect.String:
		v.SetString(text)
	case text == "" && (v.CanInt() || v.CanUint() || v.CanFloat()):
		v.Set(reflect.ValueOf(roll(3)).Convert(v.Type()))
	case v.CanInt():
		v.SetInt(must(strconv.ParseInt(text, 10, 64)))
	case v.CanUint():
		v.SetUint(must(strconv.ParseUint(text, 10, 64)))
	case v.CanFloat() && text == "NaN" && v.Kind() == reflect.Float32:
		v.Set(reflect.ValueOf(math.Float32frombits(0x7fc00000)))
	case v.CanFloat():
		v.SetFloat(must(strconv.ParseFloat(text, 64)))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			own, ok := v.Type().Field(i).Tag.Lookup("try")
			if !ok {
				own = try
			}
			if v.Type().Field(i).Name != "_" {
				inner(v.Field(i), own, i)
			}
		}
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			inner(v.Index(i), try, i)
		}
	case v.Kind() == reflect.Pointer && depth < 5 && roll(4) > 0:
		v.Set(reflect.New(v.Type().Elem()))
		inner(v.Elem(), try, 0)
	case v.Kind() == reflect.Slice:
		for i, first := 0, roll(4); i < 4; i++ {
			if e := reflect.New(v.Type().Elem()).Elem(); roll(3) > 0 {
				inner(e, try, (first+i)%4)
				v.Set(reflect.Append(v, e))
			}
		}
	case v.Kind() == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for i := range roll(4) {
			key, e := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			inner(key, "0|1|2|100", i+10)
			inner(e, try, i)
			v.SetMapIndex(key, e)
		}
	}
}

// show writes all of a value, with floats exact, and nil as empty.
func show(v reflect.Value) string {
	var parts []string
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if v.IsNil() {
			return "nil"
		}
		return "&" + show(v.Elem())
	case reflect.Struct:
		if v.CanInterface() {
			if text, ok := v.Interface().(fmt.Stringer); ok {
				return text.String()
			}
		}
		for i := range v.NumField() {
			parts = append(parts, show(v.Field(i)))
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			parts = append(parts, show(v.Index(i)))
		}
	case reflect.Map:
		for _, key := range v.MapKeys() {
			parts = append(parts, show(key)+":"+show(v.MapIndex(key)))
		}
		slices.Sort(parts)
	case reflect.String:
		return strconv.Quote(v.String())
	default:
		return fmt.Sprint(v)
	}
	return "{" + strings.Join(parts, " ") + "}"
}
