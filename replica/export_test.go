package replica

// SkipTo makes seq the number of the next packet of a sender that has sent none.
func (s *Sender[K, T]) SkipTo(seq uint64) { s.seq, s.settled = seq-1, seq-1 }

// Slots returns how many entities the sender keeps track of.
func (s *Sender[K, T]) Slots() int { return len(s.byKey) }
