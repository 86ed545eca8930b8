// Package pipe sends typed messages over sockets, many to a packet.
//
//	err := pipe.Get[pk.Vector3](conn, "position").Send(v)
//
// # Vocabulary
//
// A [Protocol], shared by both sides, declares pipes: each binds a name, a code
// and a Go type. A message is a code byte and then a pk value, with no length.
// A packet is whole messages, one after another. A [Transport] moves packets.
// A [Conn] gathers messages into packets for one peer, and a [Mux] hands those
// that arrive to handlers. A [Listener] serves many peers on one UDP socket.
//
// With a socket loop of your own, use [Append], a [Buffer] and [Mux.Dispatch].
//
// # Faults
//
// Sending never waits for the network. A peer that falls too far behind is cut
// off with [ErrSlowPeer]. A malformed packet ends a stream with the reason, and
// a malformed datagram is dropped and counted; no message of either is handled.
// One packet may decode to 256 KiB plus 256 times its length, unless the
// protocol or its registry is given other [pk.Limits].
//
// Everything here is safe for concurrent use. Nothing here encrypts,
// authenticates or resends: for that, run pipes on TLS or QUIC.
package pipe
