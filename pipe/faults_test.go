package pipe_test

import (
	"bytes"
	"errors"
	"net"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
)

func TestAKickedUDPClientLearnsOfIt(t *testing.T) {
	l := listen(t, game, manual)
	client := open(t, pipe.Datagram(dial(t, l)), game, manual)
	move := pipe.Get[Move](client, "move")
	require.NoError(t, move.SendNow(Move{}))
	require.NoError(t, accept(t, l).Close())
	require.NoError(t, move.SendNow(Move{}))
	eventually(t, func() bool { return l.Stats().Dropped == 1 })
	require.Zero(t, l.Stats().Peers)
	_, ended := serve(gameMux(t), client)
	require.NoError(t, receive(t, ended))
	require.ErrorIs(t, client.Err(), pipe.ErrClosed)
}

func TestAUDPClientNoticesASilentServer(t *testing.T) {
	client := open(t, pipe.Datagram(dial(t, listen(t, game, manual))), game, pipe.Config{IdleTimeout: time.Millisecond})
	_, ended := serve(gameMux(t), client)
	require.ErrorIs(t, receive(t, ended), pipe.ErrIdle)
}

func TestCloseLosesNothingToAnUnreadGreeting(t *testing.T) {
	client, server := connect(t, game, game, manual)
	require.NoError(t, errors.Join(pipe.Get[Chat](server, "chat").Send(Chat{"hello"}), server.Drain(background)))
	closed := async(func() (err error) {
		for range 900 {
			err = errors.Join(err, pipe.Get[Chat](client, "chat").Send(Chat{strings.Repeat("a", 1000)}))
		}
		return errors.Join(err, client.Close())
	})
	time.Sleep(400 * time.Millisecond)
	messages, ended := serve(gameMux(t), server)
	require.NoError(t, errors.Join(receive(t, closed), receive(t, ended)))
	require.Len(t, messages, 900)
}

// A hiccup is a real socket whose first write fails.
type hiccup struct {
	net.Conn
	failed bool
}

func (h *hiccup) Write(b []byte) (int, error) {
	if !h.failed {
		h.failed = true
		return 0, &net.OpError{Op: "write", Err: syscall.ENOBUFS}
	}
	return h.Conn.Write(b)
}

func TestAPassingErrorIsACountedDrop(t *testing.T) {
	socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, errors.Join(err, socket.SetReadDeadline(time.Now())))
	l, err := pipe.Listen(socket, game, manual)
	require.NoError(t, err)
	defer l.Close()
	eventually(t, func() bool { return l.Stats().Dropped > 0 })
	require.NoError(t, socket.SetReadDeadline(time.Time{}))

	client := open(t, pipe.Datagram(&hiccup{Conn: dial(t, l)}), game, pipe.Config{PacketSize: 1 << 17})
	chat := pipe.Get[Chat](client, "chat")
	require.NoError(t, errors.Join(chat.SendNow(Chat{"lost"}), chat.SendNow(Chat{strings.Repeat("a", 70_000)}), chat.SendNow(Chat{"kept"})))
	messages, _ := serve(gameMux(t), accept(t, l))
	requireMessages(t, messages, Chat{"kept"})
	require.EqualValues(t, 2, client.Stats().Dropped)
}

func TestRepliesComeFromTheAddressThatWasAsked(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("elsewhere the system picks the address")
	}
	for _, network := range []string{"udp", "udp4"} {
		socket, err := net.ListenUDP(network, nil)
		require.NoError(t, err)
		l, err := pipe.Listen(socket, game, unchecked)
		require.NoError(t, err)
		client, err := net.DialUDP("udp", nil, &net.UDPAddr{IP: net.IPv4(127, 0, 0, 2), Port: l.Addr().(*net.UDPAddr).Port})
		require.NoError(t, err)
		write(t, client, "0101")
		require.NoError(t, pipe.Get[Move](accept(t, l), "move").SendNow(Move{2}))
		requireBytes(t, client, "0102")
		require.NoError(t, errors.Join(l.Close(), client.Close()))
	}
}

func TestTheLongestMessageFollowsAShortOne(t *testing.T) {
	a, b := connect(t, game, game, manual)
	messages, _ := serve(gameMux(t), b)
	chat, longest := pipe.Get[Chat](a, "chat"), Chat{strings.Repeat("a", 1<<20-4)}
	require.NoError(t, errors.Join(chat.Send(Chat{}), chat.Send(longest), chat.SendNow(Chat{})))
	requireMessages(t, messages, Chat{}, longest, Chat{})
}

func TestWhatArrivesAloneArrivesTogether(t *testing.T) {
	type sparse struct {
		Blocks [2048]byte `pk:"omitzero"`
	}
	p := pipe.MustProtocol([]pipe.Declaration{pipe.Declare[[]sparse]("chunks", 1)})
	socket, peer := testutil.TCPPair(t)
	messages, _ := serve(muxOf[[]sparse](t, p, "chunks"), open(t, pipe.Stream(socket), p, unchecked))
	write(t, peer, "b009"+strings.Repeat("01 02 00", 400))
	requireMessages(t, messages, slices.Repeat([]any{make([]sparse, 2)}, 400)...)
}

type fragile struct{ N uint8 }

func (fragile) ToBytes(*pk.Writer, fragile) error { return nil }

func (fragile) FromBytes(r *pk.Reader) (fragile, error) { return fragile{1 / r.ReadUint8()}, nil }

func TestPanicsHarmNoOtherPeer(t *testing.T) {
	registry := pk.NewRegistry()
	require.NoError(t, pk.RegisterIn[fragile](registry, fragile{}))
	p := pipe.MustProtocol([]pipe.Declaration{pipe.Declare[fragile]("f", 1)}, pk.WithRegistry(registry))
	l := listen(t, p, unchecked)
	socket := dial(t, l)
	write(t, socket, "0100")
	write(t, socket, "0101")
	c, mux := accept(t, l), pipe.NewMux[int](p)
	require.ErrorContains(t, l.Stats().LastDrop, "divide by zero")
	require.NoError(t, pipe.Handle(mux, "f", func(int, fragile) error { panic("oops") }))
	require.PanicsWithValue(t, "oops", func() { _ = mux.Serve(background, c, 0) })
	receive(t, c.Done())
}

// A brittle panics when it is zero and is sent.
type brittle struct{ n uint8 }

func (brittle) ToBytes(w *pk.Writer, v brittle) error {
	w.WriteUint8(1 / v.n)
	return nil
}

func (brittle) FromBytes(r *pk.Reader) (brittle, error) { return brittle{r.ReadUint8()}, nil }

func TestAPanicInSendLeavesTheConnectionUsable(t *testing.T) {
	registry := pk.NewRegistry()
	require.NoError(t, pk.RegisterIn[brittle](registry, brittle{}))
	p := pipe.MustProtocol([]pipe.Declaration{pipe.Declare[[]brittle]("list", 1)}, pk.WithRegistry(registry))
	a, b := connect(t, p, p, manual)
	list := pipe.Get[[]brittle](a, "list")
	require.Panics(t, func() { _ = list.Send([]brittle{{1}, {0}}) })
	require.NoError(t, receive(t, async(func() error { return list.SendNow([]brittle{{1}}) })))
	messages, _ := serve(muxOf[[]brittle](t, p, "list"), b)
	requireMessages(t, messages, []brittle{{1}})
}

func TestAPacketIsSentOnceItsValuesPassHalfOfTheMemoryLimit(t *testing.T) {
	type page struct {
		Cells [300]byte `pk:"omitzero"`
	}
	p := pipe.MustProtocol([]pipe.Declaration{pipe.Declare[page]("page", 1)}, pk.WithLimits(pk.Limits{Memory: 2000}))
	c, _ := connect(t, p, p, manual)
	for sent := uint64(1); sent <= 12; sent++ {
		require.NoError(t, pipe.Get[page](c, "page").Send(page{}))
		require.Equal(t, sent/4, c.Stats().Sent.Packets)
	}
}

// A trickle gives a byte a read.
type trickle struct{ *bytes.Reader }

func (r trickle) Read(b []byte) (int, error) { return r.Reader.Read(b[:1]) }
func (trickle) Write(b []byte) (int, error)  { return len(b), nil }
func (trickle) Close() error                 { return nil }

func TestAnUnframedMessageIsParsedOnce(t *testing.T) {
	p := pipe.MustProtocol([]pipe.Declaration{pipe.Declare[[]string]("names", 1)})
	names := slices.Repeat([]string{"abc"}, 16_000)
	message, err := pipe.Append(nil, p, "names", names)
	require.NoError(t, err)
	testutil.SkipIfInstrumented(t)
	require.Less(t, testutil.Allocated(func() {
		messages, ended := serve(muxOf[[]string](t, p, "names"), open(t, pipe.Unframed(trickle{bytes.NewReader(message)}), p, manual))
		require.NoError(t, receive(t, ended))
		requireMessages(t, messages, names)
	}), uint64(4<<20))
}
