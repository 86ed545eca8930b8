package generated

import (
	"math/bits"
	"slices"
	"sync"
	"unsafe"

	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
)

// A Reader is what a get may still use, and where it allocates.
type Reader struct {
	memory uint64 // bytes that may still be used
	bits   uint64 // of the input, less the least sizes of all elements so far
	header uint64 // the header bits of a run

	// text is a block for strings, whose last textLeft bytes are free. Unlike the arena,
	// it is used from the front, so a copy may run on past the end of its string.
	text     *[mem.ArenaSize]byte
	textLeft int
	arena    mem.Arena

	calls int   // of unmarshal methods that have succeeded
	err   error // of one that has failed
}

var readers = sync.Pool{New: func() any { return new(Reader) }}

func borrowReader(memory, inputBits uint64) *Reader {
	r, _ := readers.Get().(*Reader)
	r.memory = memory
	r.bits = inputBits
	return r
}

// Header returns the header bits of a run's fields, lowest first.
func (r *Reader) Header() uint64 { return r.header }

// Charge takes size bytes of memory. If it fails, r is not to be used again for this message.
func (r *Reader) Charge(size uint64) bool {
	ok := size <= r.memory
	r.memory -= size
	return ok
}

// Reserve is Charge for count elements of size bytes, which also claim leastBits of the input
// each. No two elements can claim the same input, so a forged count cannot allocate much.
func (r *Reader) Reserve(count, leastBits, size uint64) bool {
	inputOverflow, input := bits.Mul64(count, leastBits)
	memoryOverflow, memory := bits.Mul64(count, size)
	if inputOverflow|memoryOverflow != 0 || input > r.bits || memory > r.memory {
		return false
	}
	r.bits -= input
	r.memory -= memory
	return true
}

// ReserveMap is Reserve for the entries of a map, whose keys and values have the given sizes.
func (r *Reader) ReserveMap(count, leastBits, keySize, elemSize uint64) bool {
	return r.Reserve(count, leastBits, 0) && r.Charge(plan.MapCost(count, keySize, elemSize))
}

// Size returns the size of a T, in bytes.
func Size[T any]() uint64 {
	var p *T
	return uint64(unsafe.Sizeof(*p))
}

// NewShared returns a zero T, which must hold no pointer. A small one shares a block with others.
func NewShared[T any](r *Reader) *T {
	var p *T
	if size := unsafe.Sizeof(*p); size > 0 && size < plan.MaxSharedValue {
		return (*T)(r.arena.Zeros(size))
	}
	return new(T)
}

// MakeShared is NewShared for count elements, where count is not 0.
func MakeShared[E any](r *Reader, count int) []E {
	var p *E
	size := unsafe.Sizeof(*p)
	if size > 0 && size < plan.MaxSharedValue && uintptr(count) <= mem.MaxShared/size {
		return unsafe.Slice((*E)(r.arena.Zeros(uintptr(count)*size)), count)
	}
	return slices.Grow([]E(nil), count)[:count]
}

// Box makes the interface *union hold value, as holder holds a T. T must hold no pointer.
func Box[U, T any](r *Reader, union *U, holder U, value T) {
	own := NewShared[T](r)
	*own = value
	(*mem.Interface)(unsafe.Pointer(&holder)).Data = unsafe.Pointer(own)
	*union = holder
}
