package pipe

import (
	"bytes"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/pkwire/pk/internal/protocol"
	"github.com/pkwire/pk/internal/udp"
)

// A listenerPeer is the transport of one address of a Listener.
type listenerPeer struct {
	listener *Listener
	route    udp.Route
	conn     *Conn
	expiry   *time.Timer
	ready    chan struct{} // has a token if waiting or isClosed may have changed
	arrived  time.Time     // when the datagram arrived that ReadPacket last returned

	mu       sync.Mutex
	waiting  udp.Queue
	isClosed bool
}

// receive keeps a datagram for ReadPacket. It runs in the listener's goroutine.
func (p *listenerPeer) receive(datagram []byte) {
	c := p.conn
	if len(datagram) > c.config.MaxPacket {
		c.dropDatagram(datagram, refused(datagram, c.view, packetTooLarge(len(datagram), c.config.MaxPacket)))
		return
	}
	if isKept := p.keep(datagram); !isKept {
		c.dropDatagram(bytes.TrimPrefix(datagram, c.view.Stamp[:c.out.prefix]), errInboxFull)
	}
	p.signal()
}

func (p *listenerPeer) keep(datagram []byte) bool {
	c := p.conn
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.isClosed {
		return true
	}
	if c.config.NoCheck || c.view.Starts(datagram) {
		p.expiry.Reset(c.config.IdleTimeout)
	}
	return p.waiting.Push(time.Now(), datagram, c.config.MaxQueue)
}

func (p *listenerPeer) signal() {
	select {
	case p.ready <- struct{}{}:
	default:
	}
}

func (p *listenerPeer) ReadPacket(int) ([]byte, error) {
	for {
		p.mu.Lock()
		datagram, arrived, ok := p.waiting.Pop()
		isClosed := p.isClosed
		p.mu.Unlock()
		if isClosed {
			return nil, net.ErrClosed
		}
		if ok {
			p.arrived = arrived
			return datagram, nil
		}
		<-p.ready
	}
}

func (p *listenerPeer) WritePacket(packet []byte) error {
	err := p.route.Send(p.listener.socket, packet)
	if err != nil && !errors.Is(err, net.ErrClosed) {
		p.conn.drop(err)
		return nil
	}
	return err
}

func (p *listenerPeer) Close() error {
	p.conn.reportTotals()
	p.listener.remove(p, p.conn.Err())

	p.mu.Lock()
	p.isClosed = true
	p.waiting = udp.Queue{}
	p.expiry.Stop()
	p.mu.Unlock()
	p.signal()
	return nil
}

func (*listenerPeer) Mode() Mode { return Datagrams }

func (p *listenerPeer) RemoteAddr() net.Addr { return net.UDPAddrFromAddrPort(p.route.To) }

// goodbyeMark starts the datagram that tells a client of bare UDP that it has been
// closed. It is a varint that is not in its shortest form, so it starts no stamp.
const goodbyeMark = "\x80\x00"

func goodbyeOf(view *protocol.View) []byte { return append([]byte(goodbyeMark), view.Hash()...) }

func isGoodbye(datagram []byte, view *protocol.View) bool {
	hash, isMarked := bytes.CutPrefix(datagram, []byte(goodbyeMark))
	return isMarked && bytes.Equal(hash, view.Hash())
}
