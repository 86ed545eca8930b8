package pipe

import (
	"time"

	"github.com/pkwire/pk/internal/frame"
)

// maxRideWait is the longest that a message of a riding pipe waits for other traffic. It
// outlasts a tick at 20 a second, and is well below the delay that a world takes for a queue.
const maxRideWait = 60 * time.Millisecond

// riders are the messages of riding pipes that wait for other traffic.
type riders struct {
	waiting *frame.Batch
	timer   *time.Timer // ends the wait of the oldest
}

// addRider takes a copy of a message of a riding pipe.
func (s *sessionDriver) addRider(message []byte) error {
	r := &s.riders
	switch {
	case r.timer == nil:
		r.timer = time.AfterFunc(maxRideWait, s.endRideWait)
	case r.waiting == nil:
		r.timer.Reset(maxRideWait)
	}
	r.waiting = r.waiting.Add(nil, message)
	if r.waiting.Size() >= s.conn.config.PacketSize {
		s.board() // They fill a packet by themselves.
	}
	return s.conn.err
}

// hasRide reports whether the next flush sends something by the way that riders go.
func (s *sessionDriver) hasRide() bool {
	hasUnreliable := len(s.datagrams.gathered) > 0 || s.lineup.FlushBytes() > 0
	return hasUnreliable || !s.datagrams.isOpen() && !s.conn.out.isEmpty()
}

// board adds the riders to the next flush.
func (s *sessionDriver) board() {
	c, waiting := s.conn, s.riders.waiting
	if waiting == nil {
		return
	}
	s.riders.waiting = nil
	s.riders.timer.Stop()
	for i := 0; i < waiting.Len() && c.err == nil; i++ {
		message := waiting.At(i)
		p := c.port(c.view.Table.WithCode(message[0]))
		_ = s.gatherUnreliable(p, append(s.datagrams.gathered, message...), len(message)) // An error stays in Conn.err.
	}
	waiting.Release()
}

func (s *sessionDriver) endRideWait() {
	c := s.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	if s.riders.waiting == nil {
		return
	}
	s.board()
	if c.config.MaxDelay >= 0 {
		_ = c.flush() // An error stays in c.err.
	}
}
