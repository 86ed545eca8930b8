package pipe

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
)

// A Link is what a connection runs over: a reliable stream, and datagrams beside
// it where there are any. Most programs never make one, since [DialTCP],
// [DialQUIC] and package wspipe do.
type Link struct {
	// Stream has the mode Frames.
	Stream Transport

	// Datagrams, if not nil, is tied to the stream by a layer below, as in QUIC.
	Datagrams Transport

	// UDP, if not nil, is a client's socket to the UDP port of a [Server], which
	// ties it to the stream with a key. It is not for use with Datagrams.
	UDP net.Conn
}

func (l Link) close() error {
	return errors.Join(l.closeDatagrams(), l.Stream.Close())
}

func (l Link) closeDatagrams() (err error) {
	if l.Datagrams != nil {
		err = l.Datagrams.Close()
	}
	if l.UDP != nil {
		err = errors.Join(err, l.UDP.Close())
	}
	return err
}

// Connect starts a connection over link, which it owns from then on, even if it
// fails. Unlike [Open], it always offers the peer pings, unreliable pipes and
// close reasons, and gives up on one that takes them and then falls silent.
// ctx bounds only the handshake.
func Connect(ctx context.Context, link Link, p *Protocol, config Config) (*Conn, error) {
	return start(ctx, link, p, config, terms{offered: true, watchful: true})
}

// DialTCP connects to what [Server.ListenTCP] serves: by TCP, or by TLS if secure
// is not nil, with UDP beside it at the same address. If UDP does not get
// through, everything goes by the stream. ctx bounds only the connecting.
func DialTCP(ctx context.Context, address string, secure *tls.Config, p *Protocol, config Config) (*Conn, error) {
	dialer := &net.Dialer{Timeout: config.withDefaults(Frames).Timeout}
	dial := dialer.DialContext
	if secure != nil {
		dial = (&tls.Dialer{NetDialer: dialer, Config: secure}).DialContext
	}
	socket, err := dial(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	link := Link{Stream: Stream(socket)}
	if datagrams, err := dialer.DialContext(ctx, "udp", socket.RemoteAddr().String()); err == nil {
		link.UDP = datagrams
	}
	return Connect(ctx, link, p, config)
}

// terms are what one side brings to a handshake.
type terms struct {
	offered  bool    // it offers a session
	watchful bool    // it ends a session whose peer is silent
	hub      *udpHub // of a server that has UDP
}

func start(ctx context.Context, link Link, p *Protocol, config Config, own terms) (*Conn, error) {
	if link.Stream == nil {
		return nil, errors.Join(misuse(errors.New("the link has no stream")), link.closeDatagrams())
	}
	view, err := p.newest(config.MaxVersion)
	mode := link.Stream.Mode()
	switch {
	case mode > Bytes:
		err = misuse(fmt.Errorf("the transport's mode, %d, is not one of Frames, Datagrams and Bytes", mode))
	case link.UDP != nil && link.Datagrams != nil:
		err = misuse(errors.New("a link has Datagrams or UDP, and not both"))
	}
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return nil, errors.Join(err, link.close())
	}
	c := newConn(link, view, config.withDefaults(mode))
	c.watchful = own.watchful
	if mode == Frames && !c.config.NoCheck {
		if err := c.handshake(ctx, own); err != nil {
			return nil, err
		}
	}
	return c, nil
}
