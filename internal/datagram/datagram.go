// Package datagram is the logic of the datagrams beside a session's stream.
// docs/formats/connections.md specifies the bytes.
//
// Each type is a state machine for one job:
//
//   - A [Seal] proves that a UDP datagram is the peer's.
//   - A [Replays] window refuses a datagram that has come before.
//   - An [Address] follows a client that moves, without being misled.
//   - A [Path] learns from pongs whether datagrams get through, and up to what size.
//
// Invariant: nothing here reads a clock, touches a socket or starts a goroutine.
// Package pipe does all of that, and passes the time in.
package datagram

import "encoding/binary"

// A Kind is the byte of a datagram that follows its number.
type Kind byte

// The kinds of datagram.
const (
	Packet    Kind = iota // The payload is messages.
	Probe                 // The payload is zeros. If there are more than ChallengeSize, the peer answers on the stream.
	Challenge             // A server asks a new address to echo the payload.
	Answer                // The payload is that echo.
)

// Sizes, in bytes.
const (
	HeaderSize    = 4 + 1 // the number and the kind
	ChallengeSize = 8

	// MaxSealed is the longest UDP datagram, which fills an Ethernet frame.
	MaxSealed = 1472

	// MaxLayered is the longest datagram inside QUIC, whose smallest packet has 1,200 bytes.
	MaxLayered = 1150
)

// A Header starts each datagram.
type Header struct {
	Number uint32
	Kind   Kind
}

// Append appends the bytes of h.
func (h Header) Append(dst []byte) []byte {
	dst = binary.LittleEndian.AppendUint32(dst, h.Number)
	return append(dst, byte(h.Kind))
}

// Parse cuts a datagram in two. It returns false if the datagram is too short.
func Parse(datagram []byte) (h Header, payload []byte, ok bool) {
	if len(datagram) < HeaderSize {
		return Header{}, nil, false
	}
	h.Number = binary.LittleEndian.Uint32(datagram)
	h.Kind = Kind(datagram[4])
	return h, datagram[HeaderSize:], true
}
