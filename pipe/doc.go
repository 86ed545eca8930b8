// Package pipe sends typed messages over real networks, many to a packet.
//
// Both sides share a protocol, which is a list of pipes made with [Define]:
//
//	var (
//		Inputs = pipe.Define[Move]("input", 1).Unreliable().FromClient()
//		Game   = pipe.MustProtocol(pipe.List(Inputs))
//	)
//
// A [Server] takes connections from [DialTCP], [DialQUIC] and package wspipe. One
// side sends on a pipe. The other gives a [Mux] its handlers with [On], and
// serves each connection:
//
//	err := Inputs.Send(conn, move)
//
//	pipe.On(mux, Inputs, func(p *Player, m Move) error { … })
//	err = mux.Serve(ctx, conn, player)
//
// A request that needs its reply is a call: see [DefineCall] and [OnCall].
//
// # Vocabulary
//
// A pipe binds a name, a code and a Go type. A message is a code byte and then a
// pk value. A packet is whole messages, one after another. A [Conn] gathers
// messages into packets for one peer, and a flush sends what it has gathered.
//
// A connection is a reliable stream, with datagrams beside it where there are any.
// Its session adds pings, unreliable pipes and a close that the peer confirms.
//
// # The other forms
//
// Most programs need none of these.
//
//   - [Declare], [Get], [Handle] and [Broadcast] find a pipe by its name. Use them
//     when the name is known only at run time.
//   - [Open] runs pipes on one bare [Transport], and [Listen] serves bare UDP. Use
//     them when the other side is fixed, and cannot speak to a Server.
//   - [Append], [Buffer] and [Mux.Dispatch] make and handle packets. Use them when
//     something else moves the bytes, such as a message broker.
//
// # Faults
//
// Sending never waits for the network. A peer that falls too far behind is cut
// off with [ErrSlowPeer]. A reliable pipe delivers a prefix of what was sent, and
// [ErrLost] says that the rest may be missing. A bad packet ends a stream with
// the reason, and a bad datagram is dropped and counted. No message of either is
// handled.
//
// Everything here is safe for concurrent use. Encryption comes from TLS or QUIC.
// UDP beside TLS is authenticated, but it is not encrypted.
package pipe

// The files of this package fall into six parts:
//
//	what is said   definition, protocol, pipe, mux, decode, buffer
//	a connection   conn, config, link, handshake, queue, serve, closing, stats,
//	               tap, totals, server, and the transports: transport, quic, unframed
//	its calls      call*.go
//	its session    session*.go, which drive the logic in internal/session
//	its datagrams  datagrams*.go, which drive the logic in internal/datagram
//	bare UDP       listener*.go, with the bookkeeping in internal/udp
//
// A driver supplies the clock, the lock and the sockets that the logic does without.
