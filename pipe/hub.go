package pipe

import (
	"bytes"
	"crypto/rand"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pkwire/pk/internal/udp"
)

// A udpHub is the one UDP socket that the connections of a listener share.
type udpHub struct {
	socket  *net.UDPConn
	drop    func(error) // counts a datagram that is no connection's
	members sync.Map    // of *member, by [idSize]byte
}

// A member is one session's part of a hub.
type member struct {
	session    *session
	own, peers *seal
	route      atomic.Pointer[udp.Route] // that has answered a challenge

	// These are about an address that has not. The hub's goroutine alone uses them.
	candidate  udp.Route
	challenge  [challengeSize]byte
	allowance  int // bytes that it has sent, less those that it has been sent
	challenged time.Time
}

// challengeInterval is the least time between two challenges to one address.
const challengeInterval = 50 * time.Millisecond

var errUnknownID = errors.New("pipe: the datagram names no connection")

func fillRandomly(b []byte) {
	if _, err := rand.Read(b); err != nil {
		panic(err) // as package rand itself does from Go 1.24 on
	}
}

// admit gives s an id and a key, and sends them to its peer.
func (h *udpHub) admit(s *session) {
	var idAndKey [idSize + keySize]byte
	m := &member{session: s}
	for taken := true; taken; _, taken = h.members.LoadOrStore([idSize]byte(idAndKey[:]), m) {
		fillRandomly(idAndKey[:])
		m.peers, m.own = newSeals(idAndKey[:])
	}
	s.openSealedPath(m.own, func(sealed []byte) error { return m.route.Load().Send(h.socket, sealed) })
	s.path.unrouted, s.path.release = true, func() { h.members.Delete([idSize]byte(idAndKey[:])) }
	s.send(keyFrame, idAndKey[:])
}

func (h *udpHub) receive(a udp.Arrival) {
	var id [idSize]byte
	copy(id[:], a.Data)
	found, _ := h.members.Load(id)
	m, known := found.(*member)
	if !known {
		h.drop(errUnknownID)
		return
	}
	s := m.session
	datagram, ok := m.peers.open(a.Data)
	if !ok {
		s.conn.drop(errForged)
		return
	}
	var challenge []byte
	s.conn.mu.Lock()
	before := s.path.received
	isNewest := s.receiveDatagram(datagram)
	if route := m.route.Load(); s.path.received > before && (route == nil || route.To != a.From) {
		challenge = m.consider(a, datagram, isNewest)
	}
	if s.conn.mu.Unlock(); challenge != nil {
		// A challenge that is lost is sent again when the next datagram comes.
		_ = m.own.send(challenge, func(sealed []byte) error { return m.candidate.Send(h.socket, sealed) })
	}
}

// consider takes a fresh datagram from an address that is not the member's, and
// returns the challenge to send there, if one is due.
func (m *member) consider(a udp.Arrival, datagram []byte, isNewest bool) (challenge []byte) {
	s := m.session
	switch {
	case a.From == m.candidate.To && datagram[4] == answerDatagram && bytes.Equal(datagram[datagramHeader:], m.challenge[:]):
		proven := m.candidate
		m.route.Store(&proven)
		m.candidate, s.path.unrouted = udp.Route{}, false
		return nil
	case !isNewest:
		return nil
	case a.From != m.candidate.To:
		m.candidate, m.allowance, m.challenged = a.Route(), 0, time.Time{}
		fillRandomly(m.challenge[:])
	}
	const size = DatagramOverhead + challengeSize
	if m.allowance += len(a.Data); m.allowance >= size && time.Since(m.challenged) >= challengeInterval {
		m.allowance, m.challenged = m.allowance-size, time.Now()
		challenge, _ = s.appendDatagram(nil, challengeDatagram, m.challenge[:])
	}
	return challenge
}
