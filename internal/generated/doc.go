// Package generated is the accelerator that runs generated Go. Package gogen prints that
// code, and package pkrt is all that the code sees of this package.
//
// # Vocabulary
//
// A put writes one record, and a get reads it. Each takes a cursor and returns it, moved on.
//
// The signature of a plan is a hash of all that the printer may read of it. A file registers
// some pieces under each signature. A piece is a put with its get, or is something that they
// need, such as the Go type that they take a union's case to be.
//
// Invariants:
//
//   - Pieces run only on a plan that has their signature, and whose Go types are the ones that
//     they were compiled for. So a stale file costs speed, and never changes a byte.
//   - A signature changes with anything that is added to a plan or a description later, until
//     signature.go is told of it.
//   - The coders keep the contract of [engine.Accelerator]. They decline nothing that is valid
//     and has all arrived, but for input with maps or unions that takes more than a sixteenth of
//     its memory limit, and for a put that calls marshal methods and runs out of room.
//   - Generated code has no unsafe of its own. What this package does for it checks its bounds.
package generated
