// Package pipetest is a bad network on which to try a game.
//
// A [Link] is the path between clients and a server. Each of its directions has
// [Conditions]: delay, jitter, loss, reordering, a rate with a buffer, a path MTU
// and outages. They can be changed while the link runs. There are three ways in:
//
//   - [Link.Connect] and [Link.Pair] make connections in memory. They use no socket,
//     so under testing/synctest an hour of the link takes only its CPU time.
//   - [Link.Relay] stands in front of a real server, for a browser or an engine. It
//     passes TCP and UDP, and so also TLS, WebSocket, QUIC and WebTransport.
//   - A [Lane] is one direction with no clock, goroutine or bytes of its own, for
//     protocol logic that takes the time as an argument.
//
// Chance comes from a seed. The same datagrams, sent in the same order at the same
// times, meet the same fates.
package pipetest

import "time"

// Conditions describe one direction of a link. The zero value is a perfect link.
//
// A stream never loses, repeats or reorders its bytes. It suffers Delay, Jitter,
// Rate and Outage, and its writer waits once 256 KiB have not been read.
type Conditions struct {
	// Delay is the time that everything takes to cross. A round trip takes the
	// delays of both directions.
	Delay time.Duration

	// Jitter is the most that is added to Delay at random. It keeps the order.
	Jitter time.Duration

	// Loss is the share of datagrams that vanish, from 0 to 1. A Loss of 1 is a
	// firewall that blocks UDP.
	Loss float64

	// Duplicate is the share of datagrams that arrive twice.
	Duplicate float64

	// Reorder is the share of datagrams that are held back for up to 100 ms, while
	// later datagrams overtake them.
	Reorder float64

	// Rate is the bytes a second that streams and datagrams share, or 0 for no limit.
	// The headers of IPv4 count: 28 bytes for a datagram, and 40 for a piece of a stream.
	Rate int

	// Buffer is the bytes that may wait for Rate. A datagram that does not fit is
	// lost. Streams fill half of the buffer at most. The default is 64 KiB.
	Buffer int

	// MTU is the longest datagram that gets through, without its IP and UDP headers,
	// or 0 for no limit. A longer datagram vanishes, and its sender is not told.
	MTU int

	// Outage loses every datagram, and makes streams wait. What has already left
	// the buffer still arrives.
	Outage bool
}

// Stats are the counters of one direction.
type Stats struct {
	// Datagrams counts the datagrams that were sent, and Lost counts how many of
	// them were lost, for any reason.
	Datagrams, Lost int64

	// Bytes counts what was sent by stream and by datagram, without IP headers.
	Bytes int64

	// Queued is the bytes that are in the buffer now, with their headers.
	Queued int
}
