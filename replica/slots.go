package replica

import (
	"math"
	"slices"
)

// An Interest is an entity that a client can see.
type Interest[K comparable] struct {
	Key K

	// Priority adds up for each packet that has no room for the entity's change,
	// and the greatest sums go first. A priority below 0.001, or NaN, counts as 0.001.
	// +Inf counts as a thousand times the greatest finite priority.
	Priority float32
}

const (
	minPriority    = 0.001
	infiniteFactor = 1000

	// spareLeaving is how many unacknowledged removals are allowed, beyond twice the
	// visible entities, before the client gets no new entities. It bounds the memory
	// that a client costs which acknowledges nothing.
	spareLeaving = 1024
)

// A slot is the number by which one client knows an entity, and what the client has of it.
type slot[K comparable, T any] struct {
	entity *entity[K, T]
	seen   uint64  // the last round in which it was visible
	waited float64 // the sum of its priorities since it was last up to date
	number int32
	held   bool // the client has acknowledged the entity, and no removal has been sent since
	key    K

	baseline  uint64 // the tick of the state that the client had at the acknowledged packet, or 0
	sent      uint64 // the tick of the last state that was sent and is not known to be lost, removal, or 0
	lastSeq   uint64 // of the last packet with an entry for the slot, or 0
	removedAt uint64 // the last packet that removed it; no packet up to that gives it a baseline
}

// removal takes the place of a tick in an entry that removes its entity.
const removal = math.MaxUint64

// A slotTable has the slots of one client.
type slotTable[K comparable, T any] struct {
	byWireKey map[K]*slot[K, T]
	byNumber  []*slot[K, T] // nil where a number is free
	wireKeys  []K           // by number; kept apart so that a slot fits one cache line
	firstFree int           // no lower number is free

	round   uint64        // counts the calls of markVisible
	visible []*slot[K, T] // as in the last round, which the next mostly repeats
	leaving int           // slots whose removal has not been acknowledged

	// mostVisible is the size of the largest visible set so far. A client's limit on
	// entities must allow for that many, and may allow no more.
	mostVisible int

	released []*slot[K, T]
	unused   []slot[K, T] // the rest of the last block
}

// markVisible starts a round, and marks the slots of the visible entities. It returns
// an error for each entity that is visible twice.
func (t *slotTable[K, T]) markVisible(visible []Interest[K], entities map[K]*entity[K, T]) (errs []error) {
	t.round++
	if extra := len(visible) - len(t.visible); extra > 0 {
		t.visible = slices.Grow(t.visible, extra)
	}
	t.visible = t.visible[:len(visible)]
	admitsNew := t.leaving <= spareLeaving+2*len(visible)

	count, infinite := 0, 0.0
	for i, interest := range visible {
		sl := t.visible[i]
		isCached := sl != nil && sl.entity != nil && sl.key == interest.Key && sl.entity.tick != 0
		if !isCached {
			sl = t.slotOf(entities[interest.Key], admitsNew)
			if sl == nil {
				continue
			}
			t.visible[i] = sl
		}
		if sl.seen == t.round {
			errs = append(errs, &KeyError[K]{sl.key, ErrRepeated})
			continue
		}
		sl.seen = t.round
		count++

		switch priority := interest.Priority; {
		case priority > math.MaxFloat32:
			// Infinite sums would all tie, and the same entities would win each time.
			if infinite == 0 {
				infinite = infiniteFactor * greatestFinite(visible)
			}
			sl.waited += infinite
		case priority >= minPriority:
			sl.waited += float64(priority)
		default:
			sl.waited += minPriority
		}
	}
	t.mostVisible = max(t.mostVisible, count)
	return errs
}

func greatestFinite[K comparable](visible []Interest[K]) float64 {
	greatest := float32(minPriority)
	for _, interest := range visible {
		if interest.Priority > greatest && interest.Priority <= math.MaxFloat32 {
			greatest = interest.Priority
		}
	}
	return float64(greatest)
}

// slotOf returns the slot of e. It returns nil if e is nil or has no state, or if it
// would need a new slot and admitsNew is false.
func (t *slotTable[K, T]) slotOf(e *entity[K, T], admitsNew bool) *slot[K, T] {
	if e == nil || e.tick == 0 {
		return nil
	}
	sl := t.byWireKey[e.wireKey]
	if sl == nil {
		if !admitsNew {
			return nil
		}
		sl = t.add(e.wireKey)
	}
	sl.entity = e
	sl.key = e.key
	return sl
}

// add returns a new slot with the lowest free number.
func (t *slotTable[K, T]) add(wireKey K) *slot[K, T] {
	for t.firstFree < len(t.byNumber) && t.byNumber[t.firstFree] != nil {
		t.firstFree++
	}
	if t.firstFree == len(t.byNumber) {
		t.byNumber = append(t.byNumber, nil)
	}
	sl := t.allocate()
	if t.firstFree == len(t.wireKeys) {
		t.wireKeys = append(t.wireKeys, wireKey)
	}
	t.wireKeys[t.firstFree] = wireKey
	sl.number = int32(t.firstFree)
	t.byNumber[sl.number] = sl
	t.byWireKey[wireKey] = sl
	return sl
}

// allocate takes slots from blocks, so that slots which are walked together lie together.
func (t *slotTable[K, T]) allocate() *slot[K, T] {
	if last := len(t.released) - 1; last >= 0 {
		sl := t.released[last]
		t.released = t.released[:last]
		return sl
	}
	if len(t.unused) == 0 {
		t.unused = make([]slot[K, T], min(max(len(t.byNumber), 8), 256))
	}
	sl := &t.unused[0]
	t.unused = t.unused[1:]
	return sl
}

// release frees a slot that the client does not have, and that the ledger no longer refers to.
func (t *slotTable[K, T]) release(sl *slot[K, T]) {
	delete(t.byWireKey, t.wireKeys[sl.number])
	t.byNumber[sl.number] = nil
	t.firstFree = min(t.firstFree, int(sl.number))
	for len(t.byNumber) > 0 && t.byNumber[len(t.byNumber)-1] == nil {
		t.byNumber = t.byNumber[:len(t.byNumber)-1]
	}
	*sl = slot[K, T]{}
	t.released = append(t.released, sl)
}
