// Package engine is the general path. It writes and reads messages, words and
// traces by walking the fields of a plan. It handles every type and gives every
// error, so it alone defines the format.
//
// An [Executable] is a plan with the translators and the [Accelerator] that it
// uses. A [Runner] adds the limits and the version. An [Encoder] or a [Decoder]
// is one message in progress.
//
// The engine offers each record to the accelerator first, if there is one, and
// does the work itself when that declines. It knows no accelerator by name:
// package bind chooses them.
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
