package replica

import (
	"fmt"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/entries"
)

// A heldEntity is what a receiver keeps with each slot.
type heldEntity[K comparable, T any] struct {
	key   K
	shown *T // the game's copy of the newest state
}

// An admission checks the entries of one packet by their keys, which package entries knows
// nothing of. It changes nothing in the receiver.
type admission[K comparable, T any] struct {
	coder       *coder[K, T]
	byKey       map[K]*heldEntity[K, T]
	maxEntities int

	total int // the entities that there are after the entries so far
	added map[K]bool
}

// accept keeps the total of entities, and checks that each key has one slot. It converts the
// game's copy to the newest version.
func (a *admission[K, T]) accept(e *entries.Entry[heldEntity[K, T]], offset int) error {
	value, hasValue := e.Value.(*T)
	if !hasValue {
		if e.Slot != nil {
			a.total--
		}
		return nil
	}
	if a.coder.migrating != nil {
		if err := a.coder.migrating.Up(e.Copy); err != nil {
			return fmt.Errorf("replica: slot %d, before byte %d of the data: %w", e.Number, offset, err)
		}
	}
	switch key, hasKey := a.coder.key(value); {
	case !hasKey:
		return entries.Refuse(pk.ErrInvalid, offset, "the entity of slot %d is nil", e.Number)
	case e.Slot != nil && e.Slot.Held.key == key:
	case e.Slot != nil || a.byKey[key] != nil || a.added[key]:
		return entries.Refuse(pk.ErrInvalid, offset, "entity %s takes the slot or the key of another", formatKey(key))
	case len(a.added) == a.maxEntities: // no later removal can make up for this
		return a.tooMany(offset)
	default:
		a.total++
		a.added[key] = true
	}
	return nil
}

func (a *admission[K, T]) tooMany(offset int) error {
	return entries.Refuse(pk.ErrLimit, offset, "it makes more than the %d entities that the receiver allows", a.maxEntities)
}
