package ts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
	"github.com/pkwire/pk/internal/wire"
)

// This file is the methods of [gen.Syntax], which says what each returns. Those for zero
// values are in zeros.go, and Literal is in numbers.go. Generated code reads from r, which
// is a PkInput, and writes to w, which is a PkOutput.

// alone returns the place of an element, key, target, case or root.
func alone(f *desc.Field, value string) gen.Place {
	return gen.Place{Field: f, Value: value, Count: "count"}
}

// target returns what the pointer x points to.
func target(t *desc.Pointer, x string) string {
	if gen.IsNilable(t.Elem.Type) {
		return x + ".value"
	}
	return x
}

func bytesOf(data []byte) string { return "Uint8Array.of(" + gen.Join(data, gen.Decimal) + ")" }

// call returns the name of the function that does verb for t. print will print that function.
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
		return x + "." + gen.Camel(p.Member(of, f))
	}
}

func (*printer) Element(x string, index int) string { return fmt.Sprintf("%s[%d]!", x, index) }

func (*printer) IsNotNil(x string) string { return x + " !== null" }

func (p *printer) IsNotDefault(t desc.Type, x string) string {
	if n, ok := t.(*desc.Number); ok {
		return p.numberIsNotDefault(n, x)
	}
	if rotation, ok := t.(*desc.Rotation); ok {
		return "!" + p.rotationCode(rotation, x) + ".isIdentity()"
	}
	if choice, ok := t.(*desc.Choice); ok {
		return fmt.Sprintf("indexIn(%s, %s) !== %d", p.choices(choice), x, choice.Default.Code)
	}
	return x + " !== " + p.Zero(t, true, "")
}

func (p *printer) SubjectLiteral(n *desc.Number, raw uint64) string { return p.Literal(n, raw) }

func (p *printer) SubjectOf(n *desc.Number, x string, isAltered bool) string {
	if isAltered {
		return p.allowed(n, x)
	}
	return x
}

func (*printer) ReadBit() string { return "r.bool()" }

func (*printer) ReadCode(f wire.Format) string {
	name, argument := cursorMethod(f)
	return fmt.Sprintf("r.%s(%s)", name, argument)
}

func (p *printer) ReadValue(at gen.Place) string {
	switch t := at.Type.(type) {
	case *desc.Number:
		return p.readNumber(t)
	case *desc.Choice:
		return fmt.Sprintf("listed(%s, %s)", p.choices(t), p.ReadCode(t.Format))
	case *desc.Time:
		return "getTime(r)"
	case *desc.SteppedTime:
		return readSteppedTime(t)
	case *desc.Const:
		return p.readConst(t)
	case *desc.Padding:
		return fmt.Sprintf("r.take(%d)", t.Bytes)
	case *desc.Translated:
		return p.translator(t) + ".read(new PkReader(r))"
	case *desc.String, *desc.Marshaled:
		return p.readText(t, at.Count)
	case *desc.Rotation, desc.Composite:
	}
	return p.call("read", at.Type, p.printRead) + "(" + gen.WithCount("r", at.Type, at.Count) + ")"
}

func (p *printer) readConst(c *desc.Const) string {
	if n := c.Number; n != nil {
		return fmt.Sprintf("expected(%s === %dn, %s)", readWideCode(n.Format), n.Default.Code, p.Literal(n, n.Default.Raw))
	}
	value := gen.Quote(c.Text)
	if c.IsArray {
		value = bytesOf([]byte(c.Text))
	}
	return fmt.Sprintf("expected(compareBytes(r.bytes(%d), [%s]) === 0, %s)", len(c.Text), gen.Join([]byte(c.Text), gen.Decimal), value)
}

func (p *printer) readText(t desc.Type, count string) string {
	length := desc.LengthOf(t)
	switch {
	case length.Extent == desc.Terminated && gen.IsBytes(t):
		return fmt.Sprintf("getTerminated(r, %d)", gen.MaxLength(length))
	case length.Extent == desc.Terminated:
		return fmt.Sprintf("fromUtf8.decode(getTerminated(r, %d))", gen.MaxLength(length))
	case gen.IsBytes(t):
		return "r.bytes(" + p.walker.ReadLength(length, count) + ")"
	case gen.IsPadded(t):
		return fmt.Sprintf("getPadded(r, %d)", length.Max)
	default:
		return "r.text(" + p.walker.ReadLength(length, count) + ")"
	}
}

func (*printer) ReadAligned(read string) string { return "aligned(r.align(), " + read + ", r)" }

func (*printer) BytesLeft() string { return "r.data.length - r.pos" }

func (*printer) AtMost(length string, most uint64) string {
	return fmt.Sprintf("inRange(%s, 0, %d)", length, most)
}

func (*printer) WriteBit(x string) string { return "w.bool(" + x + ");" }

func (*printer) WriteCode(f wire.Format, code string) string {
	name, argument := cursorMethod(f)
	if argument != "" {
		code += ", " + argument
	}
	return fmt.Sprintf("w.%s(%s);", name, code)
}

func (p *printer) WriteValue(at gen.Place) string {
	x := at.Value
	switch t := at.Type.(type) {
	case *desc.Number:
		return p.writeNumber(t, x)
	case *desc.Choice:
		return p.WriteCode(t.Format, fmt.Sprintf("indexIn(%s, %s)", p.choices(t), x))
	case *desc.Rotation:
		return p.rotationCode(t, x) + ".put(w);"
	case *desc.Time:
		return "putTime(w, " + x + ");"
	case *desc.SteppedTime:
		return writeSteppedTime(t, x)
	case *desc.Const:
		if n := t.Number; n != nil {
			return writeWideCode(n.Format, fmt.Sprint(n.Default.Code, "n"))
		}
		return "w.bytes(" + bytesOf([]byte(t.Text)) + ");"
	case *desc.Padding:
		return fmt.Sprintf("w.bytes(new Uint8Array(%d));", t.Bytes)
	case *desc.Translated:
		return p.translator(t) + ".write(new PkWriter(w), " + x + ");"
	case *desc.String, *desc.Marshaled:
		// The usual string has a function in the runtime, and any other gets its own.
		length := desc.LengthOf(t)
		if !gen.IsBytes(t) && length.Extent == desc.Prefixed && length.Format.Layout == wire.Uvarint {
			return fmt.Sprintf("putString(w, %s, %d);", x, gen.MaxLength(length))
		}
	case desc.Composite:
	}
	return p.call("write", at.Type, p.printWrite) + "(" + gen.WithCount("w, "+x, at.Type, at.Count) + ");"
}

func (*printer) WriteAlign() string { return "w.align();" }

func (*printer) FitLength(length, least, most string) string {
	return fmt.Sprintf("fitLength(%s, %s, %s)", length, least, most)
}

func (*printer) If(condition string, statements []string) []string {
	if len(statements) == 1 && !strings.HasPrefix(statements[0], "if ") {
		return []string{"if (" + condition + ") " + statements[0]}
	}
	return slices.Concat([]string{"if (" + condition + ") {"}, statements, []string{"}"})
}
