package replica

import (
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
)

// A World is the server's entities, with the history that all clients share. It
// is safe for concurrent use, and its senders may run in parallel.
type World[K comparable, T any] struct {
	settings bind.Settings

	mu   sync.RWMutex
	tick uint64

	// tracks has the world's own version first, and then each other layout that a sender uses.
	tracks []*track[K, T]

	models  map[uint64]*compiledModel // that connections are offered, by fingerprint
	recent  []*compiledModel          // the last few that were compiled, for senders to share
	lessons []*lesson[K, T]           // one for each call of Learn that is still observing
}

// NewWorld returns an empty world. It takes options, and fails, as [pk.Compile]
// does, but its translators and unions must have been registered by now.
func NewWorld[K comparable, T any](opts ...pk.Option) (*World[K, T], error) {
	w := &World[K, T]{settings: bind.Resolve(opts), models: map[uint64]*compiledModel{}}
	// The world never leaves this track, so it stays first.
	if _, err := w.join(nil); err != nil {
		return nil, err
	}
	return w, nil
}

// Commit makes entities the whole of the world, for one more tick. It keeps
// what has changed, so the caller may go on changing them.
//
// The error joins a [*KeyError] for each entity that repeats an earlier key, or
// that cannot be encoded. A repeat is left out, and an entity that cannot be encoded
// stays as it was. The rest are committed. If only some client's version cannot
// encode an entity, that client's sender reports it, and Commit does not.
func (w *World[K, T]) Commit(entities []T) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tick++
	w.tracks = slices.DeleteFunc(w.tracks, func(t *track[K, T]) bool { return t.users == 0 })

	own := w.tracks[0]
	errs := own.commit(w.tick, entities, nil)
	for _, t := range w.tracks[1:] {
		t.keepFaults(t.commit(w.tick, entities, &own.coder), errs)
	}
	for _, l := range w.lessons {
		l.observe(w.tracks)
	}
	return errors.Join(errs...)
}

// join returns the track for a sender with the given options, which must later leave it.
func (w *World[K, T]) join(opts []pk.Option) (*track[K, T], error) {
	settings := bind.Extend(w.settings, opts)
	settings.Limits.Memory = math.MaxInt // a track decodes only what it has just encoded
	c, err := newCoder[K, T](settings)
	if err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	i := slices.IndexFunc(w.tracks, func(t *track[K, T]) bool { return t.coder.writesLike(&c) })
	if i < 0 {
		i = len(w.tracks)
		w.tracks = append(w.tracks, newTrack(c))
		w.tracks[i].offered.Store(w.models[c.binding.Fingerprint()])
	}
	w.tracks[i].users++
	return w.tracks[i], nil
}

// leave undoes a join. The next commit drops a track that has no users.
func (w *World[K, T]) leave(t *track[K, T]) {
	w.mu.Lock()
	defer w.mu.Unlock()
	t.users--
}
