package datagram

// Replays remembers the numbers of the last 64 datagrams.
type Replays struct {
	newest uint32
	seen   uint64 // bit n is for the number newest-n
}

const replayWindow = 64

// Admit reports whether number is new, and notes it. A number that is too old to
// tell is refused, and so is 0, which no sender uses.
func (r *Replays) Admit(number uint32) bool {
	if number > r.newest {
		r.seen <<= number - r.newest
		r.newest = number
	}
	age := r.newest - number
	if number == 0 || age >= replayWindow {
		return false
	}
	bit := uint64(1) << age
	isNew := r.seen&bit == 0
	r.seen |= bit
	return isNew
}

// Newest returns the greatest number so far.
func (r *Replays) Newest() uint32 { return r.newest }
