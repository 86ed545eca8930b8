package pipe_test

import (
	"bufio"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"net"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
)

var (
	moves   = pipe.Define[Move]("move", 1).Unreliable()
	moving  = pipe.MustProtocol(pipe.List(moves))
	seldom  = pipe.Config{MaxDelay: -1, PingInterval: time.Hour, Timeout: 200 * time.Millisecond}
	patient = pipe.Config{MaxDelay: -1, PingInterval: time.Hour}
)

func startServer(t testing.TB, config pipe.Config) (*pipe.Server, string) {
	return startServerOf(t, moving, config)
}

func startServerOf(t testing.TB, p *pipe.Protocol, config pipe.Config) (*pipe.Server, string) {
	server, err := pipe.NewServer(p, config)
	require.NoError(t, err)
	t.Cleanup(func() { _ = server.Close() })
	address, err := server.ListenTCP("127.0.0.1:0", nil)
	require.NoError(t, err)
	return server, address.String()
}

// A byHand is a client that is written from docs/formats/connections.md.
type byHand struct {
	testing.TB
	net.Conn
	in *bufio.Reader
}

func newByHand(t testing.TB, socket net.Conn) byHand {
	return byHand{t, socket, bufio.NewReader(socket)}
}

func (h byHand) frame() []byte {
	size, err := binary.ReadUvarint(h.in)
	require.NoError(h, err)
	frame := make([]byte, size)
	_, err = io.ReadFull(h.in, frame)
	require.NoError(h, err)
	return frame
}

func (h byHand) send(frame []byte) {
	_, _ = h.Write(append(binary.AppendUvarint(nil, uint64(len(frame))), frame...)) // a test of bad input goes on past a close
}

// await returns the body of the next frame of a kind.
func (h byHand) await(kind byte) []byte {
	for {
		if frame := h.frame(); frame[0] == kind {
			return frame[1:]
		}
	}
}

func joinByHand(t testing.TB, server *pipe.Server, address, offer string) (byHand, *pipe.Conn) {
	socket, err := net.Dial("tcp", address)
	require.NoError(t, errors.Join(err, socket.SetDeadline(time.Now().Add(patience))))
	t.Cleanup(func() { _ = socket.Close() })
	h := newByHand(t, socket)
	h.send(unhex("706b01 01 01" + offer))
	require.Equal(t, unhex("706b01 00 01 03"), h.frame())
	h.send(h.frame())
	conn, err := server.Accept(background)
	require.NoError(t, err)
	return h, conn
}

func TestFramesOfASession(t *testing.T) {
	server, address := startServer(t, patient)
	h, conn := joinByHand(t, server, address, "01")
	h.send(unhex("03 abcd"))
	require.Equal(t, unhex("00 abcd"), h.await(4), "a ping is answered without Serve")
	require.NoError(t, moves.SendNow(conn, Move{7}))
	require.Equal(t, unhex("01 0107"), h.await(1))

	messages, ended := serve(muxOf[Move](t, moving, "move"), conn)
	for _, frame := range []string{"00 0101", "01 05 0102", "01 04 0103", "63 00", "01 06 0104", "01 07"} {
		h.send(unhex(frame))
	}
	require.Equal(t, unhex("04"), h.await(2))
	h.send(append([]byte{5}, "bye"...))
	require.Empty(t, h.await(6))
	require.NoError(t, h.Close())
	require.Equal(t, &pipe.CloseError{Reason: "bye"}, receive(t, ended))
	requireMessages(t, messages, Move{1}, Move{2}, Move{4})
	require.EqualValues(t, 1, conn.Stats().Late)
}

func TestAnAddressGetsNoMoreThanItSentUntilItAnswers(t *testing.T) {
	server, address := startServer(t, patient)
	h, conn := joinByHand(t, server, address, "03")
	idAndKey := h.await(7)
	seal := func(key []byte, body string) []byte {
		mac, datagram := hmac.New(sha256.New, key), slices.Concat(idAndKey[:3], unhex(body))
		mac.Write(datagram)
		return mac.Sum(datagram)[:len(datagram)+8]
	}
	socket, err := net.Dial("udp", address)
	require.NoError(t, err)
	defer socket.Close()
	send := func(body string) { write(t, socket, hex.EncodeToString(seal(idAndKey[3:19], body))) }
	messages, _ := serve(muxOf[Move](t, moving, "move"), conn)

	send("01000000 00 0109") // 18 bytes, too few for a challenge
	h.send(unhex("04 01"))   // claims that datagrams arrive
	requireMessages(t, messages, Move{9})
	require.NoError(t, moves.SendNow(conn, Move{1}))
	require.Equal(t, unhex("01 0101"), h.await(1), "it goes by the stream")

	send("02000000 00 0108")
	reply := make([]byte, 100)
	n, err := socket.Read(reply)
	require.NoError(t, err)
	challenge := hex.EncodeToString(reply[8:16])
	require.Equal(t, seal(idAndKey[19:], "02000000 02"+challenge), reply[:n])
	send("03000000 03" + challenge)
	eventually(t, func() bool { return conn.Stats().Datagrams })
	require.NoError(t, moves.SendNow(conn, Move{2}))
	requireBytes(t, socket, hex.EncodeToString(seal(idAndKey[19:], "03000000 00 0102")))
}

func TestAPeerThatOffersNothingGetsTheBytesOfTheFirstRelease(t *testing.T) {
	server, address := startServer(t, pipe.Config{IdleTimeout: time.Millisecond})
	h, conn := joinByHand(t, server, address, "")
	time.Sleep(20 * time.Millisecond)
	require.NoError(t, errors.Join(moves.Send(conn, Move{7}), conn.CloseWithReason("unheard")))
	rest, err := io.ReadAll(h.in)
	require.NoError(t, err)
	require.Equal(t, unhex("02 0107"), rest)
}

func TestSilentSocketsKeepNobodyOut(t *testing.T) {
	server, address := startServer(t, pipe.Config{MaxHandshakes: 3, MaxPeers: 1, Timeout: patience})
	for range 10 {
		socket, err := net.Dial("tcp", address)
		require.NoError(t, err)
		defer socket.Close()
	}
	eventually(t, func() bool { return server.Stats().Refused == 7 })
	for _, full := range []bool{false, true} {
		client, err := pipe.DialTCP(background, address, nil, moving, pipe.Config{})
		require.NoError(t, err)
		defer client.Close()
		if eventually(t, func() bool { return server.Stats().Conns == 1 }); full {
			require.ErrorContains(t, pipe.NewMux[int](moving).Serve(background, client, 0), "full")
		}
	}
}

func TestATypedPipeIsCheckedAgainstItsProtocol(t *testing.T) {
	c, _ := connect(t, moving, moving, manual)
	require.ErrorIs(t, pipe.Define[Chat]("chat", 1).Send(c, Chat{}), pk.ErrType)
	handler := func(Move) error { return nil }
	require.NoError(t, moves.Attach(c, handler))
	require.ErrorIs(t, moves.Attach(c, handler), pk.ErrType)
	require.Panics(t, func() {
		pipe.On(pipe.NewMux[int](moving), pipe.Define[Chat]("chat", 2), func(int, Chat) error { return nil })
	})
}

func TestAnUnreliableSendDoesNotAllocate(t *testing.T) {
	server, address := startServer(t, patient)
	client, err := pipe.DialTCP(background, address, nil, moving, patient)
	require.NoError(t, err)
	defer client.Close()
	eventually(t, func() bool { return client.Stats().Datagrams && server.Stats().Conns == 1 })
	for range 2 { // to grow the buffers
		for range 200 {
			require.NoError(t, moves.Send(client, Move{}))
		}
		require.NoError(t, client.Flush())
	}
	time.Sleep(50 * time.Millisecond)
	testutil.RequireAllocs(t, 0, func() { _ = moves.Send(client, Move{}) })
}

func FuzzSession(f *testing.F) {
	for kind := range byte(9) {
		f.Add([]byte{kind, 1, 1, 7}, []byte{1, 0, 0, 0, kind, 1, 7})
	}
	server, address := startServer(f, seldom)
	f.Fuzz(func(t *testing.T, frame, datagram []byte) {
		h, conn := joinByHand(t, server, address, "03")
		idAndKey := h.await(7)
		mac, sealed := hmac.New(sha256.New, idAndKey[3:19]), slices.Concat(idAndKey[:3], datagram)
		mac.Write(sealed)
		socket, err := net.Dial("udp", address)
		require.NoError(t, err)
		_, _ = socket.Write(mac.Sum(sealed)[:len(sealed)+8]) // it may be too long for UDP
		h.send(frame)
		require.NoError(t, errors.Join(socket.Close(), h.Conn.(*net.TCPConn).CloseWrite()))
		ctx, cancel := context.WithTimeout(background, patience)
		defer cancel()
		require.NotErrorIs(t, pipe.NewMux[int](moving).Serve(ctx, conn, 0), context.DeadlineExceeded)
		require.Error(t, conn.Err())
	})
}

// However a datagram is changed after it was sealed, it is dropped, and no handler runs.
func FuzzSealedDatagram(f *testing.F) {
	for bit := uint(0); bit < 8*15; bit += 11 {
		f.Add(unhex("03 00"), bit)
	}
	f.Fuzz(func(t *testing.T, packet []byte, bit uint) {
		s := meetStranger(t, pipe.Config{})
		forged := s.seal(1, packet[:min(len(packet), 2000)])
		afterID := forged[3:]
		afterID[bit/8%uint(len(afterID))] ^= 1 << (bit % 8)
		require.False(t, s.accepts(t, forged))
		require.ErrorContains(t, s.conn.Stats().LastDrop, "not from this connection's peer")
		require.Empty(t, s.messages)
	})
}

func TestACloseSaysHowManyMessagesWereHandled(t *testing.T) {
	s := meetStranger(t, pipe.Config{})
	s.send(unhex("00 0100 0100"))
	requireMessages(t, s.messages, receive(t, s.messages))
	require.NoError(t, errors.Join(grants.Send(s.conn, ""), grants.Send(s.conn, "")))
	closed := async(s.conn.Close)
	require.Equal(t, []byte{2}, s.await(8))
	s.send(unhex("08 01"))
	s.send(unhex("05"))
	s.send(unhex("06"))
	require.ErrorContains(t, receive(t, closed), "after 1 of 2 reliable messages")
}

func TestAReplyThatComesTooLateLosesNothingSilently(t *testing.T) {
	for count, want := range map[int]error{1: nil, 2: pipe.ErrLost} {
		socket, peer := testutil.TCPPair(t)
		x, y := openBoth(t, socket, peer, guarded, guarded, manual, pipe.Config{AsServer: true})
		require.NoError(t, errors.Join(x.err, y.err))
		a, b := x.conn, y.conn
		for range count {
			require.NoError(t, wishes.Send(a, ""))
		}
		require.NoError(t, a.Close())
		mux := pipe.NewMux[int](guarded)
		pipe.On(mux, wishes, func(int, string) error { return grants.Send(b, "") })
		require.ErrorIs(t, mux.Serve(background, b, 0), want)
	}
}

func TestAFailedWriteLeavesNoHole(t *testing.T) {
	socket, peer := testutil.TCPPair(t)
	x, y := openBoth(t, socket, peer, guarded, guarded, pipe.Config{AsServer: true, MaxQueue: 200, MaxPacket: 100, Timeout: patience}, manual)
	require.NoError(t, errors.Join(x.err, y.err))
	var sent []any
	for i := range 300 {
		sent = append(sent, strconv.Itoa(i))
		require.NoError(t, wishes.SendNow(y.conn, strconv.Itoa(i)))
	}
	require.NoError(t, y.conn.Drain(background))

	require.NoError(t, socket.(*net.TCPConn).CloseWrite())
	eventually(t, func() bool { return grants.SendNow(x.conn, "") != nil })
	messages, ended := serve(guardedMux(t), x.conn)
	require.ErrorIs(t, receive(t, ended), pipe.ErrLost)
	for _, want := range sent[:len(messages)] {
		require.Equal(t, want, <-messages)
	}
}
