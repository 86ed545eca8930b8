package replica

import (
	"slices"
	"sync"

	"github.com/pkwire/pk/internal/wire"
)

// A state is one entity as it was for some ticks.
type state[T any] struct {
	whole wire.Writer // its message
	value T           // as a receiver decodes that

	// patchable reports whether value encodes to whole again. A rotation near a tie
	// or a lossy translator may not, and then only whole gives a receiver value.
	patchable bool

	bytes [16]byte // where whole starts out, which saves most states a place of their own
}

// A route is the patches that lead to the newest state of an entity. It lies within
// the history, since every sender that sees a change comes here.
type route struct {
	mu      sync.Mutex
	patches []patch
	bytes   []byte // of those

	firstPatch [1]patch
	firstBytes [16]byte
}

// reset forgets the patches, once there is a newer state.
func (r *route) reset() {
	if r.patches == nil {
		r.patches, r.bytes = r.firstPatch[:], r.firstBytes[:]
	}
	r.patches, r.bytes = r.patches[:0], r.bytes[:0]
}

// A patch is the way from one state to another.
type patch struct {
	from uint64      // the tick of the base
	body wire.Writer // with no Buf if the whole state must be sent, or is shorter
}

// body returns the shortest way to the newest state of e from that of tick base,
// which is 0 for none.
func (t *track[K, T]) body(e *entity[K, T], base uint64) (body *wire.Writer, isPatch bool) {
	if base == 0 {
		return &e.newest().whole, false
	}
	r := &e.route
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.patches, func(p patch) bool { return p.from == base })
	if i < 0 {
		i, r.patches = len(r.patches), append(r.patches, patch{base, t.patch(e, base)})
	}
	if body = &r.patches[i].body; body.Buf == nil {
		return &e.newest().whole, false
	}
	return body, true
}

func (t *track[K, T]) patch(e *entity[K, T], base uint64) wire.Writer {
	to, r := e.newest(), &e.route
	i := len(e.states) - 1
	for i > 0 && e.states[i].tick > base { // from the newest, since most bases are recent
		i--
	}
	if e.states[i].tick != base || !e.states[i].patchable || !to.patchable {
		return wire.Writer{}
	}
	scratch, _ := scratches.Get().(*[]byte)
	defer scratches.Put(scratch)
	body, ok := t.AppendPatch((*scratch)[:0], &e.states[i].value, &to.value)
	if *scratch = body.Buf; !ok || body.Mark().Bits() > to.whole.Mark().Bits() {
		return wire.Writer{}
	}
	r.bytes = append(r.bytes, body.Buf...)
	body.Buf = r.bytes[len(r.bytes)-len(body.Buf):]
	return body
}

// scratches are for patches, which need more room while they are written than after.
var scratches = sync.Pool{New: func() any { return new([]byte) }}
