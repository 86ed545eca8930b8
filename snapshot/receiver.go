package snapshot

import (
	"fmt"
	"sync"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/engine"
)

// ErrNoBase is an update whose base the receiver does not have, which happens
// only if it is not the receiver that acknowledged that base. It also matches
// [pk.ErrInvalid].
var ErrNoBase = fmt.Errorf("%w: the base of the delta is unknown", pk.ErrInvalid)

// A Receiver turns the updates of one sender into states. It is safe for
// concurrent use.
type Receiver[T any] struct {
	codec engine.Codec[T]

	mu       sync.Mutex
	received history[T]
}

// NewReceiver returns a receiver. Its options must match the sender's.
func NewReceiver[T any](opts ...pk.Option) (*Receiver[T], error) {
	r := new(Receiver[T])
	if err := initCodec(&r.codec, opts); err != nil {
		return nil, err
	}
	return r, nil
}

// Receive returns the state that u carries, which is the caller's to keep and
// change. It returns nil, and no error, for an update that is no newer than the
// last. After an error the receiver is as it was.
func (r *Receiver[T]) Receive(u Update[T]) (*T, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	seq := u.Seq & seqMask
	if ahead := since(r.newest(), seq); len(r.received) > 0 && (ahead == 0 || ahead > seqMask/2) {
		return nil, nil //nolint:nilnil // a late update is usual, and no fault
	}
	decode, base := r.codec.Unmarshal, 0
	if u.Back > 0 {
		if base = r.received.find(since(uint32(u.Back), seq)); base < 0 {
			return nil, &pk.Error{Path: "Update.Back", Offset: 3, Err: ErrNoBase}
		}
		decode = func(data []byte, v *T) error { return r.codec.UnmarshalDelta(data, r.received[base].value, v) }
	}
	// A copy would pass through translators again, which may change a value.
	kept, given := new(T), new(T)
	for _, v := range []*T{kept, given} {
		if err := decode(u.Data, v); err != nil {
			return nil, err
		}
	}
	r.received.forget(base) // the sender never goes back to an earlier base
	r.received.add(seq, kept)
	return given, nil
}

// Ack returns the acknowledgement of the newest state. Send it to the sender
// after each state, or with whatever else goes that way.
func (r *Receiver[T]) Ack() Ack {
	r.mu.Lock()
	defer r.mu.Unlock()
	return Ack{r.newest()}
}

func (r *Receiver[T]) newest() uint32 {
	if len(r.received) == 0 {
		return 0
	}
	return r.received[len(r.received)-1].seq
}
