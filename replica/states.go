package replica

import (
	"math"
	"sync/atomic"

	"github.com/pkwire/pk/internal/delta"
	"github.com/pkwire/pk/internal/ring"
)

// maxDepth is the most ticks for which a replaced state is kept: two seconds at 128 ticks.
const maxDepth = 255

// A state is one entity as it was for some ticks. Its memory is reused once it has expired,
// so whoever keeps a pointer to it tells by its tick whether it is still the same state.
type state[T any] struct {
	tick    uint64    // in which it began, or 0 once it has expired
	earlier *state[T] // that it replaced, or nil

	// patches is a list of the patches from this state that senders have made, if patchedAt
	// is the tick of the last commit. Senders add to it in parallel.
	patchedAt atomic.Uint64
	patches   atomic.Pointer[patch]

	wholeBits uint32 // the size of its message

	// patchable reports whether value encodes to that message again. A rotation near a tie
	// or a lossy translator may not, and then a patch could not give a receiver value.
	patchable bool

	// These are those of value, as a learned patch sees it, if the state is patchable. There are
	// no codes unless the track kept them when the state began.
	codes       []uint32
	form        int32
	inlineCodes [9]uint32 // holds a few codes, which then come into the CPU's cache with the rest

	value T // as a receiver decodes that message
}

// codesIn returns the form and the codes of s. If s has none, it reads them into scratch.
func (s *state[T]) codesIn(divided *delta.Divided, scratch *[]uint32) (form int, codes []uint32) {
	if len(s.codes) > 0 {
		return int(s.form), s.codes
	}
	form, *scratch = divided.Codes(*scratch, &s.value)
	return form, *scratch
}

// before returns the state that s replaced, or nil if there was none or it has expired.
func (s *state[T]) before() *state[T] { return holding[T]{s.earlier, s.tick - 1}.kept() }

// A holding is a state that a client has. The zero holding says that the client has none.
type holding[T any] struct {
	state *state[T]
	tick  uint64 // of the packet that brought it
}

// unknownHolding is for a client that may have any state, or none.
func unknownHolding[T any]() holding[T] { return holding[T]{tick: math.MaxUint64} }

// kept returns the state, or nil if there is none, or it is unknown or has expired.
func (h holding[T]) kept() *state[T] {
	// Memory that has been reused holds a state of a later tick.
	if h.state == nil || h.state.tick == 0 || h.state.tick > h.tick {
		return nil
	}
	return h.state
}

// A stateStore keeps the states of one track for as long as a patch may need them. A state
// can be a baseline for depth ticks after it is replaced. For that long the state before
// it is needed too, as the older state of a learned patch.
type stateStore[T any] struct {
	// depth is window, unless a sender has asked for more through wantedDepth.
	depth       uint64
	wantedDepth atomic.Uint64

	expiring ring.Queue[expiringState[T]]
	spare    []*state[T]
}

// An expiringState is kept for depth ticks after since.
type expiringState[T any] struct {
	state *state[T]
	since uint64
}

// follow makes s begin in tick, as the next state after newest, which may be nil.
func (st *stateStore[T]) follow(newest, s *state[T], tick uint64) {
	s.tick = tick
	s.earlier = newest
	if newest != nil && newest.earlier != nil {
		st.expiring.Push(expiringState[T]{newest.earlier, tick})
	}
}

// end lets the last two states of an entity expire. newest may be nil.
func (st *stateStore[T]) end(newest *state[T], tick uint64) {
	if newest == nil {
		return
	}
	if newest.earlier != nil {
		st.expiring.Push(expiringState[T]{newest.earlier, tick})
	}
	st.expiring.Push(expiringState[T]{newest, tick})
}

// expire drops the states that no patch needs from tick on. It keeps their memory for
// later states, up to an eighth of what the whole history of so many entities can take.
func (st *stateStore[T]) expire(tick uint64, entities int) {
	if st.depth > 0 {
		st.depth-- // It sinks slowly, since a sender does not ask in the ticks that it skips.
	}
	st.depth = max(st.depth, window, st.wantedDepth.Swap(0))
	maxSpare := window*entities/8 + window
	for st.expiring.Len() > 0 && st.expiring.At(0).since+st.depth < tick {
		s := st.expiring.At(0).state
		st.expiring.At(0).state = nil
		st.expiring.Pop()
		s.tick = 0
		s.earlier = nil
		if len(st.spare) < maxSpare {
			st.spare = append(st.spare, s)
		}
	}
}

// spareState returns memory for a new state.
func (st *stateStore[T]) spareState() *state[T] {
	last := len(st.spare) - 1
	if last < 0 {
		s := new(state[T])
		s.codes = s.inlineCodes[:0]
		return s
	}
	s := st.spare[last]
	st.spare[last] = nil
	st.spare = st.spare[:last]
	return s
}

// wantDepth asks that replaced states be kept for so many ticks. Senders call it in parallel.
func (st *stateStore[T]) wantDepth(ticks uint64) {
	ticks = min(ticks, maxDepth)
	for {
		wanted := st.wantedDepth.Load()
		if ticks <= max(wanted, window) || st.wantedDepth.CompareAndSwap(wanted, ticks) {
			return
		}
	}
}
