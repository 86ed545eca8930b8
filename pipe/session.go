package pipe

import (
	"encoding/binary"
	"sync"
	"time"

	"github.com/pkwire/pk/internal/frame"
	"github.com/pkwire/pk/internal/protocol"
	"github.com/pkwire/pk/internal/session"
)

// A sessionDriver runs the state machines of package session on a connection. It
// reads the stream in a goroutine of its own, so that it answers the peer whatever
// the game is doing. It is guarded by the connection's lock.
//
// This file is its start and its pings. The other session files are its sending,
// its receiving and its closing.
type sessionDriver struct {
	conn      *Conn
	datagrams datagramDriver

	pinger *time.Timer
	heard  time.Time // when the last frame or authentic datagram arrived
	flight session.Flight

	riders      riders
	lineup      session.Lineup
	number      uint64 // of the last datagram or unreliable frame
	reliableEnd uint64 // what flight.Sent was after the last reliable frame

	inbox        session.Inbox
	inboxChanged sync.Cond // on the connection's lock
	isStalled    bool      // The reader waits for room in the inbox, so it hears nothing.
	receipts     session.Receipts
	heldPongs    *frame.Batch
	arePongsOld  bool // heldPongs has been waiting since before the last tick.

	closing sessionClosing
}

// beginSession starts the session of a connection that has shaken hands. hub is
// nil unless this is a server, and its peer has UDP.
func (c *Conn) beginSession(hub *udpHub) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return
	}
	s := &sessionDriver{conn: c, heard: time.Now()}
	s.datagrams.session = s
	s.inboxChanged.L = &c.mu
	s.pinger = time.AfterFunc(0, s.tick)
	c.session = s
	protocol.SpeechOf(c).HasPings = true
	c.out.buf = session.Frame{Kind: session.Reliable}.AppendHeader(nil)
	c.out.prefix = len(c.out.buf)

	if c.link.Datagrams != nil {
		s.datagrams.startLayered(c.link.Datagrams)
	} else if hub != nil {
		hub.admit(s)
	}
	go s.read()
}

// send queues a frame, unless the close has been sent or confirmed. It returns the frame's size.
func (s *sessionDriver) send(f session.Frame) int {
	if s.closing.isMute && f.Kind != session.Closed {
		return 0
	}
	var room [session.MaxHeader]byte
	header := f.AppendHeader(room[:0])
	_ = s.conn.enqueue(header, f.Body) // An error stays in Conn.err.
	return len(header) + len(f.Body)
}

// tick runs at each Config.PingInterval.
func (s *sessionDriver) tick() {
	c := s.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return
	}
	isSilent := !s.isStalled && c.silenceSince(s.heard) > c.config.IdleTimeout
	if isSilent && c.timesOutSession {
		c.shut(ErrIdle)
		return
	}
	s.forceReliable()
	// To release fresh pongs would show the peer a pace that the handlers do not have.
	if s.arePongsOld {
		s.releasePongs()
	}
	s.arePongsOld = s.heldPongs != nil

	s.datagrams.probeIfQuiet()
	s.ping(true)
	if c.err == nil {
		s.pinger.Reset(c.config.PingInterval)
	}
}

func (s *sessionDriver) ping(isPeriodic bool) {
	serial := s.flight.Ping(s.datagrams.path.Mark(time.Now()), isPeriodic)
	var echo [binary.MaxVarintLen64]byte
	s.send(session.Frame{Kind: session.Ping, Body: binary.AppendUvarint(echo[:0], serial)})
}

const (
	// maxUnhandled is the reliable bytes that may wait for the handlers before
	// pongs are held back.
	maxUnhandled = 8 << 10

	maxHeldPongs = 64
)

// receivePing answers a ping. While the handlers are behind, the pong waits for
// them. The peer's Drain then keeps to their pace, and does not bury its other
// messages under a transfer that has been read but not handled.
func (s *sessionDriver) receivePing(echo []byte) {
	pong := session.Frame{Kind: session.Pong, Number: s.datagrams.accepted, Body: echo}
	isBehind := s.conn.isServed.Load() && s.inbox.ReliableBytes() > maxUnhandled
	if isBehind && s.heldPongs.Len() < maxHeldPongs {
		var room [session.MaxHeader]byte
		s.heldPongs = s.heldPongs.Add(pong.AppendHeader(room[:0]), echo)
		return
	}
	s.releasePongs()
	s.send(pong)
}

func (s *sessionDriver) releasePongs() {
	pongs := s.heldPongs
	s.heldPongs = nil
	s.arePongsOld = false
	for i := 0; i < pongs.Len() && !s.closing.isMute; i++ {
		_ = s.conn.enqueue(nil, pongs.At(i)) // An error stays in Conn.err.
	}
	pongs.Release()
}

// receivePong takes the peer's count of datagrams, and the echo of a ping if there is one.
func (s *sessionDriver) receivePong(arrived uint64, echo []byte) {
	serial, _ := binary.Uvarint(echo) // With no echo it is 0, which no ping has.
	ping, isKnown := s.flight.Pong(s.heard, serial)
	if isKnown && ping.IsPeriodic {
		s.datagrams.report(s.heard, ping.Datagrams, arrived)
	} else {
		s.datagrams.path.Count(arrived)
	}
	s.conn.queue.announceProgress()
}

func (s *sessionDriver) fillStats(stats *Stats) {
	stats.RoundTrip, stats.MinRoundTrip = s.flight.RoundTrips()
	stats.Unconfirmed = int(min(s.flight.Sent()-s.flight.Confirmed(), frame.MaxSize))
	stats.Loss = s.datagrams.path.Loss()
	stats.Datagrams = s.datagrams.isOpen()
	if stats.Datagrams {
		stats.DatagramSize = s.datagrams.path.Size()
	}
}

// stop lets go of all that the session holds, except for its inbox.
func (s *sessionDriver) stop() {
	s.pinger.Stop()
	s.inboxChanged.Broadcast()
	s.datagrams.stop()
}
