package cs

import (
	"fmt"
	"slices"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// This file is the expressions that read a value of any kind, and the statements
// that write one. A read is given the old value, which it reuses. count is the
// length that earlier fields give.

// call returns the name of a method of t's routine, and has print print it later.
func (p *printer) call(verb string, t desc.Type, print func(name string, t desc.Type)) string {
	routine := p.Routine(t)
	return p.backlog.Need(verb+routine.Name, func() { print(verb+routine.Name, routine.Type) })
}

func (p *printer) write(t desc.Type, x, count string) string {
	switch t := t.(type) {
	case desc.Coded:
		return putCode(t.CodeFormat(), p.code(t, x))
	case *desc.Time:
		return x + ".Write(w);"
	case *desc.Const:
		if t.Number != nil {
			return putCode(t.Number.Format, fmt.Sprint(t.Number.Default.Code))
		}
		return "w.WriteRawBytes(" + p.bytes(t.Text) + ");"
	case *desc.Padding:
		return fmt.Sprintf("w.Zeros(%d);", t.Bytes)
	case *desc.Translated:
		return "Translators.Write" + p.Decl(t).Name + "(w, " + x + ");"
	case *desc.String, *desc.Marshaled:
		if l := desc.LengthOf(t); !gen.IsBytes(t) && l.Extent == desc.Prefixed {
			return fmt.Sprintf("w.Prefixed(%s, PkForm.%s, %d, %d);", x, gen.Pascal(gen.Form(l.Format)), l.Format.Width, gen.MaxLength(l))
		}
	case desc.Composite:
	}
	return p.call("Write", t, p.printWrite) + "(" + gen.WithCount("w, "+x, t, count) + ");"
}

// length returns the length that comes next, checked.
func length(l *desc.Length, count string) string {
	switch {
	case l.Extent == desc.Fixed:
		return fmt.Sprint(l.Max)
	case l.Extent == desc.Prefixed && l.Max >= wire.Mask(l.Format.Width):
		return getCode(l.Format)
	case l.Extent == desc.Prefixed:
		count = getCode(l.Format)
	}
	return fmt.Sprintf("PkValues.InRange(%s, 0, %d)", count, gen.MaxLength(l))
}

func (p *printer) read(t desc.Type, old, count string) string {
	switch t := t.(type) {
	case *desc.Number:
		return p.value(t, getCode(t.Format))
	case *desc.Choice:
		return fmt.Sprintf("PkValues.Listed(%s, %s)", p.choices(t), getCode(t.Format))
	case *desc.Time:
		return "PkTime.Read(r)"
	case *desc.Const:
		if n := t.Number; n != nil {
			return fmt.Sprintf("PkValues.Expect(%s == %d, %s)", getCode(n.Format), n.Default.Code, p.literal(n, n.Default.Raw))
		}
		return holding(gen.ConstType(t), "r.Constant("+p.bytes(t.Text)+")", old)
	case *desc.Padding:
		return fmt.Sprintf("r.Take(%d)", t.Bytes)
	case *desc.Translated:
		return "Translators.Read" + p.Decl(t).Name + "(r, " + old + ")"
	case *desc.String, *desc.Marshaled:
		return holding(t, takeText(t, count), old)
	case *desc.Rotation, desc.Composite:
	}
	return p.call("Read", t, p.printRead) + "(" + gen.WithCount("r, "+old, t, count) + ")"
}

func takeText(t desc.Type, count string) string {
	s, _ := t.(*desc.String)
	switch l := desc.LengthOf(t); {
	case l.Extent == desc.Terminated:
		return fmt.Sprintf("r.Terminated(%d)", gen.MaxLength(l))
	case s != nil && s.Padded():
		return fmt.Sprintf("r.Padded(%d)", l.Max)
	default:
		return "r.Take(" + length(l, count) + ")"
	}
}

// holding returns the value of type t that holds some bytes of the input. A blank field has no old.
func holding(t desc.Type, bytes, old string) string {
	switch {
	case old == "":
		return bytes
	case gen.IsBytes(t):
		return "PkValues.Copy(" + bytes + ", " + old + ")"
	default:
		return "r.Text(" + bytes + ", " + old + ")"
	}
}

// readField returns the value of f, given its header bit.
func (p *printer) readField(f *desc.Field, marked, old, count string) string {
	var value string
	switch c, isChoice := f.Type.(*desc.Choice); {
	case f.Presence == desc.Flag && isChoice:
		value = gen.Quote(c.Values[c.Default.Code^1])
	case f.Presence == desc.Flag:
		n := desc.NumberOf(f.Type)
		if value = p.literal(n, gen.FlagValue(n)); n.Go.Family == quant.Bool {
			return map[string]string{"true": marked, "false": "!(" + marked + ")"}[value]
		}
	case f.Align:
		value = "r.Aligned().Aligned(" + p.read(f.Type, old, count) + ")"
	default:
		value = p.read(f.Type, old, count)
	}
	if f.Presence == desc.Always {
		return value
	}
	return fmt.Sprintf("%s ? %s : %s", marked, value, p.zero(f.Type, f.Presence == desc.NotDefault || f.Presence == desc.Flag, old))
}

// readAlone reads f as a struct of its own.
func (p *printer) readAlone(f *desc.Field, old, count string) string {
	return p.readField(f, "r.Bit()", old, count)
}

// marked returns the header bit of f.
func (p *printer) marked(f *desc.Field, x string) string {
	switch t := f.Type; {
	case f.Presence == desc.NotNil:
		return x + " is not null"
	case f.Presence == desc.NotZero:
		return "!(" + p.isZero(t, x) + ")"
	case p.typeOf(t) == "bool":
		return map[uint64]string{0: x, 1: "!" + x}[desc.DefaultOf(t).Raw]
	case desc.Is[desc.Coded](t):
		return fmt.Sprintf("%s != %d", p.code(t, x), desc.DefaultOf(t).Code)
	default:
		return x + " != " + gen.Quote(desc.DefaultOf(t).Text)
	}
}

// writeBody returns the statements for what follows the header bit of f.
func (p *printer) writeBody(f *desc.Field, x, marked, count string) []string {
	if f.Presence == desc.Flag {
		return nil
	}
	statements := []string{p.write(f.Type, x, count)}
	if f.Align {
		statements = []string{"w.Align();", statements[0], "w.Align();"}
	}
	if f.Presence == desc.Always {
		return statements
	}
	return when(marked, statements)
}

func when(condition string, statements []string) []string {
	return slices.Concat([]string{"if (" + gen.Bare(condition) + ")", "{"}, statements, []string{"}"})
}

// writeAlone writes f as a struct of its own.
func (p *printer) writeAlone(f *desc.Field, x, count string) []string {
	if f.Presence == desc.Always {
		return p.writeBody(f, x, "", count)
	}
	marked := p.marked(f, x)
	return append([]string{"w.Bit(" + marked + ");"}, p.writeBody(f, x, marked, count)...)
}
