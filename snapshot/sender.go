package snapshot

import (
	"bytes"
	"math"
	"reflect"
	"sync"
	"time"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/congestion"
)

// A Sender makes the updates for one receiver. It is safe for concurrent use.
type Sender[T any] struct {
	codec bind.Handle

	mu          sync.Mutex
	seq         uint32 // of the last update
	sent        history[T]
	hasBaseline bool // the receiver has acknowledged sent[0]
	buf         []byte
	congestion  congestion.Controller
	unencodable uint64
}

// Stats say how a sender and its link are doing.
type Stats struct {
	// Updates counts the updates that were made. Lost counts the updates that were never
	// acknowledged, though a later update was. Skipped counts the times that Skip returned true.
	Updates, Lost, Skipped uint64

	// Unacknowledged is the updates since the newest that was acknowledged, up to 1,024.
	Unacknowledged int

	// Limit is the bytes a tick, with all headers, to which the sender keeps because the
	// link has been full or silent. It is 0 if there is no such limit.
	Limit int

	// Unencodable counts the states that could not be encoded, as when one holds a union case
	// that the receiver's version lacks. While this rises, the receiver gets no new state.
	Unencodable uint64
}

// NewSender returns a sender. It takes options, and fails, as [pk.Compile] does.
// On a connection, use [Definition.Sender], which knows its version.
func NewSender[T any](opts ...pk.Option) (*Sender[T], error) {
	s := new(Sender[T])
	if err := s.codec.Init(bind.Resolve(opts), reflect.TypeFor[T]()); err != nil {
		return nil, err
	}
	return s, nil
}

// Skip reports whether this tick's state should be left out, because the link is full or
// silent. Call it once in each tick with the time, and call [Sender.Next] unless it returns
// true. An update cannot be made smaller, so without Skip a sender ignores congestion.
// With Skip, the receiver should acknowledge every state.
func (s *Sender[T]) Skip(now time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.congestion.Skip(now)
}

// Next returns the update for *v. It keeps a copy, so the caller may go on
// changing *v. After an error the sender is as it was.
func (s *Sender[T]) Next(v *T) (u Update[T], err error) {
	v, err = s.migrateDown(v)
	if err != nil {
		return Update[T]{}, err
	}
	u, _, err = s.next(v, false)
	return u, err
}

// NextIfNeeded is [Sender.Next], but makes no update while the receiver is known to have the
// state. The transport must then show by other means that the sender lives. An update does not
// name its sender, so the transport must also keep the late updates of an earlier sender from
// the receiver, which could otherwise show one until the state next changes.
func (s *Sender[T]) NextIfNeeded(v *T) (u Update[T], isNeeded bool, err error) {
	v, err = s.migrateDown(v)
	if err != nil {
		return Update[T]{}, false, err
	}
	return s.next(v, true)
}

// migrateDown returns *v as the receiver's version has it. Both sides keep their baselines
// in that form, so no migration can put them out of step. The methods below take that form.
func (s *Sender[T]) migrateDown(v *T) (*T, error) {
	binding, err := s.codec.Binding()
	if err == nil {
		v, err = bind.Down(binding, v)
	}
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.unencodable++
	}
	return v, err
}

func (s *Sender[T]) next(v *T, mayRest bool) (u Update[T], isNeeded bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if mayRest && s.isKnownToHave(v) {
		s.congestion.Rest()
		return Update[T]{}, false, nil
	}
	u.Seq = (s.seq + 1) & seqMask
	var baseline *T
	if s.hasBaseline {
		baseline = s.sent[0].value
		u.Back = uint8(distance(s.sent[0].seq, u.Seq))
	}
	own, err := s.encode(baseline, v)
	if err != nil {
		return Update[T]{}, false, err
	}
	u.Data = bytes.Clone(s.buf)

	s.seq = u.Seq
	s.sent.add(state[T]{seq: u.Seq, value: own})
	if u.Back == History { // the new state has pushed the baseline out, on both sides
		s.hasBaseline = false
	}
	s.congestion.Sent(len(u.Data), false)
	return u, true, nil
}

// isKnownToHave reports whether the receiver has *v, whichever of the updates on their way
// arrive. An error is left for encode to find.
func (s *Sender[T]) isKnownToHave(v *T) bool {
	binding, err := s.codec.Binding()
	if err != nil || !s.hasBaseline {
		return false
	}
	for _, sent := range s.sent {
		s.buf, err = binding.Unmigrated().AppendDelta(s.buf[:0], sent.value, v)
		if err != nil || string(s.buf) != unchangedDelta {
			return false
		}
	}
	return true
}

const unchangedDelta = "\x00"

// encode leaves in s.buf the delta from *baseline to *v, or the whole of *v if baseline
// is nil. It returns a copy of *v.
func (s *Sender[T]) encode(baseline, v *T) (own *T, err error) {
	binding, err := s.codec.Binding()
	if err != nil {
		return nil, err
	}
	binding = binding.Unmigrated()
	if baseline != nil {
		s.buf, err = binding.AppendDelta(s.buf[:0], baseline, v)
	} else {
		s.buf, err = binding.Append(s.buf[:0], v)
	}
	if err != nil {
		s.unencodable++
		return nil, err
	}
	own = new(T)
	return own, binding.Clone(own, v)
}

// checkedCopy returns a copy of *v, or the error of encoding it.
func (s *Sender[T]) checkedCopy(v *T) (*T, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.encode(nil, v)
}

// Ack notes that the receiver has a state. An acknowledgement that is older than the last
// is ignored. An acknowledgement that is ahead of every update is from a receiver that has
// outlived an earlier sender, so this sender starts again past that number.
func (s *Sender[T]) Ack(a Ack) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if a.Seq > seqMask || len(s.sent) == 0 {
		return
	}
	if a.Seq != 0 && isAfter(a.Seq, s.seq) {
		// The margin clears the later acknowledgements that may be on their way.
		s.seq = (a.Seq + History) & seqMask
		s.sent = nil
		s.hasBaseline = false
		s.congestion.Forget()
		return
	}
	// Even if its state has left the history, the acknowledgement tells of the link. It
	// names one update, so the updates that it passes over count as lost.
	s.congestion.Acknowledge(int(distance(a.Seq, s.seq)), math.MaxUint64)
	if i := s.sent.find(a.Seq); i >= 0 {
		s.sent.forget(i)
		s.hasBaseline = true
	}
}

// Stats returns the counters as they stand.
func (s *Sender[T]) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	link := s.congestion.Stats()
	return Stats{
		Updates: link.Packets, Lost: link.Lost, Skipped: link.Skipped, Unacknowledged: link.Unacknowledged, Limit: link.Limit,
		Unencodable: s.unencodable,
	}
}
