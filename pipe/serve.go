package pipe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/frame"
	"github.com/pkwire/pk/internal/udp"
)

var errPanicked = errors.New("pipe: a handler or a translator panicked")

// Serve reads from c, and calls a handler for each message, one at a time and in
// the calling goroutine, until the connection or ctx ends. It closes c before it
// returns or panics, without flushing if ctx has ended.
//
// It returns nil if either side closed the connection, a [*CloseError] if the
// peer gave a reason, and otherwise what went wrong.
func (m *Mux[P]) Serve(ctx context.Context, c *Conn, from P) error {
	if c.view.Table != m.protocol.table() {
		return misuse(errors.New("the Mux and the connection are of different protocols"))
	}
	if c.served.Swap(true) {
		return misuse(errors.New("the connection is served already"))
	}
	defer context.AfterFunc(ctx, func() { c.abort(context.Cause(ctx)) })()
	defer c.abort(errPanicked) // which changes nothing once c has ended

	s := serving[P]{mux: m, conn: c, from: from}
	next := s.nextPacket
	switch {
	case c.session != nil:
		next = s.nextParcel
	case c.mode == Bytes:
		next, s.feed = s.nextUnframed, &frame.Feed{R: &chunks{conn: c}, Limit: c.config.MaxPacket}
	case c.mode == Datagrams && c.watchful:
		s.idle = time.AfterFunc(c.config.IdleTimeout, func() { c.abort(ErrIdle) })
		defer s.idle.Stop()
	}
	var cause error
	for cause == nil {
		cause = next()
	}
	told := new(CloseError)
	if errors.As(cause, &told) && len(told.Reason) > maxReason {
		told = new(CloseError)
	}
	_ = c.end(ctx, cause, told.Reason) // the cause matters more than what was left unsent
	ended := c.Err()
	switch {
	case c.session != nil && errors.Is(ended, ErrClosed) && !errors.Is(cause, ErrClosed):
		return cause // a handler failed on what came before the peer's close
	case ended == ErrClosed: //nolint:errorlint // a handler's error may wrap it
		return nil
	default:
		return ended
	}
}

// A serving is one call of Serve.
type serving[P any] struct {
	mux  *Mux[P]
	conn *Conn
	from P

	feed  *frame.Feed // on Bytes
	idle  *time.Timer // on Datagrams, if a timeout was asked for
	pause udp.Backoff
}

// readFailed returns why a connection ends whose transport gave err.
func (c *Conn) readFailed(err error) error {
	switch {
	case c.ending.Load(), errors.Is(err, io.EOF):
		return ErrClosed
	case errors.Is(err, ErrTooLarge):
		return err
	default:
		return fmt.Errorf("pipe: %w", err)
	}
}

// nextPacket receives one packet of a connection that has no session.
func (s *serving[P]) nextPacket() error {
	c := s.conn
	packet, err := c.link.Stream.ReadPacket(c.config.MaxPacket)
	if c.mode == Datagrams && udp.IsPassing(err) && !c.ending.Load() {
		c.drop(err)
		s.pause.Wait()
		return nil
	}
	if s.pause = (udp.Backoff{}); err != nil || c.ending.Load() {
		return c.readFailed(err)
	}
	if len(packet) > c.config.MaxPacket {
		return c.refuse(packetTooLarge(len(packet), c.config.MaxPacket), c.mode == Datagrams)
	}
	if c.out.prefix > 0 {
		if _, isServer := c.link.Stream.(*peer); !isServer && isGoodbye(packet, c.view) {
			return ErrClosed
		}
		if err := c.view.Verify(packet); err != nil {
			return c.refuse(fmt.Errorf("%w: %w", ErrMismatch, err), true)
		}
	}
	if s.idle != nil && s.idle.Stop() { // a slow handler is not a silent peer
		defer s.idle.Reset(c.config.IdleTimeout)
	}
	return s.receive(packet[c.out.prefix:], len(packet), parcel{isDatagram: c.mode == Datagrams})
}

// nextParcel receives one packet of a session.
func (s *serving[P]) nextParcel() error {
	session := s.conn.session
	p, err := session.take()
	if err != nil {
		return err
	}
	defer p.release()
	if err = s.receive(*p.data, len(*p.data), p); p.credit > 0 {
		session.consume(p.credit)
	}
	return err
}

// refuse counts a bad datagram, or returns err to end a stream.
func (c *Conn) refuse(err error, isDatagram bool) error {
	if isDatagram {
		c.drop(err)
		return nil
	}
	return err
}

// receive handles a packet that took size bytes, if all of it is well formed.
func (s *serving[P]) receive(packet []byte, size int, how parcel) error {
	c, in := s.conn, newInbox()
	defer in.release()
	_, err := in.decode(c.view, packet)
	if err == nil {
		return s.deliver(in, size, how.number)
	}
	// Messages that are each allowed may be too much to hold together.
	if errors.Is(err, pk.ErrLimit) {
		err = in.singly(c.view, packet, func() error { return nil })
	}
	if err != nil {
		return c.refuse(err, how.isDatagram)
	}
	return in.singly(c.view, packet, func() error {
		defer func() { size = 0 }()
		return s.deliver(in, size, how.number)
	})
}

// deliver counts the messages of in, and calls their handlers. size is that of
// their packet, or 0 if that has been counted. number is that of an unreliable one.
func (s *serving[P]) deliver(in *inbox, size int, number uint64) error {
	c := s.conn
	c.mu.Lock()
	if size > 0 || len(in.messages) == 0 {
		c.stats.Received.Packets++
		c.stats.Received.Bytes += uint64(size)
	}
	for i := range in.messages {
		msg := &in.messages[i]
		p := c.port(msg.entry)
		if msg.late = number != 0 && number < p.newest; msg.late {
			c.stats.Late++
			continue
		}
		p.newest = max(p.newest, number)
		p.received.add(msg.size, c.stats.Received.Packets)
		if p.handler.Load() == nil && s.mux.handlers[msg.entry.Index].Load() == nil {
			c.stats.Unhandled++
		}
	}
	c.mu.Unlock()

	for _, msg := range in.messages {
		var err error
		switch attached := c.port(msg.entry).handler.Load(); {
		case c.ending.Load():
			return ErrClosed
		case msg.late:
		case attached != nil:
			err = (*attached)(msg.pointer)
		default:
			err = s.mux.handle(s.from, msg)
		}
		if err != nil {
			return fmt.Errorf("pipe: handling %q: %w", msg.entry.Name, err)
		}
	}
	return nil
}
