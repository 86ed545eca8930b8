package snapshot

// SkipTo makes seq the number of the next update.
func (s *Sender[T]) SkipTo(seq uint32) { s.seq = seq - 1 }

// Held returns how many states s keeps.
func (s *Sender[T]) Held() int { return len(s.sent) }

// Held returns how many states r keeps.
func (r *Receiver[T]) Held() int { return len(r.received) }
