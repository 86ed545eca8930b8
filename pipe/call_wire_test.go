package pipe

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/testutil"
)

func TestANumberInTheHeaderOfACallHas32BitsAndNoPadding(t *testing.T) {
	for data, want := range map[string]uint32{"00": 0, "80 01": 128, "ff ff ff ff 0f": math.MaxUint32} {
		number, rest, err := cutUvarint(testutil.Hex(data + " 07"))
		require.NoError(t, err, data)
		require.Equal(t, want, number)
		require.Equal(t, []byte{7}, rest)
	}
	for data, want := range map[string]error{
		"":                              pk.ErrTruncated,
		"80":                            pk.ErrTruncated,
		"81 00":                         pk.ErrInvalid,
		"80 80 80 80 10":                pk.ErrInvalid,
		"81 80 80 80 10":                pk.ErrInvalid,
		"ff ff ff ff ff ff ff ff ff 02": pk.ErrInvalid,
	} {
		_, _, err := cutUvarint(testutil.Hex(data))
		require.ErrorIs(t, err, want, data)
	}
}

func TestCallsAreHeldTogetherOnlyWithinOneMemoryLimit(t *testing.T) {
	// An element takes one bit on the wire, and 8 KiB in memory. So 24 fit 256 KiB, and 48 do not.
	type sparse struct {
		Numbers [1024]uint64 `pk:"omitzero"`
	}
	view, err := MustProtocol(List(DefineCall[[]sparse, uint8]("count", 1, 2))).table().Newest()
	require.NoError(t, err)
	config := Config{}.withDefaults(Frames)
	const request = " 01 05 01 18 00 00 00"
	for packet, want := range map[string]bool{request: true, request + request: false} {
		in := newDecoder(view, config.admission())
		holdsAll, err := in.check(testutil.Hex(packet))
		in.release()
		require.NoError(t, err)
		require.Equal(t, want, holdsAll)
	}
}
