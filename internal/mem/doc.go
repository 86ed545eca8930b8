// Package mem loads, stores and moves raw memory. Every assumption that pk
// makes about how Go lays values out is in this package, and is tested here:
//
//   - Every slice has the header of a []byte, and that starts as a string's
//     does: a pointer, and then a length.
//   - An interface value is two pointers. The first is nil, or the same for two
//     values of one interface type exactly if their dynamic types are. The
//     second points to the value, unless the value is itself one pointer.
//   - A bool is a byte that is 0 or 1. A nil pointer or map is a zero word.
//   - A function value is one pointer, and may be called through a type that differs
//     only in what its pointers point to, and in the names of structs with the same fields.
//   - Memory that was allocated as bytes, at a multiple of 8, can hold any
//     value that has no pointers. On amd64, arm64 and 386, so can any address in it.
//
// Callers keep these invariants:
//
//   - A pointer is only paired with the Type or the offsets of what it points to.
//   - No pointer is formed past the end of its object.
//   - Bytes are copied only to and from memory that holds no pointers. The rest
//     is stored as what it is, so that the collector sees it.
//   - Nothing is hidden from escape analysis.
package mem
