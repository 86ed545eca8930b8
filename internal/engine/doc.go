// Package engine compiles a schema to a plan of offsets, and runs plans on
// memory. It is the only package that imports unsafe.
//
// There are two ways to run a plan. The general one walks fields and handles
// everything, errors included. The fast one (steps.go, the kernels, flat*.go,
// delta_numbers.go, delta_likeness.go) handles common
// shapes on little-endian machines, and hands whatever it cannot finish, bad
// input included, to the general one. So the general path alone defines the
// format, and the tests run each against the other.
//
// The unsafe code rests on these rules:
//
//   - A pointer is only ever paired with the node that was compiled from its
//     type. Exported functions take typed values and check or infer the type.
//   - Offsets and sizes come from reflect. No pointer is formed past its
//     object, and no load or store touches a skipped field.
//   - Bytes are copied only to and from memory that holds no pointers. Strings,
//     slices and pointers are stored as such, so the collector sees them, and
//     maps, interfaces and allocation go through reflect.
//   - There are two assumptions about layout: every slice has the header of a
//     []byte, whose second word is its length, as a string's is; and an any
//     that holds a pointer is its type, then that pointer.
//   - Nothing is hidden from escape analysis.
package engine
