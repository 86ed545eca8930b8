package replica

import (
	"math"
	"math/bits"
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
type slot[T any] struct {
	waited float64 // the sum of its priorities since it was last up to date
	held   bool    // the client has acknowledged the entity, and no removal has been sent since

	baseline holding[T] // what the client had at the acknowledged packet
	older    holding[T] // what it had before that

	lastSeq   uint64 // of the last packet with an entry for the slot, or 0
	removedAt uint64 // the last packet that removed it; no packet up to that gives it a baseline
}

// A watch is the part of a slot that is read in every tick. Most entities rest, and the
// rest of their slots then stays out of the CPU's cache.
type watch[K comparable, T any] struct {
	entity *entity[K, T] // nil if the slot is free
	sent   uint64        // the tick of the last state that was sent and is not known to be lost, removal, or 0
	place  int32         // in the game's list, when it was last visible
	key    K
}

// removal takes the place of a tick in a slot whose removal has been sent.
const removal = math.MaxUint64

// A slotTable has the slots of one client.
type slotTable[K comparable, T any] struct {
	// These are by number.
	slots    []slot[T]
	watches  []watch[K, T]
	wireKeys []K

	byWireKey map[K]int32
	firstFree int32 // no lower number is free

	used    slotSet
	visible slotSet // in this round
	stale   slotSet // visible, and not up to date

	order    []int32 // the slot of each entity that the game listed in this round, or noSlot
	previous []int32 // the same for the round before, which this one mostly repeats
	leaving  int     // slots whose removal has not been acknowledged

	// mostVisible is the size of the largest visible set so far. A client's limit on
	// entities must allow for that many, and may allow no more.
	mostVisible int
}

// A slotSet has a bit for each slot.
type slotSet []uint64

func (s slotSet) has(number int32) bool { return s[uint32(number)/64]>>(uint32(number)%64)&1 != 0 }
func (s slotSet) add(number int32)      { s[uint32(number)/64] |= 1 << (uint32(number) % 64) }
func (s slotSet) remove(number int32)   { s[uint32(number)/64] &^= 1 << (uint32(number) % 64) }

// addIf has no branch, which a CPU could not predict. So the loads for many slots can overlap.
func (s slotSet) addIf(number int32, condition bool) {
	var bit uint64
	if condition {
		bit = 1
	}
	s[uint32(number)/64] |= bit << (uint32(number) % 64)
}

// noSlot is the number of no slot.
const noSlot = -1

// markVisible starts a round, and finds the slots that are visible and those that are stale.
// It returns an error for each entity that is visible twice.
func (t *slotTable[K, T]) markVisible(visible []Interest[K], entities map[K]*entity[K, T]) (errs []error) {
	clear(t.visible)
	clear(t.stale)
	previous, order := t.order, slices.Grow(t.previous[:0], len(visible))[:len(visible)]
	t.previous, t.order = previous, order
	admitsNew := t.leaving <= spareLeaving+2*len(visible)

	// Each entity is expected to follow the one that it followed in the last round. That
	// saves two look-ups, and one that comes or goes disturbs no other.
	expected, count := previous, 0
	for place := 0; place < len(visible); place++ {
		run := t.markRun(visible[place:], expected, place)
		expected = expected[run:]
		count += run
		place += run
		if place == len(visible) {
			break
		}

		key := visible[place].Key
		order[place] = noSlot
		number := t.slotOf(entities[key], admitsNew)
		if number == noSlot {
			continue
		}
		if was := int(t.watches[number].place); was < len(previous) && previous[was] == number {
			expected = previous[was+1:]
		}
		if t.markRun(visible[place:], []int32{number}, place) == 0 {
			errs = append(errs, &KeyError[K]{key, ErrRepeated})
		} else {
			count++
		}
	}
	t.mostVisible = max(t.mostVisible, count)
	return errs
}

// markRun marks the entities from a place in the game's list on, for as long as they have the
// expected slots and are no repeats. It returns how many it has marked.
func (t *slotTable[K, T]) markRun(visible []Interest[K], expected []int32, place int) int {
	expected = expected[:min(len(expected), len(visible))]
	watches, order, isVisible, isStale := t.watches, t.order[place:], t.visible, t.stale
	for i, number := range expected {
		if number == noSlot || !watches[number].isOf(visible[i].Key) || isVisible.has(number) {
			return i
		}
		w := &watches[number]
		if int(w.place) != place+i { // a store that changes nothing would still cost a write to memory
			w.place = int32(place + i)
		}
		order[i] = number
		isVisible.add(number)
		isStale.addIf(number, w.sent != w.entity.tick)
	}
	return len(expected)
}

// addPriorities adds the priorities of this round to the slots that are stale. That is only
// needed if some must wait, since a slot's sum starts anew once it is sent.
func (t *slotTable[K, T]) addPriorities(visible []Interest[K]) {
	infinite := 0.0
	for place, number := range t.order {
		if number == noSlot || !t.stale.has(number) {
			continue
		}
		switch sl, priority := &t.slots[number], visible[place].Priority; {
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
}

// isOf reports whether w watches the entity that the world now has under key.
func (w *watch[K, T]) isOf(key K) bool { return w.key == key && w.entity != nil && w.entity.tick != 0 }

// appendDue appends the slots that are stale, or are in use and not visible, in rising order.
func (t *slotTable[K, T]) appendDue(due []int32) []int32 {
	for i, used := range t.used {
		for word := t.stale[i] | used&^t.visible[i]; word != 0; word &= word - 1 {
			due = append(due, int32(64*i+bits.TrailingZeros64(word)))
		}
	}
	return due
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

// slotOf returns the slot of e. It returns noSlot if e is nil or has no state, or if it
// would need a new slot and admitsNew is false.
func (t *slotTable[K, T]) slotOf(e *entity[K, T], admitsNew bool) int32 {
	if e == nil || e.tick == 0 {
		return noSlot
	}
	number, ok := t.byWireKey[e.wireKey]
	if !ok {
		if !admitsNew {
			return noSlot
		}
		number = t.add(e.wireKey)
	}
	t.watches[number].entity = e
	t.watches[number].key = e.key
	return number
}

// add returns a new slot with the lowest free number.
func (t *slotTable[K, T]) add(wireKey K) int32 {
	for int(t.firstFree) < len(t.slots) && t.used.has(t.firstFree) {
		t.firstFree++
	}
	number := t.firstFree
	if int(number) == len(t.slots) {
		t.grow()
	}
	t.used.add(number)
	t.wireKeys[number] = wireKey
	t.byWireKey[wireKey] = number
	return number
}

// grow adds one free slot at the end.
func (t *slotTable[K, T]) grow() {
	if len(t.slots) == 64*len(t.used) {
		t.used = append(t.used, 0)
		t.visible = append(t.visible, 0)
		t.stale = append(t.stale, 0)
	}
	t.slots = append(t.slots, slot[T]{})
	t.watches = append(t.watches, watch[K, T]{})
	t.wireKeys = append(t.wireKeys, *new(K))
}

// release frees a slot that the client does not have, and that the ledger no longer refers to.
func (t *slotTable[K, T]) release(number int32) {
	delete(t.byWireKey, t.wireKeys[number])
	t.used.remove(number)
	t.firstFree = min(t.firstFree, number)
	t.slots[number] = slot[T]{}
	t.watches[number] = watch[K, T]{}
}
