package steps

import (
	"math/bits"
	"slices"
	"sync"
	"unsafe"

	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/wire"
)

// This file is the way in: from a buffer to a cursor, and back.

func mul64(a, b uint64) (high, low uint64) { return bits.Mul64(a, b) }

// sub64 returns a − b, and adds to overflow if that is negative.
func sub64(a, b, overflow uint64) (difference, overflowed uint64) {
	difference, borrow := bits.Sub64(a, b, 0)
	return difference, overflow | borrow
}

// outAt returns a cursor at the end of buf, whose own bytes start at base.
func outAt(buf []byte, base int) out {
	if base == cap(buf) {
		return out{last: 7} // there is no byte to point to
	}
	return out{buf: unsafe.Add(unsafe.Pointer(unsafe.SliceData(buf)), base), pos: len(buf) - base, end: cap(buf) - base, last: 7}
}

// settle is for a cursor that has moved to a scratch buffer. It returns buf, with all that
// follows base replaced by what the cursor has written.
func (w out) settle(buf []byte, base int) []byte {
	scratch := mem.Bytes(w.buf, uintptr(w.end))
	// A scratch buffer that is too large for the pool may as well be the result.
	if base == 0 && w.pos > cap(buf) && len(scratch) > mem.MaxScratch {
		return scratch[:w.pos]
	}
	buf = buf[:base]
	if w.pos > cap(buf)-base {
		buf = slices.Grow(buf, w.pos+wire.Slack)
	}
	buf = append(buf, scratch[:w.pos]...)
	mem.GiveBackScratch(scratch)
	return buf
}

// Append appends the record at p to dst, as a message.
func (pr *Program) Append(dst []byte, p unsafe.Pointer, depth int) ([]byte, bool) {
	start := outAt(dst, len(dst))
	w, s := start, &pr.whole
	if w.lacks(s.room) {
		w = w.grow(s.room)
	}
	w = s.put(w, s.first, p, scope{depth: depth})
	switch {
	case w.declined():
		return dst, false
	case w.buf == start.buf:
		return dst[:len(dst)+w.pos], true
	default:
		return w.settle(dst, len(dst)), true
	}
}

// Put implements engine.RecordCoder.
func (pr *Program) Put(to *wire.Writer, p unsafe.Pointer, count int, a engine.Allowance) bool {
	mark := to.Mark()
	base := mark.Pos
	if mark.Free > 0 {
		// A cursor that runs out of room moves all of its bytes, from its flag byte on.
		// That byte may lie far back, so it changes places with the last byte meanwhile.
		base--
		swapBytes(to.Buf, mark.Flag, base)
	}
	start := outAt(to.Buf, base)
	start.last -= uint64(mark.Free)
	w := pr.elements.put(start, pr.elements, p, count, scope{a.Depth, a.Count})
	switch {
	case w.declined():
	case w.buf == start.buf:
		to.Buf = to.Buf[:base+w.pos]
	default:
		to.Buf = w.settle(to.Buf, base)
	}
	if mark.Free > 0 {
		swapBytes(to.Buf, mark.Flag, base)
	}
	if w.declined() {
		to.Rewind(mark)
		return false
	}
	if sameFlagByte := mark.Free > 0 && w.last < 8; !sameFlagByte {
		to.Flag = base + int(w.last/8)
	}
	to.Free = uint(^w.last & 7)
	return true
}

func swapBytes(buf []byte, i, j int) { buf[i], buf[j] = buf[j], buf[i] }

// HeaderBits returns the header bits of a detached program's fields, once Put has
// accepted the record at p.
func (pr *Program) HeaderBits(p unsafe.Pointer) uint64 {
	h := &pr.header
	marks, _ := h.test(p, h.packBools(p)|h.probe(p))
	return marks
}

var states = sync.Pool{New: func() any { return new(state) }}

// noInput stands in for input that is empty, since a cursor always has a byte.
var noInput [1]byte

func inAt(data []byte) in {
	if len(data) == 0 {
		return in{buf: unsafe.Pointer(&noInput), last: 7}
	}
	return in{buf: unsafe.Pointer(&data[0]), end: len(data), last: 7}
}

// memoryShare returns how much of memory the program may use. After a decline, the
// general path reuses slices and pointers, but allocates the values of maps and unions
// again. A forged message could then cost twice its limit. So a program that has maps
// or unions uses only a sixteenth, and leaves larger messages to the general path.
func (pr *Program) memoryShare(memory uint64) uint64 {
	if pr.reallocates {
		return memory / 16
	}
	return memory
}

// Consume implements engine.MessageCoder.
func (pr *Program) Consume(data []byte, p unsafe.Pointer, depth int, memory uint64) (length int, left uint64) {
	if !pr.needsState {
		return pr.whole.get(inAt(data), pr.whole.first, p, source{tail: tailOf(data)}).finish(), memory
	}
	st, _ := states.Get().(*state)
	memoryShare := pr.memoryShare(memory)
	st.depth = depth
	st.memory = memoryShare
	st.bits = 8 * uint64(len(data))
	length = pr.whole.get(inAt(data), pr.whole.first, p, source{st, tailOf(data)}).finish()
	left = memory - memoryShare + st.memory
	states.Put(st)
	return length, left
}

// finish returns the length of a message that ends at r, or -1 if it is no valid end.
func (r in) finish() int {
	if r.declined() || r.window(0) != 0 {
		return engine.Declined
	}
	return r.pos
}

// Get implements engine.RecordCoder.
func (pr *Program) Get(from *wire.Reader, p unsafe.Pointer, count int, a engine.Allowance) (memoryLeft uint64, ok bool) {
	r := inAt(from.Data)
	r.pos = from.Pos
	if from.Free > 0 {
		r.last = 8*uint64(from.Flag) + 7 - uint64(from.Free)
	}
	memory := a.Memory
	if pr.needsState {
		st, _ := states.Get().(*state)
		st.memory = pr.memoryShare(memory)
		st.scope = scope{a.Depth, a.Count}
		st.header = a.Header
		st.bits = from.Left() - min(a.Owed, from.Left())
		r = pr.elements.get(r, pr.elements, p, count, source{st, tailOf(from.Data)})
		memory -= pr.memoryShare(memory) - st.memory
		states.Put(st)
	} else {
		r = pr.elements.get(r, pr.elements, p, count, source{tail: tailOf(from.Data)})
	}
	// With less left than is owed, the general path may have refused a count on the way.
	if r.declined() || 8*uint64(r.end-r.pos)+^r.last&7 < a.Owed {
		return 0, false
	}
	from.Held = r.window(0)
	from.Pos = r.pos
	from.Flag = int(r.last / 8)
	from.Free = uint(^r.last & 7)
	return memory, true
}
