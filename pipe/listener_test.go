package pipe_test

import (
	"context"
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
)

func listen(t *testing.T, p *pipe.Protocol, config pipe.Config) *pipe.Listener {
	t.Helper()
	socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	l, err := pipe.Listen(socket, p, config)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, l.Close()) })
	return l
}

func dial(t *testing.T, l *pipe.Listener) net.Conn {
	t.Helper()
	socket, err := net.Dial("udp", l.Addr().String())
	require.NoError(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	return socket
}

func accept(t *testing.T, l *pipe.Listener) *pipe.Conn {
	t.Helper()
	ctx, cancel := context.WithTimeout(background, patience)
	defer cancel()
	c, err := l.Accept(ctx)
	require.NoError(t, err)
	return c
}

// lastYear's check: version 1, and the start of what sha256sum makes of code 01
// and the fingerprint, high byte first.
const checked = "01 874549"

func TestDatagramBytes(t *testing.T) {
	l := listen(t, thisYear, manual)
	socket := dial(t, l)
	write(t, socket, checked+"01 07")
	c := accept(t, l)
	require.Equal(t, 1, c.Version())
	require.Equal(t, socket.LocalAddr().String(), c.RemoteAddr().String())
	messages, ended := serve(muxOf[newPlayer](t, thisYear, "player"), c)
	requireMessages(t, messages, newPlayer{7, 5})

	require.NoError(t, pipe.Get[newPlayer](c, "player").Send(newPlayer{8, 9}))
	require.NoError(t, l.Close())
	requireBytes(t, socket, checked+"01 08")
	require.NoError(t, receive(t, ended))
	_, err := l.Accept(background)
	require.ErrorIs(t, err, pipe.ErrClosed)
}

func TestManyPeers(t *testing.T) {
	l := listen(t, game, manual)
	var conns []*pipe.Conn
	var inboxes []chan any
	for i := range uint8(20) {
		client := open(t, pipe.Datagram(dial(t, l)), game, manual)
		require.NoError(t, pipe.Get[Move](client, "move").SendNow(Move{i}))
		c := accept(t, l)
		atServer, _ := serve(gameMux(t), c)
		atClient, _ := serve(gameMux(t), client)
		requireMessages(t, atServer, Move{i})
		conns, inboxes = append(conns, c), append(inboxes, atClient)
	}
	require.NoError(t, pipe.Broadcast(conns, "chat", Chat{"all"}))
	for i, c := range conns {
		require.NoError(t, pipe.Get[Move](c, "move").SendNow(Move{uint8(i)}))
		requireMessages(t, inboxes[i], Chat{"all"}, Move{uint8(i)})
	}
	require.Equal(t, 20, l.Stats().Peers)
}

func TestMessageTooLargeForADatagram(t *testing.T) {
	l := listen(t, game, manual)
	client := open(t, pipe.Datagram(dial(t, l)), game, manual)
	chat, fits := pipe.Get[Chat](client, "chat"), Chat{strings.Repeat("a", 525-4-1-2)} // less check, code and length
	require.NoError(t, chat.Send(Chat{"first"}))
	require.ErrorIs(t, chat.Send(Chat{fits.Text + "a"}), pipe.ErrTooLarge)
	require.NoError(t, chat.SendNow(fits))
	messages, _ := serve(gameMux(t), accept(t, l))
	requireMessages(t, messages, Chat{"first"}, fits)
}

func TestBadDatagramsAreDroppedAndCounted(t *testing.T) {
	l := listen(t, lastYear, manual)
	socket := dial(t, l)
	bad := []string{"", "02 000000 0107", "01 000000 0107", checked + strings.Repeat("0107", 1000), checked + "0107 09", checked + "0107 01"}
	for _, datagram := range bad {
		write(t, socket, datagram)
	}
	eventually(t, func() bool { return l.Stats().Dropped == uint64(len(bad)) })
	require.ErrorIs(t, l.Stats().LastDrop, pk.ErrTruncated)
	require.Zero(t, l.Stats().Peers)

	write(t, socket, checked+"0101")
	c := accept(t, l)
	messages, _ := serve(muxOf[oldPlayer](t, lastYear, "player"), c)
	for _, datagram := range append(bad, checked+"0102") {
		write(t, socket, datagram)
	}
	requireMessages(t, messages, oldPlayer{1}, oldPlayer{2})
	require.EqualValues(t, len(bad), c.Stats().Dropped)
	require.NoError(t, c.Err())
}

func TestVersionBelowTheLeast(t *testing.T) {
	l := listen(t, thisYear, pipe.Config{MinVersion: 2})
	write(t, dial(t, l), checked+"0107")
	eventually(t, func() bool { return errors.Is(l.Stats().LastDrop, pipe.ErrMismatch) })
}

func TestPeersAreCapped(t *testing.T) {
	l := listen(t, game, pipe.Config{NoCheck: true, MaxPeers: 1})
	first, second := dial(t, l), dial(t, l)
	write(t, first, "0101")
	write(t, second, "0102")
	eventually(t, func() bool { return l.Stats().Dropped == 1 })
	require.NoError(t, accept(t, l).Close())

	write(t, second, "0103")
	messages, _ := serve(gameMux(t), accept(t, l))
	requireMessages(t, messages, Move{3})
}

func TestPeersExpire(t *testing.T) {
	l := listen(t, game, pipe.Config{NoCheck: true, IdleTimeout: time.Second})
	write(t, dial(t, l), "0101")
	write(t, dial(t, l), "0102") // never accepted
	_, ended := serve(gameMux(t), accept(t, l))
	require.ErrorIs(t, receive(t, ended), pipe.ErrIdle)
	eventually(t, func() bool { return l.Stats().Peers == 0 })

	ctx, cancel := context.WithTimeout(background, time.Millisecond)
	defer cancel()
	_, err := l.Accept(ctx)
	require.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestPeerThatIsNotServedHoldsUpNoOther(t *testing.T) {
	l := listen(t, game, pipe.Config{NoCheck: true, MaxQueue: 100})
	flooder := dial(t, l)
	for range 10 {
		write(t, flooder, "0101")
	}
	write(t, dial(t, l), "0102")
	ignored := accept(t, l)
	messages, _ := serve(gameMux(t), accept(t, l))
	requireMessages(t, messages, Move{2})
	require.EqualValues(t, 8, ignored.Stats().Dropped)
}
