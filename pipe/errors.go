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
	// ErrIdle ends the connection of a UDP peer that has gone silent.
	ErrIdle = errors.New("pipe: the peer has gone silent")
)

// misuse reports a mistake in how a protocol is declared or used.
func misuse(err error) error {
	if errors.Is(err, pk.ErrType) {
		return fmt.Errorf("pipe: %w", err)
	}
	return fmt.Errorf("pipe: %w: %w", pk.ErrType, err)
}
