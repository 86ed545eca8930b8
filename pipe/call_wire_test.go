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
