package replica

import (
	"slices"
	"sync"

	"github.com/pkwire/pk/internal/wire"
)

// A patchCache has the patches that lead to the newest state of one entity, so that
// clients with the same baseline share one. Senders fill it in parallel.
type patchCache struct {
	mu      sync.Mutex
	patches []patch
	bytes   []byte // of their bodies

	// Most entities need one short patch, which then takes no allocation.
	inlinePatch [1]patch
	inlineBytes [16]byte
}

// A patch leads from a baseline to the newest state.
type patch struct {
	baseline uint64      // its tick
	body     wire.Writer // has no Buf if the whole state must be sent, or is shorter
}

// reset forgets the patches, once there is a newer state.
func (c *patchCache) reset() {
	if c.patches == nil {
		c.patches = c.inlinePatch[:]
		c.bytes = c.inlineBytes[:]
	}
	c.patches = c.patches[:0]
	c.bytes = c.bytes[:0]
}

// body returns the shortest encoding of the newest state of e, for a client that has
// the state of tick baseline. A baseline of 0 is none.
func (t *track[K, T]) body(e *entity[K, T], baseline uint64) (body *wire.Writer, isPatch bool) {
	if baseline == 0 {
		return &e.newest().whole, false
	}
	cache := &e.patches
	cache.mu.Lock()
	defer cache.mu.Unlock()
	i := slices.IndexFunc(cache.patches, func(p patch) bool { return p.baseline == baseline })
	if i < 0 {
		i = len(cache.patches)
		cache.patches = append(cache.patches, patch{baseline, t.encodePatch(e, baseline)})
	}
	body = &cache.patches[i].body
	if body.Buf == nil {
		return &e.newest().whole, false
	}
	return body, true
}

// encodePatch returns a zero Writer if there is no patch that is worth sending.
func (t *track[K, T]) encodePatch(e *entity[K, T], baseline uint64) wire.Writer {
	// Most baselines are recent, so the search starts at the newest state.
	i := len(e.states) - 1
	for i > 0 && e.states[i].tick > baseline {
		i--
	}
	from, to := e.states[i], e.newest()
	if from.tick != baseline || !from.patchable || !to.patchable {
		return wire.Writer{}
	}

	scratch, _ := patchBuffers.Get().(*[]byte)
	defer patchBuffers.Put(scratch)
	body, ok := t.coder.binding.AppendPatch((*scratch)[:0], &from.value, &to.value)
	*scratch = body.Buf
	if !ok || body.Mark().Bits() > to.whole.Mark().Bits() {
		return wire.Writer{}
	}
	cache := &e.patches
	start := len(cache.bytes)
	cache.bytes = append(cache.bytes, body.Buf...)
	body.Buf = cache.bytes[start:]
	return body
}

// patchBuffers are for patches, which need more room while they are written than after.
var patchBuffers = sync.Pool{New: func() any { return new([]byte) }}
