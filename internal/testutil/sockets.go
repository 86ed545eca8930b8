package testutil

import (
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

// Listen returns a TCP listener on loopback, which closes when the test ends.
func Listen(t testing.TB) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// TCPPair returns the two ends of a connection on loopback, which close when
// the test ends.
func TCPPair(t testing.TB) (client, server net.Conn) {
	t.Helper()
	listener := Listen(t)
	client, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	server, err = listener.Accept()
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = client.Close(), server.Close() })
	return client, server
}
