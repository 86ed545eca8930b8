package pipe

import (
	"cmp"
	"errors"
	"net"
	"sync"

	"github.com/pkwire/pk/internal/datagram"
	"github.com/pkwire/pk/internal/frame"
	"github.com/pkwire/pk/internal/session"
	"github.com/pkwire/pk/internal/udp"
)

// This file is datagrams over plain UDP, beside TCP or TLS: first the client's
// side, and then the server's.

var (
	errForged    = errors.New("pipe: the datagram is not from this connection's peer, or is too long")
	errUnknownID = errors.New("pipe: the datagram names no connection")
)

// startUDP starts a client's datagrams, with the secret that the server sent.
func (d *datagramDriver) startUDP(socket net.Conn, secret *datagram.Secret) {
	own := secret.ClientSeal()
	write := func(data []byte) error { return frame.WriteAll(socket, own.Sign(data)) }
	d.start(write, datagram.MaxSealed, datagram.SealSize)
	d.hasRoute = true
	d.probeIfQuiet()
	go d.readUDP(socket, secret.ServerSeal())
}

func (d *datagramDriver) readUDP(socket net.Conn, servers *datagram.Seal) {
	c := d.session.conn
	buf := make([]byte, datagram.MaxSealed)
	var pause udp.Backoff
	for {
		n, err := socket.Read(buf)
		data, isAuthentic := servers.Open(buf[:n])

		c.mu.Lock()
		if c.ending.isShut {
			c.mu.Unlock()
			return
		}
		if isAuthentic {
			d.receive(data)
		} else {
			c.dropLocked(cmp.Or(err, errForged))
		}
		c.mu.Unlock()

		if err == nil {
			pause = udp.Backoff{}
		} else {
			pause.Wait()
		}
	}
}

// A udpHub is the one UDP socket that the connections of a listener share. One
// goroutine reads it, and that goroutine never waits for a peer or a handler.
type udpHub struct {
	socket  *net.UDPConn
	drop    func(error) // counts a datagram that is no connection's
	members sync.Map    // of *member, by datagram.ID
}

// A member is one session's part of a hub.
type member struct {
	datagrams *datagramDriver

	// Only the hub's goroutine uses these.
	clients *datagram.Seal
	address datagram.Address

	mu    sync.Mutex
	own   *datagram.Seal
	route udp.Route // to the address that has answered a challenge
}

// admit gives s a secret, and sends that to its peer.
func (h *udpHub) admit(s *sessionDriver) {
	d := &s.datagrams
	m, secret := h.enrol(d)
	write := func(data []byte) error {
		m.mu.Lock()
		defer m.mu.Unlock()
		return m.route.Send(h.socket, m.own.Sign(data))
	}
	d.start(write, datagram.MaxSealed, datagram.SealSize)
	id := secret.ID()
	d.release = func() { h.members.Delete(id) }
	s.send(session.Frame{Kind: session.Key, Body: secret[:]})
}

// enrol adds a member under an ID that no other member has.
func (h *udpHub) enrol(d *datagramDriver) (*member, datagram.Secret) {
	for {
		secret := datagram.NewSecret()
		m := &member{datagrams: d, clients: secret.ClientSeal(), own: secret.ServerSeal()}
		_, isTaken := h.members.LoadOrStore(secret.ID(), m)
		if !isTaken {
			return m, secret
		}
	}
}

func (h *udpHub) receive(a udp.Arrival) {
	found, _ := h.members.Load(datagram.IDOf(a.Data))
	m, isKnown := found.(*member)
	if !isKnown {
		h.drop(errUnknownID)
		return
	}
	c := m.datagrams.session.conn
	data, isAuthentic := m.clients.Open(a.Data)
	if !isAuthentic {
		c.drop(errForged)
		return
	}
	c.mu.Lock()
	challenge := m.receive(a, data)
	c.mu.Unlock()

	if challenge != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		// A challenge that is lost is sent again when the next datagram comes.
		_ = a.Route().Send(h.socket, m.own.Sign(challenge))
	}
}

// receive acts on an authentic datagram. It returns the datagram that challenges
// the sender's address, if one is due.
func (m *member) receive(a udp.Arrival, data []byte) (challenge []byte) {
	d := m.datagrams
	sighting, ok := d.receive(data)
	if !ok {
		return nil
	}
	sighting.From = a.From
	payload, hasMoved := m.address.See(d.session.heard, sighting)
	if hasMoved {
		m.mu.Lock()
		m.route = a.Route()
		m.mu.Unlock()
		d.hasRoute = true
	}
	if payload == nil {
		return nil
	}
	return append(d.nextHeader(datagram.Challenge, payload).Append(nil), payload...)
}
