package replica

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/engine"
)

// A Change is what happened to an entity.
type Change uint8

// The changes. To a client, an entity that leaves its view is removed.
const (
	Added Change = iota
	Changed
	Removed
)

// An Event is one change at a receiver.
type Event[K comparable, T any] struct {
	Change Change
	Key    K
	Tick   uint32 // of the server, when it sent the change

	// Entity is the new state, or the last of one that is removed. It is what Get
	// returns until the next change. The game may keep it, and no patch depends on it.
	Entity *T
}

// A Receiver holds one client's part of a world. It is safe for concurrent use.
type Receiver[K comparable, T any] struct {
	coder       coder[K, T]
	maxEntities int

	mu sync.Mutex
	view[K, T]
	retired []uint32 // the last few senders, whose late packets are ignored
}

// A view is what a receiver has from one sender.
type view[K comparable, T any] struct {
	ack    Ack
	seq    uint64 // ack.Seq, without its wrapping
	tick   uint32
	bySlot map[int]*held[K, T]
	byKey  map[K]*held[K, T]
}

// A held is an entity with the states that a patch may still be based on.
type held[K comparable, T any] struct {
	key    K
	shown  *T
	states []received[T] // oldest first
}

type received[T any] struct {
	seq   uint64
	value *T
}

const maxRetired = 16

// NewReceiver returns a receiver that refuses to hold more than maxEntities. Its
// options must match the sender's.
func NewReceiver[K comparable, T any](maxEntities int, opts ...pk.Option) (*Receiver[K, T], error) {
	c, err := newCoder[K, T](bind.Resolve(opts))
	if err != nil {
		return nil, err
	}
	return &Receiver[K, T]{coder: c, maxEntities: maxEntities}, nil
}

// Receive applies p, and returns what it changed. It ignores a packet that is no
// newer than the last. The first of a new sender removes all that the old one
// sent. After an error the receiver is as it was.
func (r *Receiver[K, T]) Receive(p Packet[T]) (events []Event[K, T], err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	v, ahead := r.view, uint64(p.Seq-r.ack.Seq)&seqMask
	switch {
	case p.Sender == 0 || p.Seq > seqMask || p.Back > window || p.Coding != 0:
		return nil, refuse(pk.ErrInvalid, 0, "its header is not one that this release writes")
	case slices.Contains(r.retired, p.Sender), p.Sender == v.ack.Sender && (ahead == 0 || ahead > seqMask/2):
		return nil, nil
	case p.Sender != v.ack.Sender:
		v, ahead = view[K, T]{bySlot: map[int]*held[K, T]{}, byKey: map[K]*held[K, T]{}}, 1<<24
	}
	// Bit i is set if packet Seq-1-i has not been applied.
	v.ack, v.seq, v.tick = Ack{p.Sender, p.Seq, ^(^v.ack.Missed<<ahead | 1<<(ahead-1)) & (1<<window - 1)}, v.seq+ahead, p.Tick
	if p.Back > 0 && v.ack.Missed>>(p.Back-1)&1 != 0 {
		return nil, refuse(pk.ErrInvalid, 0, "it is based on a packet that this receiver has not applied")
	}
	changes, err := r.read(&v, p)
	if err != nil {
		return nil, err
	}
	if p.Sender != r.ack.Sender && r.ack.Sender != 0 {
		for _, slot := range slices.Sorted(maps.Keys(r.bySlot)) {
			events = append(events, Event[K, T]{Removed, r.bySlot[slot].key, p.Tick, r.bySlot[slot].shown})
		}
		r.retired = append(r.retired[max(len(r.retired)-maxRetired+1, 0):], r.ack.Sender)
	}
	r.view = v
	for _, c := range changes {
		events = r.apply(c, p.Back, events)
	}
	return events, nil
}

func refuse(kind error, offset int, format string, args ...any) error {
	return &pk.Error{Path: "Packet", Offset: offset, Err: fmt.Errorf("%w: %s", kind, fmt.Sprintf(format, args...))}
}

// A change is an entry that has been read, and is not applied yet.
type change[K comparable, T any] struct {
	slot        int
	key         K
	kept, shown *T // nil for a removal
}

// read decodes and checks all of p, and changes nothing.
func (r *Receiver[K, T]) read(v *view[K, T], p Packet[T]) (changes []change[K, T], err error) {
	in, account := unweaver{data: p.Data}, engine.Account{Left: r.coder.Limits.Budget(len(p.Data))}
	count, ok := in.count()
	total, added := len(v.bySlot), map[K]bool{}
	for next := 0; ok && len(changes) < count; {
		var c change[K, T]
		c.slot, ok = in.count()
		c.slot += next
		isPatch := !in.bit()
		removes, old := !isPatch && in.bit(), v.bySlot[c.slot]
		if next, ok = c.slot+1, ok && !in.short && c.slot <= seqMask; ok && !removes {
			if err := r.readBody(&in, &c, old.base(v.seq, p.Back), isPatch, &account); err != nil {
				return nil, err
			}
		}
		switch {
		case !ok:
		case removes && old != nil:
			total--
		case removes, old != nil && old.key == c.key:
		case old != nil || v.byKey[c.key] != nil || added[c.key]:
			return nil, refuse(pk.ErrInvalid, in.pos, "entity %s takes the slot or the key of another", show(c.key))
		case len(added) == r.maxEntities:
			return nil, r.tooMany(in.pos)
		default:
			total, added[c.key] = total+1, true
		}
		changes = append(changes, c)
	}
	switch {
	case in.short:
		return nil, refuse(pk.ErrTruncated, in.pos, "its data ends early")
	case !ok || in.pos < len(in.data) || in.held != 0:
		return nil, refuse(pk.ErrInvalid, in.pos, "a count is too large, or something is left over")
	case total > r.maxEntities:
		return nil, r.tooMany(in.pos)
	}
	return changes, nil
}

func (r *Receiver[K, T]) tooMany(offset int) error {
	return refuse(pk.ErrLimit, offset, "it makes more than the %d entities that the receiver allows", r.maxEntities)
}

// readBody decodes twice, so that the game's copy shares nothing with the next base.
func (r *Receiver[K, T]) readBody(in *unweaver, c *change[K, T], base *T, isPatch bool, account *engine.Account) error {
	if isPatch && base == nil {
		return refuse(pk.ErrInvalid, in.pos, "slot %d is patched, and has no base", c.slot)
	}
	if c.kept, c.shown = new(T), new(T); !isPatch {
		base = new(T)
	}
	second := *account
	body, err := r.coder.ConsumeOpen(in.data[in.pos:], base, c.kept, isPatch, account)
	if err == nil {
		_, err = r.coder.ConsumeOpen(in.data[in.pos:], base, c.shown, isPatch, &second)
	}
	if err != nil {
		return fmt.Errorf("replica: slot %d, from byte %d of the data: %w", c.slot, in.pos, err)
	}
	var ok bool
	if c.key, ok = r.coder.key(c.kept); !ok || !in.passBody(body) {
		return refuse(pk.ErrInvalid, in.pos, "the entity of slot %d is nil, or unused bits are set", c.slot)
	}
	return nil
}

// base returns the state of h, which may be nil, as it was back packets before seq.
func (h *held[K, T]) base(seq uint64, back uint8) (value *T) {
	for i := 0; h != nil && back > 0 && i < len(h.states) && h.states[i].seq <= seq-uint64(back); i++ {
		value = h.states[i].value
	}
	return value
}

// apply makes a change, and appends its event.
func (v *view[K, T]) apply(c change[K, T], back uint8, events []Event[K, T]) []Event[K, T] {
	h, kind := v.bySlot[c.slot], Changed
	switch {
	case c.kept == nil && h == nil:
		return events // a removal that is repeated, or of what never arrived
	case c.kept == nil:
		delete(v.bySlot, c.slot)
		delete(v.byKey, h.key)
		return append(events, Event[K, T]{Removed, h.key, v.tick, h.shown})
	case h == nil:
		h, kind = &held[K, T]{key: c.key}, Added
		v.bySlot[c.slot], v.byKey[c.key] = h, h
	}
	// No later packet is based on an earlier one than this is, or on one past the window.
	obsolete, oldest := 0, v.seq-uint64(cmp.Or(back, window))
	for obsolete+1 < len(h.states) && h.states[obsolete+1].seq <= oldest {
		obsolete++
	}
	h.shown, h.states = c.shown, append(slices.Delete(h.states, 0, obsolete), received[T]{v.seq, c.kept})
	return append(events, Event[K, T]{kind, c.key, v.tick, c.shown})
}

// Ack returns the acknowledgement of the last 64 packets. Send it after each
// packet, or with whatever else goes that way.
func (r *Receiver[K, T]) Ack() Ack {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.ack
}

// Tick returns the server's tick as of the newest packet.
func (r *Receiver[K, T]) Tick() uint32 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.tick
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
		all := make([]held[K, T], 0, len(r.byKey))
		for _, h := range r.byKey {
			all = append(all, held[K, T]{key: h.key, shown: h.shown})
		}
		r.mu.Unlock()
		for _, h := range all {
			if !yield(h.key, h.shown) {
				return
			}
		}
	}
}
