package pipe

import (
	"fmt"
	"math"
	"sync/atomic"
)

// A Mux hands incoming messages to handlers. P is whatever handlers should know
// of the sender: a *Conn, or your own player type. One Mux can serve any number
// of connections.
type Mux[P any] struct {
	protocol *Protocol
	handlers []atomic.Pointer[func(from P, pointer any) error] // by index

	callHandlers    []atomic.Pointer[callHandler[P]] // by the index of the pipe of requests
	reportCallError atomic.Pointer[func(from P, call string, err error)]
}

// NewMux returns a Mux with no handlers. A message that has none is decoded and
// passed over, and [Stats] counts it.
func NewMux[P any](p *Protocol) *Mux[P] {
	pipes := len(p.table().Entries())
	return &Mux[P]{
		protocol:     p,
		handlers:     make([]atomic.Pointer[func(P, any) error], pipes),
		callHandlers: make([]atomic.Pointer[callHandler[P]], pipes),
	}
}

// Handle is [On] for a pipe that is known only by its name. It returns an error
// unless the pipe carries T and has no handler yet.
func Handle[T, P any](m *Mux[P], name string, handler func(from P, v T) error) error {
	entry, err := findEntry[T](m.protocol.table(), name)
	if err != nil {
		return err
	}
	if handler == nil {
		return misuse(fmt.Errorf("the handler of %q is nil", name))
	}
	call := func(from P, pointer any) error { return handler(from, *as[T](pointer)) }
	isFirst := m.handlers[entry.Index].CompareAndSwap(nil, &call)
	if !isFirst {
		return misuse(fmt.Errorf("%q has a handler already", name))
	}
	return nil
}

// Dispatch decodes all the messages of one packet, in the newest version of the
// protocol, and then calls their handlers in order. If any is malformed, it
// calls none. It does not keep packet.
//
// Dispatch is for a program that moves packets itself. It applies each pipe's
// MaxBytes, but not its direction, since it does not know which side it is on.
// It passes over the messages of calls, which need a connection.
func (m *Mux[P]) Dispatch(from P, packet []byte) error {
	view, err := m.protocol.newest(0)
	if err != nil {
		return err
	}
	in := newDecoder(view, admission{maxMessage: math.MaxInt})
	defer in.release()
	if _, err := in.decode(packet); err != nil {
		return refused(packet, view, err)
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
