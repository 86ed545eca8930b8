package replica

import (
	"errors"
	"sync"

	"github.com/pkwire/pk/pipe"
)

// A Definition is the two unreliable pipes of a world. [Define] makes one, and
// [pipe.List] puts it in a protocol.
type Definition[K comparable, T any] struct {
	packets pipe.Definition[Packet[T]]
	acks    pipe.Definition[Ack]
}

// Define returns the pipe name, which carries entities of type T, and the pipe
// name+".ack", which carries their acknowledgements.
func Define[K comparable, T any](name string, code, ackCode byte) Definition[K, T] {
	return Definition[K, T]{pipe.Define[Packet[T]](name, code).Unreliable(), pipe.Define[Ack](name+".ack", ackCode).Unreliable()}
}

// Since returns d for the protocol versions from n on.
func (d Definition[K, T]) Since(n int) Definition[K, T] {
	return Definition[K, T]{d.packets.Since(n), d.acks.Since(n)}
}

// Until returns d for the protocol versions before n.
func (d Definition[K, T]) Until(n int) Definition[K, T] {
	return Definition[K, T]{d.packets.Until(n), d.acks.Until(n)}
}

// Declarations implements [pipe.Declarer].
func (d Definition[K, T]) Declarations() []pipe.Declaration { return pipe.List(d.packets, d.acks) }

// A ConnSender is a [Sender] on a connection. It is safe for concurrent use.
type ConnSender[K comparable, T any] struct {
	mu      sync.Mutex // keeps a packet's Data until it is sent
	sender  *Sender[K, T]
	packets pipe.Definition[Packet[T]]
	conn    *pipe.Conn
}

// Sender attaches a sender of world to conn, in the connection's version. It gets
// its acknowledgements for as long as the connection is served.
func (d Definition[K, T]) Sender(conn *pipe.Conn, world *World[K, T]) (*ConnSender[K, T], error) {
	sender, err := world.NewSender(conn.Option())
	if err == nil {
		err = d.acks.Attach(conn, func(a Ack) error {
			sender.Ack(a)
			return nil
		})
	}
	if err != nil {
		return nil, err
	}
	return &ConnSender[K, T]{sender: sender, packets: d.packets, conn: conn}, nil
}

// Send adds the packet of [Sender.Next] to the connection's next flush. Here
// budget covers the pipe's code and [pipe.DatagramOverhead] too, and is cut to
// the connection's packet size.
func (s *ConnSender[K, T]) Send(visible []Interest[K], budget int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	p, err := s.sender.Next(visible, min(budget, s.conn.PacketSize())-pipe.DatagramOverhead-1)
	if p.Sender == 0 {
		return err
	}
	return errors.Join(err, s.packets.Send(s.conn, p))
}

// Receive attaches a receiver to conn, in the connection's version. While the
// connection is served, it acknowledges each packet, and gives each event to
// handler, which may be nil.
func (d Definition[K, T]) Receive(conn *pipe.Conn, maxEntities int, handler func(Event[K, T]) error) (*Receiver[K, T], error) {
	receiver, err := NewReceiver[K, T](maxEntities, conn.Option())
	if err != nil {
		return nil, err
	}
	return receiver, d.packets.Attach(conn, func(p Packet[T]) error {
		events, err := receiver.Receive(p)
		_ = d.acks.Send(conn, receiver.Ack()) // Serve reports a connection that has ended
		for i := 0; err == nil && handler != nil && i < len(events); i++ {
			err = handler(events[i])
		}
		return err
	})
}
