// Package engine runs plans: it writes and reads messages, words and traces.
//
// The general path is here. It walks fields, handles every type and gives every
// error, so it alone defines the format. It hands each record to the fast path,
// package steps, and does the work itself only if that declines, or if the
// record holds a value that a user's code encodes.
//
// Invariants:
//
//   - A function that takes a value checks or infers its type. One that takes a
//     pointer must be given the node or record that was compiled from its type.
//   - A method that returns false has recorded a fault. Each caller adds its
//     step to the fault's path on the way up.
//   - A user's code is called once for a value, and is only ever lent an Encoder
//     or Decoder that no other message will use.
//   - No decoder stores to a skipped field.
package engine
