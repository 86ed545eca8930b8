package pipe

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/protocol"
)

// A Mux hands incoming messages to handlers. P is whatever handlers should know
// of the sender: a *Conn, or your own player type. One Mux can serve any number
// of connections.
type Mux[P any] struct {
	protocol *Protocol
	handlers []atomic.Pointer[func(from P, pointer any) error] // by index
}

// NewMux returns a Mux with no handlers. A message that has none is decoded and
// passed over, and [Stats] counts it.
func NewMux[P any](p *Protocol) *Mux[P] {
	return &Mux[P]{p, make([]atomic.Pointer[func(P, any) error], len(p.table().Entries()))}
}

// Handle makes handler receive the messages of the named pipe, which must carry
// T and have no handler yet. The handler may keep v. If it returns an error, no
// later message is handled, and the connection ends with that error.
func Handle[T, P any](m *Mux[P], name string, handler func(from P, v T) error) error {
	entry, err := findEntry[T](m.protocol.table(), name)
	if err != nil {
		return err
	}
	if handler == nil {
		return misuse(fmt.Errorf("the handler of %q is nil", name))
	}
	call := func(from P, pointer any) error { return handler(from, *as[T](pointer)) }
	if !m.handlers[entry.Index].CompareAndSwap(nil, &call) {
		return misuse(fmt.Errorf("%q has a handler already", name))
	}
	return nil
}

// Dispatch decodes all the messages of one packet, in the newest version of the
// protocol, and then calls their handlers in order. If any is malformed, it
// calls none. It does not keep packet.
func (m *Mux[P]) Dispatch(from P, packet []byte) error {
	view, err := m.protocol.newest(0)
	if err != nil {
		return err
	}
	in := newInbox()
	defer in.release()
	if _, err := in.decode(view, packet); err != nil {
		return err
	}
	for _, msg := range in.messages {
		if err := m.handle(from, msg); err != nil {
			return err
		}
	}
	return nil
}

// handle calls the handler of msg, if it has one.
func (m *Mux[P]) handle(from P, msg message) error {
	if handler := m.handlers[msg.entry.Index].Load(); handler != nil {
		return (*handler)(from, msg.pointer)
	}
	return nil
}

// An inbox holds the decoded messages of one packet.
type inbox struct{ messages []message }

type message struct {
	entry   *protocol.Entry
	pointer any // from entry.Spare
	size    int
	late    bool // a newer one of its pipe has been handled
}

var inboxes = sync.Pool{New: func() any { return new(inbox) }}

func newInbox() *inbox {
	in, _ := inboxes.Get().(*inbox)
	return in
}

func (msg message) release() {
	msg.entry.Clear(msg.pointer)
	msg.entry.Spare.Put(msg.pointer)
}

func (in *inbox) release() {
	in.empty()
	inboxes.Put(in)
}

func (in *inbox) empty() {
	for _, msg := range in.messages {
		msg.release()
	}
	clear(in.messages)
	in.messages = in.messages[:0]
}

// decode decodes messages up to the end of packet, or the first error, and
// returns how many bytes they took. They share one memory limit.
func (in *inbox) decode(view *protocol.View, packet []byte) (used int, err error) {
	account := engine.Account{Left: view.Limits.Budget(len(packet))}
	for used < len(packet) {
		entry, err := view.EntryAt(packet, used)
		if err != nil {
			return used, err
		}
		if used > 0 { // all are held at once, so all but the first are charged
			size := uint64(entry.Type.Size())
			if size > account.Left {
				return used, tooMuchMemory(view, used)
			}
			account.Left -= size
		}
		size, err := in.add(view, entry, packet, used, &account)
		if err != nil {
			return used, err
		}
		used += size
	}
	return used, nil
}

// add decodes the message at an offset of packet, and returns its size.
func (in *inbox) add(view *protocol.View, entry *protocol.Entry, packet []byte, offset int, account *engine.Account) (int, error) {
	msg := message{entry: entry, pointer: entry.Spare.Get()}
	n, err := view.Bindings[entry.Index].Consume(packet[offset+1:], msg.pointer, account)
	if err != nil {
		msg.release()
		return 0, entry.Failed(offset, err)
	}
	msg.size = 1 + n
	in.messages = append(in.messages, msg)
	return msg.size, nil
}

// singly decodes the messages of packet one at a time, and calls visit with each
// as all that in holds. Each must be within the limit that it would have alone.
func (in *inbox) singly(view *protocol.View, packet []byte, visit func() error) error {
	for used := 0; used < len(packet); {
		in.empty()
		entry, err := view.EntryAt(packet, used)
		if err != nil {
			return err
		}
		allowed := view.Limits.Budget(len(packet) - used)
		account := engine.Account{Left: allowed}
		size, err := in.add(view, entry, packet, used, &account)
		if err == nil && allowed-account.Left > view.Limits.Budget(size) {
			err = tooMuchMemory(view, used)
		}
		if err == nil {
			err = visit()
		}
		if err != nil {
			return err
		}
		used += size
	}
	return nil
}

func tooMuchMemory(view *protocol.View, offset int) error {
	return view.Scope.Error(fault.New(fault.ErrLimit, offset, "the packet's messages need too much memory; raise Limits.Memory with pk.WithLimits"))
}
