// Package probe is what command mutate compiles into the code under test. Each
// mutant is a call of this package, and the environment says which is switched on.
package probe

import (
	"cmp"
	"os"
	"strconv"
	"sync/atomic"
)

// The environment variables that steer a test binary.
const (
	// ActiveVariable is the number of the mutant that is switched on, from 1.
	ActiveVariable = "PK_MUTANT"

	// LogVariable names a file. It gets a line with the number of each mutant that
	// would have made a condition come out differently.
	LogVariable = "PK_MUTANT_LOG"
)

// MaxMutants is the greatest number that a mutant may have.
const MaxMutants = 9999

var (
	active, _ = strconv.Atoi(os.Getenv(ActiveVariable)) // 0, which is no mutant, if it is not set
	log       = openLog()
	logged    [MaxMutants + 1]atomic.Bool
)

func openLog() *os.File {
	name := os.Getenv(LogVariable)
	if name == "" {
		return nil
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		panic(err)
	}
	return file
}

// Choose returns mutated if the given mutant is switched on, and else original.
func Choose(mutant int, mutated, original bool) bool {
	if mutated == original {
		return original
	}
	if log != nil && !logged[mutant].Swap(true) {
		var line [8]byte // on the stack, since some tests count allocations
		if _, err := log.Write(append(strconv.AppendInt(line[:0], int64(mutant), 10), '\n')); err != nil {
			panic(err)
		}
	}
	if mutant == active {
		return mutated
	}
	return original
}

// Less is a < b, whose mutant is a <= b.
func Less[T cmp.Ordered](mutant int, a, b T) bool { return Choose(mutant, a <= b, a < b) }

// LessOrEqual is a <= b, whose mutant is a < b.
func LessOrEqual[T cmp.Ordered](mutant int, a, b T) bool { return Choose(mutant, a < b, a <= b) }

// Greater is a > b, whose mutant is a >= b.
func Greater[T cmp.Ordered](mutant int, a, b T) bool { return Choose(mutant, a >= b, a > b) }

// GreaterOrEqual is a >= b, whose mutant is a > b.
func GreaterOrEqual[T cmp.Ordered](mutant int, a, b T) bool { return Choose(mutant, a > b, a >= b) }
