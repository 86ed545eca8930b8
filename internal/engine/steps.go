package engine

import (
	"reflect"

	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/schema"
	"github.com/pkwire/pk/internal/wire"
)

// A program is the fast form of a record: a list of steps, with nested structs
// laid flat and neighbouring fields merged. The kernels run it.
type program struct {
	steps []step // from an opBegin to an opEnd
	first *step  // the opBegin, unless that has nothing to do
	size  uintptr
	room  int // the most that one record stores past the buffer's end, strings aside

	header   uint
	path     string   // of the header
	absent   *absence // nil if there is none
	verbatim bool     // memory is the encoding
	oneBool  bool     // the record is one flag
}

const (
	maxGroup    = 56   // bits; with the 7 of an open flag byte, they fit a register
	maxUnrolled = 4    // elements of an array
	maxMove     = 0x7f // bytes that the kernel copies itself; also the greatest one-byte uvarint
)

// An op is what a step does when nothing is out of the ordinary.
type op uint8

// Bits are gathered in a register, and move to or from the message a group at a
// time. A group runs from an opBegin or opOpen to an opClose.
const (
	opEnd    op = iota
	opBegin     // the header, and the first run of flags
	opFlags     // up to 4 bools that are neighbours in memory and in the header
	opInt1      // a bit field in an integer of 1 byte
	opInt2      // of 2
	opInt4      // of 4
	opInt8      // of 8
	opFloat     // a quantised float32
	opSkip      // passes over the next size steps if their fields are all defaults
	opOpen      // starts a group
	opClose     // ends one, and starts the next if it is not the last
	opCopy1     // memory as it is: 1 byte
	opCopy2     // 2 or 3
	opCopy4     // 4 to 7
	opCopy8     // 8 to 15
	opCopy16    // 16 to 32
	opCopy      // up to maxMove
	opOption    // a little-endian number, unless it is the default
	opVarint    // of 8 bytes
	opString    // up to size bytes, with a length of one byte
	opTime
	opGeneral // nothing: the general path always runs
)

func (o op) copies() bool { return o >= opCopy1 && o <= opCopy }

// A step covers any number of fields. Where its op cannot finish, the general
// path takes its leaves one by one.
type step struct {
	op      op
	closes  bool  // an opBegin that is also its group's opClose
	reopens bool  // an opClose that is also the next group's opOpen
	inGroup bool  // a group is open before this step, so the kernel cannot start here
	width   uint8 // in bits: of the header, or of a code
	shift   uint8 // of a run of flags in the header; of the second load of an opSkip
	// In a run of flags, the offsets of the other three from the first, or 0.
	second, third, fourth uint8

	offset uintptr
	size   int    // in bytes, or bools, or steps
	bit    uint64 // its bits in the header, or 0
	value  uint64 // the default; for a run of flags, in header form

	// A bit field's Go value less low is at most span, and that plus bias is its code.
	low, span, bias, mask uint64
	num                   *quant.Number

	index, groupStart int // of this step, and of the first step of its group
	leaves            []leaf
}

func newProgram(r *record) *program {
	pr := &program{size: r.size}
	if len(r.fields) == 1 && r.absent == nil && r.only().node.size == r.size {
		f := r.only()
		pr.oneBool = isBoolFlag(f) && f.Step == ""
		pr.verbatim = isBare(f) && f.node.verbatim
		if isBare(f) && f.node.Kind == schema.Struct {
			r, pr.path = f.node.fields, f.Step
		}
	}
	if pr.header = r.header; r.header > maxGroup {
		return nil
	}
	b := programBuilder{program: pr}
	b.addRecord(leaf{path: pr.path}, r)
	b.finish()
	pr.absent = newAbsence(b.missing)
	if pr.first = &pr.steps[0]; pr.header == 0 {
		pr.first = &pr.steps[1]
	}
	return pr
}

// isBare reports whether f is written as its value and nothing more.
func isBare(f *field) bool { return f.Presence == schema.Always && !f.Align }

func isBoolFlag(f *field) bool {
	return f.Presence == schema.Flag && f.node.Kind == schema.Number && f.node.Number.Go.Family == quant.Bool
}

type programBuilder struct {
	*program
	flags, body []step
	missing     []leaf
	open        bool // a group
	width       uint // of the open group
	start       int  // of the open group
}

func (b *programBuilder) addRecord(at leaf, r *record) {
	for i := range r.fields {
		b.add(at.inner(&r.fields[i]))
	}
	for i := range r.absent {
		b.missing = append(b.missing, at.inner(&r.absent[i]))
	}
}

func (b *programBuilder) add(l leaf) {
	n := l.node
	s := step{op: opGeneral, offset: l.offset, size: int(n.size), leaves: []leaf{l}}
	if l.Presence != schema.Always {
		s.bit = 1 << l.bit
	}
	if n.Default != nil {
		s.value = n.Default.Raw & wire.Mask(uint(n.size)*8)
	}
	switch bare := isBare(l.field); {
	case isBoolFlag(l.field):
		s.op, s.shift, s.value = opFlags, uint8(l.bit), s.value<<l.bit
		b.flags = merge(b.flags, s)
		return
	case bare && n.verbatim && n.size > 0 && n.size <= maxMove:
		s.op = opCopy
	case bare && n.verbatim:
	case bare && n.Kind == schema.Struct && n.fields.header == 0:
		b.addRecord(l, n.fields)
		return
	case bare && n.Kind == schema.Array && n.elem.header == 0 && n.Len <= maxUnrolled:
		for i := range n.Len {
			b.add(l.element(i))
		}
		return
	case bare && n.Kind == schema.Time:
		s.op, s.size = opTime, 1+10+4
	case isShortString(n):
		s.op, s.size = opString, int(min(n.MaxLen, maxMove))
	case n.Kind == schema.Number && l.Presence != schema.Flag:
		s.chooseForNumber(n, bare)
	}
	b.body = merge(b.body, s)
}

// isShortString reports whether n is a string that, up to maxMove bytes, has
// one byte for its length, and whose header bit, if any, means "not empty".
func isShortString(n *node) bool {
	return n.Kind == schema.String && n.Type.Kind() == reflect.String && !n.Terminated &&
		(n.Format.Layout == wire.Uvarint || n.Format.Width == 8) && (n.Default == nil || n.Default.Text == "")
}

func (s *step) chooseForNumber(n *node, bare bool) {
	num, format := n.Number, n.Format
	switch bitField := format.Layout == wire.Bits && format.Width <= maxGroup; {
	case isLittleEndian(&n.Node):
		s.op = opOption
	case bare && n.size == 8 && format.Layout == wire.Varint && num.Verbatim():
		s.op, s.size = opVarint, 10
	case bitField && num.Mode == quant.Integer:
		s.op = map[uintptr]op{1: opInt1, 2: opInt2, 4: opInt4, 8: opInt8}[n.size]
		s.low, s.span, s.bias = num.Low, num.Span, num.Low-num.Bias
		if bare {
			s.value = 1 << 63 // unlikely, so that the kernel's test for the default is predictable
		}
	case bitField && bare && num.Mode == quant.Quantised && n.size == 4 && !num.Grid.Wrap:
		s.op, s.num = opFloat, num
	}
	s.width, s.mask = uint8(format.Width), wire.Mask(format.Width)
}

// merge adds next to steps, as part of the last one if it can be.
func merge(steps []step, next step) []step {
	if len(steps) > 0 {
		s := &steps[len(steps)-1]
		if s.op == next.op && s.offset+uintptr(s.size) == next.offset &&
			(s.op == opCopy && s.size+next.size <= maxMove || s.op == opFlags && s.size < 4 && int(s.shift)+s.size == int(next.shift)) {
			if s.op == opFlags {
				*[]*uint8{1: &s.second, 2: &s.third, 3: &s.fourth}[s.size] = uint8(s.size)
			}
			s.size, s.bit, s.value, s.leaves = s.size+next.size, s.bit|next.bit, s.value|next.value, append(s.leaves, next.leaves...)
			return steps
		}
	}
	return append(steps, next)
}

// finish puts the steps in order, and brackets their groups.
func (b *programBuilder) finish() {
	var begin step
	if len(b.flags) > 0 {
		begin, b.flags = b.flags[0], b.flags[1:]
	}
	begin.op, begin.width = opBegin, uint8(b.header)
	b.emit(begin)
	b.open, b.width, b.room = b.header > 0, b.header, 8+8
	for _, s := range b.flags {
		b.emit(s)
	}
	for i := 0; i < len(b.body); i++ {
		s := b.body[i]
		switch {
		case s.op >= opInt1 && s.op <= opFloat:
			skip, width := skipOver(b.body[i:])
			b.reserve(max(width, uint(s.width)))
			if skip.size > 0 {
				b.emit(skip)
				for _, s = range b.body[i : i+skip.size-1] {
					b.emit(s)
				}
				i += skip.size - 1
				s = b.body[i]
			}
		case s.op == opCopy:
			s.op = copyOp(s.size)
			fallthrough
		default:
			if b.close(false); s.op != opString && s.op != opGeneral {
				b.room += s.size
			}
		}
		b.emit(s)
		b.room++
	}
	b.close(false)
	b.emit(step{op: opEnd})
}

func (b *programBuilder) emit(s step) {
	s.index, s.groupStart, s.inGroup = len(b.steps), len(b.steps), b.open
	if b.open {
		s.groupStart = b.start
	}
	b.steps = append(b.steps, s)
}

// reserve makes sure that a group is open, and has room for width more bits.
func (b *programBuilder) reserve(width uint) {
	switch {
	case !b.open:
		b.start = len(b.steps)
		b.emit(step{op: opOpen})
		b.open, b.width = true, 0
	case b.width+width > maxGroup:
		b.close(true)
	}
	b.width += width
	b.room += int(width+7) / 8
}

func (b *programBuilder) close(reopen bool) {
	switch {
	case !b.open:
	case len(b.steps) == 1 && !reopen:
		b.steps[0].closes = true
	default:
		b.emit(step{op: opClose, reopens: reopen})
	}
	b.open, b.width, b.start = reopen, 0, len(b.steps)
}

func copyOp(size int) op {
	for i, most := range []int{1, 3, 7, 15, 32} {
		if size <= most {
			return opCopy1 + op(i)
		}
	}
	return opCopy
}

// skipOver returns an opSkip for the optional bit fields at the start of steps,
// with their total width, if they are several and fill 4 to 8 bytes of memory.
func skipOver(steps []step) (skip step, width uint) {
	skip = step{op: opSkip, offset: steps[0].offset}
	var bytes int
	for _, s := range steps {
		if s.op < opInt1 || s.op > opInt8 || s.bit == 0 || s.offset != skip.offset+uintptr(bytes) ||
			bytes+s.size > 8 || width+uint(s.width) > maxGroup {
			break
		}
		skip.size, skip.bit, skip.value = skip.size+1, skip.bit|s.bit, skip.value|s.value<<(8*bytes)
		bytes, width = bytes+s.size, width+uint(s.width)
	}
	if skip.size < 2 || bytes < 4 {
		return step{}, 0
	}
	skip.shift = uint8(bytes - 4)
	skip.low = skip.value >> (8 * skip.shift)
	return skip, width
}
