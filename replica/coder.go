package replica

import (
	"reflect"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
)

// A coder encodes and decodes entities in one version.
type coder[K comparable, T any] struct {
	// binding writes and reads entities as the version has them. Baselines are kept in that form
	// on both sides, so no migration can put the two out of step.
	binding *bind.Binding

	// migrating converts between that form and the game's. It is nil if no migration applies.
	migrating *bind.Binding

	// keyMayChange is set if two states of one entity may be sent with different keys. The cases
	// of a union may each send the key differently, and a migration may do anything.
	keyMayChange bool
}

func newCoder[K comparable, T any](settings bind.Settings) (coder[K, T], error) {
	binding, err := settings.Bind(reflect.TypeFor[T](), bind.InSequence)
	if err != nil {
		return coder[K, T]{}, err
	}
	c := coder[K, T]{binding: binding.Unmigrated()}
	if binding.Migrates() {
		c.migrating = binding
	}
	keyTypes, wanted := binding.KeyTypes(), reflect.TypeFor[K]()
	for _, keyType := range keyTypes {
		if keyType != wanted {
			return coder[K, T]{}, binding.Refuse(pk.ErrType, 0, "an entity, and each case of a union, needs a field of type %s that is tagged key", wanted)
		}
	}
	c.keyMayChange = len(keyTypes) > 1 || binding.Migrates()
	return c, nil
}

// key returns the key of *v. It fails if *v is nil, or is no case of its union in this version.
func (c *coder[K, T]) key(v *T) (key K, ok bool) {
	if pointer, ok := c.binding.Key(v).(*K); ok {
		return *pointer, true
	}
	return key, false
}

// writesLike reports whether both coders give the same bytes for every entity.
func (c *coder[K, T]) writesLike(other *coder[K, T]) bool {
	// Versions with the same layout share a plan, and only a translator tells them apart.
	a, b := c.binding, other.binding
	return a.Plan == b.Plan && (!a.Translates || a.Version == b.Version)
}
