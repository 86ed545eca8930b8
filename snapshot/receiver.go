package snapshot

import (
	"fmt"
	"hash/maphash"
	"reflect"
	"sync"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
)

// ErrNoBase is an update whose baseline the receiver does not have. That happens
// only if another receiver acknowledged the baseline. It also matches [pk.ErrInvalid].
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
	seq := u.Seq & seqMask
	var hash uint64
	if u.Back == 0 {
		hash = maphash.Bytes(hashSeed, u.Data)
	}
	// A sender makes one update for each number, so a different update is from a new sender.
	held := r.received.find(seq)
	restarted := u.Back == 0 && held >= 0 && r.received[held].hash != hash
	isLate := len(r.received) > 0 && !isAfter(seq, r.newest())
	if isLate && !restarted {
		return nil, nil //nolint:nilnil // a late update is usual, and no fault
	}

	var baseline *T
	obsolete := 0
	if restarted {
		obsolete = len(r.received)
	} else if u.Back > 0 {
		// The sender never goes back to an earlier baseline, so the states before it are obsolete.
		obsolete = r.received.find((seq - uint32(u.Back)) & seqMask)
		if obsolete < 0 {
			return nil, &pk.Error{Path: "Update.Back", Offset: 3, Err: ErrNoBase}
		}
		baseline = r.received[obsolete].value
	}
	binding, err := r.codec.Binding()
	if err != nil {
		return nil, err
	}
	kept, given := new(T), new(T)
	if err := bind.DecodeTwice(binding, u.Data, baseline, kept, given); err != nil {
		return nil, err
	}
	r.received.forget(obsolete)
	r.received.add(state[T]{seq: seq, value: kept, hash: hash})
	return given, nil
}

var hashSeed = maphash.MakeSeed()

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
