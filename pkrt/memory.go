package pkrt

import "github.com/pkwire/pk/internal/generated"

// Size returns the size of a T, in bytes.
func Size[T any]() uint64 { return generated.Size[T]() }

// ElemSize is Size for the elements of a slice.
func ElemSize[E any]([]E) uint64 { return generated.Size[E]() }

// Charge takes size bytes from the limit on memory, and reports whether the get may go on.
func (r *Reader) Charge(size uint64) bool { return r.own.Charge(size) }

// Reserve is Charge for count elements, each of which needs leastBits of the input.
func (r *Reader) Reserve(count, leastBits, size uint64) bool {
	return r.own.Reserve(count, leastBits, size)
}

// Zero clears *v.
func Zero[T any](v *T) {
	var zero T
	*v = zero
}

// NewShared is new for a T that holds no pointer. A small one shares a block with others.
func NewShared[T any](r *Reader) *T { return generated.NewShared[T](&r.own) }

// MakeShared is NewShared for count elements, where count is not 0.
func MakeShared[E any](r *Reader, count int) []E { return generated.MakeShared[E](&r.own, count) }

// Box stores value in the interface *union, with memory from NewShared. holder must hold some other T.
func Box[U, T any](r *Reader, union *U, holder U, value T) {
	generated.Box(&r.own, union, holder, value)
}
