package pipe_test

import (
	"bytes"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
)

func TestAFaultThatArrivesInPiecesKeepsItsKind(t *testing.T) {
	for _, c := range []struct {
		of      *pipe.Protocol
		message string
		want    error
	}{
		{game, "05 65", pk.ErrInvalid},
		{calling, "0b 02 00 00", pk.ErrInvalid},
		{calling, "0b 02 01", pk.ErrTruncated},
		{calling, "0b fd ff 3f", pipe.ErrTooLarge},
	} {
		stream := replay{iotest.OneByteReader(bytes.NewReader(unhex(c.message)))}
		err := pipe.NewMux[int](c.of).Serve(background, open(t, pipe.Unframed(stream), c.of, unchecked), 0)
		require.ErrorIs(t, err, c.want, c.message)
	}
}
