package pipe_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/pipetest"
)

// A tapLog keeps the events of all its connections.
type tapLog struct {
	mu     sync.Mutex
	events []pipe.Event
}

func (l *tapLog) Watch(*pipe.Conn) func(pipe.Event) {
	return func(e pipe.Event) {
		l.mu.Lock()
		defer l.mu.Unlock()
		e.Packet = bytes.Clone(e.Packet)
		l.events = append(l.events, e)
	}
}

func (l *tapLog) all() []pipe.Event {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.events)
}

func (l *tapLog) lines() (lines []string) {
	for _, e := range l.all() {
		line := e.Kind.String()
		if len(e.Packet) > 0 {
			line += fmt.Sprintf(" % x", e.Packet)
		}
		if e.AfterGap {
			line += " after a gap"
		}
		lines = append(lines, line)
	}
	return lines
}

var (
	tapNotes  = pipe.Define[Score]("note", 1)
	tapStates = pipe.Define[uint8]("state", 2).Unreliable()
	tapAims   = pipe.Define[uint8]("aim", 3).Unreliable()
	tapDouble = pipe.DefineCall[Score, uint8]("double", 4, 5)
	tapped    = pipe.MustProtocol(pipe.List(tapNotes, tapStates, tapAims, tapDouble))
)

func tappedMux() *pipe.Mux[chan any] {
	mux := pipe.NewMux[chan any](tapped)
	pipe.On(mux, tapNotes, func(to chan any, v Score) error { to <- v; return nil })
	pipe.On(mux, tapStates, func(to chan any, v uint8) error { to <- v; return nil })
	pipe.OnCall(mux, tapDouble, func(_ context.Context, _ chan any, v Score) (uint8, error) { return 2 * v.Points, nil })
	return mux
}

func value[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A tappedKind connects a client to a server that has config. accept may wait for the client's first packet.
type tappedKind struct {
	connect             func(t *testing.T, config pipe.Config) (client *pipe.Conn, accept func() *pipe.Conn)
	reliableIsDatagram  bool
	statesGoByDatagrams bool
}

func overSockets(transport func(net.Conn) pipe.Transport, noCheck bool) tappedKind {
	return tappedKind{connect: func(t *testing.T, config pipe.Config) (*pipe.Conn, func() *pipe.Conn) {
		a, b := testutil.TCPPair(t)
		config.NoCheck = noCheck
		server := async(func() *pipe.Conn { return value(pipe.Open(background, transport(b), tapped, config)) })
		return open(t, transport(a), tapped, pipe.Config{NoCheck: noCheck}), func() *pipe.Conn { return receive(t, server) }
	}}
}

var tappedKinds = map[string]tappedKind{
	"session":     overSockets(func(c net.Conn) pipe.Transport { return pipe.Stream(c) }, false),
	"bare stream": overSockets(func(c net.Conn) pipe.Transport { return pipe.Stream(c) }, true),
	"unframed":    overSockets(func(c net.Conn) pipe.Transport { return pipe.Unframed(c) }, true),
	"server with UDP": {statesGoByDatagrams: true, connect: func(t *testing.T, config pipe.Config) (*pipe.Conn, func() *pipe.Conn) {
		server := value(pipe.NewServer(tapped, config))
		t.Cleanup(func() { _ = server.Close() })
		client := value(pipe.DialTCP(background, value(server.ListenTCP("127.0.0.1:0", nil)).String(), nil, tapped, pipe.Config{}))
		conn := value(server.Accept(background))
		eventually(t, func() bool { return client.Stats().Datagrams && conn.Stats().Datagrams })
		return client, func() *pipe.Conn { return conn }
	}},
	"listener": {reliableIsDatagram: true, statesGoByDatagrams: true, connect: func(t *testing.T, config pipe.Config) (*pipe.Conn, func() *pipe.Conn) {
		listener := value(pipe.Listen(value(net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})), tapped, config))
		t.Cleanup(func() { _ = listener.Close() })
		client := open(t, pipe.Datagram(value(net.Dial("udp", listener.Addr().String()))), tapped, pipe.Config{})
		return client, func() *pipe.Conn { return value(listener.Accept(background)) }
	}},
}

func TestEveryKindOfConnectionIsTappedAlike(t *testing.T) {
	for name, kind := range tappedKinds {
		t.Run(name, func(t *testing.T) {
			log := new(tapLog)
			client, accept := kind.connect(t, pipe.Config{Tap: log})
			atClient, clientEnded := serve(tappedMux(), client)
			require.NoError(t, tapNotes.SendNow(client, Score{7}))
			server := accept()
			atServer, serverEnded := serve(tappedMux(), server)
			requireMessages(t, atServer, Score{7})
			require.NoError(t, tapStates.SendNow(client, 8))
			requireMessages(t, atServer, uint8(8))
			require.NoError(t, tapStates.SendNow(server, 9))
			requireMessages(t, atClient, uint8(9))
			require.EqualValues(t, 6, value(tapDouble.Call(background, client, Score{3})))
			require.NoError(t, server.Close())
			require.NoError(t, receive(t, serverEnded))
			require.NoError(t, client.Close())
			require.NoError(t, receive(t, clientEnded))

			require.Equal(t, []string{
				"began", "received 01 07", "received 02 08", "sent 02 09", "received 04 02 01 03", "sent 05 03 01 00 06", "ended",
			}, log.lines())
			events := log.all()
			require.NoError(t, events[6].Err)
			for i, want := range map[int]bool{1: kind.reliableIsDatagram, 2: kind.statesGoByDatagrams, 3: kind.statesGoByDatagrams, 5: kind.reliableIsDatagram} {
				require.Equal(t, want, events[i].Datagram, "event %d", i)
				require.WithinDuration(t, events[0].Time, events[i].Time, patience)
			}
		})
	}
}

func requireRefusedPacket(t *testing.T, err error, hex string) {
	t.Helper()
	var refusal *pipe.PacketError
	require.ErrorAs(t, err, &refusal)
	require.Equal(t, unhex(hex), refusal.Packet)
	require.Equal(t, 1, refusal.Version)
	require.Equal(t, refusal.Err.Error(), refusal.Error())
}

// forgerOfSession returns a socket that has shaken hands with a tapped connection, and has a session.
func forgerOfSession(t *testing.T, config pipe.Config) (net.Conn, *pipe.Conn) {
	a, b := testutil.TCPPair(t)
	conn := async(func() *pipe.Conn { return open(t, pipe.Stream(b), tapped, config) })
	echo := pipe.Stream(a)
	for range 2 { // the hello and the roster
		require.NoError(t, echo.WritePacket(value(echo.ReadPacket(4096))))
	}
	return a, receive(t, conn)
}

func TestARefusedPacketIsInItsErrorAndInTheTap(t *testing.T) {
	bare := func(transport func(net.Conn) pipe.Transport) func(*testing.T, pipe.Config) (net.Conn, *pipe.Conn) {
		return func(t *testing.T, config pipe.Config) (net.Conn, *pipe.Conn) {
			a, b := testutil.TCPPair(t)
			config.NoCheck = true
			return a, open(t, transport(b), tapped, config)
		}
	}
	for name, c := range map[string]struct {
		connect      func(*testing.T, pipe.Config) (net.Conn, *pipe.Conn)
		sent, packet string
	}{
		"session":     {forgerOfSession, "05 00 01 07 01 65", "01 07 01 65"},
		"bad frame":   {forgerOfSession, "01 06", "06"},
		"bare stream": {bare(func(c net.Conn) pipe.Transport { return pipe.Stream(c) }), "04 01 07 01 65", "01 07 01 65"},
		"unframed":    {bare(func(c net.Conn) pipe.Transport { return pipe.Unframed(c) }), "01 65", "01 65"},
	} {
		t.Run(name, func(t *testing.T) {
			log := new(tapLog)
			forger, conn := c.connect(t, pipe.Config{Tap: log, Timeout: patience / 300})
			write(t, forger, c.sent)
			_, ended := serve(tappedMux(), conn)
			err := receive(t, ended)
			require.ErrorIs(t, err, pk.ErrInvalid)
			requireRefusedPacket(t, err, c.packet)
			require.Equal(t, []string{"began", "refused " + c.packet, "ended"}, log.lines())
			require.ErrorIs(t, log.all()[1].Err, pk.ErrInvalid)
			require.Equal(t, err, log.all()[2].Err)
		})
	}
}

func TestARefusedDatagramIsInLastDrop(t *testing.T) {
	log := new(tapLog)
	listener := value(pipe.Listen(value(net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})), tapped, pipe.Config{NoCheck: true, Tap: log}))
	defer listener.Close()
	forger := value(net.Dial("udp", listener.Addr().String()))
	defer forger.Close()
	write(t, forger, "01 66")
	write(t, forger, "01 07")
	write(t, forger, "01 65")
	write(t, forger, "01 08")
	conn := value(listener.Accept(background))
	messages, ended := serve(tappedMux(), conn)
	requireMessages(t, messages, Score{7}, Score{8})

	requireRefusedPacket(t, listener.Stats().LastDrop, "01 66")
	requireRefusedPacket(t, conn.Stats().LastDrop, "01 65")
	require.Equal(t, []string{"began", "received 01 07", "refused 01 65", "received 01 08"}, log.lines())

	want := pipe.Counts{Messages: 2, Packets: 2, Bytes: 4}
	require.Equal(t, want, listener.Totals().Pipes["note"].Received)
	require.NoError(t, conn.Close())
	require.NoError(t, receive(t, ended))
	require.Zero(t, listener.Stats().Peers)
	require.Equal(t, want, listener.Totals().Received)
	require.EqualValues(t, 1, listener.Totals().Dropped)
}

func TestDispatchGivesACopyOfARefusedPacket(t *testing.T) {
	packet := unhex("01 65")
	err := tappedMux().Dispatch(nil, packet)
	clear(packet)
	requireRefusedPacket(t, err, "01 65")
	var detail *pk.Error
	require.ErrorAs(t, err, &detail)
	require.Equal(t, `pipe: "note", from byte 0 of the packet: `+detail.Error(), err.Error())
}

func TestAnUnknownCodeIsABareErrorOfPk(t *testing.T) {
	err := tappedMux().Dispatch(nil, unhex("02 07 63"))
	require.IsType(t, &pk.Error{}, err)
	require.EqualError(t, err, "pk: at byte 2: invalid input: no pipe has code 99 in version 1")
	require.ErrorIs(t, err, pk.ErrInvalid)
	requireRefusedPacket(t, err, "02 07 63")
}

func TestPublishedStatsHaveNoPacket(t *testing.T) {
	secret := []byte("\x01secret")
	stats := pipe.Stats{LastDrop: tappedMux().Dispatch(nil, secret)}
	require.ErrorAs(t, stats.LastDrop, new(*pipe.PacketError))
	require.NotContains(t, string(value(json.Marshal(stats))), base64.StdEncoding.EncodeToString(secret))
}

func TestABadRequestIsInTheErrorOfItsCall(t *testing.T) {
	forger, conn := forgerOfSession(t, pipe.Config{Timeout: patience / 300})
	messages, _ := serve(tappedMux(), conn)
	write(t, forger, "07 00 04 02 01 65 01 07")
	requireMessages(t, messages, Score{7})
	requireRefusedPacket(t, conn.Stats().LastCallError, "04 02 01 65")
}

func TestOnlyAHandlerThatFindsItsMessageMalformedGivesThePacket(t *testing.T) {
	for cause, hasPacket := range map[error]bool{pk.ErrTruncated: true, &pk.Error{Err: errors.New("no such colour")}: true, errors.New("banned"): false} {
		a, b := testutil.TCPPair(t)
		mux := pipe.NewMux[chan any](tapped)
		pipe.On(mux, tapNotes, func(chan any, Score) error { return cause })
		write(t, a, "02 01 07")
		_, ended := serve(mux, open(t, pipe.Stream(b), tapped, unchecked))
		err := receive(t, ended)
		require.EqualError(t, err, `pipe: handling "note": `+cause.Error())
		require.Equal(t, hasPacket, errors.As(err, new(*pipe.PacketError)))
	}
}

func TestATapSeesAsReceivedJustWhatIsHandled(t *testing.T) {
	log := new(tapLog)
	forger, conn := forgerOfSession(t, pipe.Config{Tap: log, Timeout: patience / 300, MaxMessageRate: 1, RateBurst: 3e9})
	write(t, forger, "04 01 02  02 0a")                   // state, in unreliable packet 2
	write(t, forger, "0a 01 01  03 0b 02 0c 02 0d 03 0e") // packet 1, whose states are late
	write(t, forger, "09 00  01 01 01 02 01 03 01 04")    // one reliable message too many
	_, ended := serve(tappedMux(), conn)
	require.ErrorIs(t, receive(t, ended), pipe.ErrRateLimit)
	require.Equal(t, []string{
		"began", "received 02 0a", "received 03 0b", "refused 02 0c 02 0d", "received 03 0e", "received 01 01 01 02 01 03", "refused 01 04", "ended",
	}, log.lines())
}

type blindTap struct{}

func (blindTap) Watch(*pipe.Conn) func(pipe.Event) { return nil }

func TestAServerIsTappedInMidGame(t *testing.T) {
	link := pipetest.NewLink(1, pipetest.Conditions{})
	defer link.Close()
	server := value(pipe.NewServer(tapped, pipe.Config{}))
	defer server.Close()
	join := func() *pipe.Conn {
		clientEnd, serverEnd := link.Pair()
		client := async(func() *pipe.Conn { return value(pipe.Connect(background, clientEnd, tapped, pipe.Config{})) })
		conn := value(server.Admit(background, serverEnd))
		receive(t, client)
		return conn
	}
	first, second := new(tapLog), new(tapLog)

	early := join()
	require.NoError(t, tapNotes.SendNow(early, Score{1}))
	server.SetTap(first)
	require.NoError(t, tapNotes.SendNow(early, Score{2}))
	late := join()
	require.NoError(t, tapNotes.SendNow(late, Score{3}))
	late.SetTap(second)
	require.NoError(t, tapNotes.SendNow(late, Score{4}))
	server.SetTap(blindTap{})
	require.NoError(t, tapNotes.Broadcast([]*pipe.Conn{early, late}, Score{5}))
	require.NoError(t, errors.Join(early.Close(), late.Close()))
	late.SetTap(second)

	require.Equal(t, []string{"began after a gap", "sent 01 02", "began", "sent 01 03", "ended", "ended"}, first.lines())
	require.Equal(t, []string{"began after a gap", "sent 01 04", "ended", "began after a gap", "ended"}, second.lines())
}

// Under the race detector, this also checks the locks.
func TestTapsAndTotalsWhileConnectionsComeAndGo(t *testing.T) {
	const clients, each = 8, 30
	log := new(tapLog)
	server := value(pipe.NewServer(tapped, pipe.Config{Tap: log, Timeout: patience}))
	address := value(server.ListenTCP("127.0.0.1:0", nil)).String()
	mux := tappedMux()
	var players sync.WaitGroup
	for range clients {
		players.Add(2)
		go func() {
			defer players.Done()
			client := value(pipe.DialTCP(background, address, nil, tapped, pipe.Config{Timeout: patience}))
			for range each {
				assert.NoError(t, tapNotes.SendNow(client, Score{1}))
			}
			assert.NoError(t, client.Close())
		}()
		go func() {
			defer players.Done()
			assert.NoError(t, mux.Serve(background, value(server.Accept(background)), make(chan any, each)))
		}()
	}

	counted := func() uint64 { return server.Totals().Pipes["note"].Received.Messages }
	for last, turn := uint64(0), 0; last < clients*each && !t.Failed(); turn++ {
		server.SetTap([]pipe.Tap{nil, log, log}[turn%3])
		now := counted()
		require.GreaterOrEqual(t, now, last)
		last = now
		time.Sleep(50 * time.Microsecond)
	}
	require.NoError(t, server.Close())
	players.Wait()

	require.EqualValues(t, clients*each, counted())
	kinds := map[pipe.EventKind]int{}
	for _, e := range log.all() {
		kinds[e.Kind]++
	}
	require.Equal(t, kinds[pipe.EventBegan], kinds[pipe.EventEnded])
}

func TestTotalsKeepTheConnectionsThatHaveEnded(t *testing.T) {
	server := value(pipe.NewServer(tapped, pipe.Config{}))
	defer server.Close()
	address := value(server.ListenTCP("127.0.0.1:0", nil)).String()
	require.Equal(t, map[string]pipe.Traffic{"note": {}, "state": {}, "aim": {}, "double": {}, "double.reply": {}}, server.Totals().Pipes)

	// This one has ended, and lost its place, before its messages are handled.
	gone := value(pipe.DialTCP(background, address, nil, tapped, pipe.Config{}))
	require.NoError(t, errors.Join(tapNotes.Send(gone, Score{1}), tapNotes.Send(gone, Score{2}), gone.Close()))
	conn := value(server.Accept(background))
	eventually(t, func() bool { return server.Stats().Conns == 0 })
	require.NoError(t, tappedMux().Serve(background, conn, make(chan any, 2)))

	// This one is never served.
	present := value(pipe.DialTCP(background, address, nil, tapped, pipe.Config{}))
	defer present.Close()
	conn = value(server.Accept(background))
	require.NoError(t, tapNotes.SendNow(conn, Score{3}))

	want := pipe.Traffic{Sent: pipe.Counts{Messages: 1, Packets: 1, Bytes: 2}, Received: pipe.Counts{Messages: 2, Packets: 1, Bytes: 4}}
	require.Equal(t, want, server.Totals().Pipes["note"])
	require.Equal(t, want, server.Totals().Pipes["note"], "asking counts nothing twice")

	require.NoError(t, tapNotes.SendNow(conn, Score{4}))
	require.NoError(t, conn.Close())
	eventually(t, func() bool { return server.Stats().Conns == 0 })
	totals := server.Totals()
	require.Equal(t, pipe.Counts{Messages: 2, Packets: 2, Bytes: 4}, totals.Pipes["note"].Sent)
	require.Equal(t, conn.Stats().Sent, totals.Sent)
	require.Equal(t, want.Received, totals.Received)
}
