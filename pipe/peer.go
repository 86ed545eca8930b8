package pipe

import (
	"bytes"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/pkwire/pk/internal/udp"
)

var errInboxFull = errors.New("pipe: datagrams arrive faster than they are handled")

// A peer is the transport of one address of a Listener.
type peer struct {
	listener *Listener
	route    udp.Route
	conn     *Conn
	expiry   *time.Timer
	ready    chan struct{} // has a token if the fields below may have changed

	mu      sync.Mutex
	waiting [][]byte
	bytes   int // that waiting takes
	closed  bool
}

// perDatagram is charged beside a datagram's bytes, so that empty ones count.
const perDatagram = 64

func (p *peer) receive(datagram []byte) {
	c := p.conn
	p.mu.Lock()
	full := p.bytes > 0 && p.bytes+len(datagram) > c.config.MaxQueue
	if !full && !p.closed {
		p.waiting, p.bytes = append(p.waiting, bytes.Clone(datagram)), p.bytes+len(datagram)+perDatagram
		if c.config.NoCheck || c.view.Starts(datagram) {
			p.expiry.Reset(c.config.IdleTimeout)
		}
	}
	p.mu.Unlock()
	if p.signal(); full {
		c.drop(errInboxFull)
	}
}

func (p *peer) signal() {
	select {
	case p.ready <- struct{}{}:
	default:
	}
}

func (p *peer) ReadPacket(int) ([]byte, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.waiting) == 0 && !p.closed {
		p.mu.Unlock()
		<-p.ready
		p.mu.Lock()
	}
	if p.closed {
		return nil, net.ErrClosed
	}
	datagram := p.waiting[0]
	p.waiting[0] = nil
	p.waiting, p.bytes = p.waiting[1:], p.bytes-len(datagram)-perDatagram
	return datagram, nil
}

func (p *peer) WritePacket(packet []byte) error {
	err := p.route.Send(p.listener.socket, packet)
	if err != nil && !errors.Is(err, net.ErrClosed) {
		p.conn.drop(err)
		return nil
	}
	return err
}

func (p *peer) Close() error {
	l, cause := p.listener, p.conn.Err()
	l.mu.Lock()
	if !l.config.NoCheck && !errors.Is(cause, ErrIdle) { // one that fell silent may come back
		l.dismiss(p)
	}
	delete(l.peers, p.route.To)
	l.backlog = slices.DeleteFunc(l.backlog, func(other *peer) bool { return other == p })
	l.mu.Unlock()

	p.mu.Lock()
	p.closed, p.waiting = true, nil
	p.expiry.Stop()
	p.mu.Unlock()
	p.signal()
	return nil
}

func (*peer) Mode() Mode { return Datagrams }

func (p *peer) RemoteAddr() net.Addr { return net.UDPAddrFromAddrPort(p.route.To) }
