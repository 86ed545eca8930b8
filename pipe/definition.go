package pipe

import "fmt"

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

// Riding returns d for unreliable messages that are not worth a packet of their own, such
// as acknowledgements. Each waits for a flush that has other messages, or else for 60 ms.
// Only the sending side needs to know this.
func (d Definition[T]) Riding() Definition[T] { return Definition[T]{d.declaration.Riding()} }

// FromClient returns d for messages that only a client sends. A server's Send
// returns [ErrDirection], and generated clients get no handler for the pipe.
func (d Definition[T]) FromClient() Definition[T] { return Definition[T]{d.declaration.FromClient()} }

// FromServer returns d for messages that only a server sends. A server refuses a
// client's message without decoding it, and generated clients cannot send one.
func (d Definition[T]) FromServer() Definition[T] { return Definition[T]{d.declaration.FromServer()} }

// MaxBytes returns d for values that take at most n bytes, not counting the
// pipe's code. Send returns [ErrTooLarge] for a longer value, and a receiver
// refuses a longer value without reading past the limit.
func (d Definition[T]) MaxBytes(n int) Definition[T] { return Definition[T]{d.declaration.MaxBytes(n)} }

// Since returns d for the protocol versions from n on.
func (d Definition[T]) Since(n int) Definition[T] { return Definition[T]{d.declaration.Since(n)} }

// Until returns d for the protocol versions before n.
func (d Definition[T]) Until(n int) Definition[T] { return Definition[T]{d.declaration.Until(n)} }

// Declarations implements [Declarer].
func (d Definition[T]) Declarations() []Declaration { return []Declaration{d.declaration} }

// A Declarer is one pipe or several: a [Definition], or the definition of a snapshot or a world.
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
	entry := c.view.Table.WithCode(own.Code)
	// Each call of Declare makes a new pool, so the pool identifies the declaration.
	if entry != nil && entry.Spare == own.Spare && c.view.Bindings[entry.Index] != nil {
		return Pipe[T]{c.port(entry)}
	}
	return Get[T](c, own.Name)
}

// Send adds v to the next packet of c, and never waits for the network. A value
// that cannot be encoded, or is too large, leaves that packet as it was and the
// connection open.
func (d Definition[T]) Send(c *Conn, v T) error { return d.in(c).Send(v) }

// SendNow is [Definition.Send] and then [Conn.Flush].
func (d Definition[T]) SendNow(c *Conn, v T) error { return d.in(c).SendNow(v) }

// Broadcast sends v on each connection whose version has the pipe, and encodes it
// once for each version. A failure does not stop the rest: the error joins them all.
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
	entry := p.port.entry
	if handler == nil {
		return misuse(fmt.Errorf("the handler of %q is nil", entry.Name))
	}
	if !entry.From.Allows(c.admission.sender) {
		return fmt.Errorf("%w: a handler of %q would never run, since only this side sends on it", ErrDirection, entry.Name)
	}
	call := func(pointer any) error { return handler(*as[T](pointer)) }
	isFirst := p.port.handler.CompareAndSwap(nil, &call)
	if !isFirst {
		return misuse(fmt.Errorf("the connection has a handler of %q already", entry.Name))
	}
	return nil
}

// On makes handler receive the messages of a pipe. The handler may keep v. If it
// returns an error, no later message is handled, and the connection ends with
// that error.
//
// On panics if the pipe is not in the protocol of m, or has a handler already.
func On[T, P any](m *Mux[P], pipe Definition[T], handler func(from P, v T) error) {
	if err := Handle(m, pipe.declaration.entry.Name, handler); err != nil {
		panic(err)
	}
}
