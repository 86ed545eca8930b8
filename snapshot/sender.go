package snapshot

import (
	"bytes"
	"sync"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/engine"
)

// A Sender makes the updates for one receiver. It is safe for concurrent use.
type Sender[T any] struct {
	codec engine.Codec[T]

	mu    sync.Mutex
	seq   uint32
	sent  history[T]
	acked bool // sent[0] is what the receiver has acknowledged
	buf   []byte
}

// NewSender returns a sender. It takes options, and fails, as [pk.Compile] does.
// On a pipe, give it the connection's version.
func NewSender[T any](opts ...pk.Option) (*Sender[T], error) {
	s := new(Sender[T])
	if err := initCodec(&s.codec, opts); err != nil {
		return nil, err
	}
	return s, nil
}

// Next returns the update for *v. It keeps a copy, so the caller may go on
// changing *v. After an error the sender is as it was.
func (s *Sender[T]) Next(v *T) (u Update[T], err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	u.Seq = (s.seq + 1) & seqMask
	if s.acked {
		u.Back = uint8(since(s.sent[0].seq, u.Seq))
		s.buf, err = s.codec.AppendDelta(s.buf[:0], s.sent[0].value, v)
	} else {
		s.buf, err = s.codec.Append(s.buf[:0], v)
	}
	own := new(T)
	if err == nil {
		err = s.codec.Clone(own, v)
	}
	if err != nil {
		return Update[T]{}, err
	}
	s.seq, s.acked = u.Seq, s.acked && u.Back < History
	s.sent.add(u.Seq, own)
	u.Data = bytes.Clone(s.buf)
	return u, nil
}

// Ack notes that the receiver has a state. One that is older than the last, or
// was never sent, is ignored.
func (s *Sender[T]) Ack(a Ack) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := s.sent.find(a.Seq); i >= 0 {
		s.sent.forget(i)
		s.acked = true
	}
}
