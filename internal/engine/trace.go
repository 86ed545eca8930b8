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

	// Within is the struct fields that lead here, and is valid during the report alone.
	Within []schema.FieldID

	// If the span settles a value, Node is its encoding and Literal is the value.
	Node    *schema.Node
	Literal string

	// For a Header: whether the bit is set, and is the last that its path has.
	Set, Last bool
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

type place struct {
	path, shape string
	within      []schema.FieldID
}

// Trace decodes the message at the start of data, tells emit what each part of
// it was, and returns its length.
func (b *Binding) Trace(data []byte, emit func(Span)) (int, error) {
	plan, name := b.General(), b.Schema.Name()
	t := &tracer{emit: emit, stack: []place{{path: name, shape: name}}}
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

func (t *tracer) enterField(f *field) {
	if t != nil {
		t.stack = append(t.stack, t.at(f))
	}
}

func (t *tracer) below(step, shape string) place {
	top := t.stack[len(t.stack)-1]
	return place{top.path + step, top.shape + shape, top.within}
}

func (t *tracer) at(f *field) place {
	p := t.below(f.Step, f.Step)
	if f.ID.Struct != nil {
		p.within = append(p.within, f.ID)
	}
	return p
}

func (t *tracer) leave() {
	if t != nil {
		t.stack = t.stack[:len(t.stack)-1]
	}
}

// padding reports what was left of a flag byte that has been closed.
func (t *tracer) padding(now wire.Mark) {
	if t != nil {
		t.span(now, Span{Role: Padding})
	}
}

func (t *tracer) count(role Role, now wire.Mark, count uint64) {
	if t != nil {
		t.span(now, Span{Role: role, Text: strconv.FormatUint(count, 10)})
	}
}

func (t *tracer) value(now wire.Mark, n *node, text string) {
	t.span(now, Span{Role: Value, Text: text, Node: &n.Node, Literal: text})
}

// span reports all that was read since the last report.
func (t *tracer) span(now wire.Mark, s Span) {
	s.Pieces = between(t.last, now)
	if t.last = now; s.Pieces != nil || s.Role == Value {
		t.report(t.stack[len(t.stack)-1], s)
	}
}

func (t *tracer) report(at place, s Span) {
	s.Path, s.Shape, s.Within = at.path, at.shape, at.within
	t.emit(s)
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
		s := Span{Role: Header, Pieces: []Piece{{index, 1, 1 << bit}}, Set: in.Bit(start, f.bit)}
		s.Last = f.node.Kind != schema.Pointer || f.node.Elem.Presence == schema.Always
		if s.Text, s.Literal = f.meaning(s.Set); s.Literal != "" {
			s.Node = &f.node.Node
		}
		t.report(t.at(f), s)
	}
	t.last = in.Mark()
}

// meaning says what the header bit of f tells the decoder, and gives the value
// too if that is a scalar which the bit settles.
func (f *field) meaning(set bool) (text, literal string) {
	n := f.node
	switch {
	case set && f.Presence == schema.Flag:
		p := n.allocate()
		n.setCode(p, n.Default.Code^1)
		literal = n.describe(p)
		return literal, literal
	case set:
		return "follows", ""
	case f.Presence == schema.NotNil:
		return "nil", ""
	case f.Presence == schema.NotZero && (n.Kind == schema.Number || n.Kind == schema.String):
		return "zero", n.describe(n.allocate())
	case f.Presence == schema.NotZero:
		return "zero", ""
	}
	if literal = n.DefaultText(); f.Presence == schema.Flag {
		return literal, literal
	}
	return literal + " (default)", literal
}
