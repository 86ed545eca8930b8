package replica

// A ledger is what a sender has put in the packets that are still on their way.
//
// A receiver never applies a packet after a later one. So once it acknowledges
// one, the fate of all before it is settled, and the sender knows exactly what
// the receiver held at that point. That is the base of every patch.
type ledger[K comparable, T any] struct {
	seq     uint64 // of the last packet
	settled uint64 // the packets up to this one are no longer on their way
	acked   uint64 // the newest that was acknowledged, or 0
	flights [window + 1][]record[K, T]
	landed  [][]record[K, T] // the memory of settled flights, so that a good link needs only a few
}

// A record is one entry of a packet.
type record[K comparable, T any] struct {
	slot *slot[K, T]
	tick uint64
}

// A fate is what became of a packet.
type fate uint8

const (
	applied fate = iota
	missed
	unknown // no acknowledgement came in time
)

// open numbers a new packet, and returns where its records go.
func (s *Sender[K, T]) open() *[]record[K, T] {
	if s.seq++; s.seq-s.settled > window {
		s.settle(unknown)
	}
	flight := &s.flights[s.seq%(window+1)]
	if last := len(s.landed) - 1; last >= 0 {
		*flight, s.landed = s.landed[last], s.landed[:last]
	}
	return flight
}

// settle ends the flight of the oldest packet.
func (s *Sender[K, T]) settle(f fate) {
	s.settled++
	flight := &s.flights[s.settled%(window+1)]
	for _, r := range *flight {
		sl := r.slot
		if f == applied && s.settled > sl.floor {
			sl.base = r.tick
		} else if f == unknown {
			sl.base = 0
		}
		switch {
		case sl.lastSeq != s.settled:
		case f != applied:
			sl.sent = 0
		case r.tick == removal:
			s.release(sl)
		}
	}
	s.landed, *flight = append(s.landed, (*flight)[:0]), nil
}

// Ack notes which packets the receiver has applied. One that is no newer than
// the last, is for another sender, or names what was never sent, is ignored.
func (s *Sender[K, T]) Ack(a Ack) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ahead := (uint64(a.Seq) - s.settled) & seqMask
	if a.Sender != s.id || a.Seq > seqMask || ahead == 0 || ahead > s.seq-s.settled {
		return
	}
	for ; ahead > 0; ahead-- {
		if ahead > 1 && a.Missed>>(ahead-2)&1 != 0 {
			s.settle(missed)
		} else {
			s.settle(applied)
		}
	}
	s.acked = s.settled
}
