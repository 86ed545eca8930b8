package pipetest

import (
	"bytes"
	"io"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func startRelay(t *testing.T) (link *Link, address string, listener *net.TCPListener, socket *net.UDPConn) {
	listener, socket, err := listenByBoth("127.0.0.1:0")
	require.NoError(t, err)
	link = NewLink(1, Conditions{Delay: 5 * ms})
	t.Cleanup(func() { link.Close(); listener.Close(); socket.Close() })
	front, err := link.Relay("127.0.0.1:0", listener.Addr().String())
	require.NoError(t, err)
	return link, front.String(), listener, socket
}

func TestRelayedStreamsEndAsTheyWereEnded(t *testing.T) {
	link, address, listener, _ := startRelay(t)
	connect := func() (client net.Conn, server *net.TCPConn) {
		client, err := net.Dial("tcp", address)
		require.NoError(t, err)
		server, err = listener.AcceptTCP()
		require.NoError(t, err)
		t.Cleanup(func() { client.Close(); server.Close() })
		_, err = client.Write([]byte{1})
		require.NoError(t, err)
		_, err = server.Read(make([]byte, 1))
		require.NoError(t, err)
		return client, server
	}

	client, server := connect()
	sent := bytes.Repeat([]byte("0123456"), 100_000)
	go func() { _, _ = server.Write(sent); server.Close() }()
	got, err := io.ReadAll(client)
	require.NoError(t, err)
	require.Equal(t, sent, got)

	client, aborted := connect()
	reset(aborted)
	_, err = io.ReadAll(client)
	require.Error(t, err)

	client, other := connect()
	link.Cut()
	for _, end := range []net.Conn{client, other} {
		_, err = io.ReadAll(end)
		require.Error(t, err)
	}
}

func TestRelayedDatagrams(t *testing.T) {
	link, address, _, socket := startRelay(t)
	link.SetUp(Conditions{MTU: 4})
	var seen []string
	link.Tap(func(up bool, datagram []byte) {
		if up {
			seen = append(seen, string(datagram))
		}
	})
	client, err := net.Dial("udp", address)
	require.NoError(t, err)
	defer client.Close()
	require.NoError(t, client.SetDeadline(time.Now().Add(time.Minute)))
	require.NoError(t, socket.SetDeadline(time.Now().Add(time.Minute)))
	echo := func() (port int) {
		buf := make([]byte, 16)
		_, _ = client.Write([]byte("large"))
		_, _ = client.Write([]byte("fits"))
		n, from, err := socket.ReadFromUDP(buf)
		require.NoError(t, err)
		_, _ = socket.WriteToUDP(buf[:n], from)
		n, err = client.Read(buf)
		require.NoError(t, err)
		require.Equal(t, "fits", string(buf[:n]))
		return from.Port
	}
	before := echo()
	require.Equal(t, before, echo())
	link.Rebind()
	require.NotEqual(t, before, echo())

	up, down := link.Stats()
	require.Equal(t, Stats{Datagrams: 6, Lost: 3, Bytes: 27}, up)
	require.Equal(t, Stats{Datagrams: 3, Bytes: 12}, down)
	require.Equal(t, []string{"fits", "fits", "fits"}, seen)

	link.Close()
	_, err = link.Relay("127.0.0.1:0", address)
	require.ErrorIs(t, err, net.ErrClosed)
}
