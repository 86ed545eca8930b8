package pipe

import (
	"slices"
	"sync"
	"time"

	"github.com/pkwire/pk/internal/frame"
)

// A mailbox holds the packets of a session that wait for Serve.
type mailbox struct {
	changed   sync.Cond // on the connection's lock
	waiting   []parcel
	bytes     int // of those from the stream
	datagrams int // among them
}

// A parcel is a packet, with how it came.
type parcel struct {
	data       *[]byte
	number     uint64 // 0 if it is reliable
	credit     uint64 // that consuming it gives back to the sender
	isDatagram bool
}

// maxWaitingDatagrams keeps a slow handler from being given stale states.
const maxWaitingDatagrams = 64

var parcelBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (p parcel) release() {
	*p.data = frame.Recycle(*p.data)
	parcelBuffers.Put(p.data)
}

// post adds a copy of packet to the inbox. If that is full, a packet from the
// stream waits, and so holds the peer back; a datagram replaces the oldest.
func (s *session) post(p parcel, packet []byte) {
	c, m := s.conn, &s.inbox
	for !p.isDatagram && m.bytes > c.config.MaxQueue && c.err == nil {
		s.stalled = true
		m.changed.Wait()
		s.stalled, s.heard = false, time.Now()
	}
	// After a failed write, the peer's last messages still count.
	if c.ending.Load() || s.closedByPeer || c.aborted || m.bytes > 2*(c.config.MaxQueue+c.config.MaxPacket) {
		return
	}
	if p.isDatagram && m.datagrams == maxWaitingDatagrams {
		m.remove(slices.IndexFunc(m.waiting, func(p parcel) bool { return p.isDatagram })).release()
		c.dropLocked(errInboxFull)
	}
	p.data, _ = parcelBuffers.Get().(*[]byte)
	*p.data = append(*p.data, packet...)
	m.waiting = append(m.waiting, p)
	m.count(p, 1)
}

func (m *mailbox) count(p parcel, sign int) {
	if p.isDatagram {
		m.datagrams += sign
	} else {
		m.bytes += sign * (len(*p.data) + perDatagram)
	}
	m.changed.Broadcast()
}

func (m *mailbox) remove(i int) parcel {
	p := m.waiting[i]
	if i == 0 && len(m.waiting) > 1 {
		m.waiting = m.waiting[1:] // so that a long queue is not shifted each time
	} else {
		m.waiting = slices.Delete(m.waiting, i, i+1)
	}
	m.count(p, -1)
	return p
}

// take waits for the next packet. It returns why there will be none, if so.
func (s *session) take() (parcel, error) {
	c := s.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		switch {
		case c.ending.Load():
			return parcel{}, ErrClosed
		case len(s.inbox.waiting) > 0:
			return s.inbox.remove(0), nil
		case s.closedByPeer || c.aborted:
			return parcel{}, c.err
		}
		s.inbox.changed.Wait()
	}
}
