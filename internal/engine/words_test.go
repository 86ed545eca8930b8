package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/testutil"
)

type offer struct {
	X, Y, Z int16 `pk:"bits=10"`
	P, Q    bool
}

// The numbers are what gcc 12 on x86-64 makes of the C bit fields in the comments.
func TestWordsMatchCBitFields(t *testing.T) {
	for want, v := range map[uint32]any{
		0xea600064: struct{ A, B uint16 }{100, 60000}, // uint32_t a:16, b:16;
		0x6007fffd: offer{-3, 511, -512, true, false}, // int32_t x:10, y:10, z:10; uint32_t p:1, q:1;
	} {
		word, err := pk.Pack32(v)
		require.NoError(t, err)
		require.Equal(t, want, word)
		got := bindtest.Fresh(v)
		require.NoError(t, pk.Unpack32(want, got))
		require.Equal(t, v, bindtest.Deref(got))
	}

	// uint64_t a:3; int64_t b:20; uint64_t c:8, d:8, e:1, f:16;
	type inner struct {
		E bool   `pk:"bool"`
		F uint16 `pk:"default=0xbeef"`
	}
	type wide struct {
		A  uint8 `pk:"bits=3,omitzero"`
		B  int   `pk:"bits=20"`
		CD [2]uint8
		In inner
	}
	v := wide{5, -70000, [2]uint8{1, 254}, inner{true, 0xbeef}}
	word, err := pk.Pack64(&v)
	require.NoError(t, err)
	require.Equal(t, uint64(0xbeefff00f77485), word)
	var got wide
	require.NoError(t, pk.Unpack64(word, &got))
	require.Equal(t, v, got)
}

func TestWordsHoldCodesAndIgnoreDefaults(t *testing.T) {
	word, err := pk.Pack32(struct {
		On    bool    `pk:"default=true"`
		Side  string  `pk:"oneof=a|b,default=b"`
		Level int     `pk:"min=10,max=13"`
		Power float32 `pk:"norm8"`
	}{true, "b", 12, 1})
	require.NoError(t, err)
	require.Equal(t, uint32(0xff<<4|2<<2|1<<1|1), word)
}

func TestWordErrors(t *testing.T) {
	type tooWide struct {
		A, B uint16
		C    bool
		D    uint8
	}
	_, err := pk.Pack32(tooWide{})
	bindtest.RequireError(t, err, pk.ErrType, "tooWide.C")
	require.ErrorContains(t, err, "take 41 bits")
	require.Panics(t, func() { pk.MustCompileWord[tooWide, uint32]() })

	for _, v := range []any{bindtest.Tagged("", 0), bindtest.Tagged("", ""), bindtest.Tagged("", new(bool)), bindtest.Tagged("be", uint16(0)), bindtest.Tagged("varfloat16", 0.0)} {
		_, err = pk.Pack64(v)
		bindtest.RequireError(t, err, pk.ErrType, "V")
	}
	_, err = pk.Pack32(offer{Y: 512})
	bindtest.RequireError(t, err, pk.ErrRange, "offer.Y")
	bindtest.RequireError(t, pk.Unpack64(1<<32, new(offer)), pk.ErrInvalid, "offer")
	bindtest.RequireError(t, pk.Unpack32(7, bindtest.Fresh(bindtest.Tagged("min=0,max=4", 0))), pk.ErrInvalid, "V")
	require.ErrorIs(t, pk.Unpack32(0, offer{}), pk.ErrType)
}

func TestTypedWord(t *testing.T) {
	type versioned struct {
		Old uint8
		New uint8 `pk:"since=2,default=7"`
	}
	got, err := pk.MustCompileWord[versioned, uint64](pk.Version(1)).Unpack(3)
	require.NoError(t, err)
	require.Equal(t, versioned{3, 7}, got)

	word, want := pk.MustCompileWord[offer, uint32](), offer{-3, 511, -512, true, false}
	var packed uint32
	var back offer
	testutil.RequireAllocs(t, 0, func() {
		packed, _ = word.Pack(want)
		back, _ = word.Unpack(packed)
	})
	require.Equal(t, uint32(0x6007fffd), packed)
	require.Equal(t, want, back)
}

func TestAWordHasNoConditions(t *testing.T) {
	_, err := pk.Pack32(mover{})
	bindtest.RequireError(t, err, pk.ErrType, "mover.Velocity")
}
