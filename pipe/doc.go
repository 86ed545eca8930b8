// Package pipe sends typed messages over real networks, many to a packet.
//
//	var Input = pipe.Define[Move]("input", 2).Unreliable()
//
//	err := Input.Send(conn, move)
//	pipe.On(mux, Input, func(p *Player, m Move) error { … })
//
// # Vocabulary
//
// A pipe binds a name, a code and a Go type, and a [Protocol], which both sides
// share, is a set of them. A message is a code byte and then a pk value. A packet
// is whole messages, one after another. A [Conn] gathers messages into packets
// for one peer, and a [Mux] hands those that arrive to handlers.
//
// A connection is a reliable stream, and datagrams beside it where there are any.
// A [Server] takes connections from [DialTCP], [DialQUIC] and package wspipe. They
// have a session: pings, unreliable pipes and close reasons.
//
// [Open] and [Listen] run pipes on one bare [Transport], such as plain UDP. With a
// socket loop of your own, use [Append], a [Buffer] and [Mux.Dispatch].
//
// # Faults
//
// Sending never waits for the network. A peer that falls too far behind is cut
// off with [ErrSlowPeer]. A malformed packet ends a stream with the reason, and
// a malformed datagram is dropped and counted; no message of either is handled.
//
// Everything here is safe for concurrent use. Encryption is that of TLS or QUIC,
// and UDP beside TLS is authenticated but not encrypted.
package pipe
