package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/shapes"
	"github.com/pkwire/pk/internal/testutil"
)

type (
	mover struct {
		AtRest   bool
		Velocity int16 `pk:"if=!AtRest"`
		Boost    uint8 `pk:"if=!AtRest,default=3"`
	}
	grid struct {
		W, H  int8
		Cells []uint16 `pk:"count=W*H"`
	}
	hugeGrid struct {
		W, H  uint64
		Cells [][64]byte `pk:"count=W*H"`
	}
	bigEndianRecord struct {
		_         struct{} `pk:"layout=be"`
		_         [2]byte  `pk:"const=PK"`
		High, Low uint8    `pk:"bits=4"`
		On        bool
		_         uint16
		Size      *uint16
		Mask      flagPair `pk:"align"`
	}
)

func TestBytesOfForeignTags(t *testing.T) {
	for want, v := range map[string]any{
		"01":                         mover{AtRest: true, Boost: 3},
		"02 05 00 09":                mover{Velocity: 5, Boost: 9},
		"01 02 07 00 08 00":          grid{1, 2, []uint16{7, 8}},
		"61 62 00 00":                bindtest.Tagged("count=4", "ab"),
		"61 62":                      bindtest.Tagged("count=rest", []byte("ab")),
		"01 00 02 00 ff":             bindtest.Tagged("end=255", []uint16{1, 2}),
		"00 07":                      bindtest.Tagged("uint16,be,const=7", 7),
		"64 00":                      bindtest.Tagged("uint16,min=1,max=100,check", 100),
		"00 09":                      bindtest.Tagged[shapes.Signal]("uint8", shapes.Disc{Radius: 9}),
		"50 4b 12 01 00 00 03 04 02": bigEndianRecord{High: 1, Low: 2, On: true, Size: bindtest.Ptr[uint16](0x304), Mask: flagPair{B: true}},
	} {
		require.Equal(t, testutil.Hex(want), bindtest.Marshal(t, v))
		got := bindtest.Fresh(v)
		require.NoError(t, pk.Unmarshal(testutil.Hex(want), got))
		bindtest.RequireSame(t, v, bindtest.Deref(got))
	}
}

func TestValuesThatForeignTagsRefuse(t *testing.T) {
	for _, tc := range []struct {
		path string
		v    any
	}{
		{"grid.Cells", grid{2, 2, []uint16{1}}}, {"grid.Cells", grid{-1, 0, nil}}, {"V", bindtest.Tagged("count=2", "abc")}, {"V", bindtest.Tagged("count=4", "a\x00")},
		{"V[1]", bindtest.Tagged("end=255", []uint16{1, 255})}, {"V", bindtest.Tagged[shapes.Signal]("uint8", nil)}, {"bigEndianRecord.Size", bigEndianRecord{}},
		{"V", bindtest.Tagged("uint16,min=1,max=100,check", 0)},
	} {
		_, err := pk.Marshal(tc.v)
		bindtest.RequireError(t, err, pk.ErrRange, tc.path)
	}
}

func TestInputThatForeignTagsRefuse(t *testing.T) {
	bindtest.RequireError(t, pk.Unmarshal(testutil.Hex("ff 01"), new(grid)), pk.ErrInvalid, "grid.Cells")
	bindtest.RequireError(t, pk.Unmarshal(testutil.Hex("50 4c"), new(bigEndianRecord)), pk.ErrInvalid, "bigEndianRecord._")
	bindtest.RequireError(t, pk.Unmarshal(testutil.Hex("50 4b 12 02"), new(bigEndianRecord)), pk.ErrInvalid, "bigEndianRecord.On")
	_ = pk.Unmarshal(nil, new(hugeGrid)) // compiles the type
	for input, kind := range map[string]error{"0000000001000000 0000000001000000": pk.ErrInvalid, "0000100000000000 0100000000000000": pk.ErrTruncated} {
		require.Less(t, testutil.Allocated(func() {
			bindtest.RequireError(t, pk.Unmarshal(testutil.Hex(input), new(hugeGrid)), kind, "hugeGrid.Cells")
		}), uint64(1<<16))
	}
}
