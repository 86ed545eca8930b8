package engine_test

import (
	"bytes"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/conformance"
	"github.com/pkwire/pk/internal/testutil"
)

func TestRefusals(t *testing.T) {
	for _, tc := range []struct {
		name   string
		like   any
		bytes  string
		kind   error
		path   string
		offset int
	}{
		{"ends in a field", Tile{}, "05 01 00 03", pk.ErrTruncated, "Tile.Light", 3},
		{"ends among merged fields", PhysicsState{}, strings.Repeat("00", 17), pk.ErrTruncated, "PhysicsState.Velocity.Y", 16},
		{"count past the input", []uint16{}, "02 01 00 02", pk.ErrTruncated, "", 0},
		{"count past what is owed", [][]uint16{}, "03 01 aa bb 00", pk.ErrTruncated, "[0]", 1},
		{"cstring without its end", bindtest.Tagged("cstring", ""), "61", pk.ErrTruncated, "V", 0},
		{"bytes left over", Tile{}, "00 00", pk.ErrInvalid, "Tile", 1},
		{"unused flag bits", Tile{}, "20", pk.ErrInvalid, "Tile", 0},
		{"unused flag bits at align", bindtest.Tagged("align", []flagPair{}), "01 04", pk.ErrInvalid, "V[0]", 1},
		{"varint not shortest", uint(0), "80 00", pk.ErrInvalid, "uint", 0},
		{"varint too long", bindtest.Tagged("uvarint", uint64(0)), "ff ff ff ff ff ff ff ff ff 02", pk.ErrInvalid, "V", 0},
		{"length not shortest", "", "81 00 61", pk.ErrInvalid, "string", 0},
		{"code past its range", bindtest.Tagged("min=0,max=4", 0), "05", pk.ErrInvalid, "V", 0},
		{"code past its grid", bindtest.Tagged("min=-1,max=1,bits=8", 0.0), "ff", pk.ErrInvalid, "V", 0},
		{"code past a wrapped grid", bindtest.Tagged("min=0,max=3,step=1,wrap", 0.0), "03", pk.ErrInvalid, "V", 0},
		{"code past its list", bindtest.Tagged("oneof=1|2|3", 0), "03", pk.ErrInvalid, "V", 0},
		{"code past its strings", bindtest.Tagged("oneof=a|b|c", ""), "03", pk.ErrInvalid, "V", 0},
		{"code past its union", []Shape{}, "01 09", pk.ErrInvalid, "[0]", 1},
		{"inside a union", []Shape{}, "01 ac 02 00 01", pk.ErrTruncated, "[0].(Box).Side", 4},
		{"not finite", bindtest.Tagged("finite", float32(0)), "00 00 80 7f", pk.ErrInvalid, "V", 0},
		{"past a checked max", bindtest.Tagged("float16,min=0,max=0.3", 0.0), "ce 34", pk.ErrInvalid, "V", 0},
		{"past maxlen", bindtest.Tagged("maxlen=1", ""), "02 61 62", pk.ErrInvalid, "V", 0},
		{"cstring past maxlen", bindtest.Tagged("cstring,maxlen=1", ""), "61 62 00", pk.ErrInvalid, "V", 0},
		{"too large for the Go type", bindtest.Tagged("uint16", uint8(0)), "00 01", pk.ErrInvalid, "V", 0},
		{"negative for the Go type", bindtest.Tagged("int8", uint64(0)), "ff", pk.ErrInvalid, "V", 0},
		{"infinite in the Go type", bindtest.Tagged("float64", float32(0)), "00 00 00 00 00 00 e0 7f", pk.ErrInvalid, "V", 0},
		{"bool above 1", bindtest.Tagged("bool", false), "02", pk.ErrInvalid, "V", 0},
		{"rotation past 1", bindtest.Tagged("quat32", pk.Quaternion{}), "00 00 00 00", pk.ErrInvalid, "V", 0},
		{"rotation code past its grid", bindtest.Tagged("quat,bits=4", pk.Quaternion{}), "fc 1d", pk.ErrInvalid, "V", 0},
		{"a second of nanoseconds", time.Time{}, "01 00 00 ca 9a 3b", pk.ErrInvalid, "Time", 2},
		{"repeated key", map[uint8]uint8{}, "02 07 01 07 02", pk.ErrInvalid, "[7]", 3},
		{"refused by UnmarshalBinary", netip.Addr{}, "01 00", pk.ErrInvalid, "Addr", 0},
	} {
		t.Run(tc.name, func(t *testing.T) {
			err := pk.Unmarshal(testutil.Hex(tc.bytes), bindtest.Fresh(tc.like))
			bindtest.RequireError(t, err, tc.kind, tc.path)
			require.Equal(t, tc.offset, bindtest.Offset(t, err))
			general := bindtest.For(t, tc.like, conformance.General())
			require.Equal(t, err, general.Unmarshal(testutil.Hex(tc.bytes), bindtest.Fresh(tc.like)))
		})
	}
}

func TestAcceptsWhatNoEncoderWrites(t *testing.T) {
	for _, g := range []golden{
		{"keys in any order", map[uint8]uint8{1: 5, 2: 6}, "02 02 06 01 05", nil},
		{"a default in full", Tile{Light: -1, CanSeePast: true}, "01 00 00", nil},
		{"a zero low byte", bindtest.Tagged("varfloat16", 1.5), "01 3e 00", nil},
	} {
		got := bindtest.Fresh(g.value)
		require.NoError(t, pk.Unmarshal(testutil.Hex(g.bytes), got), g.name)
		bindtest.RequireSame(t, g.value, bindtest.Deref(got))
	}
}

func TestSkippedFieldsAreLeftAlone(t *testing.T) {
	type Inner struct {
		N     uint8
		Cache string `pk:"-"`
	}
	type Outer struct {
		A     uint8
		local uint8
		B     uint8
		Zero  Inner `pk:"omitzero"`
		Next  *Inner
		List  []Inner
	}
	got := Outer{local: 9, Zero: Inner{1, "a"}, Next: &Inner{1, "b"}, List: []Inner{{1, "c"}}}
	require.NoError(t, pk.Unmarshal(bindtest.Marshal(t, Outer{A: 1, B: 2, Next: &Inner{}, List: make([]Inner, 2)}), &got))
	require.Equal(t, Outer{1, 9, 2, Inner{0, "a"}, &Inner{0, "b"}, []Inner{{0, "c"}, {}}}, got)
}

func TestDecodingAValuesOwnBytes(t *testing.T) {
	type Envelope struct {
		Payload []byte
		Tail    string
	}
	inner := Envelope{[]byte("payload"), "tail"}
	v := Envelope{Payload: bindtest.Marshal(t, inner)}
	input, before := v.Payload, bytes.Clone(v.Payload)
	require.NoError(t, pk.Unmarshal(input, &v))
	require.Equal(t, inner, v)
	require.Equal(t, before, input)
}
