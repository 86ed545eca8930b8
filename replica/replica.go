// Package replica keeps each client's part of a large world up to date, within a
// byte budget, over a link that loses, repeats and reorders packets.
//
// The server commits its entities to a [World] once a tick. For each client, a
// [Sender] is told which of them are visible and how much they matter, and makes
// one [Packet]. Each entity in it is a patch against the newest state that this
// client has acknowledged. A [Receiver] turns packets into [Event] values.
//
// An entity is a struct with a field of type K that is tagged key, or a pointer to
// one, or a union of them. Every entity that a receiver holds is exactly as it
// would decode from some tick of the server's, and never goes back in time.
//
// None of these knows about transports. On a connection, [Define] gives pipes
// that do the rest in one call. There is no spatial index, prediction or
// interpolation. docs/worlds.md specifies the bytes.
package replica

import (
	"fmt"
	"reflect"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
)

// A Packet carries some entities of type T to one client.
type Packet[T any] struct {
	// Sender is a random number that tells one sender from the next. It is never 0.
	Sender uint32

	// Seq numbers a sender's packets from 1, and wraps after 2²⁴.
	Seq uint32 `pk:"bits=24"`

	// Back is how far behind Seq the newest acknowledged packet is, or 0 for none.
	// The base of each patch is the entity as it stood after that packet.
	Back uint8 `pk:"bits=6"`

	// Coding says how Data is coded. It is 0.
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
	Seq    uint32 `pk:"bits=24"` // the newest
	Missed uint64 `pk:"uvarint"` // bit i is set if it has not applied packet Seq-1-i
}

const (
	// window is how many packets may be unacknowledged before entities go whole.
	window = 63

	seqMask = 1<<24 - 1
)

// A KeyError is a fault of one entity. It does not stop the others.
type KeyError[K comparable] struct {
	Key K
	Err error
}

// Error returns the key and the cause.
func (e *KeyError[K]) Error() string {
	return fmt.Sprintf("replica: entity %s: %v", show(e.Key), e.Err)
}

// Unwrap returns Err.
func (e *KeyError[K]) Unwrap() error { return e.Err }

func show[K comparable](key K) string {
	if reflect.TypeFor[K]().Kind() == reflect.String {
		return fmt.Sprintf("%q", any(key))
	}
	text := fmt.Sprintf("%q", fmt.Sprint(key))
	return text[1 : len(text)-1]
}

// A KeyError wraps one of these, or else the error of encoding the entity. Both
// also match [pk.ErrRange].
var (
	// ErrRepeated is a key that is committed, or is visible, twice.
	ErrRepeated = fmt.Errorf("%w: the key is repeated", pk.ErrRange)
	// ErrTooLarge is an entity that no packet within the budget can hold.
	ErrTooLarge = fmt.Errorf("%w: it does not fit the budget", pk.ErrRange)
)

// A coder is the type of the entities, in one version.
type coder[K comparable, T any] struct {
	*bind.Binding
}

func newCoder[K comparable, T any](settings bind.Settings) (coder[K, T], error) {
	b, err := settings.Bind(reflect.TypeFor[T](), bind.InSequence)
	if err != nil {
		return coder[K, T]{}, err
	}
	for _, t := range b.KeyTypes() {
		if t != reflect.TypeFor[K]() {
			return coder[K, T]{}, b.Refuse(pk.ErrType, 0, "an entity, and each case of a union, needs a field of type %s that is tagged key", reflect.TypeFor[K]())
		}
	}
	return coder[K, T]{b}, nil
}

// key returns that of *v, unless it is nil.
func (c coder[K, T]) key(v *T) (key K, ok bool) {
	if p, ok := c.Key(v).(*K); ok {
		return *p, true
	}
	return key, false
}
