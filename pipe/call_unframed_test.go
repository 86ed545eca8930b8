package pipe_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
)

func TestAMalformedHeaderEndsAnUnframedStreamThatStaysOpen(t *testing.T) {
	for request, want := range map[string]error{"0b 02 00 00": pk.ErrInvalid, "0b fd ff 3f": pipe.ErrTooLarge} {
		_, peer, ended := scripted(t, pipe.NewMux[*pipe.Conn](calling), unframed)
		write(t, peer, request)
		require.ErrorIs(t, receive(t, ended), want, request)
	}
}
