package cs

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
)

// This file prints the bodies of the methods that read and write a struct.

// maxRun is the most bits that the runtime reads or writes at once.
const maxRun = 56

// A body is a struct within the method that is being printed: the method's own struct v,
// or a vector inside v. The variable at has the steps to the field in hand, for the path
// of an exception.
type body struct {
	*printer
	s      *desc.Struct
	x      string // its value
	suffix string // ends the names of its variables
}

// step prints the statement that makes f the field in hand.
func (b body) step(f *desc.Field) {
	field := cmp.Or(b.Select(b.s, f, b.x), b.x+f.Step)
	b.out.Line("at = %s;", gen.Quote(strings.TrimPrefix(field, "v")))
}

// inlined returns the body of f, if f is one of pk's vectors and is always sent. Such a
// vector has no method of its own, since passing it would cost more than reading it.
func (b body) inlined(f *desc.Field) (body, bool) {
	s, isStruct := f.Type.(*desc.Struct)
	isVector := isStruct && b.Decl(s) != nil && b.Decl(s).Builtin
	isPlain := f.Presence == desc.Always && f.If == nil && !f.Align
	if !isVector || !isPlain {
		return body{}, false
	}
	return body{b.printer, s, b.Select(b.s, f, b.x), fmt.Sprint("Of", f.Position)}, true
}

func (b body) variable(name string, number int) string { return fmt.Sprint(name, number, b.suffix) }

func (b body) isSet(bit gen.HeaderBit) string {
	return fmt.Sprintf("(%s & %#x) != 0", b.variable("header", bit.Group), bit.Mask)
}

func (body) RunLimit(*desc.Number) uint { return maxRun }

func (b body) place(f *desc.Field) gen.Place {
	at := gen.Place{Field: f, Value: b.Select(b.s, f, b.x), Count: countOf(f.Count)}
	if f.If != nil {
		at.Condition = condition(f.If)
	}
	return at
}

// subjectName returns the variable that has the raw value of a field on which a later field depends.
func subjectName(f *desc.Field) string {
	return fmt.Sprint(gen.Camel(gen.Pascal(f.Name)), "Raw", f.Position)
}

func condition(c *desc.Condition) string {
	subject := subjectName(c.Field)
	compare := func(operator string) []string {
		return gen.Map(c.Values, func(raw uint64) string { return fmt.Sprint(subject, operator, raw) })
	}
	switch c.Test {
	case desc.AnyBit:
		return fmt.Sprintf("(%s & %d) != 0", subject, c.Values[0])
	case desc.NoneOf:
		return "(" + strings.Join(compare(" != "), " && ") + ")"
	case desc.OneOf:
	}
	return "(" + strings.Join(compare(" == "), " || ") + ")"
}

// countOf returns the length that some earlier fields give. c may be nil.
func countOf(c *desc.Count) string {
	if c == nil {
		return ""
	}
	result := subjectName(c.Factors[0])
	for _, factor := range c.Factors[1:] {
		result = "PkValues.Product(" + result + ", " + subjectName(factor) + ")"
	}
	if c.IsProduct() {
		return result
	}
	return fmt.Sprintf("PkValues.Scaled(%s, %d, %d)", result, c.Times, c.Plus)
}

// A structReader reads each field into its place in the old value.
type structReader struct{ body }

func (p *printer) readStruct(s *desc.Struct) {
	if s.IsArray {
		p.resize(s, len(s.Fields))
	}
	p.out.Line(`string at = "";`)
	p.traced(s, "r", "at", func() { gen.WalkStruct(s, structReader{body{printer: p, s: s, x: "v"}}) })
	p.resetAbsent(s)
}

func (r structReader) Header(group int, fields []*desc.Field) {
	r.out.Line("ulong %s = r.Bits(%d);", r.variable("header", group), len(fields))
}

func (r structReader) Field(f *desc.Field, bit gen.HeaderBit) {
	if inner, ok := r.inlined(f); ok {
		gen.WalkStruct(inner.s, structReader{inner})
		return
	}
	at := r.place(f)
	r.step(f)
	if f.Blank() && f.If != nil {
		// There is no old value to make zero if the condition fails.
		r.out.Lines(r.If(at.Condition, []string{"_ = " + r.walker.ReadAlone(at) + ";"}))
		return
	}
	r.store(at, r.walker.Read(at, r.isSet(bit)))
}

func (r structReader) Run(run gen.Run) {
	bits := r.variable("bits", run.Number)
	for i, part := range run.Parts {
		r.step(part.Field)
		shifted := fmt.Sprintf("(%s >> %d)", bits, part.Shift)
		if i == 0 {
			r.out.Line("ulong %s = r.Bits(%d);", bits, run.Width)
			shifted = bits
		}
		r.store(r.place(part.Field), r.value(part.Number, fmt.Sprintf("(%s & %#x)", shifted, part.Mask)))
	}
}

func (r structReader) Subject(f *desc.Field) {
	n := desc.NumberOf(f.Type)
	value := r.SubjectOf(n, r.place(f).Value, false)
	if desc.Is[*desc.Const](f.Type) {
		value = r.SubjectLiteral(n, n.Default.Raw)
	}
	r.out.Line("ulong %s = %s;", subjectName(f), value)
}

// store prints the statement that reads a value into its place.
func (p *printer) store(at gen.Place, read string) {
	isClass := p.isDeclaredStruct(at.Type) && !p.isValueType(at.Type)
	isFilledInPlace := isClass || desc.Is[*desc.Slice](at.Type) || desc.Is[*desc.Map](at.Type)
	if isFilledInPlace && at.Presence == desc.Always && at.If == nil {
		p.out.Line("%s;", read)
		return
	}
	p.out.Line("%s = %s;", cmp.Or(at.Value, "_"), read)
}

// A structWriter writes the fields of a struct.
type structWriter struct{ body }

func (p *printer) writeStruct(s *desc.Struct) {
	if s.IsArray {
		p.out.Line("PkValues.FitLength(v.Length, %d, %[1]d);", len(s.Fields))
	}
	p.out.Line(`string at = "";`)
	p.traced(s, "w", "at", func() { gen.WalkStruct(s, structWriter{body{printer: p, s: s, x: "v"}}) })
}

func (w structWriter) Header(group int, fields []*desc.Field) {
	header := w.variable("header", group)
	w.out.Line("ulong %s = 0;", header)
	for i, f := range fields {
		w.step(f)
		w.out.Line("%s |= %s ? %#xUL : 0;", header, w.walker.Marked(w.place(f)), 1<<i)
	}
	w.out.Line("w.Bits(%s, %d);", header, len(fields))
}

func (w structWriter) Field(f *desc.Field, bit gen.HeaderBit) {
	if inner, ok := w.inlined(f); ok {
		gen.WalkStruct(inner.s, structWriter{inner})
		return
	}
	if statements := w.walker.Write(w.place(f), w.isSet(bit)); statements != nil {
		w.step(f)
		w.out.Lines(statements)
	}
}

func (w structWriter) Run(run gen.Run) {
	bits := w.variable("bits", run.Number)
	for i, part := range run.Parts {
		code := w.code(part.Number, w.place(part.Field).Value)
		w.step(part.Field)
		if i == 0 {
			w.out.Line("ulong %s = %s;", bits, code)
		} else {
			w.out.Line("%s |= %s << %d;", bits, code, part.Shift)
		}
	}
	w.out.Line("w.Bits(%s, %d);", bits, run.Width)
}

func (w structWriter) Subject(f *desc.Field) {
	w.out.Line("ulong %s = %s;", subjectName(f), w.walker.SentSubject(w.place(f)))
}
