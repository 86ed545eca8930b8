package pipe_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
)

func TestFramesAndCounters(t *testing.T) {
	socket, peer := testutil.TCPPair(t)
	c := open(t, pipe.Stream(socket), game, pipe.Config{NoCheck: true, MaxDelay: -1, PacketSize: 6})
	move, chat := pipe.Get[Move](c, "move"), pipe.Get[Chat](c, "chat")
	require.NoError(t, errors.Join(move.Send(Move{7}), chat.Send(Chat{"hi"}), move.Send(Move{8})))
	requireBytes(t, peer, "06 0107 02026869")

	require.ErrorIs(t, pipe.Get[Score](c, "score").Send(Score{101}), pk.ErrRange)
	require.NoError(t, errors.Join(move.Send(Move{9}), chat.Send(Chat{"hello"}), move.SendNow(Move{10})))
	requireBytes(t, peer, "04 0108 0109  07 020568656c6c6f  02 010a")

	stats := c.Stats()
	require.Equal(t, pipe.Counts{Messages: 6, Packets: 4, Bytes: 19}, stats.Sent)
	require.Equal(t, pipe.Counts{Messages: 4, Packets: 3, Bytes: 8}, stats.Pipes["move"].Sent)
	require.Equal(t, pipe.Counts{Messages: 2, Packets: 2, Bytes: 11}, stats.Pipes["chat"].Sent)

	messages, ended := serve(gameMux(t), c)
	write(t, peer, "04 0101 0509  02 0102")
	require.NoError(t, peer.Close())
	require.NoError(t, receive(t, ended))
	requireMessages(t, messages, Move{1}, Move{2})
	stats = c.Stats()
	require.Equal(t, pipe.Counts{Messages: 3, Packets: 2, Bytes: 6}, stats.Received)
	require.Equal(t, pipe.Counts{Messages: 2, Packets: 2, Bytes: 4}, stats.Pipes["move"].Received)
	require.EqualValues(t, 1, stats.Unhandled)
	require.ErrorIs(t, move.Send(Move{}), pipe.ErrClosed)
}

func TestGetWithTheWrongNameOrType(t *testing.T) {
	c, _ := connect(t, game, game, manual)
	require.ErrorContains(t, pipe.Get[Chat](c, "move").Send(Chat{}), `"move" carries pipe_test.Move, not pipe_test.Chat`)
	require.ErrorIs(t, pipe.Get[Move](c, "jump").Err(), pk.ErrType)
	require.ErrorIs(t, pipe.Pipe[Move]{}.SendNow(Move{}), pk.ErrType)
	require.NoError(t, pipe.Get[Move](c, "move").Err())
}

func TestMaxDelayFlushesAgainAndAgain(t *testing.T) {
	a, b := connect(t, game, game, pipe.Config{})
	messages, _ := serve(gameMux(t), b)
	for i := range uint8(3) {
		require.NoError(t, pipe.Get[Move](a, "move").Send(Move{i}))
		requireMessages(t, messages, Move{i})
	}
}

func TestCloseFlushesOverTLS(t *testing.T) {
	a, b := testutil.TCPPair(t)
	client, server := testutil.TLS(t)
	x, y := openBoth(t, tls.Client(a, client), tls.Server(b, server), game, game, manual, manual)
	require.NoError(t, errors.Join(x.err, y.err))
	require.Equal(t, a.LocalAddr().String(), y.conn.RemoteAddr().String())
	messages, ended := serve(gameMux(t), y.conn)

	long := Chat{strings.Repeat("a", 200_000)}
	require.NoError(t, pipe.Get[Chat](x.conn, "chat").Send(long))
	require.ErrorIs(t, pipe.Get[Chat](x.conn, "chat").Send(Chat{strings.Repeat("a", 1<<20)}), pipe.ErrTooLarge)
	require.NoError(t, pipe.Get[Move](x.conn, "move").Send(Move{1}))
	require.NoError(t, errors.Join(x.conn.Close(), x.conn.Close()))
	require.NoError(t, receive(t, ended))
	requireMessages(t, messages, long, Move{1})
}

// watchedConn notes what becomes of Nagle's algorithm.
type watchedConn struct {
	net.Conn
	noDelay bool
}

func (w *watchedConn) SetNoDelay(on bool) error {
	w.noDelay = on
	return w.Conn.(*net.TCPConn).SetNoDelay(on)
}

func TestNagleIsOffEvenUnderTLS(t *testing.T) {
	socket, _ := testutil.TCPPair(t)
	watched := &watchedConn{Conn: socket}
	pipe.Stream(tls.Client(watched, nil))
	require.True(t, watched.noDelay)
}

func TestBadInputEndsAStreamWithTheReason(t *testing.T) {
	for input, want := range map[string]error{
		"03 0107 09":     pk.ErrInvalid,       // an unknown code
		"02 05 7f":       pk.ErrInvalid,       // a score of 127
		"03 0107 01":     pk.ErrTruncated,     // a message cut by its frame
		"05 0107":        io.ErrUnexpectedEOF, // a frame cut by the stream
		"818040":         pipe.ErrTooLarge,    // 1 MiB and a byte
		"ffffffffffffff": pk.ErrInvalid,
	} {
		socket, peer := testutil.TCPPair(t)
		c := open(t, pipe.Stream(socket), game, unchecked)
		messages, ended := serve(gameMux(t), c)
		write(t, peer, input)
		require.NoError(t, peer.(*net.TCPConn).CloseWrite())
		require.ErrorIs(t, receive(t, ended), want, input)
		require.ErrorIs(t, pipe.Get[Move](c, "move").Send(Move{}), want)
		require.Empty(t, messages)
		_, err := peer.Read(make([]byte, 1))
		require.ErrorIs(t, err, io.EOF)
	}
}

func TestHandlerCanSayGoodbye(t *testing.T) {
	a, b := connect(t, game, game, manual)
	mux, cheat := pipe.NewMux[*pipe.Conn](game), errors.New("cheat")
	require.NoError(t, pipe.Handle(mux, "move", func(c *pipe.Conn, _ Move) error {
		return errors.Join(pipe.Get[Chat](c, "chat").Send(Chat{"bye"}), cheat)
	}))
	messages, ended := serve(gameMux(t), a)
	require.NoError(t, errors.Join(pipe.Get[Move](a, "move").Send(Move{}), pipe.Get[Move](a, "move").SendNow(Move{})))
	require.ErrorIs(t, mux.Serve(background, b, b), cheat)
	require.NoError(t, receive(t, ended))
	requireMessages(t, messages, Chat{"bye"})
}

func TestHandlerCanClose(t *testing.T) {
	a, b := connect(t, game, game, manual)
	mux, calls := pipe.NewMux[*pipe.Conn](game), 0
	require.NoError(t, pipe.Handle(mux, "move", func(c *pipe.Conn, _ Move) error {
		calls++
		return c.Close()
	}))
	require.NoError(t, errors.Join(pipe.Get[Move](a, "move").Send(Move{}), pipe.Get[Move](a, "move").SendNow(Move{})))
	require.NoError(t, mux.Serve(background, b, b))
	require.Equal(t, 1, calls)
}

func TestServeHonoursItsContext(t *testing.T) {
	a, _ := connect(t, game, game, manual)
	ctx, cancel := context.WithCancel(background)
	time.AfterFunc(time.Millisecond, cancel)
	require.ErrorIs(t, gameMux(t).Serve(ctx, a, nil), context.Canceled)
	require.ErrorIs(t, a.Flush(), context.Canceled)
	require.ErrorContains(t, gameMux(t).Serve(background, a, nil), "served already")
}

func TestPeerThatStopsReadingHoldsUpNobody(t *testing.T) {
	config := pipe.Config{MaxDelay: -1, MaxQueue: 256 << 10}
	stuck, _ := connect(t, game, game, config)
	healthy, reader := connect(t, game, game, config)
	messages, _ := serve(gameMux(t), reader)

	var err error
	chat := Chat{strings.Repeat("a", 50_000)}
	for tick := 0; err == nil; tick++ {
		require.Less(t, tick, 10_000, "the queue has no bound")
		err = pipe.Broadcast([]*pipe.Conn{stuck, healthy}, "chat", chat)
		requireMessages(t, messages, chat)
	}
	require.ErrorIs(t, err, pipe.ErrSlowPeer)
	require.ErrorIs(t, stuck.Err(), pipe.ErrSlowPeer)
	require.ErrorIs(t, stuck.Close(), pipe.ErrSlowPeer)
	require.NoError(t, healthy.Err())
}

func TestCloseAndDrainGiveUpOnAPeerThatDoesNotRead(t *testing.T) {
	socket, peer := net.Pipe()
	defer peer.Close()
	c := open(t, pipe.Stream(socket), game, pipe.Config{NoCheck: true, Timeout: time.Millisecond})
	require.NoError(t, pipe.Get[Move](c, "move").Send(Move{}))
	ctx, cancel := context.WithTimeout(background, time.Millisecond)
	defer cancel()
	require.ErrorIs(t, c.Drain(ctx), context.DeadlineExceeded)
	require.NoError(t, c.Err())
	require.ErrorIs(t, c.Close(), pipe.ErrSlowPeer)
}

func TestLastMessagesOutliveAFailedWrite(t *testing.T) {
	socket, peer := testutil.TCPPair(t)
	c := open(t, pipe.Stream(socket), game, pipe.Config{NoCheck: true, Timeout: patience})
	require.NoError(t, socket.(*net.TCPConn).CloseWrite())
	require.NoError(t, pipe.Get[Move](c, "move").Send(Move{}))
	require.Error(t, c.Drain(background))

	write(t, peer, "02 0107")
	require.NoError(t, peer.Close())
	messages, ended := serve(gameMux(t), c)
	require.ErrorAs(t, receive(t, ended), new(*net.OpError))
	requireMessages(t, messages, Move{7})
}

func TestConcurrentSendersKeepTheirOrder(t *testing.T) {
	const senders, each = 16, 500
	a, b := connect(t, game, game, pipe.Config{MaxDelay: time.Microsecond})
	messages, ended := serve(gameMux(t), b)
	var wg sync.WaitGroup
	for sender := range uint16(senders) {
		wg.Add(1)
		go func() {
			defer wg.Done()
			for i := range uint16(each) {
				assert.NoError(t, pipe.Get[[]uint16](a, "path").Send([]uint16{sender, i}))
				if i%100 == sender {
					assert.NoError(t, a.Drain(background))
					assert.NotZero(t, a.Stats().Sent.Packets)
				}
			}
		}()
	}
	wg.Wait()
	require.NoError(t, errors.Join(a.Close(), receive(t, ended)))
	require.Len(t, messages, senders*each)
	var next [senders]uint16
	for range senders * each {
		path := (<-messages).([]uint16)
		require.Equal(t, next[path[0]], path[1])
		next[path[0]]++
	}
}

func TestSendDoesNotAllocate(t *testing.T) {
	c, _ := connect(t, game, game, pipe.Config{PacketSize: 1 << 16, MaxDelay: time.Hour})
	send := func() { _ = pipe.Get[pk.Vector3](c, "position").Send(pk.Vector3{X: 1}) }
	for range 1000 { // to grow the buffer
		send()
	}
	require.NoError(t, c.Drain(background))
	testutil.RequireAllocs(t, 0, send)
	require.Greater(t, c.Stats().Sent.Messages, uint64(1100))
}
