package pk

import (
	"reflect"
	"slices"

	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/migrate"
)

// A Migration carries a T across the version for which it is registered, so that the
// rest of the program needs to know only the newest. Either function may be nil. Both
// must be safe for concurrent use, and must give the same result for the same value.
//
// An error from either reaches the caller inside an [*Error], with the value's path.
type Migration[T any] struct {
	// Up runs after a T has been decoded from any earlier version. It moves
	// the data of retired fields and cases into those that replace them.
	//
	// A later decode into the same value reuses its memory. So Up must not leave
	// two new fields sharing memory, or a field sharing it with a global.
	Up func(*T) error

	// Down runs before a T is encoded for any earlier version, and returns what
	// to encode instead. It fills the retired fields, or turns a union's new case
	// into one that the earlier version has.
	//
	// It is given a deep copy of all that pk sends, which it may change. It must not
	// store through a skipped field. Nor may it store through a pointer inside a
	// translated or marshaled value, or change a translated value that has a lock.
	Down func(T) (T, error)
}

// RegisterMigration adds the migration of T for a protocol version to the default
// registry. It applies wherever a value of exactly that type is sent, at any depth. T may be
// the interface type of a union. A type has at most one migration for each version, and
// several run in the order of their versions.
//
// A migration changes no fingerprint, and costs nothing in its own version or a later one.
// Like a since in a tag, it makes T mention that version.
func RegisterMigration[T any](version int, m Migration[T]) error {
	return RegisterMigrationIn(nil, version, m)
}

// RegisterMigrationIn is [RegisterMigration] for the registry r.
func RegisterMigrationIn[T any](r *Registry, version int, m Migration[T]) error {
	t := reflect.TypeFor[T]()
	if version < 1 || version >= desc.Newest {
		return typeError("there is no version %d to migrate %s to; give 1 to %d", version, t, desc.Newest-1)
	}
	return r.change(func(g *bind.Generation) error {
		if slices.Contains(g.Rules.Migrations[t], version) {
			return typeError("%s has a migration for version %d already; give one Migration both functions", t, version)
		}
		// Earlier generations share these lists, so they are clipped, and not added to in place.
		g.Rules.Migrations[t] = append(slices.Clip(g.Rules.Migrations[t]), version)
		g.Migrations[t] = append(slices.Clip(g.Migrations[t]), migrate.New(version, m.Up, m.Down))
		return nil
	})
}
