package pipe

import (
	"slices"

	"github.com/pkwire/pk/internal/frame"
)

// unreliable is the sending side of a session's unreliable pipes, and the window
// that keeps their messages from piling up in a stream.
type unreliable struct {
	number  uint64  // of the last datagram or unreliable frame
	dirty   []*port // that have messages in this flush
	gather  int     // bytes in those
	holding []*port // that have a flush held back
	packet  []byte  // the one being made

	// Credits are counted since the session began.
	spent, repaid      uint64 // by this side's frames, and by the peer
	consumed, reported uint64 // of the peer's frames
}

const (
	// window is the credits that may be unconfirmed before flushes are held back:
	// about a quarter of a second at 60 ticks.
	window = 16

	// A receiver confirms once it has consumed this many.
	confirmEvery = 4

	// maxGathered is the bytes after which a flush does not wait to be asked for.
	maxGathered = 64 << 10
)

// creditOf returns what an unreliable frame with size bytes of messages costs.
func creditOf(size int) uint64 { return 1 + uint64(size)/4096 }

// addUnreliable accepts buf, which is the flush of p so far with one more message.
func (s *session) addUnreliable(p *port, buf []byte) error {
	c, size := s.conn, len(buf)-len(p.flush.data)
	if c.err != nil {
		return c.err
	}
	if size > c.config.MaxPacket {
		return messageTooLarge(p, size, "MaxPacket", c.config.MaxPacket)
	}
	if len(p.flush.ends) == 0 {
		s.dirty = append(s.dirty, p)
	}
	p.flush.data = buf
	p.flush.end(size)
	if s.gather += size; s.gather > maxGathered {
		s.flushUnreliable()
	} else if !c.timing {
		c.startTimer()
	}
	return c.err
}

// flushUnreliable sends by datagram the flush of each pipe that can go so, and
// the others by the stream.
func (s *session) flushUnreliable() {
	s.packet = s.packet[:0]
	for _, p := range s.dirty {
		s.conn.stats.Superseded += uint64(len(p.held.ends))
		wasHolding := len(p.held.ends) > 0
		p.held = p.held.emptied()
		if s.path.isOpen() && p.flush.largest <= s.path.room() {
			s.pack(p, &p.flush, s.path.room(), s.sendAsDatagram)
			continue
		}
		if p.held, p.flush = p.flush, p.held; !wasHolding && !slices.Contains(s.holding, p) {
			s.holding = append(s.holding, p)
		}
	}
	s.sendAsDatagram()
	s.dirty, s.gather = s.dirty[:0], 0
	if s.spent-s.repaid < window {
		s.sendHeld()
	}
}

// pack moves the messages of b to s.packet, and calls send whenever the next
// would take that past room.
func (s *session) pack(p *port, b *batch, room int, send func()) {
	start := 0
	for _, end := range b.ends {
		if len(s.packet)+end-start > room {
			send()
		}
		s.packet = append(s.packet, b.data[start:end]...)
		p.sent.add(end-start, s.conn.stats.Sent.Packets+1)
		start = end
	}
	*b = b.emptied()
}

func (s *session) sendAsDatagram() {
	if len(s.packet) > 0 {
		s.conn.countSent(s.sendDatagram(packetDatagram, s.packet))
		s.packet = s.packet[:0]
	}
}

func (s *session) sendHeld() {
	for _, p := range s.holding {
		s.pack(p, &p.held, s.conn.config.MaxPacket, s.sendAsFrame)
	}
	s.sendAsFrame()
	s.holding = s.holding[:0]
}

func (s *session) sendAsFrame() {
	if len(s.packet) > 0 {
		s.number, s.spent = s.number+1, s.spent+creditOf(len(s.packet))
		s.send(unreliableFrame, s.packet, s.number)
		s.conn.countSent(len(s.control))
		s.packet, s.control = frame.Recycle(s.packet), frame.Recycle(s.control)
	}
}

// reopen takes the peer's count of the credits that it has consumed.
func (s *session) reopen(repaid uint64) {
	if s.repaid = max(s.repaid, repaid); s.spent-s.repaid < window {
		s.sendHeld()
	}
}

// consume notes that the handlers are done with a packet.
func (s *session) consume(credit uint64) {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	if s.consumed += credit; s.consumed-s.reported >= confirmEvery {
		s.reported = s.consumed
		s.send(consumedFrame, nil, s.consumed)
	}
}
