package pipe

import (
	"slices"
	"sync"

	"github.com/pkwire/pk/internal/protocol"
)

// Totals are the sums of some [Stats] over all the connections that a server or a
// listener has ever had. No count in them ever falls.
type Totals struct {
	Sent, Received Counts

	// Pipes has every pipe of the protocol, by name.
	Pipes map[string]Traffic

	Dropped uint64
}

// Totals returns the traffic of the server's connections, present and ended. It locks
// each present connection for a moment.
func (s *Server) Totals() Totals { return s.totals.sum(s.presentConns()) }

// Totals returns the traffic of the listener's peers, present and ended.
func (l *Listener) Totals() Totals {
	l.mu.Lock()
	conns := make([]*Conn, 0, len(l.peers))
	for _, p := range l.peers {
		conns = append(conns, p.conn)
	}
	l.mu.Unlock()
	return l.totals.sum(conns)
}

// counters are Totals with the pipes by index.
type counters struct {
	packets Traffic // with no messages, which are the sum over the pipes
	pipes   []Traffic
	dropped uint64
}

// A totaller adds up the counters of connections. To keep a shared lock out of sending
// and receiving, a connection reports what is new only when totals are asked for, and
// when it ends.
type totaller struct {
	table *protocol.Table

	mu   sync.Mutex // taken after a connection's lock
	sums counters
}

func newTotaller(table *protocol.Table) *totaller {
	return &totaller{table: table, sums: counters{pipes: make([]Traffic, len(table.Entries()))}}
}

func (t *totaller) sum(present []*Conn) Totals {
	for _, c := range present {
		c.reportTotals()
	}
	t.mu.Lock()
	sums := t.sums
	sums.pipes = slices.Clone(sums.pipes)
	t.mu.Unlock()

	totals := Totals{Sent: sums.packets.Sent, Received: sums.packets.Received, Pipes: map[string]Traffic{}, Dropped: sums.dropped}
	for i, traffic := range sums.pipes {
		totals.Pipes[t.table.Entries()[i].Name] = traffic
		totals.Sent.Messages += traffic.Sent.Messages
		totals.Received.Messages += traffic.Received.Messages
	}
	return totals
}

// reportTotals gives the connection's server, if it has one, what has been counted since the last report.
func (c *Conn) reportTotals() {
	t := c.totals
	if t == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()

	if c.reported == nil {
		c.reported = &counters{pipes: make([]Traffic, len(c.ports))}
	}
	t.sums.dropped += c.stats.Dropped - c.reported.dropped
	c.reported.dropped = c.stats.Dropped
	t.sums.packets.addNews(Traffic{c.stats.Sent, c.stats.Received}, &c.reported.packets)
	for i := range c.ports {
		if p := c.ports[i].Load(); p != nil {
			t.sums.pipes[i].addNews(Traffic{p.sent.Counts, p.received.Counts}, &c.reported.pipes[i])
		}
	}
}

// addNews adds to t what now has beyond *reported, and then brings *reported up to date.
func (t *Traffic) addNews(now Traffic, reported *Traffic) {
	t.Sent.addDifference(now.Sent, reported.Sent)
	t.Received.addDifference(now.Received, reported.Received)
	*reported = now
}

func (c *Counts) addDifference(now, before Counts) {
	c.Messages += now.Messages - before.Messages
	c.Packets += now.Packets - before.Packets
	c.Bytes += now.Bytes - before.Bytes
}
