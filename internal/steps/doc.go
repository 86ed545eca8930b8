// Package steps is the accelerator that needs no generated code. It compiles the
// records of a plan to programs, and runs them.
//
// A program is a header and a flat list of steps. A step is an op, which is a
// pair of small functions, put and get, with the chain of items that it works
// on: one for each of some neighbouring fields. The cursor goes in and out of
// each by value, so it stays in registers. The step of a pointer, slice, map or
// union calls the steps of what that holds.
//
// Invariants:
//
//   - A program keeps the contract of [engine.Accelerator].
//   - It declines nothing that is valid, but for input with maps or unions that
//     takes more than a sixteenth of its memory limit.
//   - When a put is called, the output has the step's room. A store may go past
//     what is written, but never past the end of the output.
//   - When a get is called, the cursor is within the input. No load goes past
//     the end of the input, and none touches a skipped field.
package steps
