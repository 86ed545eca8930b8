// Package replica keeps each client's part of a large world up to date, within a
// byte budget, over a link that loses, repeats and reorders packets.
//
// The server commits its entities to a [World] once a tick. For each client, a
// [Sender] is told which entities are visible and how much they matter, and makes
// one [Packet]. Each entity in the packet is a patch against its baseline, which is
// the newest state of the entity that this client has acknowledged. A [Receiver]
// turns packets into [Event] values. When acknowledgements show that the link is
// full, the sender sends less, and the most important entities go first.
//
// An entity is a struct with a field of type K that is tagged key, a pointer to such
// a struct, or a union of them. Every entity that a receiver holds is exactly as it
// would decode from some tick of the server, and never goes back in time.
//
// A [Model] makes patches shorter, often by half. [World.Learn] and a [Learner] train one on the
// game's own entities.
//
// None of these types knows about transports. On a connection, [Define] gives pipes
// that do the rest in one call. There is no spatial index, prediction or
// interpolation. docs/formats/worlds.md and docs/formats/learned-worlds.md specify the bytes.
package replica

import "github.com/pkwire/pk/internal/entries"

// A Packet carries some entities of type T to one client.
type Packet[T any] struct {
	// Sender is a random number that tells one sender from the next. It is never 0.
	Sender uint32

	// Seq numbers a sender's packets from 1, and wraps after 2²⁴.
	Seq uint32 `pk:"bits=24"`

	// Back is how far behind Seq the newest acknowledged packet is, or 0 for none.
	// The baseline of each patch is the entity as it stood after that packet.
	Back uint8 `pk:"bits=6"`

	// Coding says how Data is coded. It is 0, unless a [Model] is used.
	Coding uint8 `pk:"bits=2"`

	// Tick counts the commits of the world.
	Tick uint32 `pk:"uvarint"`

	Data []byte

	// Type takes no bits. It puts T's fingerprint and versions into the Packet's,
	// so that a handshake compares them.
	Type [0]T
}

// An Ack says which packets a receiver has applied.
type Ack struct {
	Sender uint32
	Seq    uint32 `pk:"bits=24"` // the newest packet
	Missed uint64 `pk:"uvarint"` // bit i is set if it has not applied packet Seq-1-i
}

const (
	// window is the greatest Back, and the number of bits in Missed.
	window = entries.Window

	seqMask = entries.SeqMask
)
