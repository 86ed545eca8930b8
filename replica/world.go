package replica

import (
	"bytes"
	"errors"
	"fmt"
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

	mu     sync.RWMutex
	tick   uint64
	tracks []*track[K, T] // one for each layout that a sender has asked for
}

// NewWorld returns an empty world. It takes options, and fails, as [pk.Compile]
// does, but its translators and unions must have been registered by now.
func NewWorld[K comparable, T any](opts ...pk.Option) (*World[K, T], error) {
	w := &World[K, T]{settings: bind.Resolve(opts)}
	if _, err := w.track(w.settings); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *World[K, T]) track(settings bind.Settings) (*track[K, T], error) {
	settings.Limits.Memory = math.MaxInt // it decodes only what it has just encoded
	c, err := newCoder[K, T](settings)
	if err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, t := range w.tracks {
		// Versions of one layout share a plan, and only a translator tells them apart.
		if t.Plan == c.Plan && (!c.Translates || t.Version == c.Version) {
			return t, nil
		}
	}
	t := &track[K, T]{coder: c, entities: map[K]*entity[K, T]{}}
	w.tracks = append(w.tracks, t)
	return t, nil
}

// Commit makes entities the whole of the world, for one more tick. It keeps
// what has changed, so the caller may go on changing them.
//
// The error joins a [*KeyError] for each entity that repeats an earlier key, and
// is left out, or that cannot be encoded, and stays as it was. The rest are committed.
func (w *World[K, T]) Commit(entities []T) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tick++
	var errs []error
	for _, t := range w.tracks {
		errs = t.commit(w.tick, entities, errs)
	}
	return errors.Join(errs...)
}

// A track is the world in one version.
type track[K comparable, T any] struct {
	coder[K, T]
	entities map[K]*entity[K, T]
	order    []*entity[K, T] // as in the last commit, which the next mostly repeats
	previous []*entity[K, T] // and in the one before
	spare    []*state[T]
	scratch  []byte
}

// An entity is the recent states under one key. A world's states are far larger than
// a CPU's cache, so what is looked at in every tick is kept apart from them.
type entity[K comparable, T any] struct {
	tick uint64 // of the newest state, or 0 for none; all that senders need if it has not changed
	*history[K, T]
}

type history[K comparable, T any] struct {
	key       K
	committed uint64     // the last tick that had it
	encoding  []byte     // of the newest state
	first     [16]byte   // where that starts out
	states    []dated[T] // oldest first; none once it has left the world
	route     route
}

// A dated is a state from one tick on.
type dated[T any] struct {
	tick uint64
	*state[T]
}

// commit appends the errors of entities to errs.
func (t *track[K, T]) commit(tick uint64, entities []T, errs []error) []error {
	t.previous, t.order = t.order, t.previous[:0]
	for i := range entities {
		key, ok := t.key(&entities[i])
		if !ok {
			errs = append(errs, fmt.Errorf("replica: %w: entity %d is nil, or is no case of its union in version %d", pk.ErrRange, i, t.Version))
			continue
		}
		e := t.find(key, len(t.order))
		if e.committed == tick {
			errs = append(errs, &KeyError[K]{key, ErrRepeated})
			continue
		}
		e.committed, t.order = tick, append(t.order, e)
		if err := t.update(e, tick, &entities[i]); err != nil {
			errs = append(errs, &KeyError[K]{key, err})
		}
	}
	for _, e := range t.previous {
		if e.committed != tick {
			t.retire(e, len(e.states))
			e.tick = 0
			delete(t.entities, e.key)
		}
	}
	clear(t.previous)
	return errs
}

func (t *track[K, T]) find(key K, place int) *entity[K, T] {
	if place < len(t.previous) && t.previous[place].key == key {
		return t.previous[place]
	}
	if t.entities[key] == nil {
		h := &history[K, T]{key: key}
		h.encoding, t.entities[key] = h.first[:0], &entity[K, T]{history: h}
	}
	return t.entities[key]
}

// update gives e a new state if *v does not encode as its last one.
func (t *track[K, T]) update(e *entity[K, T], tick uint64, v *T) (err error) {
	old := 0 // states that were replaced too long ago for a patch to need them
	for old+1 < len(e.states) && e.states[old+1].tick+window < tick {
		old++
	}
	t.retire(e, old)
	if t.scratch, err = t.Append(t.scratch[:0], v); err != nil || e.tick != 0 && bytes.Equal(t.scratch, e.encoding) {
		return err
	}
	s := t.newState()
	own := s.whole.Buf[:0]
	if s.whole, err = t.AppendOpen(t.scratch[:0], v); err == nil {
		s.whole.Buf = append(own, s.whole.Buf...)
		err = t.Unmarshal(s.whole.Buf, &s.value)
	}
	if err != nil {
		return err
	}
	t.scratch, err = t.Append(t.scratch[:0], &s.value)
	s.patchable = err == nil && bytes.Equal(t.scratch, s.whole.Buf)
	e.states, e.tick = append(e.states, dated[T]{tick, s}), tick
	e.encoding = append(e.encoding[:0], s.whole.Buf...)
	e.route.reset()
	return nil
}

func (t *track[K, T]) newState() *state[T] {
	last := len(t.spare) - 1
	if last < 0 {
		s := new(state[T])
		s.whole.Buf = s.bytes[:]
		return s
	}
	s := t.spare[last]
	t.spare[last], t.spare = nil, t.spare[:last]
	return s
}

// retire drops the oldest n states of e, and keeps their memory for later ones.
func (t *track[K, T]) retire(e *entity[K, T], n int) {
	if n > 0 {
		for _, old := range e.states[:min(n, max(window*len(t.entities)/8+window-len(t.spare), 0))] {
			t.spare = append(t.spare, old.state)
		}
		e.states = slices.Delete(e.states, 0, n)
	}
}

func (e *entity[K, T]) newest() *state[T] { return e.states[len(e.states)-1].state }
