package steps

import (
	"unsafe"

	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// A Program writes and reads one record, or some neighbouring fields of one.
type Program struct {
	first  *step // of the steps that run, or nil
	header header
	steps  []step  // as they were laid out, before any was tuned
	whole  step    // all of the program, as one step
	size   uintptr // of the record, in bytes

	// detached is set if the record's header is written and read by the caller,
	// since it has the bits of other fields too.
	detached bool

	reallocates bool      // it holds a map or a union, whose values are allocated anew by each decode
	needsState  bool      // it charges memory or counts depth
	elements    *elements // the same record, many times
}

// An op is a way to write and read the items of a step, which lie at their
// offsets from p. The cursor comes first, so that it returns in the registers
// that it came in.
//
// Go keeps no register across a call. So an op that loops makes none but as its
// last act: at an item that is out of the ordinary, it hands that one and the
// rest to a more general op.
type op struct {
	put func(w out, it *item, p unsafe.Pointer, at scope) out
	get func(r in, it *item, p unsafe.Pointer, src source) in

	loops       bool // it does a chain of items; any other op does one
	touchesBits bool // it may use the open flag byte
}

type step struct {
	op
	first *item  // of items
	next  *step  // or nil
	guard uint64 // the header bit without which the step is passed over, or 0
	room  int    // bytes that put may store to without checking

	// If word is not 0, the step copies an optional number of that many bytes. A
	// program does that itself, with no branch on the guard.
	word, offset uintptr
	unmarked     uint64 // what that number is when it is not sent

	kind  *op // what the builder chose, to tell ops apart
	items []item
}

// An item is one field of a step. It is one struct for all ops, so that an op reaches its
// parameters with one load. Each op uses a few of the members, and says which.
type item struct {
	next   *item // in the step, or nil
	offset uintptr
	size   uintptr // of the Go value, in bytes

	// For an integer, rank = (value−low) & goMask. A rank above span is out of range.
	// The wire gets (rank+base) & mask.
	low, goMask, span, base, mask uint64
	width                         uint64 // of the code, in bits
	bytes                         int    // the same in bytes, if it is whole ones

	// Neighbouring bit fields are gathered in a register, and moved as one run. shift is the
	// number of bits before this item in its run, and place is 1<<shift. closes is the width
	// of the whole run if this item is its last, and otherwise 0.
	shift, place, closes uint64

	short   uint64 // a length below this is written as one byte
	program *Program
	target  *step // for what a pointer, map or condition leads to

	least, most float64 // the floats that need no special care
	grid        *quant.Grid
	listing     *listing
	elements    *elements

	top      uint64 // the rank of the greatest value of the Go type
	clamps   bool
	nilable  bool // code 0 of a union is nil
	reusable bool // a slice may grow into its spare capacity as that is

	format wire.Format
	number *quant.Number
	field  *plan.Field
	node   *plan.Node
	extra  *extra
}

// An extra is what few items need, kept apart so that the rest stay small.
type extra struct {
	text      string
	rotation  *quant.Rotation
	key       *step
	cases     []*step // by the index of a union's case
	parts     []*Program
	subject   subject
	otherwise header // what is stored if a condition fails
}

// A scope is what a put knows of the values around it.
type scope struct {
	depth int    // levels of nesting that are still allowed
	count uint64 // the length of the counted string or slice that comes next
}

// A source is what a get knows of the message around it.
type source struct {
	*state      // nil in a program that needs none
	tail   tail // of the input
}

// A state is the part of a source that changes.
type state struct {
	scope
	memory uint64 // bytes that may still be used
	bits   uint64 // of the input, less the least sizes of all elements so far
	header uint64 // of a detached program
	arena  mem.Arena
}

// charge takes the memory for count values of size bytes, if there is that much.
// The count is at most the bits of the input.
func (st *state) charge(count uint64, size uintptr) bool {
	high, total := mul64(count, uint64(size))
	st.memory, high = sub64(st.memory, total, high)
	return high == 0
}
