// Package steps is the accelerator that needs no generated code. It compiles the
// records of a plan to programs, and runs them.
//
// # Vocabulary
//
// A program does one record. It is a header and a flat list of steps.
//
// The marks of a record are its header bits, in one register. A step that is only for
// a field that may be left out has a guard, which is that field's bit among the marks.
//
// An op is a pair of small functions, put and get, for one kind of encoding. A step
// is an op with a chain of items, one for each of some neighbouring fields. The step
// of a pointer, slice, map or union calls the steps of what that holds.
//
// A cursor is a place in the output (type out) or the input (type in). It is passed to
// each op and returned by value, so that it stays in registers.
//
// The room of a step is how many bytes its put may store without a check.
//
// The rank of an integer is its distance from the least value that is allowed.
//
// # Files
//
// compile.go decides which records get a program, builder.go lays a program out, and
// tune.go picks quicker ops. run.go is the way in, and records.go runs a program. The
// other files have the ops for one family of types each, or a special path.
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
