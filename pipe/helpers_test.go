package pipe_test

import (
	"context"
	"io"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var unhex = testutil.Hex

type (
	Move struct {
		Direction uint8 `pk:"uint8"`
	}
	Chat struct {
		Text string `pk:"maxlen=2000000"`
	}
	Score struct {
		Points uint8 `pk:"min=0,max=100"`
	}
)

var game = pipe.MustProtocol([]pipe.Declaration{
	pipe.Declare[Move]("move", 1),
	pipe.Declare[Chat]("chat", 2),
	pipe.Declare[pk.Vector3]("position", 3),
	pipe.Declare[[]uint16]("path", 4),
	pipe.Declare[Score]("score", 5),
	pipe.Declare[struct{}]("ping", 255),
})

var (
	background = context.Background()
	manual     = pipe.Config{MaxDelay: -1}
	unchecked  = pipe.Config{MaxDelay: -1, NoCheck: true}
)

// patience only keeps a broken test from hanging.
const patience = 30 * time.Second

func receive[T any](t testing.TB, from <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-from:
	case <-time.After(patience):
		t.Fatal("nothing arrived")
	}
	return v
}

func eventually(t testing.TB, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, patience, time.Millisecond)
}

func async[T any](f func() T) <-chan T {
	result := make(chan T, 1)
	go func() { result <- f() }()
	return result
}

func open(t testing.TB, transport pipe.Transport, p *pipe.Protocol, config pipe.Config) *pipe.Conn {
	t.Helper()
	c, err := pipe.Open(background, transport, p, config)
	require.NoError(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

type opened struct {
	conn *pipe.Conn
	err  error
}

// openBoth runs the handshake between two sockets.
func openBoth(t *testing.T, a, b net.Conn, pa, pb *pipe.Protocol, ca, cb pipe.Config) (x, y opened) {
	t.Helper()
	start := func(socket net.Conn, p *pipe.Protocol, config pipe.Config) <-chan opened {
		return async(func() opened {
			c, err := pipe.Open(background, pipe.Stream(socket), p, config)
			if err == nil {
				t.Cleanup(func() { _ = c.Close() })
			}
			return opened{c, err}
		})
	}
	first, second := start(a, pa, ca), start(b, pb, cb)
	return receive(t, first), receive(t, second)
}

func connect(t *testing.T, pa, pb *pipe.Protocol, config pipe.Config) (*pipe.Conn, *pipe.Conn) {
	t.Helper()
	a, b := testutil.TCPPair(t)
	x, y := openBoth(t, a, b, pa, pb, config, config)
	require.NoError(t, x.err)
	require.NoError(t, y.err)
	return x.conn, y.conn
}

// collect makes a Mux put each message of a pipe on the channel that it is
// given as the sender.
func collect[T any](t testing.TB, mux *pipe.Mux[chan any], name string) {
	t.Helper()
	require.NoError(t, pipe.Handle(mux, name, func(to chan any, v T) error {
		to <- v
		return nil
	}))
}

// gameMux collects all but "score".
func gameMux(t testing.TB) *pipe.Mux[chan any] {
	t.Helper()
	mux := pipe.NewMux[chan any](game)
	collect[Move](t, mux, "move")
	collect[Chat](t, mux, "chat")
	collect[pk.Vector3](t, mux, "position")
	collect[[]uint16](t, mux, "path")
	collect[struct{}](t, mux, "ping")
	return mux
}

func serve(mux *pipe.Mux[chan any], c *pipe.Conn) (messages chan any, ended <-chan error) {
	messages = make(chan any, 10_000)
	return messages, async(func() error { return mux.Serve(background, c, messages) })
}

func requireMessages(t *testing.T, from chan any, want ...any) {
	t.Helper()
	for _, message := range want {
		require.Equal(t, message, receive(t, from))
	}
	require.Empty(t, from)
}

func write(t testing.TB, to io.Writer, hex string) {
	t.Helper()
	_, err := to.Write(unhex(hex))
	require.NoError(t, err)
}

func requireBytes(t *testing.T, from net.Conn, hex string) {
	t.Helper()
	require.NoError(t, from.SetReadDeadline(time.Now().Add(patience)))
	got := make([]byte, len(unhex(hex)))
	_, err := io.ReadFull(from, got)
	require.NoError(t, err)
	require.Equal(t, unhex(hex), got)
}
