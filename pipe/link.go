package pipe

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"

	"github.com/pkwire/pk/internal/protocol"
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
// close reasons, and gives up on a peer that takes them and then falls silent.
// ctx bounds only the handshake.
func Connect(ctx context.Context, link Link, p *Protocol, config Config) (*Conn, error) {
	return start(ctx, link, p, config, terms{offersSession: true, hasTimeout: true})
}

// Open starts a connection over one bare transport, which it owns from then on,
// even if it fails. Prefer [DialTCP] and a [Server], unless the other side is fixed.
//
// On [Frames], Open first agrees on the highest common version with the peer, and
// compares every pipe's fingerprint. ctx bounds only that handshake.
//
// It offers a session, as [Connect] does, only if the protocol has an unreliable
// pipe or Config.IdleTimeout is set. It has no timeout unless that field is set.
func Open(ctx context.Context, t Transport, p *Protocol, config Config) (*Conn, error) {
	hasTimeout := config.IdleTimeout > 0
	hasUnreliablePipe := slices.ContainsFunc(p.table().Entries(), func(e protocol.Entry) bool { return e.Unreliable })
	return start(ctx, Link{Stream: t}, p, config, terms{offersSession: hasTimeout || hasUnreliablePipe, hasTimeout: hasTimeout})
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
	datagrams, err := dialer.DialContext(ctx, "udp", socket.RemoteAddr().String())
	if err == nil {
		link.UDP = datagrams
	}
	return Connect(ctx, link, p, config)
}

// terms are what one side brings to a handshake.
type terms struct {
	offersSession bool
	hasTimeout    bool    // Config.IdleTimeout holds for a session, even if it is left at its default.
	hub           *udpHub // of a server that has UDP
}

// start makes a connection and shakes hands. config is as the user gave it.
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
	case err == nil:
		err = context.Cause(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, link.close())
	}

	if pinned, ok := link.Stream.(protocol.Pinned); ok {
		view = pinned.View()
	}

	c := newConn(link, view, config.withDefaults(mode))
	c.timesOutSession = own.hasTimeout
	// A stream with no session has no pings, so its silence counts only if the user says so.
	c.timesOutBare = config.IdleTimeout > 0 || (own.hasTimeout && mode == Datagrams)
	if mode == Frames && !c.config.NoCheck {
		if err := c.handshake(ctx, own); err != nil {
			return nil, err
		}
	}
	c.SetTap(config.Tap)
	return c, nil
}
