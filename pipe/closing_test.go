package pipe_test

import (
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
)

type slowToClose struct{ *net.TCPConn }

func (s slowToClose) Close() error {
	time.Sleep(50 * time.Millisecond)
	return s.TCPConn.Close()
}

func TestAFailedHandshakeReturnsOnlyOnceItsSocketIsClosed(t *testing.T) {
	socket, stranger := testutil.TCPPair(t)
	defer stranger.Close()
	write(t, stranger, "05 01 02 03 04 05")
	_, err := pipe.Open(background, pipe.Stream(slowToClose{socket.(*net.TCPConn)}), game, manual)
	require.ErrorIs(t, err, pipe.ErrMismatch)
	require.ErrorIs(t, socket.SetDeadline(time.Time{}), net.ErrClosed)
}

func TestCloseAfterACutReportsALossOnlyIfAMessageIsUnconfirmed(t *testing.T) {
	for messages, want := range map[int]error{0: nil, 1: pipe.ErrLost} {
		s := meetStranger(t, pipe.Config{})
		for range messages {
			require.NoError(t, grants.Send(s.conn, ""))
			require.NoError(t, s.conn.Drain(background))
		}
		require.NoError(t, s.Close())
		require.Error(t, receive(t, s.ended))
		require.ErrorIs(t, s.conn.Close(), want, messages)
	}
}
