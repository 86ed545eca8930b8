package replica

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/wire"
)

// maxDepth is the most ticks for which a replaced state is kept: two seconds at 128 ticks.
const maxDepth = 255

// A track is the world in one version. It is guarded by the world's lock.
type track[K comparable, T any] struct {
	coder coder[K, T]
	users int

	entities map[K]*entity[K, T]
	order    []*entity[K, T] // as in the last commit, which the next mostly repeats
	previous []*entity[K, T] // as in the commit before that

	// faults has the entities of the last commit that only this version could not encode.
	faults map[K]error

	// altered has the entities of the last commit whose keys change when they are sent.
	altered   []*entity[K, T]
	takenKeys map[K]struct{} // scratch for dropCollisions

	// depth is the ticks for which a replaced state is kept as a baseline. It is
	// window, unless a sender has asked for more through wantedDepth.
	depth       uint64
	wantedDepth atomic.Uint64

	spare   []*state[T]
	scratch []byte
}

// An entity is the recent states under one key. A world's states are far larger than
// a CPU's cache, so the one field that senders read in every tick is kept apart from them.
type entity[K comparable, T any] struct {
	tick uint64 // of the newest state, or 0 if there is none
	*history[K, T]
}

type history[K comparable, T any] struct {
	key        K
	wireKey    K      // the key as a receiver decodes it
	keyAltered bool   // wireKey differs from key
	committed  uint64 // the last tick that had the entity

	encoding       []byte   // of the newest state
	inlineEncoding [16]byte // holds a short encoding, to save an allocation

	states  []datedState[T] // oldest first
	patches patchCache
}

// A state is one entity as it was for some ticks.
type state[T any] struct {
	whole wire.Writer // its message
	value T           // as a receiver decodes that message

	// patchable reports whether value encodes to whole again. A rotation near a tie
	// or a lossy translator may not, and then a patch could not give a receiver value.
	patchable bool

	inlineWhole [16]byte // holds a short message, to save an allocation
}

// A datedState is a state with the tick in which it began.
type datedState[T any] struct {
	tick uint64
	*state[T]
}

func (e *entity[K, T]) newest() *state[T] { return e.states[len(e.states)-1].state }

func newTrack[K comparable, T any](c coder[K, T]) *track[K, T] {
	return &track[K, T]{coder: c, entities: map[K]*entity[K, T]{}, faults: map[K]error{}, takenKeys: map[K]struct{}{}, depth: window}
}

// commit returns the errors of entities. If fallback is not nil, it supplies the key
// for the error of an entity that is no case of its union in this version.
func (t *track[K, T]) commit(tick uint64, entities []T, fallback *coder[K, T]) (errs []error) {
	t.previous, t.order = t.order, t.previous[:0]
	t.depth = max(window, t.depth-1, t.wantedDepth.Swap(0))
	for i := range entities {
		v := &entities[i]
		var key K
		var ok bool
		var migrationErr error
		if t.coder.migrating == nil {
			key, ok = t.coder.key(v)
		} else {
			v, key, ok, migrationErr = t.migrateDown(v, fallback)
		}
		if !ok {
			errs = append(errs, t.keylessError(i, v, fallback))
			continue
		}
		e := t.findOrAdd(key, len(t.order))
		if e.committed == tick {
			errs = append(errs, &KeyError[K]{key, ErrRepeated})
			continue
		}
		e.committed = tick
		t.order = append(t.order, e)
		err := migrationErr
		if err == nil {
			err = t.update(e, tick, v)
		}
		if err != nil {
			errs = append(errs, &KeyError[K]{key, err})
		}
		if e.keyAltered {
			t.altered = append(t.altered, e)
		}
	}
	for _, e := range t.previous {
		if e.committed != tick {
			t.dropStates(e)
			delete(t.entities, e.key)
		}
	}
	clear(t.previous)
	if fallback != nil && t.coder.migrating == nil {
		errs = append(errs, t.missingKeys(entities, fallback)...)
	}
	return t.dropCollisions(errs)
}

// missingKeys returns an error for each entity that this version knows only by another key, as
// when the key has moved to a new field and nothing fills in the old field. A sender that is
// given the game's key would otherwise find no entity, and report nothing.
func (t *track[K, T]) missingKeys(entities []T, own *coder[K, T]) (errs []error) {
	for i := range entities {
		key, hasKey := own.key(&entities[i])
		isInPlace := i < len(t.order) && t.order[i].key == key // which saves a map lookup
		if !hasKey || isInPlace || t.entities[key] != nil {
			continue
		}
		if other, ok := t.coder.key(&entities[i]); ok {
			errs = append(errs, &KeyError[K]{key, fmt.Errorf("%w: its key is %s there; fill in the old key with a migration", pk.ErrRange, formatKey(other))})
		}
	}
	return errs
}

// migrateDown returns *v as this version has it, or v itself with an error. The key is the
// one by which the game knows the entity, which the coder of the world's own version finds.
func (t *track[K, T]) migrateDown(v *T, own *coder[K, T]) (old *T, key K, hasKey bool, err error) {
	old, err = bind.Down(t.coder.migrating, v)
	if err != nil {
		old = v
	}
	if own != nil && own.migrating == nil {
		key, hasKey = own.key(v)
	}
	if !hasKey {
		key, hasKey = t.coder.key(old)
	}
	return old, key, hasKey, err
}

func (t *track[K, T]) keylessError(index int, v *T, fallback *coder[K, T]) error {
	if fallback != nil {
		if key, ok := fallback.key(v); ok {
			return &KeyError[K]{key, fmt.Errorf("%w: it is no case of its union", pk.ErrRange)}
		}
	}
	return fmt.Errorf("replica: %w: entity %d is nil, or is no case of its union in the world's version", pk.ErrRange, index)
}

// keepFaults keeps the errors of a commit for this track's senders, except for the
// entities that Commit reports itself.
func (t *track[K, T]) keepFaults(errs, reported []error) {
	clear(t.faults)
	if len(errs) == 0 {
		return
	}
	var fault *KeyError[K]
	for _, err := range errs {
		if errors.As(err, &fault) {
			t.faults[fault.Key] = fault.Err
		}
	}
	for _, err := range reported {
		if errors.As(err, &fault) {
			delete(t.faults, fault.Key)
		}
	}
}

// dropCollisions leaves out each entity whose key is sent as the key of another,
// since receivers would refuse the pair. A key that is sent unchanged always wins.
func (t *track[K, T]) dropCollisions(errs []error) []error {
	for _, e := range t.altered {
		owner := t.entities[e.wireKey]
		_, taken := t.takenKeys[e.wireKey]
		if taken || owner != nil && owner.tick != 0 && !owner.keyAltered {
			errs = append(errs, &KeyError[K]{e.key, fmt.Errorf("%w: it is sent as %s", ErrRepeated, formatKey(e.wireKey))})
			t.dropStates(e)
		}
		t.takenKeys[e.wireKey] = struct{}{}
	}
	clear(t.takenKeys)
	clear(t.altered)
	t.altered = t.altered[:0]
	return errs
}

// findOrAdd returns the entity of a key. It first tries the place that the entity
// would have had in the last commit, which saves a map lookup.
func (t *track[K, T]) findOrAdd(key K, place int) *entity[K, T] {
	if place < len(t.previous) && t.previous[place].key == key {
		return t.previous[place]
	}
	e := t.entities[key]
	if e == nil {
		e = &entity[K, T]{history: &history[K, T]{key: key}}
		e.encoding = e.inlineEncoding[:0]
		t.entities[key] = e
	}
	return e
}

// update gives e a new state, unless *v encodes as its newest state does.
func (t *track[K, T]) update(e *entity[K, T], tick uint64, v *T) (err error) {
	expired := 0
	for expired+1 < len(e.states) && e.states[expired+1].tick+t.depth < tick {
		expired++
	}
	if expired > 0 {
		t.retire(e, expired)
	}

	t.scratch, err = t.coder.binding.Append(t.scratch[:0], v)
	if err != nil {
		return err
	}
	if e.tick != 0 && bytes.Equal(t.scratch, e.encoding) {
		return nil
	}
	s, err := t.newState(v)
	if err != nil {
		return err
	}
	if e.tick == 0 || t.coder.keyMayChange {
		if err := t.noteWireKey(e, s); err != nil {
			return err
		}
	}
	e.states = append(e.states, datedState[T]{tick, s})
	e.tick = tick
	e.encoding = append(e.encoding[:0], s.whole.Buf...)
	e.patches.reset()
	return nil
}

// noteWireKey finds the key by which receivers will know e. That key must never change.
func (t *track[K, T]) noteWireKey(e *entity[K, T], s *state[T]) error {
	wireKey, ok := t.coder.key(&s.value)
	if !ok || e.tick != 0 && wireKey != e.wireKey {
		return fmt.Errorf("%w: a receiver would not find the same key in it", pk.ErrRange)
	}
	e.wireKey = wireKey
	e.keyAltered = wireKey != e.key
	return nil
}

// newState encodes *v, and decodes it again to get the value that receivers will hold.
func (t *track[K, T]) newState(v *T) (*state[T], error) {
	binding := t.coder.binding
	whole, err := binding.AppendOpen(t.scratch[:0], v)
	if err != nil {
		return nil, err
	}
	s := t.spareState()
	whole.Buf = append(s.whole.Buf[:0], whole.Buf...)
	s.whole = whole
	if err := binding.Unmarshal(whole.Buf, &s.value); err != nil {
		return nil, err
	}
	t.scratch, err = binding.Append(t.scratch[:0], &s.value)
	s.patchable = err == nil && bytes.Equal(t.scratch, whole.Buf)
	return s, nil
}

func (t *track[K, T]) spareState() *state[T] {
	last := len(t.spare) - 1
	if last < 0 {
		s := new(state[T])
		s.whole.Buf = s.inlineWhole[:]
		return s
	}
	s := t.spare[last]
	t.spare[last] = nil
	t.spare = t.spare[:last]
	return s
}

// dropStates makes e invisible to senders.
func (t *track[K, T]) dropStates(e *entity[K, T]) {
	t.retire(e, len(e.states))
	e.tick = 0
	e.keyAltered = false
}

// retire drops the oldest count states of e. It keeps their memory for later states,
// up to an eighth of what the whole history can take.
func (t *track[K, T]) retire(e *entity[K, T], count int) {
	room := max(window*len(t.entities)/8+window-len(t.spare), 0)
	for _, old := range e.states[:min(count, room)] {
		t.spare = append(t.spare, old.state)
	}
	e.states = slices.Delete(e.states, 0, count)
}

// wantDepth asks that replaced states be kept for so many ticks. Senders call it in parallel.
func (t *track[K, T]) wantDepth(ticks uint64) {
	ticks = min(ticks, maxDepth)
	for {
		wanted := t.wantedDepth.Load()
		if ticks <= max(wanted, window) || t.wantedDepth.CompareAndSwap(wanted, ticks) {
			return
		}
	}
}
