package pipe

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"
	"time"

	"github.com/pkwire/pk"
)

// A session is what a connection has if both hellos offered one: control frames,
// unreliable pipes and datagrams. It reads the stream in a goroutine of its own,
// so that it answers whatever the game is doing. It is guarded by the
// connection's lock. docs/connections.md specifies the bytes.
type session struct {
	conn  *Conn
	inbox mailbox
	unreliable
	path path

	born    time.Time
	pinger  *time.Timer
	heard   time.Time // when the stream last brought a frame
	stalled bool      // the reader waits for room in the inbox, so it hears nothing
	control []byte    // the frame being made

	closing      bool          // this side has sent, or confirmed, a close
	closedByPeer bool          // the peer has sent one
	delivered    bool          // the peer has confirmed ours
	confirmed    chan struct{} // closed once it has, or the stream has ended
}

// The first byte of each frame of a session.
const (
	reliableFrame byte = iota
	unreliableFrame
	consumedFrame
	pingFrame
	pongFrame
	closeFrame
	closedFrame
	keyFrame
)

const (
	maxFrameHeader = 1 + binary.MaxVarintLen64
	maxPing        = 32   // bytes that a pong echoes
	maxReason      = 1024 // bytes
)

// beginSession starts the session of a connection that has shaken hands. hub is
// nil unless this is a server, and its peer has UDP.
func (c *Conn) beginSession(hub *udpHub) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return
	}
	s := &session{conn: c, born: time.Now(), heard: time.Now(), confirmed: make(chan struct{})}
	s.inbox.changed.L = &c.mu
	c.session, c.out.buf, c.out.prefix = s, []byte{reliableFrame}, 1
	if datagrams := c.link.Datagrams; datagrams != nil {
		s.openPath(datagrams.WritePacket, min(c.config.PacketSize, maxLayeredDatagram), 0)
		go s.readLayered(datagrams)
	} else if hub != nil {
		hub.admit(s)
	}
	s.pinger = time.AfterFunc(0, s.tick)
	go s.read()
}

// send queues a control frame of the given numbers, and then rest.
func (s *session) send(kind byte, rest []byte, numbers ...uint64) {
	if s.closing && kind != closedFrame || s.conn.aborted {
		return
	}
	s.control = append(s.control[:0], kind)
	for _, n := range numbers {
		s.control = binary.AppendUvarint(s.control, n)
	}
	s.control = append(s.control, rest...)
	_ = s.conn.enqueue(s.control) // an error ends the connection
}

// read takes frames from the stream until that ends.
func (s *session) read() {
	c := s.conn
	confirm := sync.OnceFunc(func() { close(s.confirmed) })
	defer confirm()
	for {
		limit := max(c.config.MaxPacket, maxReason) + maxFrameHeader
		frame, err := c.link.Stream.ReadPacket(limit)
		if err == nil && len(frame) > limit {
			err = packetTooLarge(len(frame), c.config.MaxPacket)
		}
		c.mu.Lock()
		if s.heard = time.Now(); err == nil && len(frame) > 0 && frame[0] == closedFrame && s.closing {
			s.delivered = true
			confirm()
		} else if err == nil && len(frame) > 0 {
			err = s.receive(frame[0], frame[1:])
		}
		if err != nil {
			s.streamEnded(err)
		}
		if c.mu.Unlock(); err != nil {
			return
		}
	}
}

// streamEnded closes the transports, and leaves the inbox for Serve.
func (s *session) streamEnded(err error) {
	switch {
	case errors.Is(err, io.EOF):
		err = ErrClosed
	case !errors.Is(err, ErrTooLarge):
		err = fmt.Errorf("pipe: %w", err)
	}
	s.conn.shut(err)
}

func malformed(what string) error { return fmt.Errorf("%w: %s is malformed", pk.ErrInvalid, what) }

// receive acts on one frame.
func (s *session) receive(kind byte, body []byte) error {
	number, size := binary.Uvarint(body)
	switch {
	case s.closedByPeer:
		return malformed("a frame after the close")
	case kind == reliableFrame:
		s.post(parcel{}, body)
	case kind == unreliableFrame && size > 0 && number > 0:
		s.post(parcel{number: number, credit: creditOf(len(body) - size)}, body[size:])
	case kind == consumedFrame && size > 0 && number <= s.spent:
		s.reopen(number)
	case kind == pingFrame && len(body) <= maxPing:
		s.send(pongFrame, body, s.path.received)
	case kind == pongFrame && size > 0:
		s.ponged(number, body[size:])
	case kind == closeFrame && len(body) <= maxReason:
		s.peerClosed(string(body))
	case kind == keyFrame && len(body) == idSize+keySize && s.conn.link.UDP != nil && s.path.write == nil:
		s.openUDP(body)
	case kind <= keyFrame:
		return malformed(fmt.Sprint("a frame of kind ", kind))
	}
	return nil // a later release may add kinds
}

// tick pings, and notices a peer that has gone silent.
func (s *session) tick() {
	c := s.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.err != nil:
		return
	case c.watchful && !s.stalled && time.Since(s.heard) > c.config.IdleTimeout:
		c.shut(ErrIdle)
		return
	}
	s.probe()
	var echo [2 * binary.MaxVarintLen64]byte
	s.send(pingFrame, binary.AppendUvarint(binary.AppendUvarint(echo[:0], uint64(time.Since(s.born).Microseconds())), s.path.sent))
	s.pinger.Reset(c.config.PingInterval)
}

// ponged takes the peer's count of datagrams, and the echo of a ping if there is one.
func (s *session) ponged(received uint64, echo []byte) {
	micros, size := binary.Uvarint(echo)
	sample := time.Since(s.born) - time.Duration(micros)*time.Microsecond
	if size <= 0 || micros > math.MaxInt64/1000 || sample < 0 {
		s.path.usable = s.path.usable || received > s.path.lastReceived
		return
	}
	if stats := &s.conn.stats; stats.RoundTrip == 0 {
		stats.RoundTrip = sample
	} else {
		stats.RoundTrip += (sample - stats.RoundTrip) / 8 // as TCP smooths it
	}
	sent, _ := binary.Uvarint(echo[size:])
	s.path.report(sent, received)
}

// peerClosed sends what is left, and confirms the close. The peer then ends the
// stream, since on QUIC whoever closes first can lose what it has just written.
func (s *session) peerClosed(reason string) {
	c := s.conn
	_ = c.flush() // the peer no longer handles it
	s.send(closedFrame, nil)
	s.closing, s.closedByPeer = true, true
	if reason != "" {
		c.err = cmp.Or[error](c.err, &CloseError{reason})
	}
	c.err = cmp.Or(c.err, ErrClosed)
	s.inbox.changed.Broadcast()
	s.pinger.Stop()
	s.pinger = time.AfterFunc(c.config.Timeout, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.shut(ErrClosed)
	})
}

// stop lets go of all that the session holds, but for its inbox.
func (s *session) stop() {
	s.pinger.Stop()
	s.inbox.changed.Broadcast()
	if s.path.release != nil {
		s.path.release()
	}
}
