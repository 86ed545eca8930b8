package pipe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/frame"
	"github.com/pkwire/pk/internal/session"
)

// sessionClosing is what each side has said about ending a session.
type sessionClosing struct {
	isMute      bool // This side has sent or confirmed a close, so it may send only a confirmation.
	isConfirmed bool // The peer has confirmed this side's close.
	byPeer      bool // The peer has sent a close.
	hasPeerLeft bool // The peer is a page that has been closed.
	hasRefused  bool // This side has closed because of what the peer sent.

	handled      atomic.Uint64 // reliable messages whose handlers have been called
	hasAbandoned bool          // Reliable messages arrived, and will not be handled.

	handledByPeer    uint64
	hasHandledByPeer bool

	// unheard says why the peer, which has ended the session, lacks some of this
	// side's reliable messages. It is nil if the peer is not known to lack any.
	unheard error
}

// announceClose sends all that is left, and then the close.
func (s *sessionDriver) announceClose(reason string) {
	s.lineup.ForceAll(s, s.conn.config.PacketSize)
	s.send(session.Frame{Kind: session.Handled, Number: s.closing.handled.Load()})
	s.send(session.Frame{Kind: session.Close, Body: []byte(reason)})
	s.closing.isMute = true
}

func (s *sessionDriver) receiveClosed() {
	s.closing.isConfirmed = true
	s.conn.queue.announceProgress()
}

func (s *sessionDriver) receiveHandled(count uint64) {
	s.closing.handledByPeer = count
	s.closing.hasHandledByPeer = true
}

// receiveClose confirms the peer's close. The peer then ends the stream, since on
// QUIC whoever closes first can lose what it has just written.
func (s *sessionDriver) receiveClose(reason string) {
	c := s.conn
	s.closing.byPeer = true
	s.closing.unheard = s.findUnheard()
	if reason == "" {
		s.settle(ErrClosed)
	} else {
		s.settle(&CloseError{reason})
	}
	s.send(session.Frame{Kind: session.Closed})
	s.closing.isMute = true
	s.inboxChanged.Broadcast()
	c.queue.announceProgress()
	c.shutAfter(c.config.Timeout)
}

// findUnheard is called when the peer has ended the session in good order.
func (s *sessionDriver) findUnheard() error {
	c := s.conn
	if !s.closing.hasHandledByPeer {
		// Older peers and closed pages give no count, so only what never left is known.
		if c.holdsReliable() || c.queue.taken < c.queue.lastReliable {
			return lost("the peer closed the connection with messages unsent", nil)
		}
		return nil
	}
	var accepted uint64
	for i := range c.ports {
		if p := c.ports[i].Load(); p != nil && !p.isUnreliable {
			accepted += p.sent.Messages
		}
	}
	if s.closing.handledByPeer < accepted {
		return lost(fmt.Sprintf("the peer closed the connection after %d of %d reliable messages", s.closing.handledByPeer, accepted), nil)
	}
	return nil
}

// settle sets why the connection ended, as the reader has found it.
func (s *sessionDriver) settle(cause error) {
	c := s.conn
	if c.err == nil || c.ending.isProvisional {
		c.err = cause
		c.ending.isProvisional = false
	}
}

// readEnded closes the transports after the reader's last frame, and leaves the inbox for Serve.
func (s *sessionDriver) readEnded(err error) {
	c := s.conn
	isPeersFault := errors.Is(err, ErrTooLarge) || errors.Is(err, ErrRateLimit) || errors.Is(err, pk.ErrInvalid)
	switch {
	case c.ending.isShut, s.closing.byPeer:
	case errors.Is(err, frame.ErrLeft):
		s.closing.hasPeerLeft = true
		s.closing.unheard = s.findUnheard()
		s.settle(ErrClosed)
	case errors.Is(err, io.EOF):
		s.settle(lost("the stream ended with no close", io.ErrUnexpectedEOF))
	case isPeersFault && c.err == nil:
		s.refuse(err)
	default:
		s.settle(streamFailure(err))
	}
	c.shut(c.err)
}

// refuse tells the peer what was wrong with its last frame. Nothing more is read,
// so no confirmation is awaited.
func (s *sessionDriver) refuse(err error) {
	c := s.conn
	_ = c.flush() // An error stays in c.err.
	s.announceClose(reasonFor(err))
	s.closing.hasRefused = true
	if errors.Is(err, pk.ErrInvalid) {
		err = fmt.Errorf("pipe: %w", err)
	}
	s.settle(err)
	s.inboxChanged.Broadcast()

	ctx, cancel := context.WithTimeout(context.Background(), briefWait)
	defer cancel()
	// The peer may still be sending, and closing at once could destroy the reason.
	if c.awaitWritten(ctx) == nil && canLinger(c.link.Stream) {
		c.ending.lingering = briefWait
	}
}

// abandonInbox drops what has arrived and will not be handled.
func (s *sessionDriver) abandonInbox() {
	if s.inbox.ReliableBytes() > 0 {
		s.closing.hasAbandoned = true
	}
	s.inbox.Clear()
	s.inboxChanged.Broadcast()
}

// hasEndedInOrder reports whether the peer knows why the transports are closing.
func (s *sessionDriver) hasEndedInOrder() bool {
	closing := &s.closing
	return closing.isConfirmed || closing.byPeer || closing.hasPeerLeft || closing.hasRefused
}

// awaitEnd is the wait of Close, and returns its result. It waits for the peer to
// confirm this side's close, or to end the stream after its own.
func (s *sessionDriver) awaitEnd(ctx context.Context) error {
	c := s.conn
	closing := &s.closing
	if closing.isMute {
		for !closing.isConfirmed && !c.ending.isShut && ctx.Err() == nil {
			c.awaitProgress(ctx, nil)
		}
		// If both sides have closed at once, our confirmation may not have left yet.
		_ = c.awaitWritten(ctx)
	}

	switch {
	case closing.hasAbandoned && closing.byPeer && !c.ending.isByThisSide:
		return errors.Join(errAbandoned, closing.unheard)
	case closing.byPeer, closing.hasPeerLeft:
		return closing.unheard
	case closing.isConfirmed:
		return nil
	case c.ending.isByThisSide:
		return lost("the peer did not confirm the close", context.Cause(ctx))
	case c.hasUnwritten() || s.flight.Confirmed() < s.reliableEnd:
		return lost("the connection ended before the peer confirmed them", cmp.Or(c.err, c.queue.err))
	default:
		return nil
	}
}

var errAbandoned = lost("the peer has closed, and some of its messages were not handled", nil)
