// Package wspipe runs pipes over WebSocket, which every browser has and every
// proxy passes. There are no datagrams, so unreliable pipes go by the stream.
// Each frame is one binary message.
package wspipe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/frame"
	"github.com/pkwire/pk/pipe"
)

// Admit upgrades a request, and shakes hands within the limits of server. Call it
// from an HTTP handler, once that has looked at whatever it needs of r. It has
// answered the request if it fails.
//
// A page from the server's own origin is allowed, and so are those whose host
// matches one of origins, such as "*.example.com". The port is a part of the host,
// so a development server needs "localhost:*".
func Admit(w http.ResponseWriter, r *http.Request, server *pipe.Server, origins ...string) (*pipe.Conn, error) {
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{OriginPatterns: origins})
	if err != nil {
		return nil, err
	}
	t := newTransport(socket)
	if addr, err := netip.ParseAddrPort(r.RemoteAddr); err == nil {
		t.remote = net.TCPAddrFromAddrPort(addr)
	}
	return server.Admit(r.Context(), pipe.Link{Stream: t})
}

// Dial connects to a ws: or wss: URL. options may be nil. ctx bounds only the connecting.
func Dial(ctx context.Context, url string, options *websocket.DialOptions, p *pipe.Protocol, config pipe.Config) (*pipe.Conn, error) {
	timeout := config.Timeout
	if timeout <= 0 {
		timeout = pipe.DefaultTimeout
	}
	dialing, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	socket, _, err := websocket.Dial(dialing, url, options) //nolint:bodyclose // the library closes it
	if err != nil {
		return nil, err
	}
	t := newTransport(socket)
	t.peerIsServer = true
	return pipe.Connect(ctx, pipe.Link{Stream: t}, p, config)
}

// Transport returns the stream of a socket that the caller has opened, for a [pipe.Link].
func Transport(socket *websocket.Conn) pipe.Transport { return newTransport(socket) }

type transport struct {
	socket *websocket.Conn
	remote net.Addr
	buf    []byte

	peerIsServer bool // It is known to be no page.
	lastRead     frame.Moment

	reading       sync.Mutex
	hasPeerClosed bool // in good order

	// Cancelling the context of a read is the one way to cut a socket off at once.
	ctx    context.Context
	cancel context.CancelFunc
}

func newTransport(socket *websocket.Conn) *transport {
	socket.SetReadLimit(-1) // ReadPacket has its own
	t := &transport{socket: socket}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	return t
}

func (*transport) Mode() pipe.Mode        { return pipe.Frames }
func (t *transport) RemoteAddr() net.Addr { return t.remote }

func (t *transport) ReadPacket(limit int) ([]byte, error) {
	t.reading.Lock()
	defer t.reading.Unlock()
	t.buf = frame.Recycle(t.buf)
	kind, message, err := t.socket.Reader(t.ctx)
	status := websocket.CloseStatus(err)
	switch {
	case status == websocket.StatusNormalClosure, status == websocket.StatusGoingAway, status == websocket.StatusNoStatusRcvd:
		t.hasPeerClosed = true
		if t.peerIsServer {
			return nil, io.EOF
		}
		return nil, frame.ErrLeft
	case errors.Is(err, io.EOF):
		return nil, fmt.Errorf("the socket ended with no close: %w", io.ErrUnexpectedEOF)
	case err != nil:
		return nil, err
	case kind != websocket.MessageBinary:
		return nil, fmt.Errorf("%w: the peer sent a text message", pk.ErrInvalid)
	}
	return t.readMessage(message, limit)
}

// readStep is the most that is read at once. The library returns only when it has
// filled the buffer, and on a slow link each part of a message is a sign of life.
const readStep = 512

func (t *transport) readMessage(message io.Reader, limit int) ([]byte, error) {
	for {
		t.buf = slices.Grow(t.buf, readStep)
		n, err := message.Read(t.buf[len(t.buf):][:readStep])
		t.buf = t.buf[:len(t.buf)+n]
		t.lastRead.Set(time.Now())
		switch {
		case len(t.buf) > limit:
			return nil, fmt.Errorf("%w: the peer sent a packet of more than the %d bytes that Config.MaxPacket allows", pipe.ErrTooLarge, limit)
		case err == io.EOF: // An EOF from the socket itself is wrapped.
			return t.buf, nil
		case err != nil: // It is not wrapped, so that it cannot match io.EOF.
			return nil, fmt.Errorf("%w: %s", io.ErrUnexpectedEOF, err.Error())
		}
	}
}

// LastRead implements frame.Watched.
func (t *transport) LastRead() time.Time { return t.lastRead.Get() }

// Cut implements frame.Cutter. It drops the socket with no closing handshake.
func (t *transport) Cut() { _ = t.socket.CloseNow() }

func (t *transport) WritePacket(packet []byte) error {
	err := t.socket.Write(t.ctx, websocket.MessageBinary, packet)
	if errors.Is(err, net.ErrClosed) {
		// The library closes the socket within a read, which knows whether that was in good order.
		t.reading.Lock()
		defer t.reading.Unlock()
		if t.hasPeerClosed {
			return pipe.ErrClosed
		}
	}
	return err
}

// closeWait is how long the peer has to answer a close. The library would wait 10 seconds.
const closeWait = 200 * time.Millisecond

func (t *transport) Close() error {
	closed := make(chan error, 1)
	go func() { closed <- t.socket.Close(websocket.StatusNormalClosure, "") }()
	defer t.cancel()
	select {
	case err := <-closed:
		return err
	case <-time.After(closeWait):
		return nil
	}
}
