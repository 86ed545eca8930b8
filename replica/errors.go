package replica

import (
	"fmt"
	"reflect"

	"github.com/pkwire/pk"
)

// A KeyError is a fault of one entity. It does not stop the other entities.
type KeyError[K comparable] struct {
	Key K
	Err error
}

// Error returns the key and the cause.
func (e *KeyError[K]) Error() string {
	return fmt.Sprintf("replica: entity %s: %v", formatKey(e.Key), e.Err)
}

// Unwrap returns Err.
func (e *KeyError[K]) Unwrap() error { return e.Err }

// A KeyError wraps one of these, or else the error of encoding the entity. Both
// also match [pk.ErrRange].
var (
	// ErrRepeated is a key that is committed twice, or is visible twice. Two keys
	// that are sent alike, as after clamp, are the same key.
	ErrRepeated = fmt.Errorf("%w: the key is repeated", pk.ErrRange)
	// ErrTooLarge is an entity that no packet within the budget can hold.
	ErrTooLarge = fmt.Errorf("%w: it does not fit the budget", pk.ErrRange)
)

// formatKey escapes a key, which may hold a stranger's text. Only a string gets quotes.
func formatKey[K comparable](key K) string {
	if reflect.TypeFor[K]().Kind() == reflect.String {
		return fmt.Sprintf("%q", any(key))
	}
	quoted := fmt.Sprintf("%q", fmt.Sprint(key))
	return quoted[1 : len(quoted)-1]
}
