package pipe

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/frame"
)

// Serve reads from c, and calls a handler for each message, in order and in the
// calling goroutine, until the connection or ctx ends. It closes c before it
// returns, without flushing if ctx has ended.
//
// It returns nil if either side closed the connection, and otherwise the reason.
func (m *Mux[P]) Serve(ctx context.Context, c *Conn, from P) error {
	if c.view.Table != m.protocol.table() {
		return misuse(errors.New("the Mux and the connection are of different protocols"))
	}
	if c.serving.Swap(true) {
		return misuse(errors.New("the connection is served already"))
	}
	defer context.AfterFunc(ctx, func() { c.abort(context.Cause(ctx)) })()

	s := server[P]{mux: m, conn: c, from: from}
	var reason error
	for reason == nil {
		reason = s.next()
	}
	_ = c.end(ctx, reason)                     // the reason matters more than what was left unsent
	if reason = c.Err(); reason == ErrClosed { //nolint:errorlint // a handler's error may wrap it
		return nil
	}
	return reason
}

// A server is one call of Serve.
type server[P any] struct {
	mux     *Mux[P]
	conn    *Conn
	from    P
	pending []byte // on Bytes, the start of a message
}

// next receives one packet.
func (s *server[P]) next() error {
	c := s.conn
	packet, err := c.transport.ReadPacket(c.config.MaxPacket - len(s.pending))
	switch {
	case c.ending.Load():
		return ErrClosed
	case errors.Is(err, io.EOF) && len(s.pending) == 0:
		return ErrClosed
	case errors.Is(err, io.EOF):
		return fmt.Errorf("pipe: the stream ends inside a message: %w", pk.ErrTruncated)
	case errors.Is(err, ErrTooLarge):
		return err
	case err != nil:
		return fmt.Errorf("pipe: %w", err)
	}

	in := newInbox()
	defer in.release()
	if c.mode == Bytes {
		return s.receiveBytes(in, packet)
	}
	switch err := c.decode(in, packet); {
	case err == nil:
		return s.deliver(in, len(packet))
	case c.mode == Datagrams:
		c.drop(err)
		return nil
	default:
		return err
	}
}

// decode decodes a whole packet.
func (c *Conn) decode(in *inbox, packet []byte) error {
	if len(packet) > c.config.MaxPacket {
		return packetTooLarge(len(packet), c.config.MaxPacket)
	}
	if c.out.prefix > 0 {
		if err := c.view.Verify(packet); err != nil {
			return fmt.Errorf("%w: %w", ErrMismatch, err)
		}
	}
	_, err := in.decode(c.view, packet[c.out.prefix:])
	return err
}

// receiveBytes handles the messages that chunk completes. Those before a bad one
// are handled too, so that it does not matter where reads are cut.
func (s *server[P]) receiveBytes(in *inbox, chunk []byte) error {
	s.pending = append(s.pending, chunk...)
	used, bad := in.decode(s.conn.view, s.pending)
	if used > 0 {
		s.pending = append(frame.Recycle(s.pending), s.pending[used:]...)
		if err := s.deliver(in, used); err != nil {
			return err
		}
	}
	if !errors.Is(bad, pk.ErrTruncated) {
		return bad
	}
	if limit := s.conn.config.MaxPacket; len(s.pending) >= limit {
		return fmt.Errorf("%w: a message is longer than the %d bytes that Config.MaxPacket allows", ErrTooLarge, limit)
	}
	return nil
}

// deliver counts a packet of the given size, and calls its handlers.
func (s *server[P]) deliver(in *inbox, size int) error {
	c := s.conn
	c.mu.Lock()
	c.stats.Received.Packets++
	c.stats.Received.Bytes += uint64(size)
	for _, msg := range in.messages {
		c.port(msg.entry).received.add(msg.size, c.stats.Received.Packets)
		if s.mux.handlers[msg.entry.Index].Load() == nil {
			c.stats.Unhandled++
		}
	}
	c.mu.Unlock()

	for _, msg := range in.messages {
		if c.ending.Load() {
			return ErrClosed
		}
		if err := s.mux.handle(s.from, msg); err != nil {
			return fmt.Errorf("pipe: handling %q: %w", msg.entry.Name, err)
		}
	}
	return nil
}
