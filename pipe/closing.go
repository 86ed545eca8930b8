package pipe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// Close flushes, waits up to Config.Timeout for the peer to have it all, and
// closes the transport. It returns an error if something was left unsent. Since
// it can wait, a game's tick should call it in a goroutine.
//
// A peer with no session cannot confirm anything. Close then waits only for the
// transport, and the socket stays until the peer has closed its own.
func (c *Conn) Close() error { return c.end(context.Background(), ErrClosed, "") }

// CloseWithReason is [Conn.Close] with a reason of up to 1,024 bytes, which the
// peer gets as a [*CloseError] if there is a session. A longer one is left out,
// and is an [ErrTooLarge].
func (c *Conn) CloseWithReason(reason string) error {
	if len(reason) > maxReason {
		return errors.Join(fmt.Errorf("%w: the reason takes %d bytes, and %d are allowed", ErrTooLarge, len(reason), maxReason), c.Close())
	}
	return c.end(context.Background(), ErrClosed, reason)
}

// Done returns a channel that is closed once the connection's transport is.
func (c *Conn) Done() <-chan struct{} { return c.life.Done() }

// maxLingerWait is how long Close waits for a peer that has no session to close too.
const maxLingerWait = 250 * time.Millisecond

// end is Close with a cause, which later calls return.
func (c *Conn) end(ctx context.Context, cause error, reason string) error {
	c.ending.Store(true)
	c.mu.Lock()
	_ = c.flush() // an error shows below, as something unsent
	s := c.session
	announces := s != nil && c.err == nil
	if announces {
		s.sendHeld()
		s.send(closeFrame, []byte(reason))
		s.closing = true
	}
	if c.err = cmp.Or(c.err, cause); s != nil {
		s.inbox.changed.Broadcast()
	}
	awaited := s != nil && s.closing
	c.mu.Unlock()

	ctx, cancel := context.WithTimeoutCause(ctx, c.config.Timeout, ErrSlowPeer)
	defer cancel()
	err := c.Drain(ctx)
	if awaited {
		err = s.awaitEnd(ctx, announces)
	}
	c.mu.Lock()
	if err == nil && s == nil && !c.aborted && canLinger(c.link.Stream) {
		c.lingering = c.lingerLimit
	}
	var patience <-chan time.Time
	if c.lingering > maxLingerWait {
		patience = time.After(maxLingerWait)
	}
	c.abortLocked(cause)
	c.mu.Unlock()
	select {
	case <-c.Done():
	case <-patience:
	}
	if err != nil {
		return fmt.Errorf("pipe: the connection closed with messages unsent: %w", err)
	}
	return nil
}

var errUnconfirmed = errors.New("the stream ended before the peer confirmed the close")

// awaitEnd waits for the peer to confirm this side's close, or to end the stream after its own.
func (s *session) awaitEnd(ctx context.Context, announced bool) error {
	select {
	case <-s.confirmed:
	case <-ctx.Done():
	}
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	if s.delivered || s.closedByPeer || !announced {
		return nil
	}
	return cmp.Or(context.Cause(ctx), errUnconfirmed)
}

// abort ends the connection without waiting for anything.
func (c *Conn) abort(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.abortLocked(cause)
}

func (c *Conn) abortLocked(cause error) {
	c.ending.Store(true)
	c.shut(cause)
}

// shut closes the transports. Messages that a session has received are still handled.
func (c *Conn) shut(cause error) {
	if c.err = cmp.Or(c.err, cause); c.aborted {
		return
	}
	if c.aborted = true; c.timer != nil {
		c.timer.Stop()
	}
	if c.session != nil {
		c.session.stop()
	}
	go func(lingering time.Duration) { // closing can block, as TLS does for its last record
		if l, ok := c.link.Stream.(lingerer); ok && lingering > 0 {
			l.linger(lingering)
		}
		_ = c.link.close() // all that matters has been written, or reported
		c.die()
	}(c.lingering)
}
