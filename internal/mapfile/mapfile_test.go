package mapfile

import (
	"bytes"
	"compress/flate"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
)

func TestTheLongestLevelUnpacks(t *testing.T) {
	full := Level{slices.Repeat([]Tile{{true, 1, 2, 3, 4, 5}}, 65536)}
	packed, err := Pack(full)
	require.NoError(t, err)
	require.Less(t, len(packed), len(full.Tiles)/10)

	unpacked, err := Unpack(packed)
	require.NoError(t, err)
	require.True(t, slices.Equal(full.Tiles, unpacked.Tiles))

	_, err = Unpack(packed[:len(packed)/2])
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

func TestInflatingStopsAtTheLimit(t *testing.T) {
	unpackZeros := func(count int) error {
		var packed bytes.Buffer
		compressor, _ := flate.NewWriter(&packed, flate.BestSpeed)
		_, _ = compressor.Write(make([]byte, count))
		require.NoError(t, compressor.Close())
		_, err := Unpack(packed.Bytes())
		return err
	}
	require.ErrorIs(t, unpackZeros(maxMessage), pk.ErrInvalid) // an empty level, and bytes left over
	require.ErrorContains(t, unpackZeros(maxMessage+1), "too large")
}
