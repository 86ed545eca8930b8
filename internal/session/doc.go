// Package session is the logic of a session: what two peers say on their stream
// after the handshake. docs/formats/connections.md specifies the bytes.
//
// Each type is a state machine for one job:
//
//   - A [Frame] is one unit of the stream.
//   - A [Lineup] keeps outgoing messages in order, and replaces stale ones.
//   - A [Window] and [Receipts] stop unreliable messages from piling up.
//   - A [Flight] learns from pongs what the peer has read, and paces a transfer.
//   - An [Inbox] shares the handlers between the stream and datagrams.
//   - [Limits] count what a peer sends against what it may send.
//
// Invariant: nothing here reads a clock, touches a socket, takes a lock or
// starts a goroutine. Package pipe does all of that, and passes the time in.
package session
