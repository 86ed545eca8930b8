package udp

import (
	"net"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAReplyTakesTheRouteOfItsRequest(t *testing.T) {
	socket, err := net.ListenUDP("udp", nil)
	require.NoError(t, err)
	Prepare(socket)
	client, err := net.DialUDP("udp", nil, &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: socket.LocalAddr().(*net.UDPAddr).Port})
	require.NoError(t, err)
	defer client.Close()
	_, err = client.Write([]byte("hi"))
	require.NoError(t, err)
	require.ErrorIs(t, Receive(socket, func(a Arrival) {
		require.NoError(t, a.Route().Send(socket, a.Data))
		require.NoError(t, socket.Close())
	}, func(err error) { t.Error(err) }), net.ErrClosed)
	reply := make([]byte, 9)
	n, err := client.Read(reply)
	require.NoError(t, err)
	require.Equal(t, "hi", string(reply[:n]))
}

func TestARefusalDoesNotPass(t *testing.T) {
	require.True(t, IsPassing(&net.OpError{Err: syscall.EMSGSIZE}))
	require.False(t, IsPassing(syscall.ECONNREFUSED))
}
