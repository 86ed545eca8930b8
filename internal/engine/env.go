package engine

import (
	"math"
	"math/bits"
	"reflect"

	"github.com/pkwire/pk/internal/fault"
)

// Limits is pk.Limits, with nothing left to inherit.
type Limits struct{ Depth, Memory, MemoryPerByte int }

// Budget returns the memory that decoding size bytes may use.
func (l *Limits) Budget(size int) uint64 {
	high, low := bits.Mul64(uint64(l.MemoryPerByte), uint64(size))
	if high != 0 || low > math.MaxInt {
		return math.MaxInt
	}
	return min(low+uint64(l.Memory), math.MaxInt)
}

// An Env is what stays the same throughout one message.
type Env struct {
	Limits   Limits
	MaxBytes int // of a Writer or Reader on its own; negative for no bound
	Version  int
	Inferred bool // Version was read off the types, so no translator may need another
	Registry Registry
}

// A Registry is what the engine needs of one, as it stood at one moment.
type Registry interface {
	// Part returns the Executable of a type that is written as part of a message.
	Part(reflect.Type) (*Executable, error)

	// Fresh returns the Env for the registry as it stands now, or nil if it has not changed.
	Fresh() *Env

	// Error makes a *pk.Error.
	Error(*fault.Fault) error
}

// fresh returns env, or its like for the registry as it stands now. Only a
// Writer or Reader on its own lives long enough to need that.
func (env *Env) fresh() *Env {
	if now := env.Registry.Fresh(); now != nil {
		return now
	}
	return env
}
