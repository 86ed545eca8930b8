package replica

import (
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
)

// A Change is what happened to an entity.
type Change uint8

// The changes. To a client, an entity that leaves its view is removed.
const (
	Added Change = iota
	Changed
	Removed
)

// String returns "added", "changed" or "removed".
func (c Change) String() string {
	switch c {
	case Added:
		return "added"
	case Changed:
		return "changed"
	case Removed:
		return "removed"
	}
	return fmt.Sprintf("Change(%d)", uint8(c))
}

// An Event is one change at a receiver.
type Event[K comparable, T any] struct {
	Change Change
	Key    K
	Tick   uint32 // of the server, when it sent the change

	// Entity is the new state, or the last state of an entity that is removed. It is what
	// Get returns until the next change. The game may keep it, and no patch depends on it.
	Entity *T
}

// A Receiver holds one client's part of a world. It is safe for concurrent use.
type Receiver[K comparable, T any] struct {
	coder       coder[K, T]
	maxEntities int

	mu        sync.Mutex
	view      view[K, T]
	retired   []uint32 // the last few senders, whose late packets are ignored
	excused   int      // packets in a row that passed maxEntities after a loss
	onApplied func(tick uint32) error
}

const (
	maxRetired = 16

	// maxExcused is how many packets in a row may pass the limit on entities, and be
	// put down to a lost removal.
	maxExcused = 128
)

// NewReceiver returns a receiver that refuses to hold more than maxEntities, which must
// allow for the largest visible set. Its options must match the sender's.
func NewReceiver[K comparable, T any](maxEntities int, opts ...pk.Option) (*Receiver[K, T], error) {
	c, err := newCoder[K, T](bind.Resolve(opts))
	if err != nil {
		return nil, err
	}
	return &Receiver[K, T]{coder: c, maxEntities: maxEntities}, nil
}

// OnApplied makes the receiver call handler once each packet has been applied in full,
// with the server's tick. That is the moment to take a sample for interpolation. It is
// called for a packet that changed nothing too. On a connection it follows the packet's
// events, and its error ends the connection. Otherwise Receive calls it last, and returns its error.
func (r *Receiver[K, T]) OnApplied(handler func(tick uint32) error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.onApplied = handler
}

// Receive applies p, and returns what it changed. It ignores a packet that is no newer
// than the last. The first packet of a new sender removes all that the old sender sent.
// If p is refused, the receiver is as it was.
func (r *Receiver[K, T]) Receive(p Packet[T]) (events []Event[K, T], err error) {
	events, isApplied, err := r.apply(p)
	if isApplied {
		err = r.announce(p.Tick)
	}
	return events, err
}

// announce calls the handler of OnApplied, which may use the receiver.
func (r *Receiver[K, T]) announce(tick uint32) error {
	r.mu.Lock()
	handler := r.onApplied
	r.mu.Unlock()
	if handler == nil {
		return nil
	}
	return handler(tick)
}

func (r *Receiver[K, T]) apply(p Packet[T]) (events []Event[K, T], isApplied bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if p.Sender == 0 || p.Seq > seqMask || p.Back > window || p.Coding != 0 {
		return nil, false, packetError(pk.ErrInvalid, 0, "its header is not one that this release writes")
	}
	if r.view.isLate(p) || slices.Contains(r.retired, p.Sender) {
		return nil, false, nil
	}

	// next shares its maps with the view, and they stay untouched until all of p has been read.
	next := r.view.after(p)
	if p.Back > 0 && next.ack.Missed>>(p.Back-1)&1 != 0 {
		return nil, false, packetError(pk.ErrInvalid, 0, "it is based on a packet that this receiver has not applied")
	}
	reader := newPacketReader(&r.coder, &next, p, r.maxEntities)
	updates, err := reader.readAll()
	if err != nil {
		return nil, false, err
	}
	if reader.total > r.maxEntities {
		if !next.hasUnreportedLoss(p) || r.excused == maxExcused {
			return nil, false, reader.tooMany()
		}
		// A sender of an earlier release adds entities while a removal may still be lost.
		// If this packet counts as lost too, the sender sends both again.
		r.excused++
		return nil, false, nil
	}

	isNewSender := p.Sender != r.view.ack.Sender
	if isNewSender && r.view.ack.Sender != 0 {
		events = r.view.removalsOfAll(p.Tick)
		r.retire(r.view.ack.Sender)
	}
	r.view = next
	r.excused = 0
	for _, u := range updates {
		events = r.view.apply(u, p.Back, events)
	}
	return events, true, nil
}

func (r *Receiver[K, T]) retire(sender uint32) {
	if len(r.retired) == maxRetired {
		r.retired = slices.Delete(r.retired, 0, 1)
	}
	r.retired = append(r.retired, sender)
}

// Ack returns the acknowledgement of the last 64 packets. Send it after each
// packet, or with whatever else goes that way.
func (r *Receiver[K, T]) Ack() Ack {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.view.ack
}

// Tick returns the server's tick as of the newest packet.
func (r *Receiver[K, T]) Tick() uint32 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.view.tick
}

// Len returns the number of entities.
func (r *Receiver[K, T]) Len() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.view.byKey)
}

// Get returns the entity with the given key, or nil.
func (r *Receiver[K, T]) Get(key K) *T {
	r.mu.Lock()
	defer r.mu.Unlock()
	if h := r.view.byKey[key]; h != nil {
		return h.shown
	}
	return nil
}

// All walks the entities as they stand when the walk begins, in no order.
func (r *Receiver[K, T]) All() iter.Seq2[K, *T] {
	return func(yield func(K, *T) bool) {
		r.mu.Lock()
		all := make([]heldEntity[K, T], 0, len(r.view.byKey))
		for _, h := range r.view.byKey {
			all = append(all, heldEntity[K, T]{key: h.key, shown: h.shown})
		}
		r.mu.Unlock()
		for _, h := range all {
			if !yield(h.key, h.shown) {
				return
			}
		}
	}
}
