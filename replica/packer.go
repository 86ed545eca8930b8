package replica

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/pkwire/pk/internal/learn"
	"github.com/pkwire/pk/internal/weave"
	"github.com/pkwire/pk/internal/wire"
)

// A packer chooses the entries of a packet, and writes them.
type packer[K comparable, T any] struct {
	entries []entry // by rising slot number
	seating seating // before any of the entries
	patches patchMaker[K, T]
	writer  packetWriter

	// These are scratch.
	due              []int32
	routes           []route[T] // by entry
	removalsInFlight []int32
	ranking          []ranked
	chosen           []entry
}

// A packerPool lends a track's packers to its senders. A packer that many senders use in turn
// stays in the CPU's cache. A sync.Pool would drop packers, and growing them again allocates.
type packerPool[K comparable, T any] struct {
	mu   sync.Mutex
	idle []*packer[K, T]
}

func (t *track[K, T]) borrowPacker() *packer[K, T] {
	pool := &t.packers
	pool.mu.Lock()
	defer pool.mu.Unlock()
	last := len(pool.idle) - 1
	if last < 0 {
		return &packer[K, T]{patches: patchMaker[K, T]{track: t}}
	}
	p := pool.idle[last]
	pool.idle = pool.idle[:last]
	return p
}

func (t *track[K, T]) returnPacker(p *packer[K, T]) {
	pool := &t.packers
	pool.mu.Lock()
	defer pool.mu.Unlock()
	pool.idle = append(pool.idle, p)
}

// An entry is the change of one slot.
type entry struct {
	body *body
	slot int32
	rank int32 // among the entries that are taken, from 1; 0 if it is not taken
	kind entryKind
}

// An entryKind is what an entry may do to the number of entities at the client.
type entryKind uint8

const (
	change          entryKind = iota // of an entity that the client holds
	firstArrival                     // of an entity that has never been sent
	repeatedArrival                  // of an entity that the client may or may not hold
	certainRemoval                   // of an entity that the client holds
	possibleRemoval                  // of an entity that the client may or may not hold
	repeatedRemoval                  // a possibleRemoval that is already on its way
)

// A seating keeps the client from ever holding more entities than the largest visible
// set, whichever packets are lost. Otherwise one lost removal would pass its limit.
type seating struct {
	vacancies   int // the largest visible set, less all that the client may hold
	netRemovals int // entities that are certainly removed, less those that may be added
	hasArrivals bool
}

// after returns the seating with one more entry in the packet.
func (s seating) after(kind entryKind) seating {
	switch kind {
	case change:
	case firstArrival:
		s.vacancies--
		fallthrough
	case repeatedArrival:
		s.netRemovals--
		s.hasArrivals = true
	case certainRemoval:
		s.netRemovals++
		fallthrough
	case possibleRemoval, repeatedRemoval:
		s.vacancies++
	}
	return s
}

// isSafe reports whether the packet has room for its arrivals, or else cannot raise the count.
func (s seating) isSafe() bool { return !s.hasArrivals || s.vacancies >= 0 || s.netRemovals >= 0 }

type ranked struct {
	urgency float64
	index   int // in entries
}

// noBody is the body of a removal.
var noBody = body{lead: learn.Removal}

// dataRoom returns the longest Data of a packet whose message takes budget bytes.
func dataRoom(budget int, tick uint32) int {
	const fixed = 4 + 3 + 1 // Sender, Seq, and Back with Coding
	room := budget - fixed - int(wire.Count.Size(uint64(tick))/8)
	return room - int(wire.Count.Size(uint64(room))/8)
}

// gather makes an entry for each slot that the client is not up to date with, and
// returns the seating that a packet with all those entries would have.
func (p *packer[K, T]) gather(slots *slotTable[K, T]) (all seating) {
	p.entries = p.entries[:0]
	p.removalsInFlight = p.removalsInFlight[:0]
	slots.leaving = 0
	p.due = slots.appendDue(p.due[:0])
	for _, number := range p.due {
		switch sl := &slots.slots[number]; {
		case slots.stale.has(number):
			kind := change
			if !sl.held {
				kind = sl.arrivalKind()
				all = all.after(kind)
			}
			p.entries = append(p.entries, entry{slot: number, kind: kind})
		case sl.lastSeq == 0: // the client has never heard of it
			slots.release(number)
		case slots.watches[number].sent == removal:
			slots.leaving++
			p.removalsInFlight = append(p.removalsInFlight, number)
		default:
			slots.leaving++
			all = all.after(sl.removalKind())
			p.entries = append(p.entries, entry{body: &noBody, slot: number, kind: sl.removalKind()})
		}
	}

	// The client may hold the entity of every slot but the first arrivals.
	mayHold := len(slots.byWireKey)
	if all.hasArrivals {
		for i := range p.entries {
			if p.entries[i].kind == firstArrival {
				mayHold--
			}
		}
	}
	p.seating = seating{vacancies: slots.mostVisible - mayHold}
	all.vacancies += p.seating.vacancies
	return all
}

// findBodies gives a body to each entry that is no removal.
func (p *packer[K, T]) findBodies(slots *slotTable[K, T], mayPatch bool) {
	// Most states are not in the CPU's cache. In a short loop of their own, many are fetched at once.
	p.routes = slices.Grow(p.routes[:0], len(p.entries))[:len(p.entries)]
	clear(p.routes)
	for i := 0; mayPatch && i < len(p.entries); i++ {
		if e := &p.entries[i]; e.body != &noBody {
			p.routes[i].find(&slots.slots[e.slot], slots.watches[e.slot].entity.newest, p.patches.track.tick, p.writer.model != nil)
		}
	}
	for i := range p.entries {
		if e := &p.entries[i]; e.body != &noBody {
			e.body = p.patches.body(slots.watches[e.slot].entity, &p.routes[i], p.writer.model)
		}
	}
}

func (sl *slot[T]) arrivalKind() entryKind {
	if sl.lastSeq == 0 {
		return firstArrival
	}
	return repeatedArrival
}

func (sl *slot[T]) removalKind() entryKind {
	if sl.held {
		return certainRemoval
	}
	return possibleRemoval
}

// repeatRemovals makes vacancies by repeating removals that are on their way. If that
// would take more than room bytes, the arrivals wait instead.
func (p *packer[K, T]) repeatRemovals(all seating, room int) seating {
	count := min(-all.vacancies, len(p.removalsInFlight))
	repeats := p.removalsInFlight[:count]
	bits, nextSlot := 0, int32(0)
	for _, number := range repeats {
		bits += weave.CountBits(int(number-nextSlot)) + p.writer.bitsOf(&noBody)
		nextSlot = number + 1
	}
	if bits/8 > room {
		return all
	}
	// Both lists are in the order of their slots. They are merged from the back, in place.
	unmoved := len(p.entries)
	p.entries = slices.Grow(p.entries, count)[:unmoved+count]
	for len(repeats) > 0 {
		place, repeat := unmoved+len(repeats)-1, repeats[len(repeats)-1]
		if unmoved > 0 && p.entries[unmoved-1].slot > repeat {
			p.entries[place] = p.entries[unmoved-1]
			unmoved--
		} else {
			p.entries[place] = entry{body: &noBody, slot: repeat, kind: repeatedRemoval}
			repeats = repeats[:len(repeats)-1]
		}
	}
	all.vacancies += count
	return all
}

// A space is the bytes that the data of a packet may take.
type space struct {
	alone     int // if it has only one entry
	shared    int // if it has more
	allowance int // what the link has room for; only removals and one entity may pass it
}

// needsOrdinaryCoding reports whether an entry might fit a packet of its own only with no model.
func (p *packer[K, T]) needsOrdinaryCoding(room space) bool {
	for _, e := range p.entries {
		// The first test is quick, and rules out nearly all.
		if len(e.body.data)+maxSlotBytes+maxModelOverhead > room.alone {
			if size := p.writer.sizeAlone(e); size > room.alone && size <= room.alone+maxModelOverhead {
				return true
			}
		}
	}
	return room.shared < maxModelOverhead
}

// pack writes the most urgent entries, and keeps only those. all is the result of gather.
// pack returns how many entries must wait, and an error for each entity that can never fit.
func (p *packer[K, T]) pack(slots *slotTable[K, T], visible []Interest[K], all seating, room space) (waiting int, errs []error) {
	wanted, size := len(p.entries), min(room.shared, room.allowance)
	if !all.isSafe() {
		all = p.repeatRemovals(all, size-size/4)
	}
	bodyBits := 0
	for i := range p.entries {
		bodyBits += p.entries[i].body.size()
	}
	if all.isSafe() && bodyBits/8 <= size && p.writer.write(p.entries) <= size {
		return 0, nil
	}

	slots.addPriorities(visible)
	errs = p.rank(slots, room.alone)
	taken := 0
	if room.allowance > 0 {
		taken = p.choose(room.shared, size)
	}
	// The choice guesses at the gaps between slots, so it may be a little too long.
	for {
		p.chosen = p.chosen[:0]
		for _, e := range p.entries {
			if e.rank > 0 && int(e.rank) <= taken {
				p.chosen = append(p.chosen, e)
			}
		}
		written := p.writer.write(p.chosen)
		if written <= room.shared || taken <= 1 {
			break
		}
		taken = max(taken-1-taken*(written-room.shared)/written, 1)
	}
	p.entries, p.chosen = p.chosen, p.entries

	waiting = wanted - len(errs)
	for i := range p.entries {
		if p.entries[i].kind != repeatedRemoval {
			waiting--
		}
	}
	return waiting, errs
}

// rank sorts the entries by urgency: removals, and then the entities that have waited
// most. It leaves out each entity that would not fit room alone, and returns its error.
func (p *packer[K, T]) rank(slots *slotTable[K, T], room int) (errs []error) {
	p.ranking = p.ranking[:0]
	for i := range p.entries {
		e := &p.entries[i]
		if size := p.writer.sizeAlone(*e); size > room {
			errs = append(errs, &KeyError[K]{slots.watches[e.slot].key, fmt.Errorf("%w: it takes %d bytes, and there is room for %d", ErrTooLarge, size, room)})
			continue
		}
		urgency := slots.slots[e.slot].waited
		if e.kind == repeatedRemoval {
			urgency = math.MaxFloat64
		} else if e.body == &noBody {
			urgency = math.Inf(1)
		}
		p.ranking = append(p.ranking, ranked{urgency, i})
	}
	slices.SortFunc(p.ranking, compareRanked)
	return errs
}

// compareRanked puts the more urgent first, and otherwise keeps the order of the slots.
func compareRanked(a, b ranked) int {
	switch {
	case a.urgency > b.urgency:
		return -1
	case a.urgency < b.urgency:
		return 1
	default:
		return a.index - b.index
	}
}

// choose gives a rank to each entry that seems to fit size bytes, and returns how many
// there are. Removals and the most urgent entity need only fit room, so that an entity
// which is larger than size does not starve. Any prefix of the choice is safe to send.
func (p *packer[K, T]) choose(room, size int) (taken int) {
	if len(p.ranking) == 0 {
		return 0
	}
	total := 0
	for _, r := range p.ranking {
		total += len(p.entries[r.index].body.data) + 1
	}
	expected := max(1, min(len(p.ranking), int(int64(len(p.ranking))*int64(size)/int64(total))))
	usualGap := int(p.entries[len(p.entries)-1].slot) / expected
	gapBits := weave.CountBits(usualGap)

	seats, usedBits, hasEntity := p.seating, p.writer.headBits(), false
	for _, r := range p.ranking {
		e := &p.entries[r.index]
		limit := room
		if hasEntity {
			limit = size
		}
		bits := gapBits + p.writer.bitsOf(e.body)
		fits := (usedBits+bits+7)/8 <= limit || taken == 0
		if !fits {
			continue
		}
		next := seats.after(e.kind)
		if !next.isSafe() {
			continue
		}
		seats = next
		usedBits += bits
		hasEntity = e.body != &noBody
		taken++
		e.rank = int32(taken)
	}
	return taken
}
