package ts

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
	"github.com/pkwire/pk/internal/quant"
)

// This file prints the bodies of the functions that read and write a struct.

// A body is the struct of the function that is being printed. Its value is v. The variable
// at has the step to the field in hand, for the path of an error.
type body struct {
	*printer
	s *desc.Struct
}

// walk prints the whole of the body, with finish at its end. cursor is "r" or "w".
func (b body) walk(cursor string, p gen.StructPrinter, finish func()) {
	if len(b.s.Fields) == 0 {
		b.out.Line(`const at = "";`) // a linter objects to a let that never changes
	} else {
		b.out.Line(`let at = "";`)
	}
	b.traced(b.s, cursor, "at", func() {
		gen.WalkStruct(b.s, p)
		finish()
	})
}

// variable returns the name of the variable for a field.
func (b body) variable(f *desc.Field) string {
	if b.Decl(b.s) == nil || !gen.HasValue(b.s, f) {
		return fmt.Sprint("part_", f.Position)
	}
	return variableName(b.Member(b.s, f))
}

// step prints the statement that makes f the field in hand.
func (b body) step(f *desc.Field) {
	step := cmp.Or(b.Select(b.s, f, ""), f.Step)
	b.out.Line("at = %s;", gen.Quote(strings.TrimSuffix(step, "!")))
}

func (b body) place(f *desc.Field) gen.Place {
	at := gen.Place{Field: f, Value: b.Select(b.s, f, "v")}
	if f.Count != nil {
		at.Count = b.count(f.Count)
	}
	if f.If != nil {
		at.Condition = b.condition(f.If)
	}
	return at
}

// count returns the length that the variables of earlier fields give.
func (b body) count(c *desc.Count) string {
	product := "product(" + gen.Join(c.Factors, b.variable) + ")"
	if c.IsProduct() {
		return product
	}
	return fmt.Sprintf("scaledCount(%s, %d, %d)", product, c.Times, c.Plus)
}

// condition returns c, as a test of the variable of an earlier field.
func (b body) condition(c *desc.Condition) string {
	subject := b.variable(c.Field)
	n := desc.NumberOf(c.Field.Type)
	if c.Test == desc.AnyBit {
		return fmt.Sprintf("(BigInt(%s) & %dn) !== 0n", subject, c.Values[0])
	}
	if n.Go.Family == quant.Bool && len(c.Values) == 1 {
		if c.Holds(1) {
			return subject
		}
		return "!" + subject
	}
	values := gen.Join(c.Values, func(raw uint64) string { return b.Literal(n, raw) })
	isListed := fmt.Sprintf("[%s].includes(%s)", values, subject)
	if c.Test == desc.NoneOf {
		return "!" + isListed
	}
	return isListed
}

// A structReader reads each field into a variable, and then makes the struct of them.
type structReader struct{ body }

func (p *printer) readStruct(s *desc.Struct) {
	reader := structReader{body{p, s}}
	reader.walk("r", reader, func() { p.out.Line("return %s;", p.compose(s, reader.variable)) })
}

func (r structReader) RunLimit(n *desc.Number) uint {
	if r.isWide(n) {
		return 0
	}
	return gen.MaxMerged
}

func (r structReader) Header(group int, fields []*desc.Field) {
	r.out.Line("const header_%d = r.bits(%d);", group, len(fields))
}

func (r structReader) Field(f *desc.Field, bit gen.HeaderBit) {
	r.step(f)
	r.keep(f, r.walker.Read(r.place(f), fmt.Sprintf("(header_%d & %#x) !== 0", bit.Group, bit.Mask)))
}

func (r structReader) Run(run gen.Run) {
	for i, part := range run.Parts {
		r.step(part.Field)
		if i == 0 {
			r.out.Line("const bits_%d = r.bits(%d);", run.Number, run.Width)
		}
		r.keep(part.Field, r.value(part.Number, fmt.Sprintf("((bits_%d >> %d) & %#x)", run.Number, part.Shift, part.Mask)))
	}
}

// Subject prints nothing, since every field that is read has a variable.
func (structReader) Subject(*desc.Field) {}

// keep prints the statement that reads a field into its variable.
func (r structReader) keep(f *desc.Field, value string) {
	// Without a type, such a value would get the type of its literals, which is too narrow.
	hasLiterals := f.If != nil || f.Presence != desc.Always || desc.Is[*desc.Const](f.Type)
	switch {
	case !gen.HasValue(r.s, f):
		r.out.Line("void (%s);", value)
	case hasLiterals:
		r.out.Line("const %s: %s = %s;", r.variable(f), r.typeOf(f.Type), value)
	default:
		r.out.Line("const %s = %s;", r.variable(f), value)
	}
}

// A structWriter writes the fields of v.
type structWriter struct{ body }

func (p *printer) writeStruct(s *desc.Struct) {
	if s.IsArray {
		p.out.Line("fitLength(v.length, %d, %[1]d);", len(s.Fields))
	}
	writer := structWriter{body{p, s}}
	writer.walk("w", writer, func() {})
}

// RunLimit allows no run: each bit field is written by itself.
func (structWriter) RunLimit(*desc.Number) uint { return 0 }

func (structWriter) Run(gen.Run) {}

func (w structWriter) Header(_ int, fields []*desc.Field) {
	bits := make([]string, len(fields))
	for i, f := range fields {
		w.step(f)
		w.out.Line("const has_%s = %s;", w.variable(f), w.walker.Marked(w.place(f)))
		bits[i] = fmt.Sprintf("(has_%s ? %#x : 0)", w.variable(f), 1<<i)
	}
	w.out.Line("w.bits(%s, %d);", strings.Join(bits, " | "), len(fields))
}

func (w structWriter) Field(f *desc.Field, _ gen.HeaderBit) {
	if statements := w.walker.Write(w.place(f), "has_"+w.variable(f)); statements != nil {
		w.step(f)
		w.out.Lines(statements)
	}
}

func (w structWriter) Subject(f *desc.Field) {
	w.out.Line("const %s: %s = %s;", w.variable(f), w.numberType(desc.NumberOf(f.Type)), w.walker.SentSubject(w.place(f)))
}
