package pipe

import "time"

// Counts are totals since a connection opened. Bytes leaves out what the
// transport adds, such as the length of a frame.
type Counts struct{ Messages, Packets, Bytes uint64 }

// Stats are the counters of a connection. They leave out the handshake.
type Stats struct {
	Sent, Received Counts

	// Pipes has the counts of each pipe that has been used, by name. A pipe's
	// packets are those that held a message of its.
	Pipes map[string]Traffic

	// Unhandled counts the messages that were received and had no handler.
	Unhandled uint64

	// Dropped counts the datagrams that were refused or could not be sent, and
	// LastDrop says why the last one was.
	Dropped  uint64
	LastDrop error

	// Queued is the bytes that wait for the stream to take them.
	Queued int

	// The rest are zero on a connection that has no session.

	RoundTrip time.Duration // smoothed, by the stream
	Datagrams bool          // unreliable messages now go by datagram
	Loss      float64       // the share of this side's recent datagrams that did not arrive

	// Superseded counts the unreliable messages that were never sent, since a newer
	// flush came while the peer was behind. Late counts those that arrived after a
	// newer one of their pipe.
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
	if s := c.session; s != nil {
		stats.Datagrams, stats.Loss = s.path.isOpen(), s.path.loss()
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
	last uint64 // the number, from 1, of the last packet that it was in
}

func (t *tally) add(size int, packet uint64) {
	t.Messages++
	t.Bytes += uint64(size)
	if t.last != packet {
		t.Packets, t.last = t.Packets+1, packet
	}
}

func (c *Conn) drop(reason error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dropLocked(reason)
}

func (c *Conn) dropLocked(reason error) {
	c.stats.Dropped, c.stats.LastDrop = c.stats.Dropped+1, reason
}
