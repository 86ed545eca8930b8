package cs

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
)

// This file prints the bodies of the methods that read and write a struct.

func (p *printer) step(s *desc.Struct, f *desc.Field) {
	p.out.Line("at = %s;", gen.Quote(cmp.Or(p.member(s, f, ""), f.Step)))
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
func headerBits(s *desc.Struct) map[*desc.Field]string {
	marks := map[*desc.Field]string{}
	for i, group := range gen.Header(s) {
		for bit, f := range group {
			marks[f] = fmt.Sprintf("(header%d & %#x) != 0", i+1, 1<<bit)
		}
	}
	return marks
}

func (p *printer) readStruct(s *desc.Struct) {
	if s.IsArray {
		p.out.Line("v = v.Length == %d ? v : %s;", len(s.Fields), p.fresh(s))
	}
	p.out.Line(`string at = "";`)
	p.traced(s, "r", "at", func() {
		marks := headerBits(s)
		for i, group := range gen.Header(s) {
			p.out.Line("ulong header%d = r.Bits(%d);", i+1, len(group))
		}
		for i, run := range gen.Runs(s) {
			shift := uint(0)
			for _, f := range run.Fields {
				var value string
				x := p.member(s, f, "v")
				switch p.step(s, f); {
				case len(run.Fields) > 1:
					if shift == 0 {
						p.out.Line("ulong bits%d = r.Bits(%d);", i+1, run.Width)
					}
					n := desc.NumberOf(f.Type)
					value, shift = p.value(n, fmt.Sprintf("((bits%d >> %d) & %#x)", i+1, shift, 1<<n.Format.Width-1)), shift+n.Format.Width
				case f.If != nil:
					value = fmt.Sprintf("%s ? (%s) : %s", due(f), p.readAlone(f, x, count(f)), p.absent(f, x))
				default:
					value = p.readField(f, marks[f], x, count(f))
				}
				p.out.Line("%s = %s;", cmp.Or(x, "_"), value)
				p.subject(s, f, false)
			}
		}
	})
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
	p.traced(s, "w", "at", func() {
		marks := headerBits(s)
		for i, group := range gen.Header(s) {
			p.out.Line("ulong header%d = 0;", i+1)
			for bit, f := range group {
				p.step(s, f)
				p.out.Line("header%d |= %s ? %#xUL : 0;", i+1, p.marked(f, p.member(s, f, "v")), 1<<bit)
			}
			p.out.Line("w.Bits(header%d, %d);", i+1, len(group))
		}
		for i, run := range gen.Runs(s) {
			if len(run.Fields) > 1 {
				p.writeRun(s, run, fmt.Sprint("bits", i+1))
				continue
			}
			f := run.Fields[0]
			statements := p.writeBody(f, p.member(s, f, "v"), marks[f], count(f))
			if f.If != nil {
				statements = when(due(f), p.writeAlone(f, p.member(s, f, "v"), count(f)))
			}
			if statements != nil {
				p.step(s, f)
				p.out.Lines(statements)
			}
			p.subject(s, f, true)
		}
	})
}

func (p *printer) writeRun(s *desc.Struct, run gen.Run, bits string) {
	shift := uint(0)
	for _, f := range run.Fields {
		if p.step(s, f); shift == 0 {
			p.out.Line("ulong %s = %s;", bits, p.code(f.Type, p.member(s, f, "v")))
		} else {
			p.out.Line("%s |= %s << %d;", bits, p.code(f.Type, p.member(s, f, "v")), shift)
		}
		shift += desc.NumberOf(f.Type).Format.Width
		p.subject(s, f, true)
	}
	p.out.Line("w.Bits(%s, %d);", bits, run.Width)
}
