package pipe

import (
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/testutil"
)

func TestALingeringSocketGivesItsReaderNothing(t *testing.T) {
	conn, peer := testutil.TCPPair(t)
	require.NoError(t, peer.Close())
	s := newSocket(conn)
	s.linger(time.Minute)
	_, err := s.Read(make([]byte, 1))
	require.ErrorIs(t, err, net.ErrClosed)
}
