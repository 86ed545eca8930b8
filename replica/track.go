package replica

import (
	"bytes"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/delta"
)

// A track is the world in one version. It is guarded by the world's lock.
type track[K comparable, T any] struct {
	coder   coder[K, T]
	divided *delta.Divided
	users   int

	// offered is the model that the world has for this version, or nil. It is read without the lock.
	offered atomic.Pointer[compiledModel]

	// keepsCodes is set if patches are made from codes, and is never cleared. Each new state
	// then has its codes read once, and not for every patch.
	keepsCodes atomic.Bool

	packers packerPool[K, T]

	tick     uint64 // of the last commit
	entities map[K]*entity[K, T]
	order    []*entity[K, T] // as in the last commit, which the next mostly repeats
	previous []*entity[K, T] // as in the commit before that
	changed  []*state[T]     // the states that the last commit made
	states   stateStore[T]

	// faults has the entities of the last commit that only this version could not encode.
	faults map[K]error

	// altered has the entities of the last commit whose keys change when they are sent.
	altered   []*entity[K, T]
	takenKeys map[K]struct{} // scratch for dropCollisions

	// comparesMemory reports that an entity whose memory has not changed need not be encoded.
	comparesMemory bool

	scratch, recoded []byte
}

// An entity is what a track has under one key. A world is far larger than a CPU's cache,
// so what senders read in every tick is kept apart from the details.
type entity[K comparable, T any] struct {
	tick   uint64 // of the newest state, or 0 if there is none
	newest *state[T]
	*details[K, T]
}

type details[K comparable, T any] struct {
	committed uint64 // the last tick that had the entity
	place     int    // in the order of that tick

	// input is the entity as the game last gave it. It is nil unless the track compares
	// memory, and the same input would again give the newest state and no error.
	input *T

	key        K
	wireKey    K    // the key as a receiver decodes it
	hasWireKey bool // it has had a state, even if that was dropped
	keyAltered bool // it has a state, and wireKey differs from key

	whole       body     // of the newest state
	inlineWhole [16]byte // holds a short message, to save an allocation
}

func newTrack[K comparable, T any](c coder[K, T]) *track[K, T] {
	t := &track[K, T]{
		coder: c, divided: c.binding.Divide(),
		entities: map[K]*entity[K, T]{}, faults: map[K]error{}, takenKeys: map[K]struct{}{},
		comparesMemory: c.migrating == nil && c.binding.DependsOnMemoryAlone(),
	}
	for form := range t.divided.Forms {
		if t.divided.DiffersByCodes(form) {
			t.wantCodes()
		}
	}
	return t
}

// wantCodes sets keepsCodes. Senders call it in parallel, so it stores only once.
func (t *track[K, T]) wantCodes() {
	if !t.keepsCodes.Load() {
		t.keepsCodes.Store(true)
	}
}

// commit returns the errors of entities. If fallback is not nil, it supplies the key
// for the error of an entity that is no case of its union in this version.
func (t *track[K, T]) commit(tick uint64, entities []T, fallback *coder[K, T]) (errs []error) {
	t.tick = tick
	t.previous, t.order = t.order, t.previous[:0]
	clear(t.changed)
	t.changed = t.changed[:0]
	t.states.expire(tick, len(t.entities))

	// Each entity is expected to follow the one that it followed in the last commit. That
	// saves a look-up, and one that comes or goes disturbs no other.
	place := 0
	for i := range entities {
		v := &entities[i]
		var expected *entity[K, T]
		if place < len(t.previous) && t.previous[place].committed != tick {
			expected = t.previous[place]
		}
		e := expected
		if e == nil || e.input == nil || !bind.SameMemory(e.input, v) {
			var err error
			e, err = t.commitOne(i, v, expected, fallback)
			if err != nil {
				errs = append(errs, err)
			}
			if e == nil {
				continue
			}
		}
		if e.committed != 0 {
			place = e.place + 1
		}
		e.committed = tick
		e.place = len(t.order)
		t.order = append(t.order, e)
	}
	t.dropAbsent()
	if fallback != nil && t.coder.migrating == nil {
		errs = append(errs, t.missingKeys(entities, fallback)...)
	}
	return t.dropCollisions(errs)
}

// commitOne encodes the entity at an index of the commit. It returns nil if that is left out.
func (t *track[K, T]) commitOne(index int, v *T, expected *entity[K, T], fallback *coder[K, T]) (e *entity[K, T], err error) {
	var key K
	var hasKey bool
	if t.coder.migrating == nil {
		key, hasKey = t.coder.key(v)
	} else {
		v, key, hasKey, err = t.migrateDown(v, fallback)
	}
	if !hasKey {
		return nil, t.keylessError(index, v, fallback)
	}
	e = expected
	if e == nil || e.key != key {
		e = t.findOrAdd(key)
	}
	if e.committed == t.tick {
		return nil, &KeyError[K]{key, ErrRepeated}
	}
	if err == nil {
		err = t.update(e, v)
	}
	if e.keyAltered {
		t.altered = append(t.altered, e)
	}
	switch {
	case err != nil:
		return e, &KeyError[K]{key, err}
	case !t.comparesMemory || e.keyAltered: // an altered key may collide in any commit
		return e, nil
	case e.input == nil:
		e.input = new(T)
	}
	*e.input = *v
	return e, nil
}

// dropAbsent forgets the entities that the last commit did not have.
func (t *track[K, T]) dropAbsent() {
	for i := 0; len(t.entities) > len(t.order) && i < len(t.previous); i++ {
		if e := t.previous[i]; e.committed != t.tick {
			t.dropStates(e)
			delete(t.entities, e.key)
		}
	}
	clear(t.previous)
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

func (t *track[K, T]) findOrAdd(key K) *entity[K, T] {
	e := t.entities[key]
	if e == nil {
		e = &entity[K, T]{details: &details[K, T]{key: key}}
		e.whole.data = e.inlineWhole[:0]
		t.entities[key] = e
	}
	return e
}

// update gives e a new state, unless *v encodes as its newest state does.
func (t *track[K, T]) update(e *entity[K, T], v *T) (err error) {
	binding := t.coder.binding
	// Most entities that get this far have changed if memory is compared, and have not
	// otherwise. Append is the quicker way to find that out.
	if !t.comparesMemory && e.tick != 0 {
		t.scratch, err = binding.Append(t.scratch[:0], v)
		if err != nil || bytes.Equal(t.scratch, e.whole.data) {
			return err
		}
	}
	whole, err := binding.AppendOpen(t.scratch[:0], v)
	t.scratch = whole.Buf
	if err != nil || e.tick != 0 && bytes.Equal(whole.Buf, e.whole.data) {
		return err
	}

	s := t.states.spareState()
	if err := binding.Unmarshal(whole.Buf, &s.value); err != nil {
		return err
	}
	if e.tick == 0 || t.coder.keyMayChange {
		if err := t.noteWireKey(e, s, whole.Buf); err != nil {
			return err
		}
	}
	t.recoded, err = binding.Append(t.recoded[:0], &s.value)
	s.patchable = err == nil && bytes.Equal(t.recoded, whole.Buf)
	if s.patchable && t.keepsCodes.Load() {
		form, codes := t.divided.Codes(s.codes, &s.value)
		s.form, s.codes = int32(form), codes
	}

	whole.Buf = append(e.whole.data[:0], whole.Buf...)
	e.whole = wholeBody(whole)
	s.wholeBits = uint32(e.whole.size())
	t.states.follow(e.newest, s, t.tick)
	e.newest = s
	e.tick = t.tick
	t.changed = append(t.changed, s)
	return nil
}

// noteWireKey finds the key by which receivers will know e. That key must never change, even
// while e has no state, since a sender that skips those ticks keeps e in its slot. s has been
// decoded from message.
func (t *track[K, T]) noteWireKey(e *entity[K, T], s *state[T], message []byte) error {
	wireKey, ok := t.coder.key(&s.value)
	if ok && e.tick == 0 && wireKey != e.key {
		// A user's code may put a new pointer in each key that it decodes.
		ok = t.decodesToKey(message, wireKey)
	}
	if !ok || e.hasWireKey && wireKey != e.wireKey {
		return fmt.Errorf("%w: a receiver would not find the same key in it", pk.ErrRange)
	}
	e.wireKey = wireKey
	e.hasWireKey = true
	e.keyAltered = wireKey != e.key
	return nil
}

func (t *track[K, T]) decodesToKey(message []byte, wanted K) bool {
	v := new(T)
	if t.coder.binding.Unmarshal(message, v) != nil {
		return false
	}
	key, ok := t.coder.key(v)
	return ok && key == wanted
}

// dropStates makes e invisible to senders.
func (t *track[K, T]) dropStates(e *entity[K, T]) {
	t.states.end(e.newest, t.tick)
	e.newest = nil
	e.tick = 0
	e.keyAltered = false
	e.input = nil
}
