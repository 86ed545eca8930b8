package engine_test

import (
	"image"
	"io"
	"math"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/conformance"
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
		{"align on a container", bindtest.Tagged("align", []flagPair{{true, false}, {false, true}}), "02 01 02", nil},
		{"skipped and unexported", struct {
			A uint8 `pk:"-"`
			b uint8
			C uint8
		}{C: 3}, "03", nil},
		{"embedded unexported type", struct{ hidden }{hidden{5}}, "05", nil},
		{"nil and set pointers", struct{ A, B *uint8 }{nil, bindtest.Ptr[uint8](7)}, "02 07", nil},
		{"a target has its own header", bindtest.Tagged("default=7", bindtest.Ptr[uint8](7)), "01", nil},
		{"omitzero, zero", bindtest.Tagged("omitzero", pk.Vector3{}), "00", nil},
		{"omitzero, empty", bindtest.Tagged("omitzero", []uint8{}), "00", nil},
		{"omitzero, set", bindtest.Tagged("omitzero", "a"), "01 01 61", nil},
		{"omitzero sees -0", bindtest.Tagged("omitzero", float32(math.Copysign(0, -1))), "01 00 00 00 80", nil},
		{"omitzero is not the defaults", bindtest.Tagged("omitzero", Tile{}), "00", nil},
		{"omitzero judges a time by IsZero", bindtest.Tagged("omitzero", time.Time{}.In(time.FixedZone("", 60))), "00", nil},
		{"omitzero comes before the range", bindtest.Tagged("omitzero,min=1,max=4", 0), "00", nil},
		{"omitzero on a flag", bindtest.Tagged("omitzero,default=true", false), "01", nil},
		{"case and spaces", bindtest.Tagged(" UINT16 , Default=0x10 ", 17), "01 11 00", nil},
		{"TYPE left out", bindtest.Tagged(",default='a'", 'a'), "00", nil},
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
		{"bool as a byte", bindtest.Tagged("bool", true), "01", nil},
		{"int8", int8(-2), "fe", nil},
		{"int64", int64(-2), "fe ff ff ff ff ff ff ff", nil},
		{"uint32", uint32(0x01020304), "04 03 02 01", nil},
		{"big-endian", bindtest.Tagged("be", uint32(0x01020304)), "01 02 03 04", nil},
		{"uint", uint(300), "ac 02", nil},
		{"int", -65, "81 01", nil},
		{"longest varint", bindtest.Tagged("varint", int64(math.MinInt64)), "ff ff ff ff ff ff ff ff ff 01", nil},
		{"narrower TYPE", bindtest.Tagged("int16", -2), "fe ff", nil},
		{"wider TYPE", bindtest.Tagged("int32", int8(-2)), "fe ff ff ff", nil},
		{"integer flag", bindtest.Tagged("flag", uint16(1)), "01", nil},
		{"integer flag with a default", bindtest.Tagged("flag,default=1", 1), "00", nil},
		{"signed bits", bindtest.Tagged("bits=4", int8(-1)), "0f", nil},
		{"64 bits off a byte boundary", struct {
			B bool
			N uint64 `pk:"bits=64"`
		}{true, 1<<63 | 1}, "03 00 00 00 00 00 00 00 01", nil},
		{"range", bindtest.Tagged("min=-5,max=10", 3), "08", nil},
		{"range in more bits", bindtest.Tagged("min=1,max=2,bits=9", 2), "01 00", nil},
		{"clamp", bindtest.Tagged("min=0,max=100,clamp", 150), "64", bindtest.Tagged("min=0,max=100,clamp", 100)},
		{"clamp to a TYPE", bindtest.Tagged("uint8,clamp", -4), "00", bindtest.Tagged("uint8,clamp", 0)},
		{"clamp before default", bindtest.Tagged("min=0,max=9,default=9,clamp", 50), "00", bindtest.Tagged("min=0,max=9,default=9,clamp", 9)},
		{"oneof", bindtest.Tagged("oneof=10|20|30", 30), "02", nil},
		{"oneof tie goes to the first listed", bindtest.Tagged("oneof=20|10,clamp", 15), "00", bindtest.Tagged("oneof=20|10,clamp", 20)},
		{"two values and a default are a flag", bindtest.Tagged("oneof=3|7,default=7", 3), "01", nil},
		{"per-axis bits", bindtest.Tagged("bits=4|12", image.Pt(-1, 2)), "2f 00", nil},
		{"per-element default", bindtest.Tagged("default=1|2|3", [3]uint8{1, 9, 3}), "02 09", nil},
	}
}

func floatGoldens() []golden {
	lossy := func(name, tag string, v, decoded float32, bytes string) golden {
		return golden{name, bindtest.Tagged(tag, v), bytes, bindtest.Tagged(tag, decoded)}
	}
	return []golden{
		{"float32", float32(1), "00 00 80 3f", nil},
		{"float64", -2.0, "00 00 00 00 00 00 00 c0", nil},
		{"narrowed", bindtest.Tagged("float32", 0.5), "00 00 00 3f", nil},
		{"narrowed NaN", bindtest.Tagged("float32", math.Float64frombits(0xfff0_0000_0000_0001)), "00 00 c0 7f", nil},
		{"widened NaN", bindtest.Tagged("float64", math.Float32frombits(0xffc00001)), "00 00 00 20 00 00 f8 ff", nil},
		{"float16", bindtest.Tagged("float16", 1.5), "00 3e", nil},
		{"float16 NaN", bindtest.Tagged("float16", math.NaN()), "00 7e", nil},
		{"float16 infinity", bindtest.Tagged("float16,be", math.Inf(-1)), "fc 00", nil},
		lossy("float16 ties to even", "float16", 2049, 2048, "00 68"),
		lossy("float16 clamp", "float16,clamp", 1e9, 65504, "ff 7b"),
		lossy("rounded past a checked end", "float16,min=0,max=0.3", 0.3, 1229.0/4096, "cd 34"),
		{"short varfloat16", bindtest.Tagged("varfloat16", 1.5), "00 3e", nil},
		{"long varfloat16", bindtest.Tagged("varfloat16", 1+1.0/1024), "01 3c 01", nil},
		lossy("norm8", "norm8", 0.5, 128.0/255, "80"),
		{"zero is exact", bindtest.Tagged("min=-40,max=40,bits=8", 0.0), "7f", nil},
		{"the maximum is the top code", bindtest.Tagged("min=-40,max=40,bits=8", 40.0), "fe", nil},
		lossy("step", "min=0,max=10,step=0.5", 7.4, 7.5, "0f"),
		lossy("step made even", "min=-1.5,max=1.5,step=1", 0.7, 0.75, "03"),
		// A fused multiply-add, in exact fractions, gives 0.45999999999999996 here and code 0 below.
		{"decoding does not fuse", bindtest.Tagged("min=0.1,max=0.7,bits=4", 0.46), "09", nil},
		{"encoding does not fuse", bindtest.Tagged("min=0,max=15,bits=2", 2.4999999999999996), "01", bindtest.Tagged("min=0,max=15,bits=2", 5.0)},
		lossy("wrap", "min=0,max=360,bits=8,wrap", -90, 270, "c0"),
		lossy("wrap past the top", "min=0,max=360,bits=8,wrap", 359.9, 0, "00"),
		lossy("clamped infinity", "min=0,max=1,bits=4,clamp", float32(math.Inf(1)), 1, "0f"),
		lossy("the default's code decodes to the default", "min=0,max=1,bits=2,default=0.3", 0.35, 0.3, "00"),
		{"float oneof", bindtest.Tagged("oneof=0|0.5|1", 0.5), "01", nil},
		{"vector", pk.Vector2{X: 1, Y: -2}, "00 00 80 3f 00 00 00 c0", nil},
		{"tag into a vector", bindtest.Tagged("float16", pk.Vector2{X: 1, Y: -2}), "00 3c 00 c0", nil},
		{"defaults of a vector", bindtest.Tagged("default=1|0", pk.Vector2{X: 1, Y: 2}), "02 00 00 00 40", nil},
		{"per-axis range", bindtest.Tagged("min=-7|0,max=7|15,step=1", []pk.Vector2{{X: 1, Y: 2}}), "01 28", nil},
		// Index 3, then code 511 three times: 3 + 511×(2² + 2¹² + 2²²).
		{"identity", bindtest.Tagged("quat32", pk.Quaternion{W: 1}), "ff f7 df 7f", nil},
		{"zeros are the identity", bindtest.Tagged("quat32", pk.Quaternion{}), "ff f7 df 7f", bindtest.Tagged("quat32", pk.Quaternion{W: 1})},
		{"W is taken last", bindtest.Tagged("quat32", wFirst{W: 1}), "ff f7 df 7f", nil},
		{"normalised and negated", bindtest.Tagged("quat,bits=4", [4]float64{0, -3, 0, 0}), "dd 1d", bindtest.Tagged("quat,bits=4", [4]float64{0, 1, 0, 0})},
		{"quat64", bindtest.Tagged("quat64", pk.Quaternion{X: 1}), "fc ff df ff ff fd ff 1f", nil},
		{"default=identity", bindtest.Tagged("quat32,default=identity", pk.Quaternion{W: 1}), "00", nil},
	}
}

func stringGoldens() []golden {
	return []golden{
		{"string", "hé", "03 68 c3 a9", nil},
		{"not UTF-8", "\xff", "01 ff", nil},
		{"bytes", []byte{1, 2}, "02 01 02", nil},
		{"two-byte length", bindtest.Tagged("len=uint16", "a"), "01 00 61", nil},
		{"big-endian length", bindtest.Tagged("len=uint32,be", []bool{true}), "00 00 00 01 01", nil},
		{"be for length and elements", bindtest.Tagged("len=uint16,be", []uint16{1}), "00 01 00 01", nil},
		{"be for the length alone", bindtest.Tagged("len=uint16,be", []MoveChar{{Index: 1}}), "00 01 01 00 00 00 00", nil},
		{"lengths, outermost first", bindtest.Tagged("len=uint16|uint32", []string{"a"}), "01 00 01 00 00 00 61", nil},
		{"map keys take no options", bindtest.Tagged("len=uint8|uint16", map[string]string{"k": "v"}), "01 01 6b 01 00 76", nil},
		{"cstring", bindtest.Tagged("cstring", "ab"), "61 62 00", nil},
		{"string default", bindtest.Tagged("default=a|b c", "a|b c"), "00", nil},
		{"empty is not the default", bindtest.Tagged("default=x", ""), "01 00", nil},
		{"string oneof", bindtest.Tagged("oneof=red|green|blue", "green"), "01", nil},
		{"bytes as bit fields", bindtest.Tagged("bits=4", []byte{1, 2}), "02 21", nil},
	}
}

func goldens() []golden {
	return slices.Concat(structGoldens(), integerGoldens(), floatGoldens(), stringGoldens())
}

func TestGoldenBytes(t *testing.T) {
	for _, g := range goldens() {
		t.Run(g.name, func(t *testing.T) {
			want := testutil.Hex(g.bytes)
			require.Equal(t, want, bindtest.Marshal(t, g.value))

			conformance.Value(t, conformance.Builtin, bindtest.Copy(g.value), pk.WithRegistry(pk.DefaultRegistry()))

			got := bindtest.Fresh(g.value)
			require.NoError(t, pk.Unmarshal(want, got))
			if g.decoded == nil {
				g.decoded = g.value
			}
			bindtest.RequireSame(t, g.decoded, bindtest.Deref(got))

			for n := range want {
				err := pk.Unmarshal(want[:n], bindtest.Fresh(g.value))
				require.ErrorIs(t, err, pk.ErrTruncated, "prefix of %d", n)
				require.ErrorIs(t, err, io.ErrUnexpectedEOF)
			}
			require.ErrorIs(t, pk.Unmarshal(append(want, 0), bindtest.Fresh(g.value)), pk.ErrInvalid)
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
		{bindtest.Tagged("int8", 128), "V", "128 is not within -128 to 127"},
		{bindtest.Tagged("uvarint", -1), "V", "-1"},
		{bindtest.Tagged("int64", uint64(1<<63)), "V", "9223372036854775808"},
		{bindtest.Tagged("bits=4", int8(8)), "V", "-8 to 7"},
		{bindtest.Tagged("flag", 2), "V", "0 to 1"},
		{bindtest.Tagged("min=1,max=5", []int{1, 0}), "V[1]", "1 to 5"},
		{bindtest.Tagged("min=1,max=5", map[string]int{"hp": 6}), `V["hp"]`, "6"},
		{bindtest.Tagged("oneof=1|2", 3), "V", "one of 1|2"},
		{bindtest.Tagged("oneof=0|1", math.Copysign(0, -1)), "V", "-0"},
		{bindtest.Tagged("oneof=a|b", "c"), "V", `"c"`},
		{bindtest.Tagged("float16", 65520.0), "V", "float16"},
		{bindtest.Tagged("float32", 1e39), "V", "float32"},
		{bindtest.Tagged("finite", pk.Vector3{Z: float32(math.Inf(1))}), "V.Z", "finite"},
		{bindtest.Tagged("min=0,max=1", math.NaN()), "V", "NaN"},
		{bindtest.Tagged("norm8", 1.001), "V", "0 to 1"},
		{bindtest.Tagged("norm8,clamp", math.NaN()), "V", "NaN"},
		{bindtest.Tagged("min=0,max=1,bits=8,wrap", math.Inf(1)), "V", "finite"},
		{bindtest.Tagged("quat32", [4]float64{1e-200}), "V", "normalised"},
		{bindtest.Tagged("quat32", [4]float64{math.NaN()}), "V", "normalised"},
		{bindtest.Tagged("cstring", "a\x00"), "V", "zero byte"},
		{bindtest.Tagged("cstring,maxlen=1", "ab"), "V", "length of 2"},
		{bindtest.Tagged("maxlen=2|1", []string{"ab"}), "V[0]", "length of 2"},
		{bindtest.Tagged("maxlen=0", map[int]int{1: 1}), "V", "length of 1"},
		{[]Shape{Blob{}}, "[0]", "engine_test.Blob is not a case of engine_test.Shape"},
		{[]Shape{(*Box)(nil)}, "[0]", "nil *engine_test.Box"},
	} {
		dst, err := pk.Append(append(make([]byte, 0, 64), 7), tc.value)
		bindtest.RequireError(t, err, pk.ErrRange, tc.path)
		require.ErrorContains(t, err, tc.says)
		require.Equal(t, []byte{7}, dst)
	}
	_, err := pk.Marshal(map[lossyKey]bool{{1, 1}: true, {1, 2}: true})
	require.ErrorIs(t, err, pk.ErrRange)
}
