package pipe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/protocol"
	"github.com/pkwire/pk/internal/udp"
)

// A Listener serves many peers on one UDP socket. An address becomes a peer with
// its first well-formed datagram, whose stamp gives the connection's version.
//
// UDP is not authenticated: anyone can read a datagram, and send one in any
// peer's name.
type Listener struct {
	socket *net.UDPConn
	view   *protocol.View
	config Config

	mu        sync.Mutex
	peers     map[netip.AddrPort]*peer
	dismissed dismissals
	backlog   []*peer // not accepted yet
	stats     ListenerStats
	err       error         // why it has stopped
	arrival   chan struct{} // closed and replaced when backlog or err changes
	finished  chan struct{} // closed when the socket is no longer read
}

// ListenerStats are the counters of a listener.
type ListenerStats struct {
	Peers int

	// Dropped counts the datagrams that did not make their sender a peer, being
	// malformed or past Config.MaxPeers. LastDrop says why the last one did not.
	Dropped  uint64
	LastDrop error
}

// Listen starts to read from socket, which it owns from then on, even if it fails.
func Listen(socket *net.UDPConn, p *Protocol, config Config) (*Listener, error) {
	view, err := p.newest(config.MaxVersion)
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	l := &Listener{
		socket: socket, view: view, config: config.withDefaults(Datagrams),
		peers: map[netip.AddrPort]*peer{}, dismissed: dismissals{}, arrival: make(chan struct{}), finished: make(chan struct{}),
	}
	udp.Prepare(socket)
	go l.read()
	return l, nil
}

// Addr returns the socket's address.
func (l *Listener) Addr() net.Addr { return l.socket.LocalAddr() }

// Stats returns the counters as they stand.
func (l *Listener) Stats() ListenerStats {
	l.mu.Lock()
	defer l.mu.Unlock()
	stats := l.stats
	stats.Peers = len(l.peers)
	return stats
}

// Accept waits for a new peer. Its first datagram is kept for [Mux.Serve].
func (l *Listener) Accept(ctx context.Context) (*Conn, error) {
	for {
		l.mu.Lock()
		err, arrival := l.err, l.arrival
		if err == nil && len(l.backlog) > 0 {
			conn := l.backlog[0].conn
			l.backlog = slices.Delete(l.backlog, 0, 1)
			l.mu.Unlock()
			return conn, nil
		}
		l.mu.Unlock()
		if err != nil {
			return nil, err
		}
		select {
		case <-arrival:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// Close closes every peer's connection, which flushes it, and then the socket.
func (l *Listener) Close() error {
	var errs []error
	for _, p := range l.stop(ErrClosed) {
		errs = append(errs, p.conn.Close())
	}
	if err := l.socket.Close(); !errors.Is(err, net.ErrClosed) {
		errs = append(errs, err)
	}
	<-l.finished
	return errors.Join(errs...)
}

// stop admits no more peers, and returns those that there are.
func (l *Listener) stop(reason error) []*peer {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil {
		l.err = reason
		l.announce()
	}
	return slices.Collect(maps.Values(l.peers))
}

func (l *Listener) announce() {
	close(l.arrival)
	l.arrival = make(chan struct{})
}

func (l *Listener) read() {
	defer close(l.finished)
	err := fmt.Errorf("pipe: %w", udp.Receive(l.socket, l.receive, l.drop))
	for _, p := range l.stop(err) {
		p.conn.abort(err)
	}
}

func (l *Listener) receive(a udp.Arrival) {
	l.mu.Lock()
	p := l.peers[a.From]
	l.mu.Unlock()
	if p == nil {
		var err error
		if p, err = l.admit(a); err != nil {
			l.drop(err)
			return
		}
	}
	p.receive(a.Data)
}

func (l *Listener) drop(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stats.Dropped, l.stats.LastDrop = l.stats.Dropped+1, err
}

var (
	errFull      = errors.New("pipe: there are Config.MaxPeers peers already")
	errDismissed = errors.New("pipe: the sender's connection has been closed")
	errEmpty     = errors.New("pipe: the datagram holds no message")
)

// admit makes a peer of the sender of a. It runs in the read loop alone.
func (l *Listener) admit(a udp.Arrival) (*peer, error) {
	if l.Stats().Peers >= l.config.MaxPeers {
		return nil, errFull
	}
	if l.turnAway(a) {
		return nil, errDismissed
	}
	view, err := l.vet(a.Data)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err != nil {
		return nil, l.err
	}
	p := &peer{listener: l, route: a.Route(), ready: make(chan struct{}, 1)}
	p.conn = newConn(Link{Stream: p}, view, l.config)
	p.expiry = time.AfterFunc(l.config.IdleTimeout, func() { p.conn.abort(ErrIdle) })
	l.peers[a.From], l.backlog = p, append(l.backlog, p)
	l.announce()
	return p, nil
}

// vet returns the version of a stranger's datagram, if all of it is well formed.
func (l *Listener) vet(datagram []byte) (view *protocol.View, err error) {
	defer func() { // no caller of the user's is on this stack to recover
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %s", errPanicked, fault.Quote(fmt.Sprint(cause)))
		}
	}()
	if len(datagram) > l.config.MaxPacket {
		return nil, packetTooLarge(len(datagram), l.config.MaxPacket)
	}
	if view = l.view; !l.config.NoCheck {
		if view, err = view.Stamped(datagram, l.config.MinVersion); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrMismatch, err)
		}
		datagram = datagram[len(view.Stamp):]
	}
	if len(datagram) == 0 {
		return nil, errEmpty
	}
	in := newInbox()
	defer in.release()
	if _, err = in.decode(view, datagram); errors.Is(err, pk.ErrLimit) {
		err = in.singly(view, datagram, func() error { return nil })
	}
	return view, err
}
