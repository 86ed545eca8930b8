package pipe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"reflect"
	"time"

	"github.com/pkwire/pk/internal/frame"
)

// A QUICSession is a connection of quic-go, or a session of webtransport-go. It
// is given by its methods, so that this module imports neither. Go infers S and Code.
type QUICSession[S io.ReadWriteCloser, Code ~uint32 | ~uint64] interface {
	OpenStreamSync(context.Context) (S, error)
	AcceptStream(context.Context) (S, error)
	SendDatagram([]byte) error
	ReceiveDatagram(context.Context) ([]byte, error)
	CloseWithError(Code, string) error
	RemoteAddr() net.Addr
}

// DialQUIC is [Connect] for the client of a QUIC or WebTransport session, which
// it owns from then on. Without datagrams, everything goes by the stream.
func DialQUIC[S io.ReadWriteCloser, Code ~uint32 | ~uint64](ctx context.Context, session QUICSession[S, Code], p *Protocol, config Config) (*Conn, error) {
	opening, cancel := context.WithTimeout(ctx, config.withDefaults(Frames).Timeout)
	defer cancel()
	link, err := quicLink(opening, session, session.OpenStreamSync, false)
	if err != nil {
		return nil, err
	}
	return Connect(ctx, link, p, config)
}

// AdmitQUIC is [Server.Admit] for a QUIC or WebTransport session. Call it from
// the HTTP handler that has upgraded to WebTransport.
func AdmitQUIC[S io.ReadWriteCloser, Code ~uint32 | ~uint64](ctx context.Context, s *Server, session QUICSession[S, Code]) (*Conn, error) {
	return s.admit(ctx, acceptQUIC(session))
}

// A QUICListener is a listener of quic-go.
type QUICListener[Session any] interface {
	Accept(context.Context) (Session, error)
	Close() error
}

// ListenQUIC makes s take the connections of listener, which it owns from then on.
func ListenQUIC[Session QUICSession[S, Code], S io.ReadWriteCloser, Code ~uint32 | ~uint64](s *Server, listener QUICListener[Session]) error {
	return s.run(listener.Close, func() {
		for {
			session, err := listener.Accept(s.ctx)
			if err != nil {
				return
			}
			s.arrive(acceptQUIC(session), nil)
		}
	})
}

func acceptQUIC[S io.ReadWriteCloser, Code ~uint32 | ~uint64](session QUICSession[S, Code]) linkOpener {
	// The codes of WebTransport have 32 bits, and the codes of QUIC itself have 62.
	isWebTransport := reflect.TypeFor[Code]().Kind() == reflect.Uint32
	return func(ctx context.Context) (Link, error) {
		return quicLink(ctx, session, session.AcceptStream, isWebTransport)
	}
}

func quicLink[S io.ReadWriteCloser, Code ~uint32 | ~uint64](
	ctx context.Context, session QUICSession[S, Code], open func(context.Context) (S, error), mayBePage bool,
) (Link, error) {
	end := func(code uint32) error { return session.CloseWithError(Code(code), "") }
	stream, err := open(ctx)
	if err != nil {
		return Link{}, errors.Join(err, end(quicFailed))
	}
	datagrams := &quicDatagrams{send: session.SendDatagram, receive: session.ReceiveDatagram}
	datagrams.ctx, datagrams.cancel = context.WithCancel(context.Background())
	return Link{
		Stream:    Stream(&quicStream{stream: stream, end: end, remote: session.RemoteAddr, mayBePage: mayBePage}),
		Datagrams: datagrams,
	}, nil
}

// The codes with which a session is closed.
const (
	quicClosed   = 0
	quicFailed   = 1
	http3NoError = 0x100 // RFC 9114, section 8.1
)

// A quicStream is the one stream of a session.
type quicStream struct {
	stream    io.ReadWriteCloser
	end       func(code uint32) error
	remote    func() net.Addr
	mayBePage bool // The peer is a client of WebTransport.
}

func (s *quicStream) Read(b []byte) (int, error) {
	n, err := s.stream.Read(b)
	return n, s.translate(err)
}

func (s *quicStream) Write(b []byte) (int, error) {
	n, err := s.stream.Write(b)
	return n, s.translate(err)
}

// translate turns the errors of quic-go and webtransport-go into this package's.
func (s *quicStream) translate(err error) error {
	if err == nil {
		return nil
	}
	// When a page is closed, Firefox finishes its streams, as if the page had closed them.
	if s.mayBePage && errors.Is(err, io.EOF) {
		return frame.ErrLeft
	}
	// A deadline is a timeout too, but only QUIC's idle timeout closes the session.
	var netError net.Error
	if errors.As(err, &netError) && netError.Timeout() && errors.Is(err, net.ErrClosed) {
		return ErrIdle
	}
	code, isRemote := remoteCode(err)
	switch {
	case !isRemote:
		return err
	case s.mayBePage && (code == quicClosed || code == http3NoError):
		return frame.ErrLeft
	default: // The text of a WebTransport error may be empty.
		return fmt.Errorf("the peer ended the session with code %d: %w", code, err)
	}
}

// remoteCode returns the code with which the peer ended a session. Both libraries
// give it in a struct with the fields Remote and ErrorCode, and neither is imported.
func remoteCode(err error) (code uint64, isRemote bool) {
	for ; err != nil; err = errors.Unwrap(err) {
		fields := reflect.Indirect(reflect.ValueOf(err))
		// A StreamError has the same fields, but it ends only the stream.
		if fields.Kind() != reflect.Struct || fields.Type().Name() == "StreamError" {
			continue
		}
		remote := fields.FieldByName("Remote")
		code := fields.FieldByName("ErrorCode")
		if remote.Kind() == reflect.Bool && code.CanUint() {
			return code.Uint(), remote.Bool()
		}
	}
	return 0, false
}

// Close closes the whole session, since a stream's own Close shuts only the side that writes.
func (s *quicStream) Close() error { return s.end(quicClosed) }

// Cut implements frame.Cutter.
func (s *quicStream) Cut() { _ = s.end(quicFailed) }

func (s *quicStream) RemoteAddr() net.Addr { return s.remote() }

// CloseWrite and SetReadDeadline let a connection with no session linger, as on TCP.
func (s *quicStream) CloseWrite() error { return s.stream.Close() }

func (s *quicStream) SetReadDeadline(t time.Time) error {
	if timed, ok := s.stream.(interface{ SetReadDeadline(time.Time) error }); ok {
		return timed.SetReadDeadline(t)
	}
	return errors.ErrUnsupported
}

type quicDatagrams struct {
	send    func([]byte) error
	receive func(context.Context) ([]byte, error)
	ctx     context.Context
	cancel  context.CancelFunc
}

func (d *quicDatagrams) ReadPacket(int) ([]byte, error)  { return d.receive(d.ctx) }
func (d *quicDatagrams) WritePacket(packet []byte) error { return d.send(packet) }
func (*quicDatagrams) Mode() Mode                        { return Datagrams }

func (d *quicDatagrams) Close() error {
	d.cancel()
	return nil
}
