package pipe

import (
	"errors"
	"fmt"

	"github.com/pkwire/pk"
)

// A value or packet that cannot be encoded or decoded gives a [*pk.Error], and
// a mistake in declaring or naming a pipe matches [pk.ErrType]. These are the
// other failures, besides those of a transport.
var (
	// ErrClosed is the use of a connection or listener that either side has closed.
	ErrClosed = errors.New("pipe: closed")
	// ErrTooLarge is a message or packet past the limits in a [Config].
	ErrTooLarge = errors.New("pipe: too large")
	// ErrSlowPeer ends a connection whose peer does not take what is sent.
	ErrSlowPeer = errors.New("pipe: the peer is not reading")
	// ErrMismatch is a peer that speaks another protocol, or no common version.
	ErrMismatch = errors.New("pipe: the protocols differ")
	// ErrIdle ends the connection of a peer that has gone silent.
	ErrIdle = errors.New("pipe: the peer has gone silent")
)

// A CloseError is the reason with which a peer closed the connection. It also
// matches [ErrClosed]. A handler may return one, to close with that reason.
type CloseError struct {
	Reason string // a stranger's text
}

// Error returns the reason, quoted.
func (e *CloseError) Error() string { return fmt.Sprintf("%v: %q", ErrClosed, e.Reason) }

// Unwrap returns [ErrClosed].
func (*CloseError) Unwrap() error { return ErrClosed }

// misuse reports a mistake in how a protocol is declared or used.
func misuse(err error) error {
	if errors.Is(err, pk.ErrType) {
		return fmt.Errorf("pipe: %w", err)
	}
	return fmt.Errorf("pipe: %w: %w", pk.ErrType, err)
}
