package session

import (
	"encoding/binary"
	"fmt"

	"github.com/pkwire/pk/internal/datagram"
	"github.com/pkwire/pk/internal/fault"
)

// A Kind is the first byte of a frame.
type Kind byte

// The kinds of frame. A receiver ignores a kind that it does not know, which is
// how Handled and Probed reach peers that were released before them.
const (
	Reliable   Kind = iota // Body is a packet.
	Unreliable             // Number orders the frame among datagrams, and Body is a packet.
	Consumed               // Number is the credits of all the unreliable frames that were handled.
	Ping                   // Body is echoed in a Pong.
	Pong                   // Number counts the datagrams that were accepted, and Body is the echo.
	Close                  // Body is the reason.
	Closed                 // It confirms a Close.
	Key                    // Body is the secret that signs UDP datagrams.
	Handled                // Number counts the reliable messages that were handled. A Close follows.
	Probed                 // Number is the length of the payload of a probe that has arrived.
)

// Limits on the parts of a frame, in bytes.
const (
	MaxHeader = 1 + binary.MaxVarintLen64
	MaxEcho   = 32
	MaxReason = 1024
)

// A Frame is a kind, a number if the kind has one, and a body.
type Frame struct {
	Kind   Kind
	Number uint64
	Body   []byte
}

func (k Kind) hasNumber() bool {
	return k == Unreliable || k == Consumed || k == Pong || k == Handled || k == Probed
}

// AppendHeader appends all of the frame that comes before its body.
func (f Frame) AppendHeader(dst []byte) []byte {
	dst = append(dst, byte(f.Kind))
	if f.Kind.hasNumber() {
		dst = binary.AppendUvarint(dst, f.Number)
	}
	return dst
}

// Parse reads a frame that is not empty. The body is a part of data.
func Parse(data []byte) (Frame, error) {
	f := Frame{Kind: Kind(data[0]), Body: data[1:]}
	if f.Kind.hasNumber() {
		number, size := binary.Uvarint(f.Body)
		if size <= 0 {
			return f, Malformed(f.Kind)
		}
		f.Number = number
		f.Body = f.Body[size:]
	}
	switch {
	case f.Kind == Unreliable && f.Number == 0,
		f.Kind == Ping && len(f.Body) > MaxEcho,
		f.Kind == Close && len(f.Body) > MaxReason,
		f.Kind == Key && len(f.Body) != datagram.SecretSize:
		return f, Malformed(f.Kind)
	}
	return f, nil
}

// Malformed returns the error for a frame that is wrong, or that comes at the wrong time.
func Malformed(kind Kind) error {
	return fmt.Errorf("%w: a frame of kind %d is malformed", fault.ErrInvalid, kind)
}
