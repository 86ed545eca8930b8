package pipe_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
)

var (
	wishes  = pipe.Define[string]("wish", 1).FromClient().MaxBytes(4)
	grants  = pipe.Define[string]("grant", 2).FromServer()
	blobs   = pipe.Define[[]byte]("blob", 3).Unreliable()
	guarded = pipe.MustProtocol(pipe.List(wishes, grants, blobs))
)

// A stranger is a client by hand of a server of guarded, which is being served.
type stranger struct {
	byHand
	conn     *pipe.Conn
	socket   net.Conn
	secret   []byte
	messages chan any
	ended    <-chan error
}

func guardedMux(t testing.TB) *pipe.Mux[chan any] {
	mux := pipe.NewMux[chan any](guarded)
	collect[string](t, mux, "wish")
	collect[string](t, mux, "grant")
	collect[[]byte](t, mux, "blob")
	return mux
}

func meetStranger(t *testing.T, config pipe.Config) stranger {
	config.PingInterval = time.Hour
	config.Timeout = patience
	server, address := startServerOf(t, guarded, config)
	h, conn := joinByHand(t, server, address, "03")
	socket, err := net.Dial("udp", address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	s := stranger{byHand: h, conn: conn, socket: socket, secret: h.await(7)}
	s.messages, s.ended = serve(guardedMux(t), conn)
	return s
}

func (s stranger) seal(number uint32, packet []byte) []byte {
	datagram := slices.Concat(s.secret[:3], binary.LittleEndian.AppendUint32(nil, number), []byte{0}, packet)
	mac := hmac.New(sha256.New, s.secret[3:19])
	mac.Write(datagram)
	return mac.Sum(datagram)[:len(datagram)+8]
}

// accepts sends a datagram, and reports whether it is handled rather than dropped.
func (s stranger) accepts(t *testing.T, datagram []byte) bool {
	t.Helper()
	outcomes := func() (taken, dropped uint64) {
		stats := s.conn.Stats()
		return stats.Received.Messages + stats.Late, stats.Dropped
	}
	takenBefore, droppedBefore := outcomes()
	_, err := s.socket.Write(datagram)
	require.NoError(t, err)
	eventually(t, func() bool {
		taken, dropped := outcomes()
		return taken+dropped > takenBefore+droppedBefore
	})
	taken, _ := outcomes()
	return taken > takenBefore
}

// requireRefusal checks that the server closes with err, and gives a reason that has some words.
func (s stranger) requireRefusal(t *testing.T, err error, words string) {
	t.Helper()
	require.Contains(t, string(s.await(5)), words)
	require.NoError(t, s.Close())
	require.ErrorIs(t, receive(t, s.ended), err)
}

// blob returns a message of the given size.
func blob(size int) []byte {
	for length := size - 2; ; length-- {
		if header := binary.AppendUvarint([]byte{3}, uint64(length)); len(header)+length == size {
			return append(header, make([]byte, length)...)
		}
	}
}

func TestForgedAndReplayedDatagramsAreRefused(t *testing.T) {
	s := meetStranger(t, pipe.Config{})
	genuine := s.seal(100, blob(3))
	for i := 3; i < len(genuine); i++ {
		forged := slices.Clone(genuine)
		forged[i] ^= 1
		require.False(t, s.accepts(t, forged), "byte %d", i)
	}
	require.True(t, s.accepts(t, genuine))
	require.False(t, s.accepts(t, genuine))
	require.False(t, s.accepts(t, s.seal(100-64, blob(3))))
	require.True(t, s.accepts(t, s.seal(100-63, blob(3))))
	require.False(t, s.accepts(t, s.seal(100-63, blob(3))))
}

func TestAClientRefusesAForgedDatagram(t *testing.T) {
	stream, peer := testutil.TCPPair(t)
	socket, forger := net.Pipe()
	defer forger.Close()
	h := newByHand(t, peer)
	connected := async(func() opened {
		c, err := pipe.Connect(background, pipe.Link{Stream: pipe.Stream(stream), UDP: socket}, guarded, seldom)
		return opened{c, err}
	})
	h.send(h.frame())
	h.send(h.frame())
	h.send(append([]byte{7}, make([]byte, 35)...)) // Both keys are zeros.
	client := receive(t, connected)
	require.NoError(t, client.err)
	defer client.conn.Close()

	s := stranger{conn: client.conn, socket: forger, secret: make([]byte, 35)}
	serve(guardedMux(t), client.conn)
	forged := s.seal(1, blob(3))
	forged[len(forged)-1] ^= 1
	require.False(t, s.accepts(t, forged))
	require.True(t, s.accepts(t, s.seal(1, blob(3))))
	require.False(t, s.accepts(t, s.seal(1, blob(3))))
}

func TestTheLimitsOfADatagram(t *testing.T) {
	s := meetStranger(t, pipe.Config{})
	require.True(t, s.accepts(t, s.seal(1, blob(1472-16))))
	require.False(t, s.accepts(t, s.seal(2, blob(1473-16))))
	require.False(t, s.accepts(t, s.seal(3, unhex("02 00"))))
	require.ErrorIs(t, s.conn.Stats().LastDrop, pipe.ErrDirection)

	s = meetStranger(t, pipe.Config{MaxPacket: 100})
	require.True(t, s.accepts(t, s.seal(1, blob(100))))
	require.False(t, s.accepts(t, s.seal(2, blob(101))))
	require.ErrorIs(t, s.conn.Stats().LastDrop, pipe.ErrTooLarge)
	require.NoError(t, s.conn.Err())
}

func TestAStreamPastALimitIsClosedWithTheReason(t *testing.T) {
	reliable := func(packet []byte) []byte { return append([]byte{0}, packet...) }
	forAnHour := time.Hour
	for _, c := range []struct {
		config       pipe.Config
		fits, passes []byte
		err          error
		reason       string
	}{
		{pipe.Config{}, unhex("01 03 616263"), unhex("01 04 61626364"), pipe.ErrTooLarge, `"wish" is longer than its MaxBytes of 4`},
		{pipe.Config{}, unhex("01 00"), unhex("02 00"), pipe.ErrDirection, `only a server may send on "grant"`},
		{pipe.Config{}, unhex("01 00"), unhex("09"), pk.ErrInvalid, "malformed"},
		{pipe.Config{MaxPacket: 2000}, blob(2000), blob(2001), pipe.ErrTooLarge, "2000 bytes"},
		{pipe.Config{MaxPacket: 2000}, slices.Concat(blob(2000), blob(10)), slices.Concat(blob(2000), blob(11)), pipe.ErrTooLarge, "allows 2000"},
		{pipe.Config{MaxByteRate: 1, RateBurst: forAnHour}, blob(3600), blob(600), pipe.ErrRateLimit, "bytes a second"},
		{pipe.Config{MaxMessageRate: 1, RateBurst: forAnHour}, bytes.Repeat(blob(2), 3600), bytes.Repeat(blob(2), 600), pipe.ErrRateLimit, "messages a second"},
	} {
		s := meetStranger(t, c.config)
		s.send(reliable(c.fits))
		eventually(t, func() bool { return s.conn.Stats().Received.Bytes == uint64(len(c.fits)) })
		require.NoError(t, s.conn.Err())
		s.send(reliable(c.passes))
		s.requireRefusal(t, c.err, c.reason)
	}
}

func TestUnreliableTrafficPastALimitIsACountedDrop(t *testing.T) {
	s := meetStranger(t, pipe.Config{MaxMessageRate: 1, RateBurst: 3 * time.Second})
	s.send(append([]byte{1, 1}, bytes.Repeat(blob(2), 5)...))
	eventually(t, func() bool { return s.conn.Stats().Limited == 2 })
	require.EqualValues(t, 3, s.conn.Stats().Received.Messages)

	s = meetStranger(t, pipe.Config{MaxByteRate: 1, RateBurst: 1000 * time.Second})
	require.False(t, s.accepts(t, s.seal(1, blob(1001))))
	require.True(t, s.accepts(t, s.seal(2, blob(1000))))
	for number := range byte(4) {
		s.send(append([]byte{1, 3 + number}, blob(500)...))
	}
	require.Equal(t, []byte{4}, s.await(2), "a frame that is dropped still gives its credit back")
	require.EqualValues(t, 5, s.conn.Stats().Limited)
	require.NoError(t, s.conn.Err())
}

func TestBareTransportsKeepToTheLimits(t *testing.T) {
	for _, c := range []struct {
		config       pipe.Config
		fits, passes string
		err          error
	}{
		{pipe.Config{}, "01 03 616263", "01 04 61626364", pipe.ErrTooLarge},
		{pipe.Config{}, "01 00", "02 00", pipe.ErrDirection},
		{pipe.Config{MaxPacket: 5}, "03 03 000000", "03 04 00000000", pipe.ErrTooLarge},
		{pipe.Config{MaxByteRate: 1, RateBurst: 60 * time.Second}, "03 3a" + strings.Repeat("00", 58), "03 3a" + strings.Repeat("00", 58), pipe.ErrRateLimit},
	} {
		c.config.NoCheck, c.config.AsServer = true, true
		fits, passes := unhex(c.fits), unhex(c.passes)
		for _, transport := range []pipe.Transport{
			pipe.Stream(replay{bytes.NewReader(slices.Concat([]byte{byte(len(fits))}, fits, []byte{byte(len(passes))}, passes))}),
			pipe.Unframed(replay{iotest.OneByteReader(bytes.NewReader(slices.Concat(fits, passes)))}),
		} {
			messages, ended := serve(guardedMux(t), open(t, transport, guarded, c.config))
			require.ErrorIs(t, receive(t, ended), c.err)
			require.Len(t, messages, 1)
		}

		l := listen(t, guarded, c.config)
		socket := dial(t, l)
		write(t, socket, c.fits)
		write(t, socket, c.passes)
		conn := accept(t, l)
		messages, _ := serve(guardedMux(t), conn)
		eventually(t, func() bool { return errors.Is(conn.Stats().LastDrop, c.err) && len(messages) == 1 })
	}
}

func TestASenderKeepsToThePipes(t *testing.T) {
	a, b := testutil.TCPPair(t)
	unmarked := pipe.MustProtocol(pipe.List(pipe.Define[string]("wish", 1), pipe.Define[string]("grant", 2), blobs))
	client, server := openBoth(t, a, b, guarded, unmarked, pipe.Config{MaxPacket: 200}, manual)
	require.NoError(t, errors.Join(client.err, server.err), "none of it enters a fingerprint")
	c := client.conn

	require.NoError(t, errors.Join(wishes.Send(c, "abc"), blobs.Send(c, make([]byte, 197))))
	require.EqualError(t, wishes.Send(c, "abcd"), `pipe: too large: a value on "wish" takes 5 bytes, and its MaxBytes is 4`)
	require.ErrorContains(t, blobs.Send(c, make([]byte, 198)), "Config.MaxPacket leaves room for 200")
	require.ErrorIs(t, grants.Send(c, ""), pipe.ErrDirection)
	require.ErrorIs(t, grants.Broadcast([]*pipe.Conn{c}, ""), pipe.ErrDirection)
	require.ErrorIs(t, wishes.Attach(c, func(string) error { return nil }), pipe.ErrDirection)
	require.NoError(t, c.Err())

	packet, err := pipe.Append(nil, guarded, "wish", "abc")
	require.NoError(t, err)
	packet, err = pipe.Append(packet, guarded, "wish", "abcd")
	require.ErrorIs(t, err, pipe.ErrTooLarge)
	require.NoError(t, pipe.NewMux[int](guarded).Dispatch(0, packet))
	require.ErrorIs(t, pipe.NewMux[int](guarded).Dispatch(0, unhex("01 04 61626364")), pipe.ErrTooLarge)
	_, err = pipe.NewProtocol(pipe.List(wishes.MaxBytes(-1)))
	require.ErrorContains(t, err, "negative MaxBytes")
}

func TestTheLongestReason(t *testing.T) {
	for size, want := range map[int]error{1024: nil, 1025: pipe.ErrTooLarge} {
		a, b := connect(t, guarded, guarded, pipe.Config{MaxPacket: 10})
		_, ended := serve(guardedMux(t), b)
		require.ErrorIs(t, a.CloseWithReason(strings.Repeat("a", size)), want)
		require.Equal(t, want == nil, errors.As(receive(t, ended), new(*pipe.CloseError)))
	}
}

// A clogged stream says when its first write has begun, and never ends that write.
type clogged struct {
	net.Conn
	writing chan struct{}
}

func (c clogged) Write(b []byte) (int, error) {
	close(c.writing)
	return c.Conn.Write(b)
}

func TestTheQueueHoldsMaxQueueBesideItsLongestPacket(t *testing.T) {
	socket, peer := net.Pipe()
	defer peer.Close()
	stream := clogged{socket, make(chan struct{})}
	c := open(t, pipe.Stream(stream), game, pipe.Config{NoCheck: true, MaxQueue: 3})
	ping := pipe.Get[struct{}](c, "ping")
	require.NoError(t, ping.SendNow(struct{}{}))
	receive(t, stream.writing)
	require.NoError(t, pipe.Get[Chat](c, "chat").SendNow(Chat{"the longest"}))
	for range 3 {
		require.NoError(t, ping.SendNow(struct{}{}))
	}
	require.ErrorIs(t, ping.SendNow(struct{}{}), pipe.ErrSlowPeer)
}

func TestUnreliableMessagesKeepToPacketSize(t *testing.T) {
	s := meetStranger(t, pipe.Config{PacketSize: 100, MaxDelay: -1})
	for _, size := range []int{50, 50, 50, 51} {
		require.NoError(t, blobs.Send(s.conn, make([]byte, size-2)))
	}
	require.NoError(t, s.conn.Flush())
	for _, size := range []int{100, 50, 51} {
		require.Len(t, s.await(1), 1+size)
	}

	server, address := startServerOf(t, guarded, pipe.Config{})
	client, err := pipe.DialTCP(background, address, nil, guarded, pipe.Config{PacketSize: 100, MaxDelay: -1})
	require.NoError(t, err)
	defer client.Close()
	eventually(t, func() bool { return client.Stats().Datagrams && server.Stats().Conns == 1 })
	for _, c := range []struct{ messages, wantBytes []int }{{[]int{84}, []int{100}}, {[]int{42, 42}, []int{100}}, {[]int{42, 43}, []int{58, 59}}} {
		before := client.Stats().Sent
		for _, size := range c.messages {
			require.NoError(t, blobs.Send(client, make([]byte, size-2)))
		}
		require.NoError(t, client.Flush())
		require.EqualValues(t, len(c.wantBytes), client.Stats().Sent.Packets-before.Packets)
		require.EqualValues(t, c.wantBytes[0]+c.wantBytes[len(c.wantBytes)-1]*(len(c.wantBytes)-1), client.Stats().Sent.Bytes-before.Bytes)
	}
	before := client.Stats().Sent.Bytes
	require.NoError(t, blobs.SendNow(client, make([]byte, 85-2)))
	require.EqualValues(t, 2+85, client.Stats().Sent.Bytes-before, "it goes by the stream")
}

func TestAConnectionKeepsItsPlaceUntilItIsAccepted(t *testing.T) {
	server, address := startServerOf(t, guarded, pipe.Config{MaxPeers: 2})
	for i := range 3 {
		client, err := pipe.DialTCP(background, address, nil, guarded, pipe.Config{})
		require.NoError(t, err)
		eventually(t, func() bool { stats := server.Stats(); return stats.Conns+int(stats.Refused) == i+1 })
		err = errors.Join(wishes.Send(client, "abc"), client.Close())
		require.Equal(t, i == 2, err != nil, "%v", err)
	}
	for range 2 {
		conn, err := server.Accept(background)
		require.NoError(t, err)
		messages, ended := serve(guardedMux(t), conn)
		require.NoError(t, receive(t, ended))
		requireMessages(t, messages, "abc")
	}
	eventually(t, func() bool { return server.Stats().Conns == 0 })
}

func TestAnIdlePairKeepsNothingOfALargeMessage(t *testing.T) {
	testutil.SkipIfInstrumented(t)
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // which empties the pools
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heap()
	for _, config := range []pipe.Config{unchecked, patient, unchecked, patient} {
		a, b := connect(t, guarded, guarded, config)
		mux, messages := guardedMux(t), make(chan any, 1) // The long channel of serve would count in the heap.
		async(func() error { return mux.Serve(background, b, messages) })
		require.NoError(t, errors.Join(blobs.Send(a, make([]byte, 900_000)), a.Drain(background)))
		receive(t, messages)
	}
	eventually(t, func() bool { return heap()-before < 900_000 })
}

func TestOptionKeepsTheOptionsBeforeIt(t *testing.T) {
	c, _ := connect(t, thisYear, lastYear, manual)
	_, err := pk.Compile[uint64](pk.MaxBytes(1), c.Option())
	require.ErrorIs(t, err, pk.ErrType)
	_, err = pk.Compile[*Move](pk.Strict(), c.Option())
	require.ErrorIs(t, err, pk.ErrType)
	var tree [][][]byte
	require.ErrorIs(t, pk.MustCompile[[][][]byte](pk.WithLimits(pk.Limits{Memory: 1, MemoryPerByte: 1}), c.Option()).Unmarshal(unhex("02 00 00"), &tree), pk.ErrLimit)

	data, err := pk.MustCompile[newPlayer](pk.Version(2), c.Option()).Append(nil, &newPlayer{7, 9})
	require.NoError(t, err)
	require.Equal(t, []byte{7}, data)
}

func TestASlowPeerWithNoSessionSeesTheCut(t *testing.T) {
	socket, peer := testutil.TCPPair(t)
	c := open(t, pipe.Stream(socket), game, pipe.Config{NoCheck: true, MaxQueue: 1000})
	for pipe.Get[Chat](c, "chat").Send(Chat{strings.Repeat("a", 400)}) == nil {
		continue
	}
	receive(t, c.Done())
	_, err := io.ReadAll(peer)
	require.Error(t, err)
}
