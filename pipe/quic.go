package pipe

import (
	"context"
	"errors"
	"io"
	"net"
	"time"
)

// A QUICSession is a connection of quic-go, or a session of webtransport-go. It
// is given by its methods, so that this module needs neither. Go infers S and Code.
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
	link, err := quicLink(opening, session, session.OpenStreamSync)
	if err != nil {
		return nil, err
	}
	return Connect(ctx, link, p, config)
}

// AdmitQUIC is [Server.Admit] for a QUIC or WebTransport session. Call it from
// the HTTP handler that has upgraded to WebTransport.
func AdmitQUIC[S io.ReadWriteCloser, Code ~uint32 | ~uint64](ctx context.Context, s *Server, session QUICSession[S, Code]) (*Conn, error) {
	return s.admit(ctx, func(ctx context.Context) (Link, error) { return quicLink(ctx, session, session.AcceptStream) }, nil)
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
			s.arrive(func(ctx context.Context) (Link, error) { return quicLink(ctx, session, session.AcceptStream) }, nil)
		}
	})
}

func quicLink[S io.ReadWriteCloser, Code ~uint32 | ~uint64](ctx context.Context, session QUICSession[S, Code], open func(context.Context) (S, error)) (Link, error) {
	end := func() error { return session.CloseWithError(0, "") }
	stream, err := open(ctx)
	if err != nil {
		return Link{}, errors.Join(err, end())
	}
	datagrams := &quicDatagrams{send: session.SendDatagram, receive: session.ReceiveDatagram}
	datagrams.ctx, datagrams.cancel = context.WithCancel(context.Background())
	return Link{Stream: Stream(&quicStream{stream, end, session.RemoteAddr}), Datagrams: datagrams}, nil
}

// A quicStream closes its whole session, since a stream's own Close shuts only
// the side that writes.
type quicStream struct {
	io.ReadWriteCloser
	end    func() error
	remote func() net.Addr
}

func (s *quicStream) Close() error         { return s.end() }
func (s *quicStream) RemoteAddr() net.Addr { return s.remote() }

// CloseWrite and SetReadDeadline let a connection with no session linger, as on TCP.
func (s *quicStream) CloseWrite() error { return s.ReadWriteCloser.Close() }

func (s *quicStream) SetReadDeadline(t time.Time) error {
	if timed, ok := s.ReadWriteCloser.(interface{ SetReadDeadline(time.Time) error }); ok {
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
