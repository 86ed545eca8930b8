package replica

import (
	"cmp"
	"slices"
	"sync"

	"github.com/pkwire/pk/internal/wire"
)

// A state is one entity from one tick on.
type state[T any] struct {
	tick  uint64
	whole wire.Writer // its message
	value T           // as a receiver decodes that

	// patchable reports whether value encodes to whole again. A rotation near a tie
	// or a lossy translator may not, and then only whole gives a receiver value.
	patchable bool

	mu      sync.Mutex
	patches []patch // that lead to it
	bytes   []byte  // those of whole, and then those of each patch

	// These start the two slices. A history is far larger than a CPU's cache, so
	// each place that a state has in memory costs a miss.
	firstPatch [1]patch
	firstBytes [32]byte
}

// A patch is the way from one state to another.
type patch struct {
	from uint64      // the tick of the base
	body wire.Writer // with no Buf if the whole state must be sent, or is shorter
}

// body returns the shortest way to the newest state of e from that of tick base,
// which is 0 for none.
func (t *track[K, T]) body(e *entity[K, T], base uint64) (body *wire.Writer, isPatch bool) {
	to := e.newest()
	if base == 0 || !to.patchable {
		return &to.whole, false
	}
	to.mu.Lock()
	defer to.mu.Unlock()
	i := slices.IndexFunc(to.patches, func(p patch) bool { return p.from == base })
	if i < 0 {
		i, to.patches = len(to.patches), append(to.patches, patch{base, t.patch(e, base, to)})
	}
	if body = &to.patches[i].body; body.Buf == nil {
		return &to.whole, false
	}
	return body, true
}

func (t *track[K, T]) patch(e *entity[K, T], base uint64, to *state[T]) wire.Writer {
	i, found := slices.BinarySearchFunc(e.states, base, func(s *state[T], tick uint64) int { return cmp.Compare(s.tick, tick) })
	if !found || !e.states[i].patchable {
		return wire.Writer{}
	}
	scratch, _ := scratches.Get().(*[]byte)
	defer scratches.Put(scratch)
	body, ok := t.deltas.AppendPatch(&t.Binding.Binding, (*scratch)[:0], &e.states[i].value, &to.value)
	if *scratch = body.Buf; !ok || body.Mark().Bits() > to.whole.Mark().Bits() {
		return wire.Writer{}
	}
	to.bytes = append(to.bytes, body.Buf...)
	body.Buf = to.bytes[len(to.bytes)-len(body.Buf):]
	return body
}

// scratches are for patches, which need more room while they are written than after.
var scratches = sync.Pool{New: func() any { return new([]byte) }}
