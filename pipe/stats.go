package pipe

import (
	"errors"
	"time"
)

// Counts are totals since a connection opened. Bytes leaves out what the
// transport adds, such as the length of a frame.
type Counts struct{ Messages, Packets, Bytes uint64 }

// Stats are the counters of a connection. They leave out the handshake.
type Stats struct {
	Sent, Received Counts

	// Pipes has the counts of each pipe that has been used, by name. A pipe's
	// Packets counts the packets that held at least one of its messages.
	Pipes map[string]Traffic

	// Unhandled counts the messages that were received and had no handler.
	Unhandled uint64

	// Dropped counts the datagrams that were refused or could not be sent, and all
	// that Limited counts. LastDrop gives the reason for the last drop.
	Dropped  uint64
	LastDrop error

	// Limited counts the unreliable packets past Config.MaxByteRate, and the
	// unreliable messages past Config.MaxMessageRate.
	Limited uint64

	// FailedCalls counts the peer's calls that were answered with a failure other than
	// a handler's refusal. LastCallError gives the last cause, which the peer was not told.
	FailedCalls   uint64
	LastCallError error

	// StrayReplies counts the replies that no call was waiting for: late, repeated or forged.
	StrayReplies uint64

	// Queued is the bytes that wait for the stream to take them.
	Queued int

	// The rest are zero on a connection that has no session.

	RoundTrip time.Duration // smoothed, by the stream
	Datagrams bool          // unreliable messages now go by datagram
	Loss      float64       // the share of this side's recent datagrams that did not arrive

	// MinRoundTrip is the least recent round trip. What RoundTrip has beyond it is
	// time that is spent in queues.
	MinRoundTrip time.Duration

	// Unconfirmed is the bytes of the stream, Queued among them, that the peer has
	// not yet proved it has read.
	Unconfirmed int

	// DatagramSize is the longest datagram that is now sent, or 0 if Datagrams is
	// false. It is below Config.PacketSize on a path that loses larger datagrams.
	DatagramSize int

	// Superseded counts the unreliable messages that were never sent, since a newer
	// flush came while the peer was behind. Late counts the messages that arrived
	// after a newer message of their pipe.
	Superseded, Late uint64
}

// Traffic is the counters of one pipe.
type Traffic struct{ Sent, Received Counts }

// Stats returns the counters as they stand.
func (c *Conn) Stats() Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	stats := c.stats
	stats.Queued = c.queue.bytes
	if c.session != nil {
		c.session.fillStats(&stats)
	}
	stats.Pipes = map[string]Traffic{}
	for i := range c.ports {
		if p := c.ports[i].Load(); p != nil {
			stats.Pipes[p.entry.Name] = Traffic{p.sent.Counts, p.received.Counts}
			stats.Sent.Messages += p.sent.Messages
			stats.Received.Messages += p.received.Messages
		}
	}
	return stats
}

// A tally counts one direction of one pipe.
type tally struct {
	Counts
	last uint64 // the serial number, from 1, of the last packet that was counted
}

func (t *tally) add(size int, packet uint64) {
	t.Messages++
	t.Bytes += uint64(size)
	if t.last != packet {
		t.Packets++
		t.last = packet
	}
}

func (c *Conn) drop(reason error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dropLocked(reason)
}

// dropDatagram is drop for a datagram that has arrived.
func (c *Conn) dropDatagram(packet []byte, reason error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dropLocked(reason)
	c.tapRefused(packet, true, reason)
}

func (c *Conn) dropLocked(reason error) {
	c.stats.Dropped++
	c.stats.LastDrop = reason
	if errors.Is(reason, ErrRateLimit) {
		c.stats.Limited++
	}
}

func (c *Conn) countSent(size int) {
	c.stats.Sent.Packets++
	c.stats.Sent.Bytes += uint64(size)
}
