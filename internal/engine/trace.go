package engine

import (
	"math/bits"
	"strconv"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/wire"
)

// A Role says what a part of a message is for.
type Role uint8

// The roles.
const (
	Value   Role = iota
	Header       // one header bit
	Length       // of a string, slice or map
	End          // the byte that ends a slice
	Case         // a union's code
	Padding      // the unused bits of a flag byte
	Edit         // bits of a delta that say what has changed, and not into what
)

// A Part is the bits that the decoder took for one purpose.
type Part struct {
	Place
	Role   Role
	Text   string
	Pieces []Piece

	// If the part settles a value, Type is its encoding and Literal is the value.
	Type    desc.Type
	Literal string

	// For a Header: whether the bit is set, and is the last that its path has.
	Set, Last bool
}

// A Place is where in a value something lies. A very long path is shortened, so
// that deep nesting costs no more for each part.
type Place struct {
	Path   string
	Shape  string // Path without its indexes
	Within *Within
}

// Within is the struct fields that lead to a place, innermost first.
type Within struct {
	Field *desc.Field
	Outer *Within
}

// A Piece is the same bits of each of Len bytes, from Index on.
type Piece struct {
	Index, Len int
	Mask       uint8
}

// A tracer watches the general path. Its methods do nothing when it is nil.
type tracer struct {
	emit  func(Part)
	last  wire.Mark // all before this has been emitted
	stack []Place
}

// Trace decodes the message at the start of data, tells emit what each part of
// it was, and returns its length. Paths start with name.
func (b *Runner) Trace(data []byte, name string, emit func(Part)) (int, error) {
	d := b.NewDecoder(data, nil)
	defer d.Release()
	d.Watch(Place{Path: name, Shape: name}, emit)
	if !d.Record(b.Root, b.RootNode().New()) || !d.align() {
		return 0, b.Error(d.fault)
	}
	return d.r.Pos, nil
}

// Watch makes d tell emit what each part of its input is. Places start from root.
func (d *Decoder) Watch(root Place, emit func(Part)) {
	d.declined = true // only the general path can be watched
	d.trace = &tracer{emit: emit, stack: []Place{root}}
}

// The four methods below are for a walk that reads some bits itself, with a Decoder that is watched.

// Enter goes one step down from the present place. shape is the step without its index.
func (d *Decoder) Enter(step, shape string) { d.trace.enter(step, shape) }

// EnterField is Enter for the step that leads to f.
func (d *Decoder) EnterField(f *plan.Field) { d.trace.enterField(f) }

// Leave undoes Enter or EnterField.
func (d *Decoder) Leave() { d.trace.leave() }

// Report emits all that has been read since the last part, as a part of the present place.
func (d *Decoder) Report(role Role, text string) {
	d.trace.report(d.r.Mark(), Part{Role: role, Text: text})
}

func (t *tracer) here() Place { return t.stack[len(t.stack)-1] }

func (p Place) below(step, shape string) Place {
	return Place{fault.Shorten(p.Path + step), fault.Shorten(p.Shape + shape), p.Within}
}

func (p Place) at(f *plan.Field) Place {
	p = p.below(f.Step, f.Step)
	if f.Name != "" {
		p.Within = &Within{f.Described(), p.Within}
	}
	return p
}

func (t *tracer) enter(step, shape string) {
	if t != nil {
		t.stack = append(t.stack, t.here().below(step, shape))
	}
}

func (t *tracer) enterField(f *plan.Field) {
	if t != nil {
		t.stack = append(t.stack, t.here().at(f))
	}
}

func (t *tracer) leave() {
	if t != nil {
		t.stack = t.stack[:len(t.stack)-1]
	}
}

// padding reports what was left of a flag byte that has been closed.
func (t *tracer) padding(now wire.Mark) {
	if t != nil {
		t.report(now, Part{Role: Padding})
	}
}

func (t *tracer) count(role Role, now wire.Mark, count uint64) {
	if t != nil {
		t.report(now, Part{Role: role, Text: strconv.FormatUint(count, 10)})
	}
}

func (t *tracer) value(now wire.Mark, of desc.Type, text string) {
	t.report(now, Part{Role: Value, Text: text, Type: of, Literal: text})
}

// report emits all that was read since the last report.
func (t *tracer) report(now wire.Mark, part Part) {
	part.Place, part.Pieces = t.here(), between(t.last, now)
	if fillsFromTop(part.Type) {
		for i := range part.Pieces {
			part.Pieces[i].Mask = bits.Reverse8(part.Pieces[i].Mask)
		}
	}
	t.last = now
	if part.Pieces != nil || part.Role == Value {
		t.emit(part)
	}
}

func fillsFromTop(t desc.Type) bool {
	if c, ok := t.(*desc.Const); ok && c.Number != nil {
		t = c.Number
	}
	coded, ok := t.(desc.Coded)
	return ok && coded.CodeFormat().Layout == wire.HighBits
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

// header reports the header of a struct, which in has read from start on.
func (t *tracer) header(fields []*plan.Field, start wire.Mark, in *wire.Reader) {
	for i := 0; t != nil && i < len(fields); i++ {
		if f := fields[i]; f.InHeader() {
			t.headerBit(f, t.here().at(f), start, f.Bit, in)
		}
	}
}

// ownHeader is header for a field that is a struct of its own, and has been entered.
func (t *tracer) ownHeader(f *plan.Field, start wire.Mark, in *wire.Reader) {
	if t != nil {
		t.headerBit(f, t.here(), start, 0, in)
	}
}

func (t *tracer) headerBit(f *plan.Field, at Place, start wire.Mark, i uint, in *wire.Reader) {
	f = f.Unconverted()
	index, bit := start.Locate(i)
	part := Part{Place: at, Role: Header, Pieces: []Piece{{index, 1, 1 << bit}}, Set: in.Bit(start, i)}
	pointer, isPointer := f.Type.(*desc.Pointer)
	part.Last = !isPointer || pointer.Elem.Presence == desc.Always
	part.Text, part.Literal = meaning(f, part.Set)
	if part.Literal != "" {
		part.Type = f.Type
	}
	t.last = in.Mark()
	t.emit(part)
}

// meaning says what the header bit of f tells the decoder, and gives the value
// too if that is a scalar which the bit settles.
func meaning(f *plan.Field, set bool) (text, literal string) {
	n := f.Node
	switch {
	case set && f.Presence == desc.Flag:
		p := n.New()
		f.SetFlagged(p)
		literal = n.Describe(p)
		return literal, literal
	case set:
		return "follows", ""
	case f.Presence == desc.NotNil:
		return "nil", ""
	case f.Presence == desc.NotZero && (desc.Is[*desc.Number](f.Type) || desc.Is[*desc.String](f.Type)):
		return "zero", n.Describe(n.New())
	case f.Presence == desc.NotZero:
		return "zero", ""
	}
	literal = desc.DefaultText(f.Type)
	if f.Presence == desc.Flag {
		return literal, literal
	}
	return literal + " (default)", literal
}
