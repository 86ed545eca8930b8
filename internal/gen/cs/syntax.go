package cs

import (
	"fmt"
	"slices"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
	"github.com/pkwire/pk/internal/wire"
)

// This file is the methods of [gen.Syntax], which says what each returns. Those for zero
// values are in zeros.go, and Literal is in numbers.go. Generated code reads from r, which
// is a PkReader, and writes to w, which is a PkWriter. A read reuses the old value.

// alone returns the place of an element, key, target, case or root.
func alone(f *desc.Field, value string) gen.Place {
	return gen.Place{Field: f, Value: value, Count: "count"}
}

// call returns the name of the method that does verb for t. print will print that method.
func (p *printer) call(verb string, t desc.Type, print func(name string, t desc.Type)) string {
	return p.backlog.Need(verb, p.Routine(t), print)
}

func (p *printer) Select(of desc.Type, f *desc.Field, x string) string {
	switch {
	case gen.IsList(of):
		return p.Element(x, f.Position)
	case gen.Unwrap(of) != nil:
		return x
	case !gen.HasValue(of, f):
		return ""
	default:
		return x + "." + p.memberName(p.Decl(of), p.Member(of, f))
	}
}

func (*printer) Element(x string, index int) string { return fmt.Sprintf("%s[%d]", x, index) }

func (*printer) IsNotNil(x string) string { return x + " is not null" }

func (p *printer) IsNotDefault(t desc.Type, x string) string {
	usual := desc.DefaultOf(t)
	switch {
	case p.typeOf(t) == "bool" && usual.Raw == 0:
		return x
	case p.typeOf(t) == "bool":
		return "!" + x
	case desc.Is[desc.Coded](t):
		return fmt.Sprintf("%s != %d", p.code(t, x), usual.Code)
	default:
		return x + " != " + gen.Quote(usual.Text)
	}
}

// SubjectLiteral returns a ulong, since C# tests and multiplies raw numbers.
func (*printer) SubjectLiteral(_ *desc.Number, raw uint64) string { return fmt.Sprint(raw, "UL") }

func (p *printer) SubjectOf(n *desc.Number, x string, isAltered bool) string {
	if isAltered {
		return lessBias(n, p.allowed(n, x), 0)
	}
	return lessBias(n, p.widen(n, x), 0)
}

func (*printer) ReadBit() string { return "r.Bit()" }

func (*printer) ReadCode(f wire.Format) string {
	name, width := cursorMethod(f)
	return fmt.Sprintf("r.%s(%s)", name, width)
}

func (p *printer) ReadValue(at gen.Place) string {
	old := at.Value
	switch t := at.Type.(type) {
	case *desc.Number:
		return p.value(t, p.ReadCode(t.Format))
	case *desc.Choice:
		return fmt.Sprintf("PkValues.Listed(%s, %s)", p.choices(t), p.ReadCode(t.Format))
	case *desc.Time:
		return "PkTime.Read(r)"
	case *desc.SteppedTime:
		return fmt.Sprintf("PkTime.After(%s, %d)", p.value(t.Steps, p.ReadCode(t.Steps.Format)), t.Step)
	case *desc.Const:
		if n := t.Number; n != nil {
			return fmt.Sprintf("PkValues.Expect(%s == %d, %s)", p.ReadCode(n.Format), n.Default.Code, p.Literal(n, n.Default.Raw))
		}
		return holding(gen.ConstType(t), "r.Constant("+p.bytes(t.Text)+")", old)
	case *desc.Padding:
		return fmt.Sprintf("r.Take(%d)", t.Bytes)
	case *desc.Translated:
		return "Translators.Read" + p.Decl(t).Name + "(r, " + old + ")"
	case *desc.String, *desc.Marshaled:
		return holding(t, p.takeText(t, at.Count), old)
	case *desc.Rotation, desc.Composite:
	}
	return p.call("Read", at.Type, p.printRead) + "(" + gen.WithCount("r, "+old, at.Type, at.Count) + ")"
}

// takeText returns the bytes of the string that comes next, which are still part of the input.
func (p *printer) takeText(t desc.Type, count string) string {
	length := desc.LengthOf(t)
	switch {
	case length.Extent == desc.Terminated:
		return fmt.Sprintf("r.Terminated(%d)", gen.MaxLength(length))
	case gen.IsPadded(t):
		return fmt.Sprintf("r.Padded(%d)", length.Max)
	default:
		return "r.Take(" + p.walker.ReadLength(length, count) + ")"
	}
}

// holding returns a value of type t that holds a copy of some bytes of the input.
func holding(t desc.Type, bytes, old string) string {
	switch {
	case old == "":
		return bytes // a blank field keeps nothing
	case gen.IsBytes(t):
		return "PkValues.Copy(" + bytes + ", " + old + ")"
	default:
		return "r.Text(" + bytes + ", " + old + ")"
	}
}

func (*printer) ReadAligned(read string) string { return "r.Aligned().Aligned(" + read + ")" }

func (*printer) BytesLeft() string { return "(ulong)r.Remaining" }

func (*printer) AtMost(length string, most uint64) string {
	return fmt.Sprintf("PkValues.InRange(%s, 0, %d)", length, most)
}

func (*printer) WriteBit(x string) string { return "w.Bit(" + x + ");" }

func (*printer) WriteCode(f wire.Format, code string) string {
	name, width := cursorMethod(f)
	if width != "" {
		code += ", " + width
	}
	return fmt.Sprintf("w.%s(%s);", name, code)
}

func (p *printer) WriteValue(at gen.Place) string {
	x := at.Value
	switch t := at.Type.(type) {
	case desc.Coded:
		return p.WriteCode(t.CodeFormat(), p.code(t, x))
	case *desc.Time:
		return x + ".Write(w);"
	case *desc.Const:
		if n := t.Number; n != nil {
			return p.WriteCode(n.Format, fmt.Sprint(n.Default.Code))
		}
		return "w.WriteRawBytes(" + p.bytes(t.Text) + ");"
	case *desc.Padding:
		return fmt.Sprintf("w.Zeros(%d);", t.Bytes)
	case *desc.Translated:
		return "Translators.Write" + p.Decl(t).Name + "(w, " + x + ");"
	case *desc.String, *desc.Marshaled:
		// A string with a prefix has a method in the runtime, and any other gets its own.
		length := desc.LengthOf(t)
		if !gen.IsBytes(t) && length.Extent == desc.Prefixed {
			return fmt.Sprintf("w.Prefixed(%s, PkForm.%s, %d, %d);", x, gen.Pascal(gen.Form(length.Format)), length.Format.Width, gen.MaxLength(length))
		}
	case desc.Composite:
	}
	return p.call("Write", at.Type, p.printWrite) + "(" + gen.WithCount("w, "+x, at.Type, at.Count) + ");"
}

func (*printer) WriteAlign() string { return "w.Align();" }

func (*printer) FitLength(length, least, most string) string {
	return fmt.Sprintf("PkValues.FitLength(%s, %s, %s)", length, least, most)
}

func (*printer) If(condition string, statements []string) []string {
	return slices.Concat([]string{"if (" + gen.Bare(condition) + ")", "{"}, statements, []string{"}"})
}
