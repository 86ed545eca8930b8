// Package snapshot keeps a receiver's copy of a changing value up to date over
// a link that loses, repeats and reorders packets.
//
// A [Sender] makes an [Update] of each state: a delta against the newest state
// that the receiver has acknowledged, or the whole state if there is none. A
// [Receiver] turns updates back into states, and never yields a wrong or an
// older one. Nothing is resent, since the next update replaces a lost one.
//
// Neither knows about transports: an Update and an [Ack] are ordinary pk
// messages. On a connection, [Define] gives pipes that do the rest in one call.
package snapshot

import (
	"slices"
)

// History is how many states each side keeps at most. A sender whose last
// acknowledgement is older than that sends whole states.
const History = 64

// An Update carries one state of a T.
type Update[T any] struct {
	// Seq numbers the states from 1, and wraps after 2²⁴.
	Seq uint32 `pk:"bits=24"`

	// Back is how far behind Seq the base of the delta is, or 0 for a whole state.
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

// since returns how many states come after earlier, up to later. More than half
// of all numbers means that later is in fact the earlier.
func since(earlier, later uint32) uint32 { return (later - earlier) & seqMask }

// isAfter reports whether seq is later than other.
func isAfter(seq, other uint32) bool { return seq != other && since(other, seq) <= seqMask/2 }

// A history is recent states, oldest first.
type history[T any] []state[T]

type state[T any] struct {
	seq   uint32
	value *T
	mark  uint64 // at a receiver, a hash of the update that gave it, or 0 if that was a delta
}

func (h history[T]) find(seq uint32) int {
	return slices.IndexFunc(h, func(s state[T]) bool { return s.seq == seq })
}

// forget drops the oldest n states.
func (h *history[T]) forget(n int) { *h = slices.Delete(*h, 0, n) }

// add appends a state, and drops those that no later delta can be based on.
func (h *history[T]) add(newest state[T]) {
	*h = append(*h, newest)
	h.forget(slices.IndexFunc(*h, func(s state[T]) bool { return since(s.seq, newest.seq) < History }))
}
