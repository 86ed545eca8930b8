package snapshot

import "github.com/pkwire/pk/pipe"

// A Definition is the two unreliable pipes of a stream of snapshots. [Define]
// makes one, and [pipe.List] puts it in a protocol.
type Definition[T any] struct {
	updates pipe.Definition[Update[T]]
	acks    pipe.Definition[Ack]
}

// Define returns the pipe name, which carries updates of a T, and the pipe
// name+".ack", which carries their acknowledgements.
func Define[T any](name string, code, ackCode byte) Definition[T] {
	return Definition[T]{pipe.Define[Update[T]](name, code).Unreliable(), pipe.Define[Ack](name+".ack", ackCode).Unreliable()}
}

// Since returns d for the protocol versions from n on.
func (d Definition[T]) Since(n int) Definition[T] {
	return Definition[T]{d.updates.Since(n), d.acks.Since(n)}
}

// Until returns d for the protocol versions before n.
func (d Definition[T]) Until(n int) Definition[T] {
	return Definition[T]{d.updates.Until(n), d.acks.Until(n)}
}

// Declarations implements [pipe.Declarer].
func (d Definition[T]) Declarations() []pipe.Declaration { return pipe.List(d.updates, d.acks) }

// A ConnSender is a [Sender] on a connection. It is safe for concurrent use.
type ConnSender[T any] struct {
	sender  *Sender[T]
	updates pipe.Definition[Update[T]]
	conn    *pipe.Conn
}

// Sender attaches a sender to conn, in the connection's version. It gets its
// acknowledgements for as long as the connection is served.
func (d Definition[T]) Sender(conn *pipe.Conn) (*ConnSender[T], error) {
	sender, err := NewSender[T](conn.Option())
	if err == nil {
		err = d.acks.Attach(conn, func(a Ack) error {
			sender.Ack(a)
			return nil
		})
	}
	if err != nil {
		return nil, err
	}
	return &ConnSender[T]{sender, d.updates, conn}, nil
}

// Send adds the update for *v to the connection's next flush.
func (s *ConnSender[T]) Send(v *T) error {
	u, err := s.sender.Next(v)
	if err != nil {
		return err
	}
	return s.updates.Send(s.conn, u)
}

// Receive attaches a receiver to conn, in the connection's version. While the
// connection is served, it acknowledges each new state and gives it to handler,
// which may keep it.
func (d Definition[T]) Receive(conn *pipe.Conn, handler func(state *T) error) error {
	receiver, err := NewReceiver[T](conn.Option())
	if err != nil {
		return err
	}
	return d.updates.Attach(conn, func(u Update[T]) error {
		state, err := receiver.Receive(u)
		if state == nil {
			return err
		}
		_ = d.acks.Send(conn, receiver.Ack()) // Serve reports a connection that has ended
		return handler(state)
	})
}
