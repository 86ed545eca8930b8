package pk_test

import (
	"bytes"
	"image"
	"io"
	"math"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/testutil"
)

type golden struct {
	name    string
	value   any
	bytes   string // worked out from docs/format.md
	decoded any    // if not the value itself
}

type (
	flagPair struct{ A, B bool }
	hidden   struct{ Shown uint8 }
	wFirst   struct {
		W float32
		V [3]float32
	}
)

func structGoldens() []golden {
	walkable := Tile{Graphic1: 8, Light: -1, CanWalkOn: true, CanSeePast: true}
	return []golden{
		{"all defaults", Tile{Light: -1, CanSeePast: true}, "00", nil},
		{"one field sent", walkable, "09 08 00", nil},
		{"no default", Tile{1, 2, 3, true, false}, "1f 01 00 02 00 03 00 00 00", nil},
		{"elements share a flag byte", []Tile{walkable, walkable}, "02 29 08 00 01 08 00", nil},
		{"bool array", [8]bool{0: true, 2: true, 3: true, 4: true, 6: true}, "5d", nil},
		{"bool slice past a byte", []bool{0: true, 7: true, 9: true}, "0a 81 02", nil},
		{"bit fields", MoveChar{7, 10, 20, 3, true}, "07 00 0a 14 83", nil},
		{"empty struct", struct{}{}, "", nil},
		{"header before body", struct {
			N uint8
			B bool
		}{9, true}, "01 09", nil},
		{"nested header at its own place", struct {
			N     uint8
			Inner flagPair
		}{9, flagPair{false, true}}, "09 02", nil},
		{"align closes the flag byte on both sides", struct {
			A     bool
			Inner flagPair `pk:"align"`
			Last  bool     `pk:"bits=1"`
		}{true, flagPair{true, true}, true}, "01 03 01", nil},
		{"align on a container", tagged("align", []flagPair{{true, false}, {false, true}}), "02 01 02", nil},
		{"skipped and unexported", struct {
			A uint8 `pk:"-"`
			b uint8
			C uint8
		}{C: 3}, "03", nil},
		{"embedded unexported type", struct{ hidden }{hidden{5}}, "05", nil},
		{"nil and set pointers", struct{ A, B *uint8 }{nil, ptr[uint8](7)}, "02 07", nil},
		{"a target has its own header", tagged("default=7", ptr[uint8](7)), "01", nil},
		{"omitzero, zero", tagged("omitzero", pk.Vector3{}), "00", nil},
		{"omitzero, empty", tagged("omitzero", []uint8{}), "00", nil},
		{"omitzero, set", tagged("omitzero", "a"), "01 01 61", nil},
		{"omitzero sees -0", tagged("omitzero", float32(math.Copysign(0, -1))), "01 00 00 00 80", nil},
		{"omitzero is not the defaults", tagged("omitzero", Tile{}), "00", nil},
		{"omitzero judges a time by IsZero", tagged("omitzero", time.Time{}.In(time.FixedZone("", 60))), "00", nil},
		{"omitzero comes before the range", tagged("omitzero,min=1,max=4", 0), "00", nil},
		{"omitzero on a flag", tagged("omitzero,default=true", false), "01", nil},
		{"case and spaces", tagged(" UINT16 , Default=0x10 ", 17), "01 11 00", nil},
		{"TYPE left out", tagged(",default='a'", 'a'), "00", nil},
		{"integer keys ascend", map[int8]bool{1: true, -1: false, 0: true}, "03 ff 06 00 01", nil},
		{"string keys ascend bytewise", map[string]uint8{"b": 1, "ab": 2}, "02 02 61 62 02 01 62 01", nil},
		{"other keys ascend as messages", map[[1]uint16]struct{}{{1}: {}, {256}: {}}, "02 00 01 01 00", nil},
		{"union", []Shape{nil, Circle{4}, &Box{true, 2}}, "03 00 01 04 ac 02 01 02 00", nil},
		{"time", time.Unix(1, 0).UTC(), "00 02", nil},
		{"time with nanoseconds", time.Unix(-1, 258).UTC(), "01 01 02 01 00 00", nil},
		{"BinaryMarshaler", netip.MustParseAddr("127.0.0.1"), "04 7f 00 00 01", nil},
	}
}

func integerGoldens() []golden {
	return []golden{
		{"bool as a byte", tagged("bool", true), "01", nil},
		{"int8", int8(-2), "fe", nil},
		{"int64", int64(-2), "fe ff ff ff ff ff ff ff", nil},
		{"uint32", uint32(0x01020304), "04 03 02 01", nil},
		{"big-endian", tagged("be", uint32(0x01020304)), "01 02 03 04", nil},
		{"uint", uint(300), "ac 02", nil},
		{"int", -65, "81 01", nil},
		{"longest varint", tagged("varint", int64(math.MinInt64)), "ff ff ff ff ff ff ff ff ff 01", nil},
		{"narrower TYPE", tagged("int16", -2), "fe ff", nil},
		{"wider TYPE", tagged("int32", int8(-2)), "fe ff ff ff", nil},
		{"integer flag", tagged("flag", uint16(1)), "01", nil},
		{"integer flag with a default", tagged("flag,default=1", 1), "00", nil},
		{"signed bits", tagged("bits=4", int8(-1)), "0f", nil},
		{"64 bits off a byte boundary", struct {
			B bool
			N uint64 `pk:"bits=64"`
		}{true, 1<<63 | 1}, "03 00 00 00 00 00 00 00 01", nil},
		{"range", tagged("min=-5,max=10", 3), "08", nil},
		{"range in more bits", tagged("min=1,max=2,bits=9", 2), "01 00", nil},
		{"clamp", tagged("min=0,max=100,clamp", 150), "64", tagged("min=0,max=100,clamp", 100)},
		{"clamp to a TYPE", tagged("uint8,clamp", -4), "00", tagged("uint8,clamp", 0)},
		{"clamp before default", tagged("min=0,max=9,default=9,clamp", 50), "00", tagged("min=0,max=9,default=9,clamp", 9)},
		{"oneof", tagged("oneof=10|20|30", 30), "02", nil},
		{"oneof tie goes to the first listed", tagged("oneof=20|10,clamp", 15), "00", tagged("oneof=20|10,clamp", 20)},
		{"two values and a default are a flag", tagged("oneof=3|7,default=7", 3), "01", nil},
		{"per-axis bits", tagged("bits=4|12", image.Pt(-1, 2)), "2f 00", nil},
		{"per-element default", tagged("default=1|2|3", [3]uint8{1, 9, 3}), "02 09", nil},
	}
}

func floatGoldens() []golden {
	lossy := func(name, tag string, v, decoded float32, bytes string) golden {
		return golden{name, tagged(tag, v), bytes, tagged(tag, decoded)}
	}
	return []golden{
		{"float32", float32(1), "00 00 80 3f", nil},
		{"float64", -2.0, "00 00 00 00 00 00 00 c0", nil},
		{"narrowed", tagged("float32", 0.5), "00 00 00 3f", nil},
		{"narrowed NaN", tagged("float32", math.Float64frombits(0xfff0_0000_0000_0001)), "00 00 c0 7f", nil},
		{"widened NaN", tagged("float64", math.Float32frombits(0xffc00001)), "00 00 00 20 00 00 f8 ff", nil},
		{"float16", tagged("float16", 1.5), "00 3e", nil},
		{"float16 NaN", tagged("float16", math.NaN()), "00 7e", nil},
		{"float16 infinity", tagged("float16,be", math.Inf(-1)), "fc 00", nil},
		lossy("float16 ties to even", "float16", 2049, 2048, "00 68"),
		lossy("float16 clamp", "float16,clamp", 1e9, 65504, "ff 7b"),
		lossy("rounded past a checked end", "float16,min=0,max=0.3", 0.3, 1229.0/4096, "cd 34"),
		{"short varfloat16", tagged("varfloat16", 1.5), "00 3e", nil},
		{"long varfloat16", tagged("varfloat16", 1+1.0/1024), "01 3c 01", nil},
		lossy("norm8", "norm8", 0.5, 128.0/255, "80"),
		{"zero is exact", tagged("min=-40,max=40,bits=8", 0.0), "7f", nil},
		{"the maximum is the top code", tagged("min=-40,max=40,bits=8", 40.0), "fe", nil},
		lossy("step", "min=0,max=10,step=0.5", 7.4, 7.5, "0f"),
		lossy("step made even", "min=-1.5,max=1.5,step=1", 0.7, 0.75, "03"),
		// A fused multiply-add, in exact fractions, gives 0.45999999999999996 here and code 0 below.
		{"decoding does not fuse", tagged("min=0.1,max=0.7,bits=4", 0.46), "09", nil},
		{"encoding does not fuse", tagged("min=0,max=15,bits=2", 2.4999999999999996), "01", tagged("min=0,max=15,bits=2", 5.0)},
		lossy("wrap", "min=0,max=360,bits=8,wrap", -90, 270, "c0"),
		lossy("wrap past the top", "min=0,max=360,bits=8,wrap", 359.9, 0, "00"),
		lossy("clamped infinity", "min=0,max=1,bits=4,clamp", float32(math.Inf(1)), 1, "0f"),
		lossy("the default's code decodes to the default", "min=0,max=1,bits=2,default=0.3", 0.35, 0.3, "00"),
		{"float oneof", tagged("oneof=0|0.5|1", 0.5), "01", nil},
		{"vector", pk.Vector2{X: 1, Y: -2}, "00 00 80 3f 00 00 00 c0", nil},
		{"tag into a vector", tagged("float16", pk.Vector2{X: 1, Y: -2}), "00 3c 00 c0", nil},
		{"defaults of a vector", tagged("default=1|0", pk.Vector2{X: 1, Y: 2}), "02 00 00 00 40", nil},
		{"per-axis range", tagged("min=-7|0,max=7|15,step=1", []pk.Vector2{{X: 1, Y: 2}}), "01 28", nil},
		// Index 3, then code 511 three times: 3 + 511×(2² + 2¹² + 2²²).
		{"identity", tagged("quat32", pk.Quaternion{W: 1}), "ff f7 df 7f", nil},
		{"zeros are the identity", tagged("quat32", pk.Quaternion{}), "ff f7 df 7f", tagged("quat32", pk.Quaternion{W: 1})},
		{"W is taken last", tagged("quat32", wFirst{W: 1}), "ff f7 df 7f", nil},
		{"normalised and negated", tagged("quat,bits=4", [4]float64{0, -3, 0, 0}), "dd 1d", tagged("quat,bits=4", [4]float64{0, 1, 0, 0})},
		{"quat64", tagged("quat64", pk.Quaternion{X: 1}), "fc ff df ff ff fd ff 1f", nil},
		{"default=identity", tagged("quat32,default=identity", pk.Quaternion{W: 1}), "00", nil},
	}
}

func stringGoldens() []golden {
	return []golden{
		{"string", "hé", "03 68 c3 a9", nil},
		{"not UTF-8", "\xff", "01 ff", nil},
		{"bytes", []byte{1, 2}, "02 01 02", nil},
		{"two-byte length", tagged("len=uint16", "a"), "01 00 61", nil},
		{"big-endian length", tagged("len=uint32,be", []bool{true}), "00 00 00 01 01", nil},
		{"be for length and elements", tagged("len=uint16,be", []uint16{1}), "00 01 00 01", nil},
		{"be for the length alone", tagged("len=uint16,be", []MoveChar{{Index: 1}}), "00 01 01 00 00 00 00", nil},
		{"lengths, outermost first", tagged("len=uint16|uint32", []string{"a"}), "01 00 01 00 00 00 61", nil},
		{"map keys take no options", tagged("len=uint8|uint16", map[string]string{"k": "v"}), "01 01 6b 01 00 76", nil},
		{"cstring", tagged("cstring", "ab"), "61 62 00", nil},
		{"string default", tagged("default=a|b c", "a|b c"), "00", nil},
		{"empty is not the default", tagged("default=x", ""), "01 00", nil},
		{"string oneof", tagged("oneof=red|green|blue", "green"), "01", nil},
		{"bytes as bit fields", tagged("bits=4", []byte{1, 2}), "02 21", nil},
	}
}

func goldens() []golden {
	return slices.Concat(structGoldens(), integerGoldens(), floatGoldens(), stringGoldens())
}

func TestGoldenBytes(t *testing.T) {
	for _, g := range goldens() {
		t.Run(g.name, func(t *testing.T) {
			want := unhex(g.bytes)
			require.Equal(t, want, marshal(t, g.value))

			// With no spare capacity the general path runs, and with plenty the fast one.
			for _, spare := range []int{0, 256} {
				dst := bytes.Repeat([]byte{0xff}, 1+spare)[:1]
				got, err := pk.Append(dst, g.value)
				require.NoError(t, err)
				require.Equal(t, append([]byte{0xff}, want...), got)
			}

			got := fresh(g.value)
			require.NoError(t, pk.Unmarshal(want, got))
			if g.decoded == nil {
				g.decoded = g.value
			}
			requireSame(t, g.decoded, deref(got))

			for n := range want {
				err := pk.Unmarshal(want[:n], fresh(g.value))
				require.ErrorIs(t, err, pk.ErrTruncated, "prefix of %d", n)
				require.ErrorIs(t, err, io.ErrUnexpectedEOF)
			}
			require.ErrorIs(t, pk.Unmarshal(append(want, 0), fresh(g.value)), pk.ErrInvalid)
		})
	}
}

func TestValuesOutOfRange(t *testing.T) {
	type lossyKey struct {
		A uint8
		B uint8 `pk:"-"`
	}
	for _, tc := range []struct {
		value any
		path  string
		says  string
	}{
		{tagged("int8", 128), "V", "128 is not within -128 to 127"},
		{tagged("uvarint", -1), "V", "-1"},
		{tagged("int64", uint64(1<<63)), "V", "9223372036854775808"},
		{tagged("bits=4", int8(8)), "V", "-8 to 7"},
		{tagged("flag", 2), "V", "0 to 1"},
		{tagged("min=1,max=5", []int{1, 0}), "V[1]", "1 to 5"},
		{tagged("min=1,max=5", map[string]int{"hp": 6}), `V["hp"]`, "6"},
		{tagged("oneof=1|2", 3), "V", "one of 1|2"},
		{tagged("oneof=0|1", math.Copysign(0, -1)), "V", "-0"},
		{tagged("oneof=a|b", "c"), "V", `"c"`},
		{tagged("float16", 65520.0), "V", "float16"},
		{tagged("float32", 1e39), "V", "float32"},
		{tagged("finite", pk.Vector3{Z: float32(math.Inf(1))}), "V.Z", "finite"},
		{tagged("min=0,max=1", math.NaN()), "V", "NaN"},
		{tagged("norm8", 1.001), "V", "0 to 1"},
		{tagged("norm8,clamp", math.NaN()), "V", "NaN"},
		{tagged("min=0,max=1,bits=8,wrap", math.Inf(1)), "V", "finite"},
		{tagged("quat32", [4]float64{1e-200}), "V", "normalised"},
		{tagged("quat32", [4]float64{math.NaN()}), "V", "normalised"},
		{tagged("cstring", "a\x00"), "V", "zero byte"},
		{tagged("cstring,maxlen=1", "ab"), "V", "length of 2"},
		{tagged("maxlen=2|1", []string{"ab"}), "V[0]", "length of 2"},
		{tagged("maxlen=0", map[int]int{1: 1}), "V", "length of 1"},
		{[]Shape{Blob{}}, "[0]", "pk_test.Blob is not a case of pk_test.Shape"},
		{[]Shape{(*Box)(nil)}, "[0]", "nil *pk_test.Box"},
	} {
		dst, err := pk.Append(append(make([]byte, 0, 64), 7), tc.value)
		requireError(t, err, pk.ErrRange, tc.path)
		require.ErrorContains(t, err, tc.says)
		require.Equal(t, []byte{7}, dst)
	}
	_, err := pk.Marshal(map[lossyKey]bool{{1, 1}: true, {1, 2}: true})
	require.ErrorIs(t, err, pk.ErrRange)
}

func TestErrorNamesPathAndOffset(t *testing.T) {
	type Entity struct {
		ID     uint16
		Health int `pk:"uint8"`
	}
	type Snapshot struct{ Entities []Entity }
	_, err := pk.Append([]byte("before"), Snapshot{[]Entity{{}, {}, {}, {Health: 256}}})
	require.EqualError(t, err, "pk: Snapshot.Entities[3].Health at byte 12: value out of range: 256 is not within 0 to 255")
}

func TestNilArguments(t *testing.T) {
	codec := pk.MustCompile[Tile]()
	_, untyped := pk.Marshal(nil)
	_, typed := pk.Marshal((*Tile)(nil))
	_, byCodec := codec.Append(nil, nil)
	_, consumed := codec.Consume([]byte{0}, nil)
	_, delta := codec.AppendDelta(nil, nil, &Tile{})
	_, zeroCodec := new(pk.Codec[Tile]).Append(nil, &Tile{})
	for _, err := range []error{
		untyped, typed, byCodec, consumed, delta, zeroCodec,
		pk.Unmarshal([]byte{0}, nil), pk.Unmarshal([]byte{0}, Tile{}), pk.Unmarshal([]byte{0}, (*Tile)(nil)),
		codec.Unmarshal([]byte{0}, nil), codec.UnmarshalDelta([]byte{0}, &Tile{}, nil),
	} {
		require.ErrorIs(t, err, pk.ErrType)
	}
}

func TestOnlyOnePointerIsRemoved(t *testing.T) {
	require.Equal(t, unhex("01 07"), marshal(t, ptr(ptr[uint8](7))))
}

func TestAppendFillsAnExactBufferInPlace(t *testing.T) {
	buffer := make([]byte, 10)
	got, err := pk.Append(buffer[:0:9], &Tile{1, 2, 3, true, false})
	require.NoError(t, err)
	require.Same(t, &buffer[0], &got[0])
	require.Zero(t, buffer[9])
}

func TestConsume(t *testing.T) {
	var tile Tile
	rest, err := pk.MustCompile[Tile]().Consume(unhex("09 08 00 aa"), &tile)
	require.NoError(t, err)
	require.Equal(t, unhex("aa"), rest)
	require.Equal(t, int16(8), tile.Graphic1)

	var text string
	rest, err = pk.MustCompile[string]().Consume(unhex("02 61"), &text)
	require.ErrorIs(t, err, pk.ErrTruncated)
	require.Equal(t, unhex("02 61"), rest)
}

func requireNoAllocs[T any](t *testing.T, v T) {
	t.Helper()
	codec, buffer, got := pk.MustCompile[T](), []byte(nil), new(T)
	testutil.RequireAllocs(t, 0, func() {
		buffer, _ = codec.Append(buffer[:0], &v)
		_ = codec.Unmarshal(buffer, got)
		buffer, _ = pk.Append(buffer[:0], &v)
		_ = pk.Unmarshal(buffer, got)
	})
	requireSame(t, v, *got)
	testutil.RequireAllocs(t, 1, func() { buffer, _ = pk.Marshal(&v) })
}

func TestAllocations(t *testing.T) {
	requireNoAllocs(t, Tile{1, 2, 3, true, false})
	requireNoAllocs(t, PhysicsState{Spin: pk.Vector3{X: 1}})
	requireNoAllocs(t, struct {
		Tiles    []Tile
		Name     string // kept, since it has the right value already
		Data     []byte
		Next     *MoveChar
		At       time.Time
		Shape    Shape
		Rotation pk.Quaternion `pk:"quat32"`
	}{make([]Tile, 20), "name", []byte{1}, &MoveChar{}, time.Unix(5, 5), &Box{}, pk.Quaternion{W: 1}})

	shapes, buffer := []Shape{Circle{1}}, []byte(nil)
	testutil.RequireAllocs(t, 0, func() { buffer, _ = pk.Append(buffer[:0], &shapes) })
}

// A badge has the Append forms of its methods.
type badge struct{ name string }

func (b badge) AppendBinary(dst []byte) ([]byte, error) { return append(dst, b.name...), nil }
func (b badge) AppendText(dst []byte) ([]byte, error)   { return append(dst, b.name...), nil }
func (b badge) MarshalBinary() ([]byte, error)          { return []byte(b.name), nil }
func (b badge) MarshalText() ([]byte, error)            { return []byte(b.name), nil }
func (b *badge) UnmarshalBinary(data []byte) error      { return b.UnmarshalText(data) }
func (b *badge) UnmarshalText(text []byte) error {
	b.name = string(text)
	return nil
}

// A loudBadge replaces MarshalText, and only inherits AppendText.
type loudBadge struct{ badge }

func (b loudBadge) MarshalText() ([]byte, error) { return []byte(b.name + "!"), nil }

func TestAppendFormsSpareAnAllocation(t *testing.T) {
	both := struct {
		A badge `pk:"binary"`
		B badge `pk:"text"`
	}{badge{"ab"}, badge{"c"}}
	buffer, err := pk.Append(make([]byte, 0, 64), &both)
	require.NoError(t, err)
	require.Equal(t, "\x02ab\x01c", string(buffer))

	loud, err := pk.Marshal(tagged("text", loudBadge{badge{"a"}}))
	require.NoError(t, err)
	require.Equal(t, "\x02a!", string(loud))

	testutil.RequireAllocs(t, 0, func() { buffer, _ = pk.Append(buffer[:0], &both) })
}

func TestStringsShareAllocations(t *testing.T) {
	type Names struct {
		First, Last string
		Others      []string
	}
	want := Names{"first", "last", slices.Repeat([]string{"0123456789"}, 45)}
	data, got := marshal(t, want), roundTrip(t, want)
	testutil.RequireAllocs(t, 0, func() { // the mean is rounded down, so this is less than one
		got.First, got.Last = "", ""
		clear(got.Others)
		_ = pk.Unmarshal(data, &got)
	})
	require.Equal(t, want, got)
}
