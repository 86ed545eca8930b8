package pipe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/pkwire/pk/internal/frame"
	"github.com/pkwire/pk/internal/session"
	"github.com/pkwire/pk/internal/udp"
)

// Serve reads from c, and calls a handler for each message, one at a time and in
// the calling goroutine, until the connection or ctx ends. It closes c before it
// returns or panics, without flushing if ctx has ended. It also waits for the
// handlers of [OnSlowCall], which run in goroutines of their own.
//
// It returns nil if either side closed the connection or the peer's page was
// closed, and a [*CloseError] if the peer gave a reason. It returns [ErrLost] if
// the stream was cut, or if the peer closed and some of its messages were not
// handled. Otherwise it returns what went wrong.
func (m *Mux[P]) Serve(ctx context.Context, c *Conn, from P) error {
	if c.view.Table != m.protocol.table() {
		return misuse(errors.New("the Mux and the connection are of different protocols"))
	}
	wasServed := c.isServed.Swap(true)
	if wasServed {
		return misuse(errors.New("the connection is served already"))
	}
	calls := &incomingCalls{serveContext: ctx}
	defer calls.goroutines.Wait() // This runs last, when their context has ended.
	stopWatching := context.AfterFunc(ctx, func() { c.interrupt(context.Cause(ctx)) })
	defer stopWatching()
	defer c.reportTotals()     // The server may have let go of c already.
	defer c.abort(errPanicked) // It changes nothing once c has ended.

	s := serving[P]{mux: m, conn: c, from: from, calls: calls}
	next := s.nextParcel
	if c.session == nil {
		next = s.nextPacket
		if c.mode == Bytes {
			next = s.nextUnframed
			s.feed = &frame.Feed{R: &chunks{conn: c}, Limit: c.config.MaxPacket}
		}
		c.waitingSince.Set(time.Now())
		if c.timesOutBare {
			go c.watchBareSilence()
		}
	}
	var cause error
	for cause == nil {
		cause = next()
	}

	if ctx.Err() != nil {
		c.interrupt(context.Cause(ctx))
	}
	// The cause matters more than what was left unsent, which Close can still tell.
	_ = c.end(ctx, cause, s.reasonToGive(cause))
	return s.result(cause)
}

// A serving is one call of Serve.
type serving[P any] struct {
	mux  *Mux[P]
	conn *Conn
	from P

	calls *incomingCalls
	feed  *frame.Feed // on Bytes
	pause udp.Backoff

	refusal    error // what was wrong with the packet that ended the connection
	isCutShort bool  // It stopped with reliable messages of a packet unhandled.
}

// reasonToGive returns what the peer is told when cause ends the connection.
func (s *serving[P]) reasonToGive(cause error) string {
	if s.refusal != nil {
		return reasonFor(s.refusal)
	}
	var closeError *CloseError
	if errors.As(cause, &closeError) && len(closeError.Reason) <= session.MaxReason {
		return closeError.Reason
	}
	return ""
}

// result returns what Serve returns, once the connection has ended.
func (s *serving[P]) result(cause error) error {
	c := s.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	isClosedByPeer := errors.Is(c.err, ErrClosed) && !c.ending.isByThisSide
	hasUnhandled := s.isCutShort || (c.session != nil && c.session.closing.hasAbandoned)
	failedMeanwhile := errors.Is(c.err, ErrClosed) && !errors.Is(cause, ErrClosed)

	switch {
	case failedMeanwhile:
		return cause // A handler failed on what came before the close.
	case isClosedByPeer && hasUnhandled:
		return lost("the peer has closed, and some of its messages were not handled", c.err)
	case isPlainClose(c.err):
		return nil
	default:
		return c.err
	}
}

// watchBareSilence ends a connection with no session once its peer has gone silent.
func (c *Conn) watchBareSilence() {
	for left := c.config.IdleTimeout; left > 0; left = c.config.IdleTimeout - c.bareSilence() {
		select {
		case <-time.After(left):
		case <-c.Done():
			return
		}
	}
	c.abort(ErrIdle)
}

// readFailed returns why a connection with no session ends whose transport gave err.
func (c *Conn) readFailed(err error) error {
	switch {
	case c.stopsServing.Load(), errors.Is(err, io.EOF):
		return ErrClosed
	case c.mode == Datagrams:
		return fmt.Errorf("pipe: %w", err)
	default:
		return streamFailure(err)
	}
}

// An origin is how a packet came.
type origin struct {
	arrived    time.Time
	size       int    // bytes to count, or 0 for a later part of a packet that has been counted
	number     uint64 // of a session's unreliable packet, or 0
	isDatagram bool
}

func (o origin) isReliable() bool { return o.number == 0 && !o.isDatagram }

func (o origin) class() session.Class {
	if o.isReliable() {
		return session.ReliableClass
	}
	return session.UnreliableClass
}

// nextParcel waits for a packet of a session, and receives all that the inbox then has.
// The wait is apart from the work so that an idle Serve keeps only a small stack.
func (s *serving[P]) nextParcel() error {
	if err := s.conn.session.awaitPacket(); err != nil {
		return err
	}
	return s.emptyInbox()
}

func (s *serving[P]) emptyInbox() error {
	driver := s.conn.session
	for {
		p, ok := driver.take()
		if !ok {
			return nil
		}
		err := s.receive(p.Packet(), origin{arrived: p.Arrived, size: len(p.Packet()), number: p.Number, isDatagram: p.IsDatagram})
		driver.finish(p)
		if err != nil {
			return err
		}
	}
}

// nextPacket receives one packet of a connection that has no session.
func (s *serving[P]) nextPacket() error {
	c := s.conn
	packet, err := c.link.Stream.ReadPacket(c.config.MaxPacket)
	if c.stopsServing.Load() {
		return ErrClosed
	}
	if c.mode == Datagrams && udp.IsPassing(err) {
		c.drop(err)
		s.pause.Wait()
		return nil
	}
	s.pause = udp.Backoff{}
	if err != nil {
		return c.readFailed(err)
	}

	from := origin{arrived: time.Now(), size: len(packet), isDatagram: c.mode == Datagrams}
	peer, isListeners := c.link.Stream.(*listenerPeer)
	if isListeners {
		from.arrived = peer.arrived
	}
	if len(packet) > c.config.MaxPacket {
		return s.refuseMalformed(packet, from, packetTooLarge(len(packet), c.config.MaxPacket))
	}
	if isStamped := c.out.prefix > 0; isStamped {
		if !isListeners && isGoodbye(packet, c.view) {
			return ErrClosed
		}
		if err := c.view.Verify(packet); err != nil {
			return s.refuseMalformed(packet, from, fmt.Errorf("%w: %w", ErrMismatch, err))
		}
	}
	packet = packet[c.out.prefix:]
	if !c.allowBytes(from) {
		return s.refuse(packet, from, errByteRate)
	}
	return s.receive(packet, from)
}

// allowBytes counts a packet of a connection with no session against Config.MaxByteRate.
func (c *Conn) allowBytes(from origin) bool {
	// With no session, only Serve uses the limits, so they need no lock.
	return c.limits.AllowBytes(from.arrived, from.class(), from.size)
}

// refuse counts a bad datagram, or returns err to end a stream.
func (s *serving[P]) refuse(packet []byte, from origin, err error) error {
	c := s.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tapRefused(packet, from.isDatagram, err)
	if from.isDatagram {
		c.dropLocked(err)
		return nil
	}
	s.refusal = err
	return err
}

// refuseMalformed is refuse for a fault in the packet's bytes, which the error then has.
func (s *serving[P]) refuseMalformed(packet []byte, from origin, err error) error {
	return s.refuse(packet, from, refused(packet, s.conn.view, err))
}

// receive handles a packet, if all of it is allowed.
func (s *serving[P]) receive(packet []byte, from origin) error {
	in := newDecoder(s.conn.view, s.conn.admission)
	defer in.release()
	holdsAll, err := in.check(packet)
	if err != nil {
		return s.refuseMalformed(packet, from, err)
	}
	if holdsAll {
		return s.deliver(packet, in.messages, from)
	}

	left := len(packet)
	err = in.eachAlone(packet, func() error {
		size := in.messages[0].size
		err := s.deliver(packet[len(packet)-left:][:size], in.messages, from)
		left -= size
		from.size = 0
		return err
	})
	if left > 0 && from.isReliable() {
		s.isCutShort = true
	}
	return err
}

// deliver counts messages, whose bytes are packet, and calls their handlers.
func (s *serving[P]) deliver(packet []byte, messages []message, from origin) error {
	c := s.conn
	if c.session == nil {
		// A slow handler is not a silent peer.
		c.waitingSince.Set(time.Time{})
		defer func() { c.waitingSince.Set(time.Now()) }()
	}
	allowed := s.admit(packet, messages, from)
	called, err := s.callHandlers(messages[:allowed], from)
	if called < len(messages) && from.isReliable() {
		s.isCutShort = true
	}
	if err != nil {
		return handlerFailure(packet, c.view, err)
	}
	if allowed < len(messages) {
		for _, msg := range messages[:allowed] {
			packet = packet[msg.size:]
		}
		return s.refuse(packet, from, errMessageRate)
	}
	return nil
}

// admit counts messages, and marks the unreliable ones that are not to be handled.
// It stops at a reliable message that is past the rate limit, and returns how far it got.
func (s *serving[P]) admit(packet []byte, messages []message, from origin) (allowed int) {
	c := s.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	if from.size > 0 || len(messages) == 0 {
		c.stats.Received.Packets++
		c.stats.Received.Bytes += uint64(from.size)
	}
	allowed = len(messages)
	for i := range messages {
		msg := &messages[i]
		p := c.port(msg.entry)
		if isLate := from.number != 0 && from.number < p.newest; isLate {
			msg.dropped = errLate
			c.stats.Late++
			continue
		}
		isWithinRate := c.limits.AllowMessage(from.arrived, from.class())
		if !isWithinRate && from.isReliable() {
			allowed = i
			break
		}
		if !isWithinRate {
			msg.dropped = errMessageRate
			c.dropLocked(errMessageRate)
			continue
		}
		p.newest = max(p.newest, from.number)
		p.received.add(msg.size, c.stats.Received.Packets)
		if msg.entry.Call == nil && p.handler.Load() == nil && s.mux.handlers[msg.entry.Index].Load() == nil {
			c.stats.Unhandled++
		}
	}
	if c.tap != nil {
		c.tapAdmitted(packet, messages[:allowed], from)
	}
	return allowed
}

// callHandlers returns how many messages it got to, including one whose handler failed.
func (s *serving[P]) callHandlers(messages []message, from origin) (called int, err error) {
	c := s.conn
	for i, msg := range messages {
		if c.stopsServing.Load() {
			return i, ErrClosed
		}
		if msg.dropped != nil {
			continue
		}
		// The count comes first, since the handler may be the one that closes.
		if c.session != nil && from.isReliable() {
			c.session.closing.handled.Add(1)
		}
		if msg.entry.Call != nil {
			s.receiveCall(msg)
			continue
		}
		if attached := c.port(msg.entry).handler.Load(); attached != nil {
			err = (*attached)(msg.pointer)
		} else {
			err = s.mux.handle(s.from, msg)
		}
		if err != nil {
			return i + 1, fmt.Errorf("pipe: handling %q: %w", msg.entry.Name, err)
		}
	}
	return len(messages), nil
}
