package pipe

import (
	"context"
	"time"

	"github.com/pkwire/pk/internal/session"
)

// maxFlush is the unreliable bytes after which a flush does not wait to be asked for.
const maxFlush = 64 << 10

// addUnreliable accepts buf, which is the datagram that is being gathered,
// followed by a message of p that has size bytes.
func (s *sessionDriver) addUnreliable(p *port, buf []byte, size int) error {
	if p.entry.Rides {
		return s.addRider(buf[len(buf)-size:])
	}
	return s.gatherUnreliable(p, buf, size)
}

// gatherUnreliable is addUnreliable for a message that goes with the next flush.
func (s *sessionDriver) gatherUnreliable(p *port, buf []byte, size int) error {
	c := s.conn
	code := p.entry.Code
	c.stats.Superseded += uint64(s.lineup.Supersede(code))

	// Once a message of this flush goes by the stream, the pipe's later messages
	// follow it. By datagram they would arrive first, and make that message late.
	if s.datagrams.canCarry(size) && !s.lineup.InFlush(code) {
		s.datagrams.gather(p, buf, size)
	} else {
		s.lineUp(buf[len(buf)-size:])
		s.datagrams.decline(p, buf, size)
	}

	if s.lineup.FlushBytes() > maxFlush {
		s.flushUnreliable()
	} else {
		c.startTimer()
	}
	return c.err
}

// lineUp adds an unreliable message to what goes by the stream.
func (s *sessionDriver) lineUp(message []byte) {
	// The reliable messages that were sent before it must stay ahead of it.
	if c := s.conn; !c.out.isEmpty() {
		s.lineup.AddReliable(c.out.buf)
		c.packetLeft(len(c.out.buf))
		c.out.discard()
	}
	s.lineup.AddUnreliable(message)
}

// sendReliable sends a reliable frame, after any messages that are lined up.
func (s *sessionDriver) sendReliable(frame []byte) {
	if s.lineup.IsEmpty() {
		s.SendReliable(frame)
		return
	}
	s.lineup.AddReliable(frame)
	s.lineup.Push(s, s.conn.config.PacketSize)
}

func (s *sessionDriver) flushUnreliable() {
	s.datagrams.flush()
	s.lineup.Flush(s, s.conn.config.PacketSize)
}

// forceReliable sends the reliable frames that wait behind a shut window.
func (s *sessionDriver) forceReliable() {
	if s.conn.err == nil {
		s.lineup.ForceReliable(s, s.conn.config.PacketSize)
	}
}

// SendReliable implements session.Sink.
func (s *sessionDriver) SendReliable(frame []byte) {
	s.conn.enqueueReliable(frame)
	s.reliableEnd = s.flight.Sent()
}

// CountUnreliable implements session.Sink.
func (s *sessionDriver) CountUnreliable(code byte, size int) {
	c := s.conn
	c.port(c.view.Table.WithCode(code)).sent.add(size, frameSerial(s.number+1))
}

// frameSerial and datagramSerial give a tally numbers that differ for every
// unreliable packet, whichever way it goes.
func frameSerial(n uint64) uint64    { return 2 * n }
func datagramSerial(n uint64) uint64 { return 2*n + 1 }

// SendUnreliable implements session.Sink.
func (s *sessionDriver) SendUnreliable(packet []byte) {
	s.number++
	size := s.send(session.Frame{Kind: session.Unreliable, Number: s.number, Body: packet})
	s.conn.countSent(size)
	s.conn.tapSent(packet, false)
}

// receiveConsumed takes the peer's count of the credits that it has consumed.
func (s *sessionDriver) receiveConsumed(consumed uint64) error {
	isPossible := s.lineup.Window.Repay(consumed)
	if !isPossible {
		return session.Malformed(session.Consumed)
	}
	if s.conn.err == nil {
		s.lineup.Resume(s, s.conn.config.PacketSize)
	}
	return nil
}

// awaitRoom is the part of Drain that paces a transfer.
func (s *sessionDriver) awaitRoom(ctx context.Context) error {
	c := s.conn
	target := s.flight.Sent()
	// A stalled reader sees no pong, and the caller may be the handler that it waits for.
	for c.err == nil && !s.isStalled && s.flight.Confirmed() < target {
		if s.flight.NeedsPing() {
			s.ping(false)
		}
		wait := s.flight.Wait(time.Now())
		if wait == 0 {
			break
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		timer := time.NewTimer(wait)
		c.awaitProgress(ctx, timer.C)
		timer.Stop()
	}
	return nil
}
