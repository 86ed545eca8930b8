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
	header header
	steps  []step
	size   uintptr // of the record, in bytes

	// detached is set if the record's header is written and read by the caller,
	// since it has the bits of other fields too.
	detached bool

	wasteful   bool      // it holds a map or a union
	needsState bool      // it charges memory or counts depth
	cells      *cellRun  // or nil
	elements   *elements // the same record, many times
}

// An op is a way to write and read the items of a step, which lie at their
// offsets from p.
type op struct {
	put func(s *step, w out, p unsafe.Pointer, at scope) out
	get func(s *step, r in, p unsafe.Pointer, st *state) in

	// touchesBits is set unless the op leaves the open flag byte alone.
	touchesBits bool
}

type step struct {
	op
	kind  *op    // the same, to tell ops apart
	guard uint64 // the header bit without which the step is passed over, or 0
	room  int    // bytes that put may store to without checking
	items []item

	// If word is not 0, the step copies one number of that many bytes at offset. A
	// program does that itself, with no call, and no branch on the guard.
	word, offset uintptr
}

// An item is one field of a step. Each op uses a few of its members.
type item struct {
	offset uintptr
	size   uintptr // of the Go value, in bytes

	// An integer's rank is its Go value less low, within goMask. It is allowed up
	// to span, and its code is that plus base, within mask.
	low, goMask, span, base, mask uint64
	width                         uint64 // of the code, in bits
	top                           uint64 // the rank of the greatest value of the Go type

	least, most float64 // the floats that need no special care
	short       uint64  // a length below this is written as one byte
	nilable     bool    // code 0 of a union is nil
	reusable    bool    // a slice may grow into its spare capacity as that is

	format   wire.Format
	number   *quant.Number
	list     []uint64
	field    *plan.Field
	node     *plan.Node
	target   *step    // for what a pointer, map or condition leads to
	program  *Program // of a nested record
	elements *elements
	extra    *extra
}

// An extra is what few items need, kept apart so that the rest stay small.
type extra struct {
	text      string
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

// A state is what a get knows of the message around it. It is nil in a program
// that needs none.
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

// put writes count records that lie one after another.
func (pr *Program) put(w out, p unsafe.Pointer, count int, at scope) out {
	for i := 0; i < count; i++ {
		if pr.cells != nil {
			var k cellPut // to copy a cursor whole would wait on the stores of its parts
			k.buf, k.pos, k.end, k.out.bit, k.left = w.buf, w.pos, w.end, w.bit, count-i
			pr.cells.put(&k, mem.Index(p, i, pr.size))
			if w.pos, w.bit, i = k.pos, k.out.bit, count-k.left; i == count {
				return w
			}
		}
		record := mem.Index(p, i, pr.size)
		var marks uint64
		if h := &pr.header; h.width > 0 {
			var bad uint64
			if marks, bad = h.probe(record); len(h.tests) > 0 {
				marks, bad = h.test(record, marks, bad)
			}
			if w.lacks(wide) {
				w = w.grow(wide)
			}
			if bad != 0 || w.declined() {
				return declinedOut()
			}
			if !pr.detached {
				w = w.bits(marks, h.width)
			}
		}
		for j := range pr.steps {
			s := &pr.steps[j]
			if s.word != 0 && !w.lacks(wide) {
				mem.Put64(w.next(), mem.Load(unsafe.Add(record, s.offset), s.word))
				w.pos += int(s.word) & s.due(marks)
				continue
			}
			if s.guard&^marks != 0 {
				continue
			}
			if w.lacks(s.room) {
				if w = w.grow(s.room); w.declined() {
					return w
				}
			}
			w = s.put(s, w, record, at)
		}
	}
	return w
}

// get reads count records that lie one after another.
func (pr *Program) get(r in, p unsafe.Pointer, count int, st *state) in {
	for i := 0; i < count; i++ {
		if pr.cells != nil && !r.declined() {
			var k cellGet // to copy a cursor whole would wait on the stores of its parts
			k.buf, k.pos, k.end, k.in.last, k.left, k.st = r.buf, r.pos, r.end, r.last, count-i, st
			pr.cells.get(&k, mem.Index(p, i, pr.size))
			if r.pos, r.last, i = k.pos, k.in.last, count-k.left; i == count {
				return r
			}
		}
		record := mem.Index(p, i, pr.size)
		var marks uint64
		if h := &pr.header; h.active {
			if pr.detached {
				marks = st.header
			} else if marks, r = r.window(r.peek()), r.skip(h.width); r.declined() {
				return r
			}
			if h.fill(record, marks); len(h.resets) > 0 && !h.settled(record, marks) && !h.reset(record, marks) {
				return declinedIn()
			}
		}
		for j := range pr.steps {
			s := &pr.steps[j]
			if s.word != 0 && r.end-r.pos >= wide {
				at, due := unsafe.Add(record, s.offset), s.due(marks)
				mem.Store(at, s.word, mem.Get64(r.next())&uint64(due)|mem.Load(at, s.word)&^uint64(due))
				r.pos += int(s.word) & due
				continue
			}
			if s.guard&^marks != 0 {
				continue
			}
			if r = s.get(s, r, record, st); r.declined() {
				return r
			}
		}
	}
	return r
}

// due returns all ones if marks have the guard of s, and else zero.
func (s *step) due(marks uint64) int { return int(int64(s.guard&^marks-1) >> 63) }

// call is put for a step that is not run by a program.
func (s *step) call(w out, p unsafe.Pointer, at scope) out {
	if w.lacks(s.room) {
		if w = w.grow(s.room); w.declined() {
			return w
		}
	}
	return s.put(s, w, p, at)
}

// asStep returns a step that does what pr does for one record.
func (pr *Program) asStep() step {
	if !pr.header.active && len(pr.steps) == 1 {
		return pr.steps[0]
	}
	return step{op: records, kind: &records, items: []item{{program: pr}}}
}

// records is the op of nested structs that have a header of their own.
var records = op{touchesBits: true,
	put: func(s *step, w out, p unsafe.Pointer, at scope) out {
		for i := range s.items {
			it := &s.items[i]
			w = it.program.put(w, unsafe.Add(p, it.offset), 1, at)
		}
		return w
	},
	get: func(s *step, r in, p unsafe.Pointer, st *state) in {
		for i := 0; i < len(s.items) && !r.declined(); i++ {
			it := &s.items[i]
			r = it.program.get(r, unsafe.Add(p, it.offset), 1, st)
		}
		return r
	},
}
