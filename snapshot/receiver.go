package snapshot

import (
	"fmt"
	"hash/maphash"
	"reflect"
	"sync"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
)

// ErrNoBase is an update whose base the receiver does not have, which happens
// only if it is not the receiver that acknowledged that base. It also matches
// [pk.ErrInvalid].
var ErrNoBase = fmt.Errorf("%w: the base of the delta is unknown", pk.ErrInvalid)

// A Receiver turns the updates of one sender into states. It is safe for
// concurrent use.
type Receiver[T any] struct {
	codec bind.Handle

	mu       sync.Mutex
	received history[T]
}

// NewReceiver returns a receiver. Its options must match the sender's.
func NewReceiver[T any](opts ...pk.Option) (*Receiver[T], error) {
	r := new(Receiver[T])
	if err := r.codec.Init(bind.Resolve(opts), reflect.TypeFor[T]()); err != nil {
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
	seq, mark := u.Seq&seqMask, uint64(0)
	if u.Back == 0 {
		mark = maphash.Bytes(markSeed, u.Data)
	}
	// A sender makes one update for each number, so another is from a new sender.
	held := r.received.find(seq)
	restarted := u.Back == 0 && held >= 0 && r.received[held].mark != mark
	if len(r.received) > 0 && !isAfter(seq, r.newest()) && !restarted {
		return nil, nil //nolint:nilnil // a late update is usual, and no fault
	}
	var base *T
	obsolete := 0 // states: the sender never goes back to an earlier base
	if restarted {
		obsolete = len(r.received)
	} else if u.Back > 0 {
		if obsolete = r.received.find(since(uint32(u.Back), seq)); obsolete < 0 {
			return nil, &pk.Error{Path: "Update.Back", Offset: 3, Err: ErrNoBase}
		}
		base = r.received[obsolete].value
	}
	b, err := r.codec.Binding()
	if err != nil {
		return nil, err
	}
	kept, given := new(T), new(T)
	if err := bind.DecodeTwice(b, u.Data, base, kept, given); err != nil {
		return nil, err
	}
	r.received.forget(obsolete)
	r.received.add(state[T]{seq, kept, mark})
	return given, nil
}

var markSeed = maphash.MakeSeed()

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
