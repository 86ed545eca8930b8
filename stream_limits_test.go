package pk_test

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/testutil"
)

func TestADecoderAllowsTheMemoryThatUnmarshalDoes(t *testing.T) {
	type unit struct {
		Stats [8]uint32 `pk:"uint8,omitzero"`
	}
	// The count, a flag byte, and 8 bytes for the first unit. The 8 units take 256 bytes.
	message := []byte{8, 1, 1, 0, 0, 0, 0, 0, 0, 0}
	for memory, want := range map[int]error{256 - 10*20: nil, 256 - 10*20 - 1: pk.ErrLimit} {
		limits := pk.WithLimits(pk.Limits{Memory: memory, MemoryPerByte: 20})
		require.ErrorIs(t, pk.MustCompile[[]unit](limits).Unmarshal(message, new([]unit)), want)

		// To read past the message is an error of its own here.
		alone := io.MultiReader(iotest.OneByteReader(bytes.NewReader(message)), iotest.ErrReader(errors.New("read too far")))
		if want == nil {
			require.NoError(t, pk.NewDecoder(alone, limits).Decode(new([]unit)))
		}
		// The bytes of the next message earn nothing for this one.
		require.ErrorIs(t, pk.NewDecoder(bytes.NewReader(bytes.Repeat(message, 2)), limits).Decode(new([]unit)), want)
	}
}

func TestEveryFailureIsAnError(t *testing.T) {
	closedReader, closedWriter := io.Pipe()
	require.NoError(t, closedReader.Close())
	_, zeroCodec := new(pk.Codec[uint8]).Append(nil, new(uint8))
	_, zeroWord := new(pk.Word[struct{ A uint8 }, uint32]).Unpack(0)
	for _, c := range []struct{ err, cause error }{
		{pk.NewEncoder(closedWriter).Encode(1), io.ErrClosedPipe},
		{pk.NewDecoder(closedReader).Decode(new(int)), io.ErrClosedPipe},
		{zeroCodec, pk.ErrType},
		{zeroWord, pk.ErrType},
	} {
		require.ErrorAs(t, c.err, new(*pk.Error))
		require.ErrorIs(t, c.err, c.cause)
	}
}

func TestASocketsTimeoutIsStillATimeout(t *testing.T) {
	socket, _ := testutil.TCPPair(t)
	require.NoError(t, socket.SetDeadline(time.Unix(1, 0)))
	for _, err := range []error{pk.NewDecoder(socket).Decode(new(uint8)), pk.NewEncoder(socket).Encode(uint8(1))} {
		require.ErrorAs(t, err, new(*pk.Error))
		require.ErrorIs(t, err, os.ErrDeadlineExceeded)
		require.True(t, os.IsTimeout(err))
		require.Implements(t, (*net.Error)(nil), err)
	}
}
