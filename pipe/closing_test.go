package pipe_test

import (
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
)

func TestAFailedHandshakeReturnsOnlyOnceItsSocketIsClosed(t *testing.T) {
	socket, stranger := testutil.TCPPair(t)
	defer stranger.Close()
	write(t, stranger, "05 01 02 03 04 05")
	_, err := pipe.Open(background, pipe.Stream(socket), game, manual)
	require.ErrorIs(t, err, pipe.ErrMismatch)
	require.ErrorIs(t, socket.SetDeadline(time.Time{}), net.ErrClosed)
}
