package snapshot

import (
	"bytes"
	"reflect"
	"sync"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
)

// A Sender makes the updates for one receiver. It is safe for concurrent use.
type Sender[T any] struct {
	codec bind.Handle

	mu    sync.Mutex
	seq   uint32
	sent  history[T]
	acked bool // sent[0] is what the receiver has acknowledged
	buf   []byte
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

// Next returns the update for *v. It keeps a copy, so the caller may go on
// changing *v. After an error the sender is as it was.
func (s *Sender[T]) Next(v *T) (u Update[T], err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b, err := s.codec.Binding()
	if err != nil {
		return u, err
	}
	u.Seq = (s.seq + 1) & seqMask
	if s.acked {
		u.Back = uint8(since(s.sent[0].seq, u.Seq))
		s.buf, err = b.AppendDelta(s.buf[:0], s.sent[0].value, v)
	} else {
		s.buf, err = b.Append(s.buf[:0], v)
	}
	own := new(T)
	if err == nil {
		err = b.Clone(own, v)
	}
	if err != nil {
		return Update[T]{}, err
	}
	s.seq, s.acked = u.Seq, s.acked && u.Back < History
	s.sent.add(state[T]{seq: u.Seq, value: own})
	u.Data = bytes.Clone(s.buf)
	return u, nil
}

// Ack notes that the receiver has a state. One that is older than the last is
// ignored. One that is ahead of all that were sent is from a receiver that has
// outlived an earlier sender, so this one starts again past that number.
func (s *Sender[T]) Ack(a Ack) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := s.sent.find(a.Seq); i >= 0 {
		s.sent.forget(i)
		s.acked = true
	} else if len(s.sent) > 0 && a.Seq != 0 && a.Seq <= seqMask && isAfter(a.Seq, s.seq) {
		// The margin clears the later acknowledgements that may be on their way.
		s.seq, s.sent, s.acked = (a.Seq+History)&seqMask, nil, false
	}
}
