package replica

import (
	"sync"
	"sync/atomic"

	"github.com/pkwire/pk/internal/wire"
)

// A patchCache has the patches that lead to the newest state of one entity, so that
// clients with the same baseline share one. Senders fill it in parallel.
type patchCache struct {
	// Most clients want the same patch, so the first is read without the lock. It is
	// written before firstBaseline, and stays unchanged until the next commit.
	firstBaseline atomic.Uint64
	first         wire.Writer

	mu     sync.Mutex
	others []patch
	bytes  []byte // of all the bodies

	inlineBytes [16]byte // holds a short patch, to save an allocation
}

// A patch leads from a baseline to the newest state.
type patch struct {
	baseline uint64 // its tick
	body     wire.Writer
}

// reset forgets the patches, once there is a newer state.
func (c *patchCache) reset() {
	if c.bytes == nil {
		c.bytes = c.inlineBytes[:]
	}
	if c.firstBaseline.Load() != 0 {
		c.firstBaseline.Store(0)
	}
	c.others = c.others[:0]
	c.bytes = c.bytes[:0]
}

// body returns the shortest encoding of the newest state of e, for a client that has
// the state of tick baseline. A baseline of 0 is none.
func (t *track[K, T]) body(e *entity[K, T], baseline uint64) (body *wire.Writer, isPatch bool) {
	if baseline != 0 {
		body = &e.patches.first
		if e.patches.firstBaseline.Load() != baseline {
			body = t.findOrEncodePatch(e, baseline)
		}
		if body.Buf != nil {
			return body, true
		}
	}
	return &e.newest().whole, false
}

func (t *track[K, T]) findOrEncodePatch(e *entity[K, T], baseline uint64) *wire.Writer {
	cache := &e.patches
	cache.mu.Lock()
	defer cache.mu.Unlock()
	switch cache.firstBaseline.Load() {
	case baseline: // another sender has just encoded it
		return &cache.first
	case 0:
		cache.first = t.encodePatch(e, baseline)
		cache.firstBaseline.Store(baseline)
		return &cache.first
	}
	for i := range cache.others {
		if cache.others[i].baseline == baseline {
			return &cache.others[i].body
		}
	}
	cache.others = append(cache.others, patch{baseline, t.encodePatch(e, baseline)})
	return &cache.others[len(cache.others)-1].body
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
