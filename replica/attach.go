package replica

import (
	"errors"
	"sync"
	"time"

	"github.com/pkwire/pk/internal/protocol"
	"github.com/pkwire/pk/pipe"
)

// A ConnSender is a [Sender] on a connection. It is safe for concurrent use.
type ConnSender[K comparable, T any] struct {
	mu      sync.Mutex // keeps a packet's Data until it is sent
	sender  *Sender[K, T]
	packets pipe.Definition[Packet[T]]
	conn    *pipe.Conn
	isQuiet bool

	// These are for a connection whose version has the pipe of models.
	models    pipe.Pipe[Model]
	hasModels bool
	offered   *compiledModel // the last that was sent
	awaited   bool           // the receiver has yet to confirm it
	capture   captureWatch

	// packetSize is the greatest that the connection has had. Its present size is less
	// while the path loses large datagrams.
	packetSize int
}

// Sender attaches a sender of world to conn, in the connection's version. The sender gets
// its acknowledgements for as long as the connection is served, and ends with the connection.
func (d Definition[K, T]) Sender(conn *pipe.Conn, world *World[K, T]) (*ConnSender[K, T], error) {
	sender, err := world.NewSender(conn.Option())
	if err != nil {
		return nil, err
	}
	s := &ConnSender[K, T]{sender: sender, packets: d.packets, conn: conn, packetSize: conn.PacketSize()}
	s.isQuiet = d.isQuiet && protocol.SpeechOf(conn).HasPings
	err = d.acks.Attach(conn, func(a Ack) error {
		sender.Ack(a)
		return nil
	})
	s.models, s.hasModels = d.modelPipe(conn)
	if err == nil && s.hasModels {
		err = d.confirmations().Attach(conn, s.confirm)
	}
	if err != nil {
		sender.Close()
		return nil, err
	}
	go func() {
		<-conn.Done()
		sender.Close()
	}()
	return s, nil
}

// messageOverhead is what a connection adds to a packet: its own header, and the pipe's code.
const messageOverhead = pipe.DatagramOverhead + 1

// Send adds the packet of [Sender.Next] to the connection's next flush. Call it in
// every tick, even if nothing has changed. While the link is full, it skips some ticks.
// Here budget covers the pipe's code and [pipe.DatagramOverhead] too, and is cut to the
// connection's packet size.
func (s *ConnSender[K, T]) Send(visible []Interest[K], budget int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	pathSize := s.conn.PacketSize()
	s.packetSize = max(s.packetSize, pathSize)
	budget = min(budget, s.packetSize) - messageOverhead
	if err := checkBudget(budget); err != nil {
		return err
	}
	if err := s.serveCapture(); err != nil {
		return err
	}
	if s.sender.Skip(time.Now()) {
		return s.conn.Err()
	}
	// An entity that is too large for the path goes alone, and the connection sends it by the stream.
	p, isNeeded, err := s.sender.next(visible, budget, min(budget, pathSize-messageOverhead), s.isQuiet)
	if errors.Is(err, errSenderClosed) {
		return s.conn.Err()
	}
	if !isNeeded {
		return errors.Join(err, s.conn.Err(), s.offer())
	}
	return errors.Join(err, s.packets.Send(s.conn, p), s.offer())
}

// offer sends the world's model, if the receiver needs it and is ready for it.
func (s *ConnSender[K, T]) offer() error {
	if !s.hasModels || s.awaited {
		return nil
	}
	model := s.sender.modelToOffer()
	if model == nil || model == s.offered {
		return nil
	}
	err := s.models.Send(model.Model)
	s.offered = model
	s.awaited = err == nil
	return err
}

// confirm changes over to the model that was offered, if the receiver has named that.
func (s *ConnSender[K, T]) confirm(id uint32) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.awaited && id == s.offered.ID {
		s.awaited = false
		s.sender.changeOver(s.offered)
	}
	return nil
}

// SetWorld is [Sender.SetWorld]. The next Send takes the visible entities of the new world.
func (s *ConnSender[K, T]) SetWorld(w *World[K, T]) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sender.SetWorld(w)
}

// Holds is [Sender.Holds].
func (s *ConnSender[K, T]) Holds(key K) bool { return s.sender.Holds(key) }

// Stats returns the counters as they stand.
func (s *ConnSender[K, T]) Stats() Stats { return s.sender.Stats() }

// Receive attaches a receiver to conn, in the connection's version. While the
// connection is served, the receiver acknowledges each packet, and gives each event to
// handler, which may be nil.
func (d Definition[K, T]) Receive(conn *pipe.Conn, maxEntities int, handler func(Event[K, T]) error) (*Receiver[K, T], error) {
	receiver, err := NewReceiver[K, T](maxEntities, conn.Option())
	if err != nil {
		return nil, err
	}
	// This comes first, since a sender takes an acknowledgement as a sign that it may send a model.
	if _, hasModels := d.modelPipe(conn); hasModels {
		err := d.models().Attach(conn, func(model Model) error {
			if err := receiver.Use(model); err != nil {
				return err
			}
			_ = d.confirmations().Send(conn, model.ID) // Serve reports a connection that has ended
			return nil
		})
		if err != nil {
			return receiver, err
		}
	}
	return receiver, d.packets.Attach(conn, func(p Packet[T]) error {
		events, isApplied, err := receiver.apply(p)
		_ = d.acks.Send(conn, receiver.Ack()) // Serve reports a connection that has ended
		if !isApplied {
			return err
		}
		if handler != nil {
			for _, event := range events {
				if err := handler(event); err != nil {
					return err
				}
			}
		}
		return receiver.announce(p.Tick)
	})
}
