package pipetest

import (
	"net"
	"sync"

	"github.com/pkwire/pk/pipe"
)

// maxUnreadDatagrams stands for a socket's receive buffer. Further datagrams are lost.
const maxUnreadDatagrams = 4096

// A datagramEnd is a [pipe.Transport] for the datagrams of a pair in memory.
type datagramEnd struct {
	link    *Link
	out     *direction
	peer    *datagramEnd
	changed sync.Cond // on the link's lock

	arrived [][]byte
	closed  bool
}

func (l *Link) newDatagramEnds() (client, server *datagramEnd) {
	client = &datagramEnd{link: l, out: &l.up}
	server = &datagramEnd{link: l, out: &l.down, peer: client}
	client.peer = server
	client.changed.L = &l.mu
	server.changed.L = &l.mu
	return client, server
}

func (*datagramEnd) Mode() pipe.Mode { return pipe.Datagrams }

func (e *datagramEnd) WritePacket(datagram []byte) error {
	e.link.mu.Lock()
	defer e.link.mu.Unlock()
	if e.closed || e.link.closed {
		return net.ErrClosed
	}
	e.out.sendDatagram(datagram, e.peer.receive)
	return nil
}

func (e *datagramEnd) receive(datagram []byte) {
	if !e.closed && len(e.arrived) < maxUnreadDatagrams {
		e.arrived = append(e.arrived, datagram)
		e.changed.Broadcast()
	}
}

func (e *datagramEnd) ReadPacket(int) ([]byte, error) {
	e.link.mu.Lock()
	defer e.link.mu.Unlock()
	for len(e.arrived) == 0 && !e.closed {
		e.changed.Wait()
	}
	if e.closed {
		return nil, net.ErrClosed
	}
	return takeFirst(&e.arrived), nil
}

func (e *datagramEnd) Close() error {
	e.link.mu.Lock()
	defer e.link.mu.Unlock()
	e.closed = true
	e.arrived = nil
	e.changed.Broadcast()
	return nil
}
