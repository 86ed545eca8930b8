package cs

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
	"github.com/pkwire/pk/internal/wire"
)

// This file prints the bodies of the methods that read and write a struct.

// maxMerged is the most bits that the runtime reads or writes at once.
const maxMerged = 56

// A body is a struct within the method that is being printed. Engines' vectors are
// spelled out in the struct that holds them, since to pass one costs more than to read it.
type body struct {
	*desc.Struct
	x      string // its value
	suffix string // of its variables
}

func (p *printer) step(b body, f *desc.Field) {
	p.out.Line("at = %s;", gen.Quote(cmp.Or(p.member(b.Struct, f, b.x), b.x+f.Step)[len("v"):]))
}

// inner returns the body of f, if that is spelled out.
func (p *printer) inner(b body, f *desc.Field) (body, bool) {
	s, ok := f.Type.(*desc.Struct)
	if !ok || p.Decl(s) == nil || !p.Decl(s).Builtin || f.Presence != desc.Always || f.If != nil || f.Align {
		return body{}, false
	}
	return body{s, p.member(b.Struct, f, b.x), fmt.Sprint("Of", f.Position)}, true
}

// subjectName returns the variable that has the raw value of a field that a later one depends on.
func subjectName(f *desc.Field) string {
	return gen.Camel(gen.Pascal(f.Name)) + fmt.Sprint("Raw", f.Position)
}

// subject prints that variable. A value that is yet to be sent may be clamped, or be left out.
func (p *printer) subject(s *desc.Struct, f *desc.Field, isUnsent bool) {
	if !gen.IsSubject(s, f) {
		return
	}
	n, x := desc.NumberOf(f.Type), p.member(s, f, "v")
	value := lessBias(n, p.widen(n, x), 0)
	switch {
	case desc.Is[*desc.Const](f.Type):
		value = fmt.Sprint(n.Default.Raw, "UL")
	case isUnsent && n.Clamp && f.Presence == desc.NotZero:
		value = fmt.Sprintf("%s ? 0 : %s", p.isZero(n, x), lessBias(n, p.allowed(n, x), 0))
	case isUnsent && n.Clamp:
		value = lessBias(n, p.allowed(n, x), 0)
	}
	if isUnsent && f.If != nil {
		value = fmt.Sprintf("%s ? (%s) : %d", due(f), value, cmp.Or(desc.DefaultOf(f.Type), new(desc.Default)).Raw)
	}
	p.out.Line("ulong %s = %s;", subjectName(f), value)
}

// due returns the condition of f.
func due(f *desc.Field) string {
	subject, values := subjectName(f.If.Field), gen.Map(f.If.Values, func(raw uint64) string { return fmt.Sprint(raw) })
	switch f.If.Test {
	case desc.AnyBit:
		return fmt.Sprintf("(%s & %s) != 0", subject, values[0])
	case desc.NoneOf:
		return "(" + subject + " != " + strings.Join(values, " && "+subject+" != ") + ")"
	case desc.OneOf:
	}
	return "(" + subject + " == " + strings.Join(values, " || "+subject+" == ") + ")"
}

func count(f *desc.Field) (product string) {
	for i, factor := range f.Count {
		if i == 0 {
			product = subjectName(factor)
		} else {
			product = "PkValues.Product(" + product + ", " + subjectName(factor) + ")"
		}
	}
	return product
}

// headerBits returns the test of each field's bit in the variables of the header.
func (b body) headerBits() map[*desc.Field]string {
	marks := map[*desc.Field]string{}
	for i, group := range gen.Header(b.Struct) {
		for bit, f := range group {
			marks[f] = fmt.Sprintf("(%s & %#x) != 0", b.variable("header", i), 1<<bit)
		}
	}
	return marks
}

func (b body) variable(name string, index int) string { return fmt.Sprint(name, index+1, b.suffix) }

func (p *printer) readStruct(s *desc.Struct) {
	if s.IsArray {
		p.out.Line("v = v.Length == %d ? v : %s;", len(s.Fields), p.fresh(s))
	}
	p.out.Line(`string at = "";`)
	p.traced(s, "r", "at", func() { p.readBody(body{s, "v", ""}) })
}

func (p *printer) readBody(b body) {
	marks := b.headerBits()
	for i, group := range gen.Header(b.Struct) {
		p.out.Line("ulong %s = r.Bits(%d);", b.variable("header", i), len(group))
	}
	for i, run := range gen.Runs(b.Struct, maxMerged) {
		f := run.Fields[0]
		if inner, ok := p.inner(b, f); ok {
			p.readBody(inner)
			continue
		} else if len(run.Fields) > 1 {
			p.readRun(b, run, b.variable("bits", i))
			continue
		}
		x := p.member(b.Struct, f, b.x)
		if p.step(b, f); f.If == nil {
			p.assign(f, x, p.readField(f, marks[f], x, count(f)))
		} else {
			p.assign(f, x, fmt.Sprintf("%s ? (%s) : %s", due(f), p.readAlone(f, x, count(f)), p.absent(f, x)))
		}
		p.subject(b.Struct, f, false)
	}
}

// assign prints the statement that stores what was read. An object that was filled is there already.
func (p *printer) assign(f *desc.Field, x, value string) {
	isFilled := desc.Is[*desc.Struct](f.Type) && p.Decl(f.Type) != nil && !p.isStruct(f.Type) || desc.Is[*desc.Slice](f.Type) || desc.Is[*desc.Map](f.Type)
	if isFilled && f.Presence == desc.Always && f.If == nil {
		p.out.Line("%s;", value)
	} else {
		p.out.Line("%s = %s;", cmp.Or(x, "_"), value)
	}
}

func (p *printer) readRun(b body, run gen.Run, bits string) {
	shift := uint(0)
	for _, f := range run.Fields {
		n, shifted := desc.NumberOf(f.Type), fmt.Sprintf("(%s >> %d)", bits, shift)
		if p.step(b, f); shift == 0 {
			p.out.Line("ulong %s = r.Bits(%d);", bits, run.Width)
			shifted = bits
		}
		p.assign(f, p.member(b.Struct, f, b.x), p.value(n, fmt.Sprintf("(%s & %#x)", shifted, wire.Mask(n.Format.Width))))
		p.subject(b.Struct, f, false)
		shift += n.Format.Width
	}
}

// absent returns what x becomes if the condition of its field fails.
func (p *printer) absent(f *desc.Field, x string) string {
	if f.Blank() {
		return "default"
	}
	return p.zero(f.Type, true, x)
}

func (p *printer) writeStruct(s *desc.Struct) {
	if s.IsArray {
		p.out.Line("PkValues.FitLength(v.Length, %d, %[1]d);", len(s.Fields))
	}
	p.out.Line(`string at = "";`)
	p.traced(s, "w", "at", func() { p.writeFields(body{s, "v", ""}) })
}

func (p *printer) writeFields(b body) {
	marks := b.headerBits()
	for i, group := range gen.Header(b.Struct) {
		p.out.Line("ulong %s = 0;", b.variable("header", i))
		for bit, f := range group {
			p.step(b, f)
			p.out.Line("%s |= %s ? %#xUL : 0;", b.variable("header", i), p.marked(f, p.member(b.Struct, f, b.x)), 1<<bit)
		}
		p.out.Line("w.Bits(%s, %d);", b.variable("header", i), len(group))
	}
	for i, run := range gen.Runs(b.Struct, maxMerged) {
		f := run.Fields[0]
		if inner, ok := p.inner(b, f); ok {
			p.writeFields(inner)
			continue
		} else if len(run.Fields) > 1 {
			p.writeRun(b, run, b.variable("bits", i))
			continue
		}
		x := p.member(b.Struct, f, b.x)
		statements := p.writeBody(f, x, marks[f], count(f))
		if f.If != nil {
			statements = when(due(f), p.writeAlone(f, x, count(f)))
		}
		if statements != nil {
			p.step(b, f)
			p.out.Lines(statements)
		}
		p.subject(b.Struct, f, true)
	}
}

func (p *printer) writeRun(b body, run gen.Run, bits string) {
	shift := uint(0)
	for _, f := range run.Fields {
		code := p.code(f.Type, p.member(b.Struct, f, b.x))
		if p.step(b, f); shift == 0 {
			p.out.Line("ulong %s = %s;", bits, code)
		} else {
			p.out.Line("%s |= %s << %d;", bits, code, shift)
		}
		shift += desc.NumberOf(f.Type).Format.Width
		p.subject(b.Struct, f, true)
	}
	p.out.Line("w.Bits(%s, %d);", bits, run.Width)
}
