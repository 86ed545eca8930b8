package replica

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/wire"
)

// An Interest is an entity that a client can see.
type Interest[K comparable] struct {
	Key K

	// Priority adds up for each packet that has no room for the entity's change,
	// and the greatest sums go first. One below 0.001 counts as that.
	Priority float32
}

const minPriority = 0.001

// A Sender makes the packets for one receiver, and lasts no longer than that
// does. It is safe for concurrent use.
type Sender[K comparable, T any] struct {
	world *World[K, T]
	track *track[K, T]
	id    uint32

	mu      sync.Mutex
	byKey   map[K]*slot[K, T]
	slots   []*slot[K, T] // by number; nil where one is free
	free    int           // no lower number is
	spare   []*slot[K, T]
	block   []slot[K, T]  // that have never been used
	visible []*slot[K, T] // as in the last call of Next, which the next mostly repeats
	leaving int           // slots whose removal has not been acknowledged
	calls   uint64        // of Next
	ledger[K, T]
	packer[K, T]
}

// A slot is the number by which one client knows an entity, and what it has of it.
type slot[K comparable, T any] struct {
	entity *entity[K, T]
	seen   uint64 // the last call of Next in which it was visible
	waited float64
	number int32
	key    K

	base    uint64 // the tick of the state that the receiver had at the acknowledged packet, or 0
	sent    uint64 // the tick of the last state that was sent and is not known to be lost, or 0
	lastSeq uint64 // of the last packet with an entry for it
	floor   uint64 // no packet up to this gives it a base
}

// removal stands for a tick in an entry that removes its entity.
const removal = math.MaxUint64

// noBody is that of a removal.
var noBody wire.Writer

// NewSender returns a sender of the world. Without options it has the world's.
// One of a version that no earlier sender had sees the world from the next commit on.
func (w *World[K, T]) NewSender(opts ...pk.Option) (*Sender[K, T], error) {
	t, err := w.track(bind.Extend(w.settings, opts))
	if err != nil {
		return nil, err
	}
	return &Sender[K, T]{world: w, track: t, id: 1 + rand.Uint32N(math.MaxUint32), byKey: map[K]*slot[K, T]{}}, nil
}

// MinBudget is the least budget, in bytes, that leaves room for a packet with no entity.
const MinBudget = 16

// Next returns the packet that brings the client nearer to the visible entities
// as they were last committed. A key that the world lacks is not visible. The
// packet's message takes budget bytes at most, and its Data is valid until the
// next call.
//
// The error joins a [*KeyError] for each entity that is too large, or visible
// twice. The packet is good all the same, unless budget is below [MinBudget].
func (s *Sender[K, T]) Next(visible []Interest[K], budget int) (Packet[T], error) {
	if budget < MinBudget {
		return Packet[T]{}, fmt.Errorf("replica: %w: a budget of %d bytes is less than the least, %d", pk.ErrRange, budget, MinBudget)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.world.mu.RLock()
	defer s.world.mu.RUnlock()

	p := Packet[T]{Sender: s.id, Tick: uint32(s.world.tick)}
	flight := s.open()
	if p.Seq = uint32(s.seq & seqMask); s.acked > 0 && s.seq-s.acked <= window {
		p.Back = uint8(s.seq - s.acked)
	}
	errs := s.look(visible)
	s.gather(p.Back > 0)
	errs = s.pack(dataRoom(budget, p.Tick), errs)
	for _, e := range s.entries {
		sl := e.slot
		*flight = append(*flight, record[K, T]{sl, e.tick})
		if sl.sent, sl.lastSeq, sl.waited = e.tick, s.seq, 0; e.tick == removal {
			sl.base, sl.floor = 0, s.seq
		}
	}
	p.Data = s.weaver.data
	return p, errors.Join(errs...)
}

// look marks the slots that are visible.
func (s *Sender[K, T]) look(visible []Interest[K]) (errs []error) {
	s.calls++
	s.visible = slices.Grow(s.visible[:min(len(s.visible), len(visible))], max(len(visible)-len(s.visible), 0))[:len(visible)]
	// A client that confirms no removal gets no new entities, so its slots are bounded.
	admits := s.leaving <= 1024+2*len(visible)
	for i, interest := range visible {
		sl := s.visible[i]
		if sl == nil || sl.entity == nil || sl.key != interest.Key || sl.entity.tick == 0 {
			if sl = s.find(interest.Key, admits); sl == nil {
				continue
			}
			s.visible[i] = sl
		}
		if sl.seen == s.calls {
			errs = append(errs, &KeyError[K]{sl.key, ErrRepeated})
			continue
		}
		if sl.seen = s.calls; interest.Priority >= minPriority {
			sl.waited += float64(interest.Priority)
		} else {
			sl.waited += minPriority
		}
	}
	return errs
}

// find returns the slot of an entity that is in the world, or nil.
func (s *Sender[K, T]) find(key K, admits bool) *slot[K, T] {
	e, sl := s.track.entities[key], s.byKey[key]
	if e == nil || e.tick == 0 || sl == nil && !admits {
		return nil
	}
	if sl == nil {
		for s.free < len(s.slots) && s.slots[s.free] != nil {
			s.free++
		}
		if s.free == len(s.slots) {
			s.slots = append(s.slots, nil)
		}
		if last := len(s.spare) - 1; last >= 0 {
			sl, s.spare = s.spare[last], s.spare[:last]
		} else {
			sl = s.newSlot()
		}
		sl.key, sl.number = key, int32(s.free)
		s.slots[s.free], s.byKey[key] = sl, sl
	}
	sl.entity = e
	return sl
}

// newSlot takes one from a block, so that those that are walked together lie together.
func (s *Sender[K, T]) newSlot() (sl *slot[K, T]) {
	if len(s.block) == 0 {
		s.block = make([]slot[K, T], min(max(len(s.slots), 8), 256))
	}
	sl, s.block = &s.block[0], s.block[1:]
	return sl
}

// release frees a slot that the receiver does not have, and that is in no packet on its way.
func (s *Sender[K, T]) release(sl *slot[K, T]) {
	delete(s.byKey, sl.key)
	s.slots[sl.number], s.free = nil, min(s.free, int(sl.number))
	for len(s.slots) > 0 && s.slots[len(s.slots)-1] == nil {
		s.slots = s.slots[:len(s.slots)-1]
	}
	*sl = slot[K, T]{}
	s.spare = append(s.spare, sl)
}

// gather makes an entry of each slot that the client is not up to date with.
func (s *Sender[K, T]) gather(mayPatch bool) {
	s.entries, s.leaving = s.entries[:0], 0
	for i := 0; i < len(s.slots); i++ {
		switch sl := s.slots[i]; {
		case sl == nil:
		case sl.seen != s.calls && sl.lastSeq == 0:
			s.release(sl)
		case sl.seen != s.calls:
			if s.leaving++; sl.sent != removal {
				s.entries = append(s.entries, entry[K, T]{slot: sl, tick: removal, body: &noBody})
			}
		case sl.sent == sl.entity.tick:
			sl.waited = 0
		default:
			e, base := entry[K, T]{slot: sl, tick: sl.entity.tick}, sl.base
			if !mayPatch {
				base = 0
			}
			e.body, e.isPatch = s.track.body(sl.entity, base)
			s.entries = append(s.entries, e)
		}
	}
}
