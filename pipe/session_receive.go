package pipe

import (
	"errors"
	"fmt"
	"time"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/datagram"
	"github.com/pkwire/pk/internal/session"
)

// read takes frames from the stream until that ends.
func (s *sessionDriver) read() {
	c := s.conn
	// However low MaxPacket is, the longest reason must fit.
	limit := max(c.config.MaxPacket, session.MaxReason) + session.MaxHeader
	for {
		data, err := c.link.Stream.ReadPacket(limit)
		// The transport's own error would name limit, which is not the user's setting.
		if len(data) > limit || errors.Is(err, ErrTooLarge) {
			err = fmt.Errorf("%w: the peer sent too long a packet, and Config.MaxPacket allows %d bytes", ErrTooLarge, c.config.MaxPacket)
		}
		c.mu.Lock()
		if err == nil {
			s.heard = time.Now()
			err = s.receive(data)
		}
		if errors.Is(err, pk.ErrInvalid) && len(data) > 0 {
			err = refused(data, c.view, err)
			c.tapRefused(data, false, err)
		}
		if err != nil {
			s.readEnded(err)
			c.mu.Unlock()
			return
		}
		c.mu.Unlock()
	}
}

// receive acts on one frame, which arrived at s.heard.
func (s *sessionDriver) receive(data []byte) error {
	if len(data) == 0 {
		return s.chargeBytes(session.ControlClass, 0)
	}
	f, err := session.Parse(data)
	if err != nil {
		return err
	}
	switch {
	case f.Kind == session.Closed && s.closing.isMute:
		s.receiveClosed()
		return nil
	case s.closing.byPeer:
		return session.Malformed(f.Kind)
	case f.Kind == session.Reliable:
		return s.receiveReliable(f.Body)
	case f.Kind == session.Unreliable:
		s.receiveUnreliable(f.Number, f.Body)
		return nil
	case f.Kind == session.Close:
		s.receiveClose(string(f.Body))
		return nil
	default:
		return s.receiveAndChargeControl(f, len(data))
	}
}

// receiveAndChargeControl leaves a frame out of Config.MaxByteRate if it confirms more of
// what this side has sent. The peer owes such frames, and this side decides how many.
func (s *sessionDriver) receiveAndChargeControl(f session.Frame, size int) error {
	confirmed, repaid := s.flight.Confirmed(), s.lineup.Window.Repaid()
	if err := s.receiveControl(f); err != nil {
		return err
	}
	confirmsMore := s.flight.Confirmed() > confirmed || s.lineup.Window.Repaid() > repaid
	if confirmsMore && len(f.Body) <= session.MaxEcho {
		return nil
	}
	return s.chargeBytes(session.ControlClass, size)
}

func (s *sessionDriver) receiveControl(f session.Frame) error {
	switch f.Kind { //nolint:exhaustive // receive has taken the rest, and a later release may add kinds.
	case session.Consumed:
		return s.receiveConsumed(f.Number)
	case session.Ping:
		s.receivePing(f.Body)
	case session.Pong:
		s.receivePong(f.Number, f.Body)
	case session.Handled:
		s.receiveHandled(f.Number)
	case session.Probed:
		s.datagrams.probed(f.Number)
	case session.Key:
		if s.conn.link.UDP == nil || s.datagrams.write != nil {
			return session.Malformed(f.Kind)
		}
		s.datagrams.startUDP(s.conn.link.UDP, (*datagram.Secret)(f.Body))
	case session.Closed: // This side has sent no close.
		return session.Malformed(f.Kind)
	}
	return nil
}

func (s *sessionDriver) chargeBytes(class session.Class, size int) error {
	if !s.conn.limits.AllowBytes(s.heard, class, size) {
		return errByteRate
	}
	return nil
}

func (s *sessionDriver) receiveReliable(packet []byte) error {
	if err := s.chargeBytes(session.ReliableClass, len(packet)); err != nil {
		s.conn.tapRefused(packet, false, err)
		return err
	}
	s.postFromStream(session.Parcel{Arrived: s.heard}, packet)
	return nil
}

func (s *sessionDriver) receiveUnreliable(number uint64, packet []byte) {
	if err := s.chargeBytes(session.UnreliableClass, len(packet)); err != nil {
		s.conn.dropLocked(err)
		s.conn.tapRefused(packet, false, err)
		s.consume(packet)
		return
	}
	s.postFromStream(session.Parcel{Arrived: s.heard, Number: number}, packet)
}

// postFromStream adds a packet to the inbox. While that is full it waits, which
// holds the peer back. It drops a packet only if every later packet will be dropped too.
func (s *sessionDriver) postFromStream(p session.Parcel, packet []byte) {
	c := s.conn
	for s.inbox.StreamBytes() > c.config.MaxQueue && s.takesPackets() {
		s.isStalled = true
		c.queue.announceProgress()
		s.inboxChanged.Wait()
		s.isStalled = false
		s.heard = time.Now()
	}
	s.post(p, packet)
}

func (s *sessionDriver) takesPackets() bool {
	return !s.conn.stopsServing.Load() && !s.conn.ending.isShut && !s.closing.isMute
}

func (s *sessionDriver) post(p session.Parcel, packet []byte) {
	if !s.takesPackets() {
		return
	}
	droppedOldest := s.inbox.Add(p, packet)
	if droppedOldest {
		s.conn.dropLocked(errInboxFull)
		s.conn.tapRefused(nil, true, errInboxFull)
	}
	s.inboxChanged.Broadcast()
}

// take returns the next packet for Serve, if there is one.
func (s *sessionDriver) take() (p session.Parcel, ok bool) {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	p, ok = s.inbox.Take(time.Now())
	if ok {
		s.inboxChanged.Broadcast()
	}
	if s.inbox.ReliableBytes() <= maxUnhandled {
		s.releasePongs()
	}
	return p, ok
}

// awaitPacket waits until the inbox has a packet. If there will be none, it returns why.
func (s *sessionDriver) awaitPacket() error {
	c := s.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	for !c.stopsServing.Load() {
		if !s.inbox.IsEmpty() {
			return nil
		}
		if !s.takesPackets() {
			return c.err
		}
		s.inboxChanged.Wait()
	}
	return ErrClosed
}

// finish notes that the handlers are done with a parcel.
func (s *sessionDriver) finish(p session.Parcel) {
	if isUnreliableFrame := p.Number != 0 && !p.IsDatagram; isUnreliableFrame {
		s.conn.mu.Lock()
		s.consume(p.Packet())
		s.conn.mu.Unlock()
	}
	p.Release()
}

// consume gives the sender back the credit of an unreliable frame.
func (s *sessionDriver) consume(packet []byte) {
	consumed, isDue := s.receipts.Consume(session.CreditOf(len(packet)))
	if isDue {
		s.send(session.Frame{Kind: session.Consumed, Number: consumed})
	}
}
