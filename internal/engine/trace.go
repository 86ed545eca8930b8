package engine

import (
	"reflect"
	"strconv"

	"github.com/pkwire/pk/internal/schema"
	"github.com/pkwire/pk/internal/wire"
)

// A Role says what a part of a message is for.
type Role uint8

// The roles.
const (
	Value   Role = iota
	Header       // one header bit
	Length       // of a string, slice or map
	Case         // a union's code
	Padding      // the unused bits of a flag byte
)

// A Span is the bits that the decoder took for one purpose.
type Span struct {
	Path   string
	Shape  string // Path without its indexes
	Role   Role
	Text   string
	Pieces []Piece

	// For a Header: what the bit means, and whether it is set.
	Presence schema.Presence
	Set      bool
}

// A Piece is the same bits of each of Len bytes, from Index on.
type Piece struct {
	Index, Len int
	Mask       uint8
}

// A tracer watches the general path. Its methods do nothing when it is nil, and
// the fast path never calls them.
type tracer struct {
	emit  func(Span)
	last  wire.Mark // all before this has been emitted
	stack []place
}

type place struct{ path, shape string }

// Trace decodes the message at the start of data, tells emit what each part of
// it was, and returns its length.
func (b *Binding) Trace(data []byte, emit func(Span)) (int, error) {
	plan, name := b.Plan.General(), b.Schema.Name()
	t := &tracer{emit: emit, stack: []place{{name, name}}}
	d := pooledDecoder()
	defer d.release()
	d.r.Data, d.env, d.budget, d.trace = data, &b.Env, b.Limits.Budget(len(data)), t
	if !d.record(plan.root, reflect.New(b.Schema.Type).UnsafePointer()) || !d.pad() {
		return 0, b.fail(d.fault)
	}
	return d.r.Pos, nil
}

func (t *tracer) enter(step, shape string) {
	if t != nil {
		t.stack = append(t.stack, t.below(step, shape))
	}
}

func (t *tracer) below(step, shape string) place {
	top := t.stack[len(t.stack)-1]
	return place{top.path + step, top.shape + shape}
}

func (t *tracer) leave() {
	if t != nil {
		t.stack = t.stack[:len(t.stack)-1]
	}
}

// note reports all that was read since the last report as one span.
func (t *tracer) note(role Role, now wire.Mark, text string) {
	if t != nil {
		t.span(role, now, text)
	}
}

func (t *tracer) count(role Role, now wire.Mark, count uint64) {
	if t != nil {
		t.span(role, now, strconv.FormatUint(count, 10))
	}
}

func (t *tracer) span(role Role, now wire.Mark, text string) {
	pieces := between(t.last, now)
	if t.last = now; pieces != nil || role == Value {
		top := t.below("", "")
		t.emit(Span{Path: top.path, Shape: top.shape, Role: role, Text: text, Pieces: pieces})
	}
}

// between returns the bits that were read between two marks: some of the flag
// byte that was open, and every later byte, less what is still unread of the
// flag byte that is open now.
func between(from, to wire.Mark) (pieces []Piece) {
	add := func(index, length int, mask uint8) {
		if length > 0 && mask != 0 {
			pieces = append(pieces, Piece{index, length, mask})
		}
	}
	unread := func(m wire.Mark) uint8 { return ^(0xff >> m.Free) }
	if to.Free == 0 || to.Flag < from.Pos {
		add(from.Flag, 1, unread(from)&^unread(to))
		add(from.Pos, to.Pos-from.Pos, 0xff)
		return pieces
	}
	add(from.Flag, 1, unread(from))
	add(from.Pos, to.Flag-from.Pos, 0xff)
	add(to.Flag, 1, ^unread(to))
	add(to.Flag+1, to.Pos-to.Flag-1, 0xff)
	return pieces
}

func (t *tracer) header(r *record, start wire.Mark, in wire.Reader) {
	if t != nil {
		t.headerBits(r, start, &in)
	}
}

func (t *tracer) headerBits(r *record, start wire.Mark, in *wire.Reader) {
	for i := range r.fields {
		f := &r.fields[i]
		if f.Presence == schema.Always {
			continue
		}
		index, bit := start.Locate(f.bit)
		at, set := t.below(f.Step, f.Step), in.Bit(start, f.bit)
		t.emit(Span{
			Path: at.path, Shape: at.shape, Role: Header, Text: f.meaning(set),
			Pieces: []Piece{{index, 1, 1 << bit}}, Presence: f.Presence, Set: set,
		})
	}
	t.last = in.Mark()
}

// meaning says what the header bit of f tells the decoder.
func (f *field) meaning(set bool) string {
	n := f.node
	switch {
	case set && f.Presence == schema.Flag:
		p := n.allocate()
		n.setCode(p, n.Default.Code^1)
		return n.describe(p)
	case set:
		return "follows"
	case f.Presence == schema.NotNil:
		return "nil"
	case f.Presence == schema.NotZero:
		return "zero"
	case n.Kind == schema.String || n.Kind == schema.Choice:
		return strconv.Quote(n.Default.Text) + " (default)"
	case f.Presence == schema.Flag:
		return n.Default.Text
	default:
		return n.Default.Text + " (default)"
	}
}
