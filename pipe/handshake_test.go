package pipe_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
)

type (
	oldPlayer struct{ Level uint8 }
	newPlayer struct {
		Level uint8
		Speed uint8 `pk:"since=2,default=5"`
	}
)

var (
	lastYear = pipe.MustProtocol([]pipe.Declaration{pipe.Declare[oldPlayer]("player", 1)})
	thisYear = pipe.MustProtocol([]pipe.Declaration{pipe.Declare[newPlayer]("player", 1), pipe.Declare[Chat]("chat", 2).Since(3)})
)

func muxOf[T any](t *testing.T, p *pipe.Protocol, name string) *pipe.Mux[chan any] {
	t.Helper()
	mux := pipe.NewMux[chan any](p)
	collect[T](t, mux, name)
	return mux
}

// The fingerprint is the start of what sha256sum makes of "struct{uint8}".
func TestHandshakeBytes(t *testing.T) {
	const half = "05 706b01 00 01  11 01 01 6e50fc3e67f1f9b3 06 706c61796572"
	socket, peer := testutil.TCPPair(t)
	write(t, peer, half)
	open(t, pipe.Stream(socket), lastYear, manual)
	requireBytes(t, peer, half)
}

func TestHighestCommonVersion(t *testing.T) {
	client, server := connect(t, lastYear, thisYear, manual)
	require.Equal(t, []int{1, 1}, []int{client.Version(), server.Version()})
	atClient, _ := serve(muxOf[oldPlayer](t, lastYear, "player"), client)
	atServer, _ := serve(muxOf[newPlayer](t, thisYear, "player"), server)
	require.NoError(t, pipe.Get[oldPlayer](client, "player").SendNow(oldPlayer{7}))
	require.NoError(t, pipe.Get[newPlayer](server, "player").SendNow(newPlayer{8, 9}))
	requireMessages(t, atServer, newPlayer{7, 5})
	requireMessages(t, atClient, oldPlayer{8})
	require.ErrorContains(t, pipe.Get[Chat](server, "chat").Send(Chat{}), `"chat" does not exist in version 1`)
	require.NoError(t, pipe.Broadcast([]*pipe.Conn{server}, "chat", Chat{}))
	require.ErrorContains(t, gameMux(t).Serve(background, server, nil), "different protocols")

	a, _ := connect(t, thisYear, thisYear, manual)
	b, _ := connect(t, thisYear, thisYear, pipe.Config{MaxVersion: 2})
	require.Equal(t, []int{3, 2}, []int{a.Version(), b.Version()})
}

func TestMismatchesAreNamedOnBothSides(t *testing.T) {
	of := func(pipes ...pipe.Declaration) *pipe.Protocol { return pipe.MustProtocol(pipes) }
	walk, run := pipe.Declare[Move]("walk", 1), pipe.Declare[Move]("run", 2)
	for _, c := range []struct {
		peer        *pipe.Protocol
		config      pipe.Config
		here, there string
	}{
		{of(walk, pipe.Declare[Chat]("run", 2)), manual, `"run" (code 2) carries a different type`, `"run" (code 2) carries a different type`},
		{of(walk), manual, `the peer does not have "run"`, `only the peer has "run"`},
		{of(pipe.Declare[Move]("run", 1), pipe.Declare[Move]("walk", 2)), manual, `"walk" has code 1 here, and 2`, `"run" has code 1 here, and 2`},
		{thisYear, pipe.Config{MinVersion: 2}, "versions 0 to 1, and the peer 2 to 3", "versions 2 to 3, and the peer 0 to 1"},
	} {
		a, b := testutil.TCPPair(t)
		here, there := openBoth(t, a, b, of(walk, run), c.peer, manual, c.config)
		require.ErrorIs(t, here.err, pipe.ErrMismatch)
		require.ErrorContains(t, here.err, c.here)
		require.ErrorContains(t, there.err, c.there)
	}
	connect(t, of(walk, run), of(walk, pipe.Declare[Move]("sprint", 2)), manual) // a rename is no mismatch
}

func TestHandshakeWithStrangers(t *testing.T) {
	for input, want := range map[string]error{
		"474554202f20485454502f312e310d0a": pipe.ErrMismatch, // GET / HTTP/1.1
		"02 0107":                          pipe.ErrMismatch,
		"05 706b02 00 01":                  pipe.ErrMismatch,
		"05 706b01 00 01  02 ff01":         pipe.ErrMismatch,
		"":                                 context.DeadlineExceeded,
		"05 706b01 00 01":                  context.DeadlineExceeded,
	} {
		socket, peer := testutil.TCPPair(t)
		write(t, peer, input)
		config := pipe.Config{Timeout: patience}
		if errors.Is(want, context.DeadlineExceeded) {
			config.Timeout = 10 * time.Millisecond
		}
		_, err := pipe.Open(background, pipe.Stream(socket), game, config)
		require.ErrorIs(t, err, want, input)
		require.Error(t, socket.Close(), "it is closed already")
	}
}

func TestOpenHonoursItsContext(t *testing.T) {
	socket, _ := testutil.TCPPair(t)
	ctx, cancel := context.WithCancel(background)
	time.AfterFunc(time.Millisecond, cancel)
	_, err := pipe.Open(ctx, pipe.Stream(socket), game, pipe.Config{Timeout: time.Hour})
	require.ErrorIs(t, err, context.Canceled)
}

func TestBroadcastEncodesOncePerVersion(t *testing.T) {
	type state struct {
		Secret secret
		Extra  uint8 `pk:"since=2"`
	}
	r, writes := pk.NewRegistry(), 0
	require.NoError(t, pk.RegisterIn[secret](r, secretTranslator{&writes}))
	p := pipe.MustProtocol([]pipe.Declaration{pipe.Declare[state]("state", 0)}, pk.WithRegistry(r))
	var conns []*pipe.Conn
	var inboxes []chan any
	for i := range 6 {
		a, b := connect(t, p, p, pipe.Config{MaxVersion: 1 + i%2})
		messages, _ := serve(muxOf[state](t, p, "state"), b)
		conns, inboxes = append(conns, a), append(inboxes, messages)
	}
	require.NoError(t, pipe.Broadcast(conns, "state", state{secret{4}, 1}))
	require.Equal(t, 2, writes)
	for i, messages := range inboxes {
		requireMessages(t, messages, state{secret{4}, uint8(i % 2)})
	}
	require.ErrorIs(t, pipe.Broadcast(conns, "state", 0), pk.ErrType)
}
