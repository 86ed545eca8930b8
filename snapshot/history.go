package snapshot

import "slices"

// distance returns how many numbers come after earlier, up to later. More than half
// of all numbers means that later is in fact the earlier of the two.
func distance(earlier, later uint32) uint32 { return (later - earlier) & seqMask }

// isAfter reports whether seq is later than other.
func isAfter(seq, other uint32) bool { return seq != other && distance(other, seq) <= seqMask/2 }

// A history is recent states, oldest first.
type history[T any] []state[T]

type state[T any] struct {
	seq   uint32
	value *T
	hash  uint64 // at a receiver, of the whole state's data; 0 if the state came as a delta
}

// find returns the index of the state with the given number, or -1.
func (h history[T]) find(seq uint32) int {
	return slices.IndexFunc(h, func(s state[T]) bool { return s.seq == seq })
}

// forget drops the oldest count states.
func (h *history[T]) forget(count int) { *h = slices.Delete(*h, 0, count) }

// add appends a state, and drops the states that are too old to be the baseline of a later delta.
func (h *history[T]) add(newest state[T]) {
	*h = append(*h, newest)
	h.forget(slices.IndexFunc(*h, func(s state[T]) bool { return distance(s.seq, newest.seq) < History }))
}
