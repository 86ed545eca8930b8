package pipe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pkwire/pk/internal/frame"
	"github.com/pkwire/pk/internal/session"
)

// A connection ends in up to three steps, and docs/connections.md has the table
// of what each side is told.
//
//  1. Conn.err is set, and nothing more can be sent.
//  2. Conn.stopsServing is set, and no more handlers run. When the peer is the one
//     that ends the connection, this waits until all that arrived has been handled.
//  3. shut closes the transports.

// An ending is how far a connection has got in ending. It is guarded by the connection's lock.
type ending struct {
	isByThisSide  bool // This side closed a connection that was still open.
	isProvisional bool // Conn.err comes from a failed write, and the reader may know better.
	isShut        bool
	deadline      *time.Timer // calls shut, or is nil

	// lingering is how long shut keeps the stream, for the peer to close its own.
	// An orderly end with no session sets it to lingerLimit.
	lingering, lingerLimit time.Duration
}

// briefWait bounds the waits for a peer that may never answer, where waiting is only a courtesy.
const briefWait = 250 * time.Millisecond

// Close flushes, waits up to Config.Timeout for the peer to have it all, and
// closes the transport. Since it can wait, a game's tick should call it in a goroutine.
//
// It returns [ErrLost] if a reliable message may not have arrived, or if the peer
// closed first without handling them all. That holds however the connection ended,
// so Close may be called after [Mux.Serve] to find out.
//
// A peer with no session cannot confirm anything. Close then waits only for the
// transport, and the socket stays until the peer has closed its own.
func (c *Conn) Close() error { return c.end(context.Background(), ErrClosed, "") }

// CloseWithReason is [Conn.Close] with a reason of up to 1,024 bytes, which the
// peer gets as a [*CloseError] if there is a session. A longer reason is left out,
// and is an [ErrTooLarge].
func (c *Conn) CloseWithReason(reason string) error {
	if len(reason) > session.MaxReason {
		tooLong := fmt.Errorf("%w: the reason takes %d bytes, and %d are allowed", ErrTooLarge, len(reason), session.MaxReason)
		return errors.Join(tooLong, c.Close())
	}
	return c.end(context.Background(), ErrClosed, reason)
}

// Done returns a channel that is closed once the connection's transport is.
func (c *Conn) Done() <-chan struct{} { return c.life.Done() }

// end is Close with a cause, which later calls return.
func (c *Conn) end(ctx context.Context, cause error, reason string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, c.config.Timeout, ErrSlowPeer)
	defer cancel()

	c.mu.Lock()
	c.stopServing()
	if c.session != nil {
		c.session.board()
	}
	_ = c.flush() // An error shows below, as something unsent.
	if c.err == nil {
		c.ending.isByThisSide = true
		if c.session != nil {
			c.session.announceClose(reason)
		}
	}
	c.err = cmp.Or(c.err, cause)

	var err error
	if c.session != nil {
		err = c.session.awaitEnd(ctx)
	} else {
		err = c.awaitBareEnd(ctx)
	}
	c.shut(cause)
	lingersLong := c.ending.lingering > briefWait
	c.mu.Unlock()

	var patience <-chan time.Time
	if lingersLong {
		patience = time.After(briefWait)
	}
	select {
	case <-c.Done():
	case <-patience:
	}
	return err
}

// awaitBareEnd is the wait of Close on a connection that has no session.
func (c *Conn) awaitBareEnd(ctx context.Context) error {
	if err := c.awaitWritten(ctx); err != nil {
		return lost("the connection closed with messages unsent", err)
	}
	if !c.ending.isShut && canLinger(c.link.Stream) {
		c.ending.lingering = c.ending.lingerLimit
	}
	return nil
}

// interrupt ends a connection whose context has ended, without flushing. If that
// loses nothing, the peer is told, and sees an orderly end.
func (c *Conn) interrupt(cause error) {
	c.mu.Lock()
	isOrderly := c.session != nil && !c.hasUnwritten()
	c.mu.Unlock()
	if !isOrderly {
		c.abort(cause)
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), briefWait)
	defer cancel()
	_ = c.end(ctx, cause, "") // Serve returns the cause.
}

// hasUnwritten reports whether the transport has yet to take a reliable message.
func (c *Conn) hasUnwritten() bool {
	return c.holdsReliable() || c.queue.written < c.queue.lastReliable
}

// abort ends the connection without waiting for anything.
func (c *Conn) abort(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.abortLocked(cause)
}

func (c *Conn) abortLocked(cause error) {
	c.stopServing()
	c.shut(cause)
}

func (c *Conn) stopServing() {
	c.stopsServing.Store(true)
	c.endService()
	if c.session != nil {
		c.session.abandonInbox()
	}
}

// shutAfter bounds the wait for a peer that should end the stream. c.err is set.
func (c *Conn) shutAfter(wait time.Duration) {
	if c.ending.isShut || c.ending.deadline != nil {
		return
	}
	c.ending.deadline = time.AfterFunc(wait, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.session == nil {
			c.stopServing() // or Serve would take its failed read for news
		}
		c.shut(c.err)
	})
}

// shut closes the transports. Messages that a session has received are still handled.
func (c *Conn) shut(cause error) {
	c.err = cmp.Or(c.err, cause)
	if c.stopsServing.Load() {
		c.endTap(c.err) // Nothing more is sent, or handled.
	}
	if c.ending.isShut {
		return
	}
	c.ending.isShut = true
	c.ending.isProvisional = false
	for _, timer := range []*time.Timer{c.timer, c.ending.deadline} {
		if timer != nil {
			timer.Stop()
		}
	}

	how := farewell{lingering: c.ending.lingering, losesMessages: c.hasUnwritten()}
	how.hasFailed = how.losesMessages
	if c.session != nil {
		how.hasFailed = !c.session.hasEndedInOrder()
		c.session.stop()
	}
	c.queue.discard()
	c.queue.announceProgress()
	go c.closeTransports(how) // Closing can block, as TLS does for its last record.
}

// A farewell is how the transports are closed.
type farewell struct {
	lingering     time.Duration
	hasFailed     bool
	losesMessages bool
}

func (c *Conn) closeTransports(how farewell) {
	stream := c.link.Stream
	if cutter, ok := stream.(frame.Cutter); ok && how.hasFailed {
		cutter.Cut()
	}
	// A reset also discards what the system has yet to send, so it is kept for a
	// stream that is incomplete anyway.
	if r, ok := stream.(resetter); ok && how.hasFailed && how.losesMessages {
		r.reset()
	}
	if l, ok := stream.(lingerer); ok && how.lingering > 0 {
		l.linger(how.lingering)
	}
	_ = c.link.close() // All that matters has been written, or reported.
	c.die()
}
