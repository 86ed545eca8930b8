package replica

// SkipTo makes seq the number of the next packet of a sender that has sent none.
func (s *Sender[K, T]) SkipTo(seq uint64) { s.ledger.seq, s.ledger.settled = seq-1, seq-1 }

// Slots returns how many entities the sender keeps track of.
func (s *Sender[K, T]) Slots() int { return len(s.slots.byWireKey) }

// Versions returns how many versions the world encodes for.
func (w *World[K, T]) Versions() int { return len(w.tracks) }

// States returns how many states of an entity the world keeps.
func (w *World[K, T]) States(key K) (count int) {
	for s := w.tracks[0].entities[key].newest; s != nil; s = s.before() {
		count++
	}
	return count
}

// States returns how many states of an entity the receiver keeps.
func (r *Receiver[K, T]) States(key K) int {
	for _, slot := range r.view.Slots {
		if slot.Held.key == key {
			return slot.States()
		}
	}
	return 0
}
