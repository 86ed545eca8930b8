package replica

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/congestion"
	"github.com/pkwire/pk/internal/learn"
	"github.com/pkwire/pk/pipe"
)

// A Sender makes the packets for one receiver, and lasts no longer than that
// receiver does. It is safe for concurrent use.
type Sender[K comparable, T any] struct {
	options []pk.Option

	mu      sync.Mutex
	world   *World[K, T]
	track   *track[K, T] // nil once the sender is closed
	version int          // of the receiver

	model *compiledModel // that the receiver is known to have, or nil

	// These start anew with each restart.
	id         uint32
	slots      slotTable[K, T]
	ledger     ledger[K, T]
	modelSince uint64 // the last packet before the model changed
	doubtSince uint64 // the last packet before an acknowledgement of another sender came

	packer     *packer[K, T] // borrowed while a packet is made
	data       []byte        // of the last packet
	congestion congestion.Controller
	rival      rival

	tick      uint64 // of the world, at the last packet
	ackedTick uint64 // of the world, at the newest acknowledged packet
	tripTicks uint64 // how old that packet was when it was acknowledged
	waiting   int
	unencoded int
}

// A rival is another sender whose packet the receiver has applied last. If the first
// packets of two unrelated senders are swapped on their way, the receiver takes the older
// sender for the newer, and ignores the newer for ever. Its acknowledgement then stands still.
type rival struct {
	ack      Ack
	since    uint64 // this sender's last packet when ack first came
	restarts int
}

// These are how many packets a sender makes before it concludes that they are ignored.
// Once its acknowledgements are overdue it makes only a few packets a second, so fewer
// must do. Both double with each restart, in case the round trip is just very long.
const (
	rivalPatience        = 32
	overdueRivalPatience = 4
)

// Stats say how a sender and its link are doing.
type Stats struct {
	// Packets counts the packets that were made. Lost counts those that the receiver
	// is known not to have applied. Skipped counts the ticks that had no packet.
	Packets, Lost, Skipped uint64

	// Unacknowledged is the packets whose fate is not known yet.
	Unacknowledged int

	// Behind is how many commits there have been since the newest packet that was
	// acknowledged. On a good link it is the round trip in ticks, or 0 while a quiet sender rests.
	Behind int

	// Limit is the bytes a tick, with all headers, to which the sender keeps because the
	// link has been full or silent. It is 0 if there is no such limit.
	Limit int

	// Waiting is the entities whose changes the last packet had no room for.
	Waiting int

	// Unencodable is the visible entities that the receiver's version cannot encode.
	Unencodable int

	// Model is the ID of the model that the sender uses, or 0 if it uses none.
	Model uint32
}

// NewSender returns a sender of the world, with the world's options and then opts.
// If no other sender uses its version, it sees no entities until the next Commit.
func (w *World[K, T]) NewSender(opts ...pk.Option) (*Sender[K, T], error) {
	s := &Sender[K, T]{options: slices.Clone(opts), id: rand.Uint32()}
	if err := s.enter(w); err != nil {
		return nil, err
	}
	return s, nil
}

// SetWorld moves the receiver to another world. The first packet that arrives from now on
// removes all entities of the old world, and later packets from the old world are ignored.
// The model, and what is known of the link, are kept. As with [World.NewSender], the entities
// may have to wait for the next Commit. After an error the sender is as it was.
func (s *Sender[K, T]) SetWorld(w *World[K, T]) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.track == nil:
		return errSenderClosed
	case w == nil:
		return fmt.Errorf("replica: %w: the world is nil", pk.ErrType)
	case w == s.world:
		return nil
	}
	return s.enter(w)
}

func (s *Sender[K, T]) enter(w *World[K, T]) error {
	t, err := w.join(s.options)
	if err != nil {
		return err
	}
	if s.track != nil {
		s.world.leave(s.track)
	}
	s.world = w
	s.track = t
	if s.model != nil && s.model.Fingerprint != t.coder.binding.Fingerprint() {
		s.model = nil
	}
	s.version = bind.Extend(w.settings, s.options).Version
	s.restart()

	w.mu.RLock()
	defer w.mu.RUnlock()
	s.tick = w.tick
	s.ackedTick = w.tick
	return nil
}

// restart makes s a new sender in the eyes of the receiver. It takes the next number,
// so that the receiver can tell which is newer in whatever order their packets arrive.
func (s *Sender[K, T]) restart() {
	s.id = max(s.id+1, 1) // No sender is 0.
	s.slots = slotTable[K, T]{byWireKey: map[K]int32{}}
	s.ledger = ledger[K, T]{}
	s.modelSince = 0
	s.doubtSince = 0
	s.packer = nil
	s.congestion.Forget()
	s.rival = rival{restarts: s.rival.restarts}
}

var errSenderClosed = fmt.Errorf("replica: the sender has ended: %w", pipe.ErrClosed)

// Close ends the sender. Once the last sender of an older version has ended, the world
// stops encoding for that version. A [ConnSender] ends with its connection.
func (s *Sender[K, T]) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.track != nil {
		s.world.leave(s.track)
		s.track = nil
		s.restart() // to let go of the entities
	}
}

// Skip reports whether this tick should have no packet, so that a full link gets fewer
// packets, and not only smaller packets. Call it once in each tick with the time, and
// call [Sender.Next] unless it returns true. A sender on which it is never called counts
// time in packets.
func (s *Sender[K, T]) Skip(now time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.congestion.Skip(now)
}

// MinBudget is the least budget, in bytes, that leaves room for a packet with no entity.
const MinBudget = 16

func checkBudget(budget int) error {
	if budget < MinBudget {
		return fmt.Errorf("replica: %w: a budget of %d bytes is less than the least, %d", pk.ErrRange, budget, MinBudget)
	}
	return nil
}

// Next returns the packet that brings the client nearer to the visible entities
// as they were last committed. A key that the world lacks is not visible. The
// packet's message takes budget bytes at most, and less while the link is full.
// Its Data is valid until the next call.
//
// The error joins a [*KeyError] for each entity that is too large, is visible twice,
// or cannot be encoded in the receiver's version. The packet is good all the same,
// unless budget is below [MinBudget] or the sender has been closed.
func (s *Sender[K, T]) Next(visible []Interest[K], budget int) (Packet[T], error) {
	p, _, err := s.next(visible, budget, budget, false)
	return p, err
}

// NextIfNeeded is [Sender.Next], but makes no packet while the receiver is known to have the
// visible entities as they are. The transport must then show by other means that the sender lives.
// If packets of an earlier sender can still reach the receiver, send [Receiver.Ack] with each such
// sign of life: the sender has no other way to learn that the receiver has turned to that one.
func (s *Sender[K, T]) NextIfNeeded(visible []Interest[K], budget int) (p Packet[T], isNeeded bool, err error) {
	return s.next(visible, budget, budget, true)
}

// next is Next for a packet that passes preferred bytes only if one entity needs more.
func (s *Sender[K, T]) next(visible []Interest[K], budget, preferred int, mayRest bool) (p Packet[T], isNeeded bool, err error) {
	if err := checkBudget(budget); err != nil {
		return Packet[T]{}, false, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.track == nil {
		return Packet[T]{}, false, errSenderClosed
	}
	s.world.mu.RLock()
	defer s.world.mu.RUnlock()
	s.packer = s.track.borrowPacker()
	defer s.track.returnPacker(s.packer)

	s.tick = s.world.tick
	s.ledger.open(&s.slots)
	p = Packet[T]{Sender: s.id, Seq: uint32(s.ledger.seq & seqMask), Back: s.ledger.back(), Tick: uint32(s.tick)}
	// A baseline is as old as the round trip, and a little more if its entity had to wait.
	s.track.states.wantDepth(s.tripTicks + s.tripTicks/4)

	errs := s.slots.markVisible(visible, s.track.entities)
	errs = append(errs, s.faultsAmong(visible)...)
	all := s.packer.gather(&s.slots)
	if mayRest && len(s.packer.entries) == 0 && s.hasNothingPending() {
		s.rest()
		return Packet[T]{}, false, errors.Join(errs...)
	}

	room := space{alone: dataRoom(budget, p.Tick), shared: dataRoom(preferred, p.Tick), allowance: s.congestion.Allowance()}
	model := s.findBodies(p.Back > 0, room)
	waiting, tooLarge := s.packer.pack(&s.slots, visible, all, room)
	p.Coding = s.packer.writer.coding
	s.data = append(s.data[:0], s.packer.writer.out.Data...)
	p.Data = s.data
	s.waiting = waiting
	s.ledger.note(s.tick, model, s.packer.entries, &s.slots)
	s.congestion.Sent(len(p.Data), waiting > 0 && room.allowance < room.shared)
	return p, true, errors.Join(append(errs, tooLarge...)...)
}

// hasNothingPending reports whether the receiver is known to have all that was sent.
func (s *Sender[K, T]) hasNothingPending() bool {
	// Only an acknowledgement since the last restart shows that the receiver has left the old
	// world. And without one since the last change of model, no other model is offered.
	isAcknowledged := s.ledger.acked > s.modelSince
	// A receiver that has turned to another sender is only won back by packets. Acknowledgements
	// may overtake each other, so only that of a later packet shows that it has not turned.
	mayHaveTurned := s.ledger.acked <= s.doubtSince
	return s.ledger.records.Len() == 0 && isAcknowledged && !mayHaveTurned
}

// rest gives up the packet that has been opened.
func (s *Sender[K, T]) rest() {
	s.ledger.cancel()
	s.congestion.Rest()
	s.ackedTick = s.tick
	s.waiting = 0
}

// findBodies chooses the coding of the packet, and gives its entries their bodies. It returns
// the packet's model. A packet that can have no patch has no use for one.
func (s *Sender[K, T]) findBodies(mayPatch bool, room space) *learn.Model {
	if s.model != nil && mayPatch {
		s.packer.writer.start(s.model.compiled, s.ledger.ackedModel, s.ledger.ackedSlots)
		s.packer.findBodies(&s.slots, true)
		if !s.packer.needsOrdinaryCoding(room) {
			return s.model.compiled
		}
	}
	s.packer.writer.start(nil, nil, nil)
	s.packer.findBodies(&s.slots, mayPatch)
	return nil
}

// faultsAmong returns an error for each visible entity that only this sender's version cannot encode.
func (s *Sender[K, T]) faultsAmong(visible []Interest[K]) (errs []error) {
	if len(s.track.faults) > 0 {
		for _, interest := range visible {
			if err := s.track.faults[interest.Key]; err != nil {
				errs = append(errs, &KeyError[K]{interest.Key, fmt.Errorf("in the receiver's version, %d: %w", s.version, err)})
			}
		}
	}
	s.unencoded = len(errs)
	return errs
}

// Ack notes which packets the receiver has applied, however late it comes. It is
// ignored if it is no newer than the last, or names a packet that was never sent.
func (s *Sender[K, T]) Ack(a Ack) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if a.Sender != s.id {
		s.watchRival(a)
		return
	}
	newer, ok := s.ledger.newerThan(a)
	if !ok {
		return
	}
	s.rival = rival{}
	s.congestion.Acknowledge(newer, a.Missed)
	if tick, ok := s.ledger.acknowledge(newer, a.Missed, &s.slots); ok {
		s.ackedTick = tick
		s.tripTicks = s.tick - tick
	}
}

// watchRival restarts s if the receiver is stuck on another sender.
func (s *Sender[K, T]) watchRival(a Ack) {
	if a.Sender == 0 { // the receiver has had no packet at all
		return
	}
	s.doubtSince = s.ledger.seq
	patience := uint64(rivalPatience)
	if s.congestion.IsSilent() {
		patience = overdueRivalPatience
	}
	switch {
	case a != s.rival.ack:
		s.rival.ack = a
		s.rival.since = s.ledger.seq
	case s.ledger.seq-s.rival.since >= min(patience<<s.rival.restarts, congestion.MaxFlights):
		s.rival.restarts = min(s.rival.restarts+1, 16)
		s.restart()
	}
}

// Holds reports whether the receiver is known to hold the entity: it has acknowledged
// the entity, and no removal has been sent since. A message about an entity can wait for this.
func (s *Sender[K, T]) Holds(key K) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.track == nil {
		return false
	}
	s.world.mu.RLock()
	defer s.world.mu.RUnlock()
	wireKey := key
	if e := s.track.entities[key]; e != nil && e.keyAltered {
		wireKey = e.wireKey
	}
	number, ok := s.slots.byWireKey[wireKey]
	return ok && s.slots.slots[number].held && s.slots.watches[number].key == key
}

// Stats returns the counters as they stand.
func (s *Sender[K, T]) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.world.mu.RLock()
	defer s.world.mu.RUnlock()
	link := s.congestion.Stats()
	stats := Stats{
		Packets: link.Packets, Lost: link.Lost, Skipped: link.Skipped, Unacknowledged: link.Unacknowledged, Limit: link.Limit,
		Behind: int(s.world.tick - s.ackedTick), Waiting: s.waiting, Unencodable: s.unencoded,
	}
	if s.model != nil {
		stats.Model = s.model.ID
	}
	return stats
}
