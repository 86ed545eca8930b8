package pk_test

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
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
		{"cstring without its end", tagged("cstring", ""), "61", pk.ErrTruncated, "V", 0},
		{"bytes left over", Tile{}, "00 00", pk.ErrInvalid, "Tile", 1},
		{"unused flag bits", Tile{}, "20", pk.ErrInvalid, "Tile", 0},
		{"unused flag bits at align", tagged("align", []flagPair{}), "01 04", pk.ErrInvalid, "V[0]", 1},
		{"varint not shortest", uint(0), "80 00", pk.ErrInvalid, "uint", 0},
		{"varint too long", tagged("uvarint", uint64(0)), "ff ff ff ff ff ff ff ff ff 02", pk.ErrInvalid, "V", 0},
		{"length not shortest", "", "81 00 61", pk.ErrInvalid, "string", 0},
		{"code past its range", tagged("min=0,max=4", 0), "05", pk.ErrInvalid, "V", 0},
		{"code past its grid", tagged("min=-1,max=1,bits=8", 0.0), "ff", pk.ErrInvalid, "V", 0},
		{"code past a wrapped grid", tagged("min=0,max=3,step=1,wrap", 0.0), "03", pk.ErrInvalid, "V", 0},
		{"code past its list", tagged("oneof=1|2|3", 0), "03", pk.ErrInvalid, "V", 0},
		{"code past its strings", tagged("oneof=a|b|c", ""), "03", pk.ErrInvalid, "V", 0},
		{"code past its union", []Shape{}, "01 09", pk.ErrInvalid, "[0]", 1},
		{"inside a union", []Shape{}, "01 ac 02 00 01", pk.ErrTruncated, "[0].(Box).Side", 4},
		{"not finite", tagged("finite", float32(0)), "00 00 80 7f", pk.ErrInvalid, "V", 0},
		{"past a checked max", tagged("float16,min=0,max=0.3", 0.0), "ce 34", pk.ErrInvalid, "V", 0},
		{"past maxlen", tagged("maxlen=1", ""), "02 61 62", pk.ErrInvalid, "V", 0},
		{"cstring past maxlen", tagged("cstring,maxlen=1", ""), "61 62 00", pk.ErrInvalid, "V", 0},
		{"too large for the Go type", tagged("uint16", uint8(0)), "00 01", pk.ErrInvalid, "V", 0},
		{"negative for the Go type", tagged("int8", uint64(0)), "ff", pk.ErrInvalid, "V", 0},
		{"infinite in the Go type", tagged("float64", float32(0)), "00 00 00 00 00 00 e0 7f", pk.ErrInvalid, "V", 0},
		{"bool above 1", tagged("bool", false), "02", pk.ErrInvalid, "V", 0},
		{"rotation past 1", tagged("quat32", pk.Quaternion{}), "00 00 00 00", pk.ErrInvalid, "V", 0},
		{"rotation code past its grid", tagged("quat,bits=4", pk.Quaternion{}), "fc 1d", pk.ErrInvalid, "V", 0},
		{"a second of nanoseconds", time.Time{}, "01 00 00 ca 9a 3b", pk.ErrInvalid, "Time", 2},
		{"repeated key", map[uint8]uint8{}, "02 07 01 07 02", pk.ErrInvalid, "[7]", 3},
		{"refused by UnmarshalBinary", netip.Addr{}, "01 00", pk.ErrInvalid, "Addr", 0},
	} {
		t.Run(tc.name, func(t *testing.T) {
			err := pk.Unmarshal(unhex(tc.bytes), fresh(tc.like))
			requireError(t, err, tc.kind, tc.path)
			e := errorIn(t, err)
			require.Equal(t, tc.offset, e.Offset)
		})
	}
}

func TestAcceptsWhatNoEncoderWrites(t *testing.T) {
	for _, g := range []golden{
		{"keys in any order", map[uint8]uint8{1: 5, 2: 6}, "02 02 06 01 05", nil},
		{"a default in full", Tile{Light: -1, CanSeePast: true}, "01 00 00", nil},
		{"a zero low byte", tagged("varfloat16", 1.5), "01 3e 00", nil},
	} {
		got := fresh(g.value)
		require.NoError(t, pk.Unmarshal(unhex(g.bytes), got), g.name)
		requireSame(t, g.value, deref(got))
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
	require.NoError(t, pk.Unmarshal(marshal(t, Outer{A: 1, B: 2, Next: &Inner{}, List: make([]Inner, 2)}), &got))
	require.Equal(t, Outer{1, 9, 2, Inner{0, "a"}, &Inner{0, "b"}, []Inner{{0, "c"}, {}}}, got)
}

func TestDecodingAValuesOwnBytes(t *testing.T) {
	type Envelope struct {
		Payload []byte
		Tail    string
	}
	inner := Envelope{[]byte("payload"), "tail"}
	v := Envelope{Payload: marshal(t, inner)}
	input, before := v.Payload, bytes.Clone(v.Payload)
	require.NoError(t, pk.Unmarshal(input, &v))
	require.Equal(t, inner, v)
	require.Equal(t, before, input)
}

type chain struct{ Next *chain }

func chainOf(pointers int) *chain {
	c := &chain{}
	for range pointers {
		c = &chain{c}
	}
	return c
}

func TestDepthLimit(t *testing.T) {
	require.NoError(t, pk.Unmarshal(marshal(t, chainOf(1000)), new(chain)))

	_, err := pk.Marshal(chainOf(1001))
	require.ErrorIs(t, err, pk.ErrLimit)
	require.ErrorContains(t, err, "raise Limits.Depth")
	require.Less(t, len(err.Error()), 400, "the path is shortened")

	deeper := pk.MustCompile[chain](pk.WithLimits(pk.Limits{Depth: 1001}))
	data, err := deeper.Append(nil, chainOf(1001))
	require.NoError(t, err)
	require.NoError(t, deeper.Unmarshal(data, new(chain)))
	require.ErrorIs(t, pk.Unmarshal(data, new(chain)), pk.ErrLimit)
}

func TestCyclesAreStopped(t *testing.T) {
	type loop map[int]loop
	pointer, group, mapping := &chain{}, make(Group, 1), loop{}
	pointer.Next, group[0], mapping[0] = pointer, group, mapping
	for _, v := range []any{pointer, group, mapping} {
		_, err := pk.Marshal(v)
		require.ErrorIs(t, err, pk.ErrLimit)
	}
}

// page is 64 KiB of memory for one bit of input.
type page struct {
	Cells [64 << 10]byte `pk:"omitzero"`
}

func TestMemoryLimit(t *testing.T) {
	fits, tooMany := marshal(t, make([]page, 64)), marshal(t, make([]page, 65))
	require.NoError(t, pk.Unmarshal(fits, new([]page)))

	var err error
	require.Less(t, testutil.Allocated(func() { err = pk.Unmarshal(tooMany, new([]page)) }), uint64(64<<10))
	require.ErrorIs(t, err, pk.ErrLimit)
	require.ErrorContains(t, err, "raise Limits.Memory")

	reused := make([]page, 65)
	require.ErrorIs(t, pk.Unmarshal(tooMany, &reused), pk.ErrLimit, "reused memory counts too")

	r := pk.NewRegistry()
	codec := pk.MustCompile[[]page](pk.WithRegistry(r))
	r.SetLimits(pk.Limits{Memory: 5 << 20})
	require.NoError(t, codec.Unmarshal(tooMany, &reused))
	require.NoError(t, r.Unmarshal(tooMany, &reused))

	flat := pk.MustCompile[string](pk.WithLimits(pk.Limits{Memory: 2, MemoryPerByte: -1}))
	require.NoError(t, flat.Unmarshal(unhex("02 61 62"), new(string)))
	require.ErrorIs(t, flat.Unmarshal(unhex("03 61 62 63"), new(string)), pk.ErrLimit)
}

func TestForgedPacketsStayWithinTheLimit(t *testing.T) {
	testutil.SkipIfInstrumented(t)
	type tree struct{ Children []tree }
	type pages []page
	const size, limit = 525, 4<<20 + 256*525
	fill := func(start []byte, pattern ...byte) []byte {
		return append(start, bytes.Repeat(pattern, size)...)[:size]
	}
	r := registryWith[pages](t, funcs[pages]{from: func(r *pk.Reader) (p pages) {
		for r.ReadBool() {
			_ = pk.Read[page](r)
		}
		return p
	}})
	for name, tc := range map[string]struct {
		into any
		data []byte
	}{
		"nested counts":   {new([][][]uint64), fill(nil, 0x80, 0x02)},
		"recursion":       {new(tree), fill(nil, 0x7f)},
		"pointers":        {new([]*page), fill(binary.AppendUvarint(nil, 2000), 0x55)},
		"maps":            {new([]map[bool]page), fill([]byte{200}, 0x01)},
		"unions":          {new(Group), fill(nil, 0x02)},
		"translator loop": {new(pages), fill(nil, 0x55)},
	} {
		var err error
		used := testutil.Allocated(func() { err = r.Unmarshal(tc.data, tc.into) })
		require.Error(t, err, name)
		require.Less(t, used, uint64(limit+limit/8), name) // the allocator rounds sizes up
	}
}
