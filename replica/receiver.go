package replica

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/entries"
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
	decoder   entries.Decoder
	view      entries.View[heldEntity[K, T]]
	byKey     map[K]*heldEntity[K, T]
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
	decoder := entries.Decoder{Binding: c.binding, New: func() any { return new(T) }}
	if c.binding.DependsOnMemoryAlone() {
		decoder.Copy = func(entity any) any {
			original, _ := entity.(*T)
			copied := *original
			return &copied
		}
	}
	return &Receiver[K, T]{coder: c, maxEntities: maxEntities, decoder: decoder}, nil
}

// Use lets the receiver read packets that are coded with model. Call it before [Sender.Use].
// A receiver keeps its last four models, so that packets which are on their way can still
// be read. It refuses a model that is damaged, or is of another type or version, and is
// then as it was. On a connection with [Definition.WithModels], there is no need to call it.
func (r *Receiver[K, T]) Use(model Model) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.decoder.Use(model.Fingerprint, model.ID, model.Data)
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
	header := entries.Header{Sender: p.Sender, Seq: p.Seq, Back: p.Back, Coding: p.Coding, Tick: p.Tick}
	if err := header.Check(); err != nil {
		return nil, false, err
	}
	if r.view.IsLate(header) || slices.Contains(r.retired, p.Sender) {
		return nil, false, nil
	}

	// next shares its memory with the view, and that stays untouched until all of p has been read.
	next := r.view.After(header)
	isNewSender := p.Sender != r.view.Sender
	check := admission[K, T]{coder: &r.coder, byKey: r.byKey, maxEntities: r.maxEntities, total: len(next.Slots), added: map[K]bool{}}
	if isNewSender {
		check.byKey = map[K]*heldEntity[K, T]{}
	}
	packet, err := entries.Read(&r.decoder, &next, p.Data, check.accept)
	if err != nil {
		return nil, false, err
	}
	if check.total > r.maxEntities {
		if !next.HasUnreportedLoss() || r.excused == maxExcused {
			return nil, false, check.tooMany(len(p.Data))
		}
		// A sender of an earlier release adds entities while a removal may still be lost.
		// If this packet counts as lost too, the sender sends both again.
		r.excused++
		return nil, false, nil
	}

	if isNewSender && r.view.Sender != 0 {
		events = r.removalsOfAll(p.Tick)
		r.retire(r.view.Sender)
	}
	r.view = next
	r.byKey = check.byKey
	r.excused = 0
	r.view.Apply(packet)
	events = slices.Grow(events, len(packet.Entries))
	for i := range packet.Entries {
		events = r.show(&packet.Entries[i], events)
	}
	return events, true, nil
}

// removalsOfAll returns the events of removing every entity, by slot.
func (r *Receiver[K, T]) removalsOfAll(tick uint32) (events []Event[K, T]) {
	for _, number := range slices.Sorted(maps.Keys(r.view.Slots)) {
		held := r.view.Slots[number].Held
		events = append(events, Event[K, T]{Removed, held.key, tick, held.shown})
	}
	return events
}

// show gives the game an entry that the view has applied, and appends its event.
func (r *Receiver[K, T]) show(e *entries.Entry[heldEntity[K, T]], events []Event[K, T]) []Event[K, T] {
	if e.Slot == nil { // the removal is a repeat, or its entity never arrived
		return events
	}
	held, change := &e.Slot.Held, Changed
	value, hasValue := e.Value.(*T)
	if !hasValue {
		delete(r.byKey, held.key)
		return append(events, Event[K, T]{Removed, held.key, r.view.Tick, held.shown})
	}
	if held.shown == nil {
		change = Added
		held.key, _ = r.coder.key(value)
		r.byKey[held.key] = held
	}
	held.shown, _ = e.Copy.(*T)
	return append(events, Event[K, T]{change, held.key, r.view.Tick, held.shown})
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
	return Ack{Sender: r.view.Sender, Seq: r.view.Seq, Missed: r.view.Missed}
}

// Tick returns the server's tick as of the newest packet.
func (r *Receiver[K, T]) Tick() uint32 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.view.Tick
}

// Len returns the number of entities.
func (r *Receiver[K, T]) Len() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.byKey)
}

// Get returns the entity with the given key, or nil.
func (r *Receiver[K, T]) Get(key K) *T {
	r.mu.Lock()
	defer r.mu.Unlock()
	if h := r.byKey[key]; h != nil {
		return h.shown
	}
	return nil
}

// All walks the entities as they stand when the walk begins, in no order.
func (r *Receiver[K, T]) All() iter.Seq2[K, *T] {
	return func(yield func(K, *T) bool) {
		r.mu.Lock()
		all := make([]heldEntity[K, T], 0, len(r.byKey))
		for _, h := range r.byKey {
			all = append(all, *h)
		}
		r.mu.Unlock()
		for _, h := range all {
			if !yield(h.key, h.shown) {
				return
			}
		}
	}
}
