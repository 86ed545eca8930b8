// Package snapshot keeps a receiver's copy of a changing value up to date over
// a link that loses, repeats and reorders packets.
//
// A [Sender] makes an [Update] of each state: a delta against the newest state
// that the receiver has acknowledged, or the whole state if there is none. A
// [Receiver] turns updates back into states, and never yields a wrong or an
// older state. Nothing is resent, since the next update replaces a lost update. When
// acknowledgements show that the link is full, the sender skips some states.
//
// Neither end knows about transports: an Update and an [Ack] are ordinary pk
// messages. On a connection, [Define] gives pipes that do the rest in one call.
package snapshot

// History is how many states each side keeps at most. A sender whose last
// acknowledged state is older than that sends whole states.
const History = 64

// An Update carries one state of a T.
type Update[T any] struct {
	// Seq numbers the states from 1, and wraps after 2²⁴.
	Seq uint32 `pk:"bits=24"`

	// Back is how far behind Seq the baseline of the delta is, or 0 for a whole state.
	Back uint8

	Data []byte

	// Type takes no bits. It puts T's fingerprint and versions into the Update's,
	// so that a handshake compares them.
	Type [0]T
}

// An Ack names the newest state that a receiver has.
type Ack struct {
	Seq uint32 `pk:"bits=24"`
}

const seqMask = 1<<24 - 1
