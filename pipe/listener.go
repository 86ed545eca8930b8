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

	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/protocol"
	"github.com/pkwire/pk/internal/udp"
)

// A Listener serves many peers on one UDP socket. An address becomes a peer with
// its first well-formed datagram, whose stamp gives the connection's version.
//
// Bare UDP is not authenticated: anyone can read a datagram, and send one in any
// peer's name. Nothing on it is reliable. Prefer a [Server], unless the clients are fixed.
type Listener struct {
	socket *net.UDPConn
	view   *protocol.View
	config Config
	totals *totaller

	mu        sync.Mutex
	peers     map[netip.AddrPort]*listenerPeer
	dismissed udp.Dismissals
	backlog   []*listenerPeer // not accepted yet
	stats     ListenerStats
	err       error         // why it has stopped
	arrival   chan struct{} // closed and replaced when backlog or err changes
	finished  chan struct{} // closed when the socket is no longer read
}

// ListenerStats are the counters of a listener.
type ListenerStats struct {
	Peers int

	// Dropped counts the datagrams that did not make their sender a peer, being
	// malformed or past Config.MaxPeers. LastDrop gives the reason for the last drop.
	Dropped  uint64
	LastDrop error
}

// Listen starts to read from socket, which it owns from then on, even if it fails.
func Listen(socket *net.UDPConn, p *Protocol, config Config) (*Listener, error) {
	view, err := p.newest(config.MaxVersion)
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	config.AsServer = true
	config = config.withDefaults(Datagrams)
	l := &Listener{
		socket:    socket,
		view:      view,
		config:    config,
		totals:    newTotaller(view.Table),
		peers:     map[netip.AddrPort]*listenerPeer{},
		dismissed: udp.Dismissals{Capacity: config.MaxPeers, Lifetime: config.IdleTimeout},
		arrival:   make(chan struct{}),
		finished:  make(chan struct{}),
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
		err := l.err
		arrival := l.arrival
		if err == nil && len(l.backlog) > 0 {
			conn := l.backlog[0].conn
			l.backlog = slices.Delete(l.backlog, 0, 1)
			l.mu.Unlock()
			conn.SetTap(l.config.Tap)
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

// stop admits no more peers, and returns the present peers.
func (l *Listener) stop(reason error) []*listenerPeer {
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
		p, err = l.admit(a)
		if err != nil {
			l.drop(err)
			return
		}
	}
	p.receive(a.Data)
}

func (l *Listener) drop(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stats.Dropped++
	l.stats.LastDrop = err
}

// remove forgets a peer whose connection has ended with cause.
func (l *Listener) remove(p *listenerPeer, cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.peers, p.route.To)
	l.backlog = slices.DeleteFunc(l.backlog, func(other *listenerPeer) bool { return other == p })

	mayComeBack := errors.Is(cause, ErrIdle)
	if l.config.NoCheck || mayComeBack {
		return
	}
	goodbye := goodbyeOf(p.conn.view)
	l.dismissed.Add(time.Now(), p.route.To, goodbye)
	_ = p.route.Send(l.socket, goodbye) // If it is lost, the client's next datagram brings another.
}

// checkDismissed returns an error if the sender of a has been dismissed, and says
// goodbye to that sender again.
func (l *Listener) checkDismissed(a udp.Arrival) error {
	l.mu.Lock()
	goodbye := l.dismissed.Find(time.Now(), a.From)
	l.mu.Unlock()
	if goodbye == nil {
		return nil
	}
	// The address may be forged, so it gets no more bytes than it sent.
	if len(a.Data) >= len(goodbye) {
		_ = a.Route().Send(l.socket, goodbye)
	}
	return errDismissed
}

var (
	errDismissed = errors.New("pipe: the sender's connection has been closed")
	errEmpty     = errors.New("pipe: the datagram holds no message")
)

// admit makes a peer of the sender of a. It runs in the read loop alone.
func (l *Listener) admit(a udp.Arrival) (*listenerPeer, error) {
	if l.Stats().Peers >= l.config.MaxPeers {
		return nil, errFull
	}
	if err := l.checkDismissed(a); err != nil {
		return nil, err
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
	p := &listenerPeer{listener: l, route: a.Route(), ready: make(chan struct{}, 1)}
	p.conn = newConn(Link{Stream: p}, view, l.config)
	p.conn.totals = l.totals
	p.expiry = time.AfterFunc(l.config.IdleTimeout, func() { p.conn.abort(ErrIdle) })
	l.peers[a.From] = p
	l.backlog = append(l.backlog, p)
	l.announce()
	return p, nil
}

// vet returns the version of a stranger's datagram, if all of it is well formed.
func (l *Listener) vet(datagram []byte) (view *protocol.View, err error) {
	// A translator may panic, and no caller of the user's is on this stack to recover.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %s", errPanicked, fault.Quote(fmt.Sprint(cause)))
		}
	}()
	if len(datagram) > l.config.MaxPacket {
		return nil, refused(datagram, l.view, packetTooLarge(len(datagram), l.config.MaxPacket))
	}
	view = l.view
	if !l.config.NoCheck {
		view, err = view.Stamped(datagram, l.config.MinVersion)
		if err != nil {
			return nil, refused(datagram, l.view, fmt.Errorf("%w: %w", ErrMismatch, err))
		}
		datagram = datagram[len(view.Stamp):]
	}
	if len(datagram) == 0 {
		return nil, errEmpty
	}
	in := newDecoder(view, l.config.admission())
	defer in.release()
	if _, err := in.check(datagram); err != nil {
		return nil, refused(datagram, view, err)
	}
	return view, nil
}
