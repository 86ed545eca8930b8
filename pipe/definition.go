package pipe

import (
	"fmt"

	"github.com/pkwire/pk/internal/protocol"
)

// A Definition is a pipe as a typed value, so that a wrong name or type does
// not compile. [Define] makes one, and [List] puts it in a protocol.
type Definition[T any] struct{ declaration Declaration }

// Define returns the reliable pipe whose messages are code, followed by a T.
func Define[T any](name string, code byte) Definition[T] {
	return Definition[T]{Declare[T](name, code)}
}

// Unreliable returns d for messages that a newer one makes worthless, such as
// inputs and states. Each arrives at most once, and never after a newer one of
// its pipe. It goes by datagram where it can, and is dropped rather than delayed.
func (d Definition[T]) Unreliable() Definition[T] { return Definition[T]{d.declaration.Unreliable()} }

// Since returns d for the protocol versions from n on.
func (d Definition[T]) Since(n int) Definition[T] { return Definition[T]{d.declaration.Since(n)} }

// Until returns d for the protocol versions before n.
func (d Definition[T]) Until(n int) Definition[T] { return Definition[T]{d.declaration.Until(n)} }

// Declarations implements [Declarer].
func (d Definition[T]) Declarations() []Declaration { return []Declaration{d.declaration} }

// A Declarer is one pipe or several: a [Definition], or that of a snapshot or a world.
type Declarer interface{ Declarations() []Declaration }

// List returns the declarations of pipes, for [NewProtocol].
func List(pipes ...Declarer) (all []Declaration) {
	for _, p := range pipes {
		all = append(all, p.Declarations()...)
	}
	return all
}

// in returns the pipe of c, as [Get] does, but with no map lookup.
func (d *Definition[T]) in(c *Conn) Pipe[T] {
	own := &d.declaration.entry
	if e := c.view.Table.WithCode(own.Code); e != nil && e.Spare == own.Spare && c.view.Bindings[e.Index] != nil {
		return Pipe[T]{c.port(e)}
	}
	return Get[T](c, own.Name)
}

// Send is [Pipe.Send] on c.
func (d Definition[T]) Send(c *Conn, v T) error { return d.in(c).Send(v) }

// SendNow is [Pipe.SendNow] on c.
func (d Definition[T]) SendNow(c *Conn, v T) error { return d.in(c).SendNow(v) }

// Broadcast is [Broadcast] on this pipe.
func (d Definition[T]) Broadcast(conns []*Conn, v T) error {
	return Broadcast(conns, d.declaration.entry.Name, v)
}

// Attach makes handler receive the messages of this pipe from c alone, in place
// of the handler that the [Mux] has. A connection takes one for each pipe.
func (d Definition[T]) Attach(c *Conn, handler func(v T) error) error {
	p := d.in(c)
	if err := p.Err(); err != nil {
		return err
	}
	call := func(pointer any) error { return handler(*as[T](pointer)) }
	if handler == nil || !p.port.handler.CompareAndSwap(nil, &call) {
		return misuse(fmt.Errorf("the handler of %q is nil, or the connection has one already", p.port.entry.Name))
	}
	return nil
}

// On makes handler receive the messages of a pipe, as [Handle] does. It panics
// if the pipe is not in the protocol of m, or has a handler already.
func On[T, P any](m *Mux[P], pipe Definition[T], handler func(from P, v T) error) {
	if err := Handle(m, pipe.declaration.entry.Name, handler); err != nil {
		panic(err)
	}
}

func isUnreliable(e protocol.Entry) bool { return e.Unreliable }
