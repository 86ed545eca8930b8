// Package gogen prints safe, straight-line Go for plans. Package generated runs it, and
// defines the words put, get, piece and signature.
//
// # Vocabulary
//
// A place is a Go expression for a value of the user's, which can be assigned to. An
// operand is an expression for a number, with its Go type.
//
// A window is an array that stands for the next bytes of the buffer. One check covers all of it.
//
// An obstacle is the reason why a field is left to the steps or the general path.
//
// # Files
//
// file.go decides which functions a plan gets, and obstacles.go what cannot be printed.
// packages.go and names.go find what the file may call a type. function.go and formats.go
// keep track of the cursor, and the other files print one family of types each, with the
// put beside the get.
//
// Invariants:
//
//   - The printer reads nothing of a plan that its signature leaves out, but for Go types.
//   - Printing cannot fail: all that it cannot do is an obstacle, and is found first.
//   - What is printed for a type without int or uint is the same on every CPU.
package gogen
