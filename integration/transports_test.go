package integration_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/quic-go/quic-go"
	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
)

// quicStream closes both directions: a QUIC stream's own Close leaves reads waiting.
type quicStream struct{ *quic.Stream }

func (s quicStream) Close() error {
	s.CancelRead(0)
	_ = s.SetWriteDeadline(time.Now()) // interrupts a write, and keeps what was written
	return s.Stream.Close()
}

type quicDatagrams struct{ *quic.Conn }

func (d quicDatagrams) ReadPacket(int) ([]byte, error) {
	return d.ReceiveDatagram(context.Background())
}
func (d quicDatagrams) WritePacket(packet []byte) error { return d.SendDatagram(packet) }
func (d quicDatagrams) Close() error                    { return d.CloseWithError(0, "") }
func (d quicDatagrams) Mode() pipe.Mode                 { return pipe.Datagrams }

// webSocket sends each packet as one binary message.
type webSocket struct{ conn *websocket.Conn }

func (w webSocket) ReadPacket(limit int) ([]byte, error) {
	w.conn.SetReadLimit(int64(limit))
	_, packet, err := w.conn.Read(context.Background())
	if websocket.CloseStatus(err) == websocket.StatusNormalClosure {
		err = io.EOF
	}
	return packet, err
}

func (w webSocket) WritePacket(packet []byte) error {
	return w.conn.Write(context.Background(), websocket.MessageBinary, packet)
}

func (w webSocket) Close() error    { return w.conn.Close(websocket.StatusNormalClosure, "") }
func (w webSocket) Mode() pipe.Mode { return pipe.Frames }

var arena = pipe.MustProtocol([]pipe.Declaration{pipe.Declare[pk.Vector3]("position", 1), pipe.Declare[string]("chat", 2)})

// mirror sends back each message, and reports how the connection ended.
func mirror(ctx context.Context, t pipe.Transport) error {
	conn, err := pipe.Open(ctx, t, arena, pipe.Config{})
	if err != nil {
		return err
	}
	mux := pipe.NewMux[*pipe.Conn](arena)
	check(pipe.Handle(mux, "position", func(c *pipe.Conn, v pk.Vector3) error { return pipe.Get[pk.Vector3](c, "position").Send(v) }))
	check(pipe.Handle(mux, "chat", func(c *pipe.Conn, v string) error { return pipe.Get[string](c, "chat").Send(v) }))
	return mux.Serve(ctx, conn, conn)
}

func requireMirrored(t *testing.T, transport pipe.Transport) {
	t.Helper()
	conn, err := pipe.Open(t.Context(), transport, arena, pipe.Config{})
	require.NoError(t, err)
	mux, got, ended := pipe.NewMux[chan any](arena), make(chan any, 100), make(chan error, 1)
	check(pipe.Handle(mux, "position", func(to chan any, v pk.Vector3) error { to <- v; return nil }))
	check(pipe.Handle(mux, "chat", func(to chan any, v string) error { to <- v; return nil }))
	go func() { ended <- mux.Serve(t.Context(), conn, got) }()

	for i := range 30 { // one packet
		require.NoError(t, pipe.Get[pk.Vector3](conn, "position").Send(pk.Vector3{X: float32(i)}))
	}
	for i := range 30 {
		require.Equal(t, pk.Vector3{X: float32(i)}, receive(t, got))
	}
	long := strings.Repeat("a", 100_000)
	if err := pipe.Get[string](conn, "chat").SendNow(long); transport.Mode() == pipe.Datagrams {
		require.ErrorIs(t, err, pipe.ErrTooLarge)
	} else {
		require.NoError(t, err)
		require.Equal(t, long, receive(t, got))
	}
	require.NoError(t, errors.Join(conn.Close(), receive(t, ended)))
}

func TestPipesOnQUIC(t *testing.T) {
	ctx, config := t.Context(), &quic.Config{EnableDatagrams: true}
	clientTLS, serverTLS := testutil.TLS(t)
	listener := must(quic.ListenAddr(anyPort, serverTLS, config))
	defer listener.Close()
	client := must(quic.DialAddr(ctx, listener.Addr().String(), clientTLS, config))
	server := must(listener.Accept(ctx))
	ended := make(chan error, 1)

	go func() { ended <- mirror(ctx, pipe.Stream(quicStream{must(server.AcceptStream(ctx))})) }()
	requireMirrored(t, pipe.Stream(quicStream{must(client.OpenStreamSync(ctx))}))
	require.NoError(t, receive(t, ended))

	go func() { ended <- mirror(ctx, quicDatagrams{server}) }()
	requireMirrored(t, quicDatagrams{client})
	require.ErrorAs(t, receive(t, ended), new(*quic.ApplicationError))
}

func TestPipesOnWebSocket(t *testing.T) {
	ended := make(chan error, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ended <- mirror(t.Context(), webSocket{must(websocket.Accept(w, r, nil))})
	}))
	defer server.Close()
	client, _, err := websocket.Dial(t.Context(), server.URL, nil) //nolint:bodyclose // the library closes it
	require.NoError(t, err)
	requireMirrored(t, webSocket{client})
	require.NoError(t, receive(t, ended))
}
