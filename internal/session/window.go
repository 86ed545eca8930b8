package session

import "slices"

const (
	// windowSize is how far the peer may fall behind before flushes are held
	// back. It is about a quarter of a second at 60 ticks.
	windowSize = 16

	// confirmEvery is the credits that a receiver consumes before it says so.
	confirmEvery = 4

	// bytesPerCredit makes a long packet count as several short packets.
	bytesPerCredit = 4096
)

// CreditOf returns the cost of an unreliable frame whose packet has size bytes.
func CreditOf(size int) uint64 { return 1 + uint64(size)/bytesPerCredit }

// A Window tells a sender whether the peer keeps up with its unreliable frames.
//
// The peer confirms frames, but the window weighs flushes. A flush therefore
// weighs the same, however many frames it was cut into.
type Window struct {
	spent, repaid uint64   // credits, since the session began
	unconfirmed   []charge // oldest first
	lastFlush     uint64
}

// A charge is the frames of one flush.
type charge struct {
	bytes int
	spent uint64 // Window.spent after the last of the frames
}

// IsOpen reports whether another flush may be sent.
func (w *Window) IsOpen() bool {
	// The peer never confirms its last few credits, and those may belong to a
	// heavy flush. Without this test, the window could stay shut for ever.
	if w.spent-w.repaid < windowSize {
		return true
	}
	var weight uint64
	for _, c := range w.unconfirmed {
		weight += CreditOf(c.bytes)
	}
	return weight < windowSize
}

// spend notes a frame of the given flush, whose packet has size bytes.
func (w *Window) spend(flush uint64, size int) {
	w.spent += CreditOf(size)
	isNewFlush := flush != w.lastFlush || len(w.unconfirmed) == 0
	// A full list already shuts the window, so more entries would only take memory.
	if isNewFlush && len(w.unconfirmed) < 2*windowSize {
		w.unconfirmed = append(w.unconfirmed, charge{})
	}
	last := &w.unconfirmed[len(w.unconfirmed)-1]
	last.bytes = min(last.bytes+size, windowSize*bytesPerCredit)
	last.spent = w.spent
	w.lastFlush = flush
}

// Repaid returns the credits that the peer has confirmed.
func (w *Window) Repaid() uint64 { return w.repaid }

// Repay takes the number of a Consumed frame. It returns false if the peer
// claims more credits than were spent.
func (w *Window) Repay(consumed uint64) bool {
	if consumed > w.spent {
		return false
	}
	w.repaid = max(w.repaid, consumed)
	w.unconfirmed = slices.DeleteFunc(w.unconfirmed, func(c charge) bool { return c.spent <= w.repaid })
	return true
}

// Receipts are the receiver's side of a Window.
type Receipts struct{ consumed, reported uint64 }

// Consume notes that the handlers are done with a frame. It returns the number
// for a Consumed frame, and whether that frame is due.
func (r *Receipts) Consume(credit uint64) (consumed uint64, isDue bool) {
	r.consumed += credit
	if r.consumed-r.reported < confirmEvery {
		return r.consumed, false
	}
	r.reported = r.consumed
	return r.consumed, true
}
