package replica

import "github.com/pkwire/pk/internal/protocol"

// A capture that starts in mid-game lacks the model and the states that learned patches build on,
// and without those not even the size of a field can be told. So the sender stops building on
// what it has sent so far, as it does after an outage. The receiver sees no difference.

// minFreshTicks is the least time between two fresh starts. Each costs bytes, which in turn
// bring a rolling capture to its next file.
const minFreshTicks = 256

// A captureWatch is what a ConnSender knows of its connection's capture.
type captureWatch struct {
	gap       int64 // the last Speech.CaptureGap that was acted on
	ticksLeft int   // until the next fresh start is allowed
}

// serveCapture makes a fresh start, if the connection's capture lacks earlier packets.
func (s *ConnSender[K, T]) serveCapture() error {
	watch := &s.capture
	watch.ticksLeft = max(watch.ticksLeft-1, 0)
	gap := protocol.SpeechOf(s.conn).CaptureGap.Load()
	if gap == watch.gap || !s.hasModels {
		return nil
	}
	if gap == 0 {
		*watch = captureWatch{}
		s.sender.leaveCapture()
		return nil
	}
	// The capture may lack a model that is awaited, so that must first become the one in use.
	if watch.ticksLeft > 0 || s.awaited {
		return nil
	}
	*watch = captureWatch{gap: gap, ticksLeft: minFreshTicks}
	if model := s.sender.startFresh(); model != nil {
		return s.models.Send(model.Model)
	}
	return nil
}

// startFresh makes later packets build on nothing that has been sent so far. It returns
// the model in use, or nil.
func (s *Sender[K, T]) startFresh() *compiledModel {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := &s.ledger
	l.uncaptured = l.seq
	l.ackedModel = nil
	for i := range l.flights.Len() {
		l.flights.At(i).model = nil
	}
	for i := range s.slots.slots {
		s.slots.slots[i].baseline = unknownHolding[T]()
	}
	return s.model
}

// leaveCapture lets the sender build on all that the receiver has again.
func (s *Sender[K, T]) leaveCapture() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ledger.uncaptured = 0
}

// forgetUncaptured takes from a slot, whose baseline has just been settled, what the capture lacks.
func (l *ledger[K, T]) forgetUncaptured(sl *slot[T]) {
	if l.settled <= l.uncaptured {
		sl.baseline = unknownHolding[T]()
	}
	// The capture cannot tell a slot that was empty from one whose earlier states it lacks.
	if sl.older == (holding[T]{}) {
		sl.older = unknownHolding[T]()
	}
}
