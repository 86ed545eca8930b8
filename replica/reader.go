package replica

import (
	"fmt"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/engine"
)

// A packetReader decodes and checks the data of one packet. It changes nothing in the view.
type packetReader[K comparable, T any] struct {
	coder       *coder[K, T]
	view        *view[K, T]
	back        uint8
	maxEntities int

	in      unweaver
	account engine.Account // the memory that the packet's entities may still take
	total   int            // the entities that there are after the entries so far
	added   map[K]bool
}

func newPacketReader[K comparable, T any](c *coder[K, T], v *view[K, T], p Packet[T], maxEntities int) packetReader[K, T] {
	return packetReader[K, T]{
		coder: c, view: v, back: p.Back, maxEntities: maxEntities,
		in:      unweaver{data: p.Data},
		account: engine.Account{Left: c.binding.Limits.Budget(len(p.Data))},
		total:   len(v.bySlot),
		added:   map[K]bool{},
	}
}

// readAll returns the updates of the packet. The caller must still check r.total.
func (r *packetReader[K, T]) readAll() (updates []update[K, T], err error) {
	count, ok := r.in.count()
	if !ok {
		return nil, r.malformed()
	}
	nextSlot := 0
	for range count {
		u, err := r.readEntry(nextSlot)
		if err != nil {
			return nil, err
		}
		if err := r.count(u); err != nil {
			return nil, err
		}
		updates = append(updates, u)
		nextSlot = u.slot + 1
	}
	if r.in.pos < len(r.in.data) || r.in.held != 0 {
		return nil, r.malformed()
	}
	return updates, nil
}

func (r *packetReader[K, T]) readEntry(nextSlot int) (u update[K, T], err error) {
	gap, ok := r.in.count()
	u.slot = nextSlot + gap
	isPatch := !r.in.bit()
	isRemoval := !isPatch && r.in.bit()
	if !ok || r.in.short || u.slot > seqMask {
		return u, r.malformed()
	}
	if isRemoval {
		return u, nil
	}

	baseline := r.view.baseline(u.slot, r.back)
	if !isPatch {
		baseline = new(T)
	} else if baseline == nil {
		return u, packetError(pk.ErrInvalid, r.in.pos, "slot %d is patched, and has no base", u.slot)
	}

	// The body is decoded twice, so that the game's copy shares nothing with the next
	// baseline. The second copy is not charged.
	u.kept, u.shown = new(T), new(T)
	data, secondAccount := r.in.data[r.in.pos:], r.account
	body, err := r.coder.binding.ConsumeOpen(data, baseline, u.kept, isPatch, &r.account)
	if err == nil {
		_, err = r.coder.binding.ConsumeOpen(data, baseline, u.shown, isPatch, &secondAccount)
	}
	if err == nil && r.coder.migrating != nil {
		err = r.coder.migrating.Up(u.shown)
	}
	if err != nil {
		return u, fmt.Errorf("replica: slot %d, from byte %d of the data: %w", u.slot, r.in.pos, err)
	}
	u.key, ok = r.coder.key(u.kept)
	if !ok || !r.in.passBody(body) {
		return u, packetError(pk.ErrInvalid, r.in.pos, "the entity of slot %d is nil, or unused bits are set", u.slot)
	}
	return u, nil
}

// count keeps the total of entities, and checks that each key has one slot.
func (r *packetReader[K, T]) count(u update[K, T]) error {
	old := r.view.bySlot[u.slot]
	switch {
	case u.kept == nil:
		if old != nil {
			r.total--
		}
	case old != nil && old.key == u.key:
	case old != nil || r.view.byKey[u.key] != nil || r.added[u.key]:
		return packetError(pk.ErrInvalid, r.in.pos, "entity %s takes the slot or the key of another", formatKey(u.key))
	case len(r.added) == r.maxEntities: // no later removal can make up for this
		return r.tooMany()
	default:
		r.total++
		r.added[u.key] = true
	}
	return nil
}

func (r *packetReader[K, T]) malformed() error {
	if r.in.short {
		return packetError(pk.ErrTruncated, r.in.pos, "its data ends early")
	}
	return packetError(pk.ErrInvalid, r.in.pos, "a count is too large, or something is left over")
}

func (r *packetReader[K, T]) tooMany() error {
	return packetError(pk.ErrLimit, r.in.pos, "it makes more than the %d entities that the receiver allows", r.maxEntities)
}
