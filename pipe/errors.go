package pipe

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/protocol"
	"github.com/pkwire/pk/internal/session"
)

// A value or packet that cannot be encoded or decoded gives a [*pk.Error], and
// a mistake in declaring or naming a pipe matches [pk.ErrType]. These are the
// other failures, besides those of a transport.
var (
	// ErrClosed is the use of a connection or listener that either side has closed.
	ErrClosed = errors.New("pipe: closed")
	// ErrTooLarge is a message or packet past the limits of its pipe or of a [Config].
	ErrTooLarge = errors.New("pipe: too large")
	// ErrSlowPeer ends a connection whose peer does not take what is sent.
	ErrSlowPeer = errors.New("pipe: the peer is not reading")
	// ErrMismatch is a peer that speaks another protocol, or no common version.
	// After a handshake, a [*MismatchError] says which.
	ErrMismatch = errors.New("pipe: the protocols differ")
	// ErrIdle ends the connection of a peer that has gone silent.
	ErrIdle = errors.New("pipe: the peer has gone silent")
	// ErrLost says that reliable messages may not have arrived, or were not handled.
	ErrLost = errors.New("pipe: messages may have been lost")
	// ErrDirection is a message from the side that may not send on its pipe.
	ErrDirection = errors.New("pipe: wrong direction")
	// ErrRateLimit is a peer that sends more than Config.MaxMessageRate or Config.MaxByteRate.
	ErrRateLimit = errors.New("pipe: over the rate limit")
)

var (
	errMessageRate = fmt.Errorf("%w: too many messages a second", ErrRateLimit)
	errByteRate    = fmt.Errorf("%w: too many bytes a second", ErrRateLimit)
	errLate        = errors.New("pipe: a newer message of the pipe has been handled")
	errInboxFull   = errors.New("pipe: datagrams arrive faster than they are handled")
	errFull        = errors.New("pipe: there are Config.MaxPeers peers already")
	errPanicked    = errors.New("pipe: a handler or a translator panicked")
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

// A PacketError is the refusal of a packet, with the packet's bytes. Find it with
// [errors.As] in an error of [Mux.Serve], of [Mux.Dispatch] or of a call, or in a LastDrop.
// Its text leaves the bytes out, so that a log gets no player's secrets.
type PacketError struct {
	// Packet is a copy of the messages, as inspect.DumpPipe takes them. If the fault
	// is in a frame or a stamp, Packet is the whole frame or datagram. It is left
	// out of JSON, so that a [Stats] can be published.
	Packet []byte `json:"-"`

	Version int // of the protocol, in which Packet was read
	Err     error
}

// Error returns the text of Err.
func (e *PacketError) Error() string { return e.Err.Error() }

// Unwrap returns Err.
func (e *PacketError) Unwrap() error { return e.Err }

// refused returns err with a copy of the packet that it is about.
func refused(packet []byte, view *protocol.View, err error) error {
	// A *pk.Error stays outermost, where a type assertion finds it.
	if outer, ok := err.(*pk.Error); ok { //nolint:errorlint // Only the outermost error matters.
		return &pk.Error{Path: outer.Path, Offset: outer.Offset, Err: withPacket(packet, view, outer.Err)}
	}
	return withPacket(packet, view, err)
}

func withPacket(packet []byte, view *protocol.View, err error) *PacketError {
	return &PacketError{Packet: bytes.Clone(packet), Version: view.Version, Err: err}
}

// handlerFailure returns the error of a handler of packet. A handler that decodes more
// of its message, as a world's receiver does, may find that the packet is malformed after all.
func handlerFailure(packet []byte, view *protocol.View, err error) error {
	isOfDecoder := errors.As(err, new(*pk.Error)) // It may wrap a translator's own error.
	if isOfDecoder || errors.Is(err, pk.ErrInvalid) || errors.Is(err, pk.ErrTruncated) || errors.Is(err, pk.ErrLimit) {
		return refused(packet, view, err)
	}
	return err
}

// lost returns an ErrLost that says what happened. cause may be nil.
func lost(what string, cause error) error {
	// A caller that takes ErrClosed for an orderly end must not take this error for one.
	if cause == nil || isPlainClose(cause) {
		return fmt.Errorf("%w: %s", ErrLost, what)
	}
	if errors.Is(cause, ErrLost) {
		return cause
	}
	return fmt.Errorf("%w: %s: %w", ErrLost, what, cause)
}

// isPlainClose reports whether err is an orderly end with no reason.
func isPlainClose(err error) bool {
	return err == ErrClosed //nolint:errorlint // A handler's error may wrap the ErrClosed of another connection.
}

// streamFailure returns why a connection ends whose stream has failed with err.
func streamFailure(err error) error {
	switch {
	case errors.Is(err, ErrTooLarge), errors.Is(err, ErrIdle):
		return err
	case errors.Is(err, pk.ErrInvalid):
		return fmt.Errorf("pipe: %w", err)
	default:
		return lost("the stream has failed", err)
	}
}

// reasonFor returns what a peer is told when what it sent is refused with err.
func reasonFor(err error) string {
	isOwnText := errors.Is(err, ErrTooLarge) || errors.Is(err, ErrDirection) || errors.Is(err, ErrRateLimit)
	if isOwnText && len(err.Error()) <= session.MaxReason {
		return err.Error()
	}
	// Any other text may come from a translator, and is not for strangers.
	return "pipe: a packet is malformed"
}

func packetTooLarge(size, limit int) error {
	return fmt.Errorf("%w: the peer sent a packet of %d bytes, and Config.MaxPacket allows %d", ErrTooLarge, size, limit)
}

// misuse reports a mistake in how a protocol is declared or used.
func misuse(err error) error {
	if errors.Is(err, pk.ErrType) {
		return fmt.Errorf("pipe: %w", err)
	}
	return fmt.Errorf("pipe: %w: %w", pk.ErrType, err)
}
