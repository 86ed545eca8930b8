package integration_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"
	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	"github.com/quic-go/webtransport-go"
	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/wspipe"
)

// A pairing is one way to connect. listen returns its address, and gives play
// each connection that does not come through Accept.
type pairing struct {
	datagrams, layered bool // it has them; they are QUIC's
	listen             func(t *testing.T, server *pipe.Server, secure *tls.Config, play func(*pipe.Conn)) string
	dial               func(ctx context.Context, address string, d dialing) (*pipe.Conn, error)
}

type dialing struct {
	secure  *tls.Config
	config  pipe.Config
	blocked *atomic.Bool // of QUIC's datagrams, which no relay can tell from its streams
}

var pairings = map[string]pairing{
	"TCP": {true, false,
		func(_ *testing.T, server *pipe.Server, _ *tls.Config, _ func(*pipe.Conn)) string {
			return must(server.ListenTCP(anyPort, nil)).String()
		},
		func(ctx context.Context, address string, d dialing) (*pipe.Conn, error) {
			return pipe.DialTCP(ctx, address, nil, protocol, d.config)
		}},
	"TLS": {true, false,
		func(_ *testing.T, server *pipe.Server, secure *tls.Config, _ func(*pipe.Conn)) string {
			return must(server.ListenTCP(anyPort, secure)).String()
		},
		func(ctx context.Context, address string, d dialing) (*pipe.Conn, error) {
			return pipe.DialTCP(ctx, address, d.secure, protocol, d.config)
		}},
	"QUIC":         {true, true, listenQUIC, dialQUIC},
	"WebTransport": {true, true, listenWebTransport, dialWebTransport},
	"WebSocket": {false, false, listenWebSocket,
		func(ctx context.Context, address string, d dialing) (*pipe.Conn, error) {
			return wspipe.Dial(ctx, "ws://"+address+"/play", nil, protocol, d.config)
		}},
}

func listenQUIC(_ *testing.T, server *pipe.Server, secure *tls.Config, _ func(*pipe.Conn)) string {
	listener := must(quic.ListenAddr(anyPort, secure, &quic.Config{EnableDatagrams: true}))
	check(pipe.ListenQUIC(server, listener))

	return listener.Addr().String()
}

func dialQUIC(ctx context.Context, address string, d dialing) (*pipe.Conn, error) {
	session := must(quic.DialAddr(ctx, address, d.secure, &quic.Config{EnableDatagrams: true}))
	return pipe.DialQUIC(ctx, blockable[*quic.Stream, quic.ApplicationErrorCode]{session, d.blocked}, protocol, d.config)
}

func listenWebTransport(t *testing.T, server *pipe.Server, secure *tls.Config, play func(*pipe.Conn)) string {
	mux, socket := http.NewServeMux(), must(net.ListenPacket("udp", anyPort))

	web := &webtransport.Server{H3: &http3.Server{Handler: mux, TLSConfig: http3.ConfigureTLSConfig(secure)}}
	webtransport.ConfigureHTTP3Server(web.H3)
	mux.HandleFunc("/play", func(w http.ResponseWriter, r *http.Request) {
		session, err := web.Upgrade(w, r) // from the same origin, unless web.CheckOrigin allows more
		if err != nil {
			http.Error(w, "not WebTransport", http.StatusBadRequest)
		} else if conn, err := pipe.AdmitQUIC(r.Context(), server, session); err == nil {
			play(conn)
		}
	})

	go func() { _ = web.Serve(socket) }()
	t.Cleanup(func() { _, _ = web.Close(), socket.Close() })
	return socket.LocalAddr().String()
}

func dialWebTransport(ctx context.Context, address string, d dialing) (*pipe.Conn, error) {
	secure := d.secure.Clone()
	secure.NextProtos = []string{http3.NextProtoH3}
	transport := &webtransport.Transport{TLSClientConfig: secure}
	_, session, err := transport.Dial(ctx, "https://"+address+"/play", nil) //nolint:bodyclose // the body is the session
	check(err)
	context.AfterFunc(ctx, func() { _ = transport.Close() })
	return pipe.DialQUIC(ctx, blockable[*webtransport.Stream, webtransport.SessionErrorCode]{session, d.blocked}, protocol, d.config)
}

// A blockable is a real session whose datagrams can be made to vanish.
type blockable[S io.ReadWriteCloser, Code ~uint32 | ~uint64] struct {
	pipe.QUICSession[S, Code]
	blocked *atomic.Bool
}

func (b blockable[S, Code]) SendDatagram(datagram []byte) error {
	if b.blocked.Load() {
		return nil
	}
	return b.QUICSession.SendDatagram(datagram)
}

func (b blockable[S, Code]) ReceiveDatagram(ctx context.Context) ([]byte, error) {
	for {
		if datagram, err := b.QUICSession.ReceiveDatagram(ctx); err != nil || !b.blocked.Load() {
			return datagram, err
		}
	}
}

func listenWebSocket(t *testing.T, server *pipe.Server, _ *tls.Config, play func(*pipe.Conn)) string {
	mux := http.NewServeMux()

	mux.HandleFunc("/play", func(w http.ResponseWriter, r *http.Request) {
		if conn, err := wspipe.Admit(w, r, server, "*.example.com"); err == nil {
			play(conn)
		}
	})

	web := httptest.NewServer(mux)
	t.Cleanup(web.Close)
	return web.Listener.Addr().String()
}

func TestWebSocketOriginsAndCloseCodes(t *testing.T) {
	server, ended := must(pipe.NewServer(protocol, pipe.Config{NoCheck: true, MaxPacket: 100})), make(chan error)
	defer server.Close()
	url := "ws://" + listenWebSocket(t, server, nil, func(c *pipe.Conn) { ended <- pipe.NewMux[int](protocol).Serve(t.Context(), c, 0) }) + "/play"
	dial := func(origin string) (*websocket.Conn, error) {
		socket, _, err := websocket.Dial(t.Context(), url, &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {origin}}}) //nolint:bodyclose // the library closes it
		return socket, err
	}
	_, err := dial("https://elsewhere.test")
	require.ErrorContains(t, err, "403")
	for _, code := range []websocket.StatusCode{websocket.StatusGoingAway, websocket.StatusNoStatusRcvd} {
		require.NoError(t, errors.Join(must(dial("https://play.example.com")).Close(code, ""), receive(t, ended)))
	}
	socket := must(dial("https://play.example.com"))
	defer socket.CloseNow() //nolint:errcheck // the server has closed it
	check(socket.Write(t.Context(), websocket.MessageBinary, make([]byte, 101)))
	require.ErrorIs(t, receive(t, ended), pipe.ErrTooLarge)
}

func TestAnOlderPeerOnQUICLosesNothingAtTheClose(t *testing.T) {
	clientTLS, serverTLS := testutil.TLS(t)
	server := must(pipe.NewServer(protocol, pipe.Config{}))
	defer server.Close()
	session := must(quic.DialAddr(t.Context(), listenQUIC(t, server, serverTLS, nil), clientTLS, nil))
	defer session.CloseWithError(0, "") //nolint:errcheck // the server has closed it
	older := pipe.MustProtocol([]pipe.Declaration{pipe.Declare[Note]("note", 1), pipe.Declare[Note]("state", 2)})
	client := must(pipe.Open(t.Context(), pipe.Stream(must(session.OpenStreamSync(t.Context()))), older, pipe.Config{}))
	mux, got, ended := pipe.NewMux[int](older), 0, make(chan error)
	check(pipe.Handle(mux, "state", func(int, Note) error { got++; return nil }))
	go func() { ended <- mux.Serve(t.Context(), client, 0) }()

	conn := must(server.Accept(t.Context()))
	for range 500 {
		check(states.Send(conn, Note{Text: make([]byte, 1000)}))
	}
	require.NoError(t, errors.Join(conn.Close(), receive(t, ended)))
	require.Equal(t, 500, got)
}

func TestABrowserThatLeavesDuringAWriteIsNoError(t *testing.T) {
	server, ended := must(pipe.NewServer(protocol, pipe.Config{NoCheck: true})), make(chan error)
	defer server.Close()
	url := "ws://" + listenWebSocket(t, server, nil, func(c *pipe.Conn) {
		go func() {
			for notes.SendNow(c, Note{}) == nil && c.Drain(t.Context()) == nil {
				continue
			}
		}()
		ended <- pipe.NewMux[int](protocol).Serve(t.Context(), c, 0)
	}) + "/play"
	for range 50 {
		socket, _, err := websocket.Dial(t.Context(), url, nil) //nolint:bodyclose // the library closes it
		check(err)
		_, _, err = socket.Read(t.Context())
		require.NoError(t, errors.Join(err, socket.Close(websocket.StatusGoingAway, ""), receive(t, ended)))
	}
}
