package inspect

import (
	"fmt"
	"math"
	"reflect"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/engine"
)

// memory is what a dissector holds, in bytes. A capture is a stranger's input, and a few bytes
// of it can ask for one more copy of a large state.
type memory struct {
	held      uint64
	hasRunOut bool
}

// maxMemory is a variable so that a test can reach it.
var maxMemory uint64 = 256 << 20

var errNoMemory = fmt.Errorf("%w: the capture has more states than fit in memory", pk.ErrLimit)

// These are estimates, in bytes, of what keeping a feed or a state takes beside the state's value.
const feedWeight, stateOverhead = 1024, 256

// A share is what one owner holds of the memory.
type share struct {
	of   *memory
	held uint64
}

func (s *share) take(size uint64) (hasRoom bool) {
	if size > maxMemory-s.of.held {
		s.of.hasRunOut = true
		return false
	}
	s.of.held += size
	s.held += size
	return true
}

func (s *share) give(size uint64) {
	s.of.held -= size
	s.held -= size
}

func (s *share) giveAll() { s.give(s.held) }

// weightOf returns the memory that keeping a state takes. state may be nil.
func weightOf(b *bind.Binding, state any) uint64 {
	if state == nil {
		return stateOverhead
	}
	weight := stateOverhead + uint64(b.Type().Size())
	if b.RootNode().PointerFree {
		return weight
	}
	// A decoder counts the memory that it takes, so the state is encoded and decoded to learn that.
	account := engine.Account{Left: math.MaxInt}
	message, err := b.Append(nil, state)
	if err == nil {
		_, err = b.Consume(message, reflect.New(b.Type()).Interface(), &account)
	}
	if err != nil {
		return maxMemory + 1 // A state that cannot be weighed is not kept.
	}
	return weight + uint64(len(message)) + math.MaxInt - account.Left
}
