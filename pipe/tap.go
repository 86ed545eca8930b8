package pipe

import (
	"fmt"
	"time"
)

// A Tap sees the packets of connections. Give one to Config.Tap, [Server.SetTap] or
// [Conn.SetTap]. Package capture has a tap that writes a file.
//
// A tap sees what pipes and calls carry. It does not see the handshake, pings, or what
// a transport puts around a packet.
type Tap interface {
	// Watch returns the function that is to see the events of c, or nil to leave c
	// alone. Watch may use c, but must not call a SetTap.
	//
	// The function gets one event at a time, in order, while c is locked. So it must
	// not wait, panic, or call a method of a connection or server.
	Watch(c *Conn) func(Event)
}

// An Event is something that a [Tap] sees on one connection.
type Event struct {
	Kind EventKind
	Time time.Time // for a received packet, when it arrived

	// Packet is whole messages, unless it was refused. It is valid only until the
	// tap's function returns, and must not be changed.
	Packet []byte

	// Datagram reports that the packet did not go by a stream.
	Datagram bool

	// AfterGap reports that the connection had packets just before this event which
	// the tap did not see. It is set on the EventBegan of a connection that is under way.
	AfterGap bool

	// Err says why a packet was refused, or why the connection ended. It is nil
	// if the connection was closed with no reason, or if only the tap was removed.
	Err error
}

// An EventKind says what an [Event] is. A later release may add kinds.
type EventKind uint8

// The kinds of event.
const (
	// EventBegan is the first event of each connection.
	EventBegan EventKind = iota + 1

	// EventSent is a packet that has been queued for the transport.
	EventSent

	// EventReceived is a packet whose messages are about to be handled.
	EventReceived

	// EventRefused is something that arrived and is not handled, being malformed, late,
	// or past a limit. If that holds for only some messages of a packet, the packet is
	// cut into several events.
	EventRefused

	// EventEnded is the last event of each connection. It comes once the connection has
	// been closed or [Mux.Serve] is about to return, or when the tap is removed.
	EventEnded
)

// String returns "began", "sent", "received", "refused" or "ended".
func (k EventKind) String() string {
	switch k {
	case EventBegan:
		return "began"
	case EventSent:
		return "sent"
	case EventReceived:
		return "received"
	case EventRefused:
		return "refused"
	case EventEnded:
		return "ended"
	}
	return fmt.Sprintf("EventKind(%d)", uint8(k))
}

// SetTap makes tap see the connection from now on, in place of its present tap. A nil
// tap only removes the present one.
func (c *Conn) SetTap(tap Tap) {
	var see func(Event)
	if tap != nil {
		see = tap.Watch(c)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endTap(nil)
	if see == nil {
		return
	}
	c.tap = see
	isUnderWay := c.stats.Sent.Packets > 0 || c.stats.Received.Packets > 0
	see(Event{Kind: EventBegan, Time: time.Now(), AfterGap: isUnderWay})
	if c.ending.isShut && c.stopsServing.Load() {
		c.endTap(c.err)
	}
}

// SetTap makes tap see every connection of the server, present and future, in place of
// the taps that they have. A nil tap only removes those.
func (s *Server) SetTap(tap Tap) {
	s.tapping.Lock()
	defer s.tapping.Unlock()
	s.tap = tap
	for _, c := range s.presentConns() {
		c.SetTap(tap)
	}
}

// The methods below need the connection's lock.

func (c *Conn) endTap(cause error) {
	if c.tap == nil {
		return
	}
	if isPlainClose(cause) {
		cause = nil
	}
	c.tap(Event{Kind: EventEnded, Time: time.Now(), Err: cause})
	c.tap = nil
}

func (c *Conn) tapSent(packet []byte, isDatagram bool) {
	if c.tap != nil {
		c.tap(Event{Kind: EventSent, Time: time.Now(), Packet: packet, Datagram: isDatagram})
	}
}

func (c *Conn) tapRefused(packet []byte, isDatagram bool, reason error) {
	if c.tap != nil {
		c.tap(Event{Kind: EventRefused, Time: time.Now(), Packet: packet, Datagram: isDatagram, Err: reason})
	}
}

// tapAdmitted shows the tap the messages that start packet. Each run of messages with
// the same fate is one event, so that what is shown as received is just what is handled.
func (c *Conn) tapAdmitted(packet []byte, messages []message, from origin) {
	size := 0
	for i, msg := range messages {
		size += msg.size
		//nolint:errorlint // The reasons are the package's own values.
		if i+1 < len(messages) && messages[i+1].dropped == msg.dropped {
			continue
		}
		event := Event{Kind: EventReceived, Time: from.arrived, Packet: packet[:size], Datagram: from.isDatagram, Err: msg.dropped}
		if msg.dropped != nil {
			event.Kind = EventRefused
		}
		c.tap(event)
		packet = packet[size:]
		size = 0
	}
}
