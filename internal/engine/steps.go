package engine

import (
	"reflect"

	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/schema"
	"github.com/pkwire/pk/internal/wire"
)

// A program is the fast form of a record: its nested structs laid flat, its
// neighbouring fields merged, and its header small enough for a register.
type program struct {
	header uint
	size   uintptr
	flags  []flag
	steps  []step
	absent []leaf
	path   string // of the header

	verbatim bool // memory is the encoding
	oneBool  bool // the record is one flag
}

const (
	maxFastHeader = 56 // with the 7 bits of an open flag byte, that fits a uint64
	maxUnrolled   = 4  // elements of an array
	shortText     = 0x7f
)

// A flag is a bool in the header.
type flag struct {
	offset   uintptr
	bit      uint8
	fallback uint8 // the default
}

// An op is what a step does when nothing is out of the ordinary.
type op uint8

const (
	opGeneral op = iota // nothing: the general path always runs
	opCopy1             // copy size bytes, where size is 1
	opCopy2             // 2 or 3
	opCopy4             // 4 to 7
	opCopy8             // 8 to 15
	opCopy16            // 16 to 32
	opCopy
	opOption // a little-endian number of size bytes, unless it is the default
	opBits   // several bit fields at once
	opVarint
	opString // with a length of one byte
)

func (o op) copies() bool { return o >= opCopy1 && o <= opCopy }

// A step covers one field, or several that merge. If its op cannot finish, it
// changes nothing, and the general path takes its leaves one by one.
type step struct {
	op     op
	offset uintptr
	size   int    // in bytes; for opBits, in bits; for opString, the greatest length
	room   int    // the op stores nothing further than this past the end of the buffer
	bit    uint64 // its bit in the header, if it has one
	value  uint64 // the default of an opOption
	parts  []part
	leaves []leaf
}

// A part is one bit field of an opBits.
type part struct {
	kind   partKind
	shift  uint8
	offset uintptr
	mask   uint64
	num    *quant.Number
	node   *node
}

type partKind uint8

const (
	partAny     partKind = iota
	partInteger          // or bool
	partFloat32          // quantised, without wrap
)

func newProgram(r *record) *program {
	pr := &program{size: r.size}
	root := leaf{}
	if len(r.fields) == 1 && r.absent == nil && r.only().node.size == r.size {
		f := r.only()
		pr.oneBool = isBoolFlag(f) && f.Step == ""
		pr.verbatim = isBare(f) && f.node.verbatim
		if isBare(f) && f.node.Kind == schema.Struct {
			r, root.path = f.node.fields, f.Step
		}
	}
	if r.header > maxFastHeader {
		return nil
	}
	pr.header, pr.path = r.header, root.path
	pr.addRecord(root, r)
	for i := range pr.steps {
		if s := &pr.steps[i]; s.op == opCopy {
			s.op, s.room = copyOp(s.size), s.size
		}
	}
	return pr
}

// isBare reports whether f is written as its value and nothing more.
func isBare(f *field) bool { return f.Presence == schema.Always && !f.Align }

func copyOp(size int) op {
	for i, most := range []int{1, 3, 7, 15, 32} {
		if size <= most {
			return opCopy1 + op(i)
		}
	}
	return opCopy
}

func (pr *program) addRecord(at leaf, r *record) {
	for i := range r.fields {
		pr.add(at.inner(&r.fields[i]))
	}
	for i := range r.absent {
		pr.absent = append(pr.absent, at.inner(&r.absent[i]))
	}
}

func (pr *program) add(l leaf) {
	n := l.node
	s := step{offset: l.offset, leaves: []leaf{l}}
	if l.Presence != schema.Always {
		s.bit = 1 << l.bit
	}
	switch bare := isBare(l.field); {
	case isBoolFlag(l.field):
		pr.flags = append(pr.flags, flag{l.offset, uint8(l.bit), uint8(n.Default.Raw)})
		return
	case bare && n.verbatim && n.size > 0:
		s.op, s.size = opCopy, int(n.size)
	case bare && n.Kind == schema.Struct && n.fields.header == 0:
		pr.addRecord(l, n.fields)
		return
	case bare && n.Kind == schema.Array && n.elem.header == 0 && n.Len <= maxUnrolled:
		for i := range n.Len {
			pr.add(l.element(i))
		}
		return
	case bare && n.Kind.Coded() && n.Format.Layout == wire.Bits:
		s.op, s.size, s.parts = opBits, int(n.Format.Width), []part{newPart(l)}
	case bare && n.Kind == schema.Number && n.size == 8 && n.Format.Layout == wire.Varint && n.Number.Verbatim():
		s.op, s.room = opVarint, 10
	case isLittleEndian(&n.Node) && (l.Presence == schema.NotDefault || l.Presence == schema.NotZero):
		s.op, s.size, s.room = opOption, int(n.size), 8
		if n.Default != nil {
			s.value = n.Default.Code
		}
	case isShortString(n):
		s.op, s.size = opString, int(min(n.MaxLen, shortText))
	}
	if last := len(pr.steps) - 1; last < 0 || !pr.steps[last].absorb(s) {
		pr.steps = append(pr.steps, s)
	}
}

// isShortString reports whether n is a string that, up to shortText bytes, has
// one byte for its length, and whose header bit, if any, means "not empty".
func isShortString(n *node) bool {
	return n.Kind == schema.String && n.Type.Kind() == reflect.String && !n.Terminated &&
		(n.Format.Layout == wire.Uvarint || n.Format.Width == 8) && (n.Default == nil || n.Default.Text == "")
}

func newPart(l leaf) part {
	n := l.node
	p := part{offset: l.offset, mask: wire.Mask(n.Format.Width), num: n.Number, node: n}
	switch {
	case n.Kind != schema.Number:
	case n.Number.Mode == quant.Integer:
		p.kind = partInteger
	case n.Number.Mode == quant.Quantised && n.size == 4 && !n.Number.Grid.Wrap:
		p.kind = partFloat32
	}
	return p
}

// absorb merges next into s, if it can.
func (s *step) absorb(next step) bool {
	switch {
	case s.op == opCopy && next.op == opCopy && s.offset+uintptr(s.size) == next.offset:
	case s.op == opBits && next.op == opBits && s.size+next.size <= 64:
		next.parts[0].shift = uint8(s.size)
	default:
		return false
	}
	s.size += next.size
	s.parts, s.leaves = append(s.parts, next.parts...), append(s.leaves, next.leaves...)
	return true
}
