package snapshot

import (
	"errors"
	"sync"
	"time"

	"github.com/pkwire/pk/internal/protocol"
	"github.com/pkwire/pk/pipe"
)

// A Definition is the two unreliable pipes of a stream of snapshots. [Define]
// makes one, and [pipe.List] puts it in a protocol.
type Definition[T any] struct {
	updates pipe.Definition[Update[T]]
	acks    pipe.Definition[Ack]
	isQuiet bool
}

// Define returns the pipe name, which carries updates of a T, and the pipe
// name+".ack", which carries their acknowledgements.
func Define[T any](name string, code, ackCode byte) Definition[T] {
	return Definition[T]{
		updates: pipe.Define[Update[T]](name, code).Unreliable(),
		acks:    pipe.Define[Ack](name+".ack", ackCode).Unreliable(),
	}
}

// FromServer returns d with its updates only from the server, and its acknowledgements only
// from clients. Without a direction, either side may send either.
func (d Definition[T]) FromServer() Definition[T] {
	d.updates, d.acks = d.updates.FromServer(), d.acks.FromClient()
	return d
}

// FromClient returns d with its updates only from clients, and its acknowledgements only
// from the server.
func (d Definition[T]) FromClient() Definition[T] {
	d.updates, d.acks = d.updates.FromClient(), d.acks.FromServer()
	return d
}

// MaxBytes returns d with a greatest size for the message that carries its updates.
// See [pipe.Definition.MaxBytes].
func (d Definition[T]) MaxBytes(n int) Definition[T] {
	d.updates = d.updates.MaxBytes(n)
	return d
}

// Quiet returns d with a sender that sends nothing while the receiver is known to have the
// state. The receiver's handler is then not called. It has no effect on a connection without
// pings, where updates are the only sign of life.
func (d Definition[T]) Quiet() Definition[T] {
	d.isQuiet = true
	return d
}

// RidingAcks returns d with acknowledgements that wait for the receiver's other messages, and
// share their packet. See [pipe.Definition.Riding].
func (d Definition[T]) RidingAcks() Definition[T] {
	d.acks = d.acks.Riding()
	return d
}

// Since returns d for the protocol versions from n on.
func (d Definition[T]) Since(n int) Definition[T] {
	d.updates, d.acks = d.updates.Since(n), d.acks.Since(n)
	return d
}

// Until returns d for the protocol versions before n.
func (d Definition[T]) Until(n int) Definition[T] {
	d.updates, d.acks = d.updates.Until(n), d.acks.Until(n)
	return d
}

// Declarations implements [pipe.Declarer].
func (d Definition[T]) Declarations() []pipe.Declaration { return pipe.List(d.updates, d.acks) }

// A ConnSender is a [Sender] on a connection. It is safe for concurrent use.
type ConnSender[T any] struct {
	sender  *Sender[T]
	updates pipe.Definition[Update[T]]
	conn    *pipe.Conn
	isQuiet bool

	mu       sync.Mutex
	skipped  *T          // a copy of the last state, if that has not been sent
	retry    *time.Timer // sends skipped
	retryErr error       // for the next Send to return
}

// retryDelay is how long a skipped state waits to be replaced. It is longer than a tick,
// so only a game that has stopped sending ever waits for it.
const retryDelay = 250 * time.Millisecond

// Sender attaches a sender to conn, in the connection's version. The sender gets its
// acknowledgements for as long as the connection is served.
func (d Definition[T]) Sender(conn *pipe.Conn) (*ConnSender[T], error) {
	sender, err := NewSender[T](conn.Option())
	if err != nil {
		return nil, err
	}
	err = d.acks.Attach(conn, func(a Ack) error {
		sender.Ack(a)
		return nil
	})
	if err != nil {
		return nil, err
	}
	isQuiet := d.isQuiet && protocol.SpeechOf(conn).HasPings
	return &ConnSender[T]{sender: sender, updates: d.updates, conn: conn, isQuiet: isQuiet}, nil
}

// Send adds the update for *v to the connection's next flush. While the link is full,
// it skips some states. If no newer state replaces a skipped state, that state is sent
// once the link has room.
func (s *ConnSender[T]) Send(v *T) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	earlierErr := s.retryErr
	s.retryErr = nil
	v, err := s.sender.migrateDown(v)
	switch {
	case err != nil:
	case s.sender.Skip(time.Now()):
		err = s.keep(v)
	default:
		err = s.send(v)
	}
	if earlierErr != nil {
		return errors.Join(earlierErr, err)
	}
	return err
}

func (s *ConnSender[T]) send(v *T) error {
	u, isNeeded, err := s.sender.next(v, s.isQuiet)
	if err != nil {
		return err
	}
	s.skipped = nil
	if !isNeeded {
		return s.conn.Err()
	}
	return s.updates.Send(s.conn, u)
}

// keep notes a state that is skipped. It returns the errors that sending would have.
func (s *ConnSender[T]) keep(v *T) error {
	own, err := s.sender.checkedCopy(v)
	if err != nil {
		return err
	}
	s.skipped = own
	if s.retry == nil {
		s.retry = time.AfterFunc(retryDelay, s.sendSkipped)
	} else {
		s.retry.Reset(retryDelay)
	}
	return s.conn.Err()
}

func (s *ConnSender[T]) sendSkipped() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.skipped == nil || s.conn.Err() != nil {
		return
	}
	if s.sender.Skip(time.Now()) {
		s.retry.Reset(retryDelay)
		return
	}
	// The game has flushed already, and may never flush again.
	s.retryErr = errors.Join(s.send(s.skipped), s.conn.Flush())
}

// Stats returns the counters as they stand.
func (s *ConnSender[T]) Stats() Stats { return s.sender.Stats() }

// Receive attaches a receiver to conn, in the connection's version. While the
// connection is served, the receiver acknowledges each new state and gives it to
// handler, which may keep it.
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
