package ts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// This file is the type and the expressions for a value of any kind.

func (p *printer) typeOf(t desc.Type) string {
	if d := p.Decl(t); d != nil && desc.Is[*desc.Union](t) {
		return free(d.Name, "Data") + " | null"
	} else if d != nil {
		return free(d.Name, "Data")
	}
	switch t := t.(type) {
	case *desc.Number:
		return p.numberType(t)
	case *desc.Choice:
		values := t.Values
		if p.emptyChoices[strings.Join(t.Values, "|")] && !slices.Contains(values, "") {
			values = append(slices.Clone(values), "")
		}
		return strings.Join(gen.Map(values, gen.Quote), " | ")
	case *desc.Rotation:
		return p.typeOf(t.Shape)
	case *desc.String, *desc.Marshaled:
		if gen.IsBytes(t) {
			return "Uint8Array"
		}
		return "string"
	case *desc.Time:
		return "PkTime"
	case *desc.Const:
		return p.typeOf(gen.ConstType(t))
	case *desc.Struct:
		if inner := gen.Unwrap(t); inner != nil {
			return p.typeOf(inner.Type)
		}
		return listOf(p.typeOf(t.Fields[0].Type))
	case *desc.Array, *desc.Slice:
		return listOf(p.typeOf(desc.Children(t)[0].Type))
	case *desc.Map:
		if gen.IsPrimitive(t.Key.Type) {
			return fmt.Sprintf("Map<%s, %s>", p.typeOf(t.Key.Type), p.typeOf(t.Elem.Type))
		}
		return fmt.Sprintf("[%s, %s][]", p.typeOf(t.Key.Type), p.typeOf(t.Elem.Type))
	case *desc.Pointer:
		if gen.IsNilable(t.Elem.Type) {
			return "{ value: " + p.typeOf(t.Elem.Type) + " } | null"
		}
		return p.typeOf(t.Elem.Type) + " | null"
	case *desc.Padding, *desc.Translated, *desc.Union:
	}
	return "never"
}

func listOf(element string) string {
	if strings.Contains(element, " | ") {
		return "(" + element + ")[]"
	}
	return element + "[]"
}

func bytesOf(data []byte) string { return "Uint8Array.of(" + gen.Join(data, gen.Decimal) + ")" }

// member returns the field f of x, which is of type t.
func (p *printer) member(t desc.Type, f *desc.Field, x string) string {
	switch {
	case gen.IsList(t):
		return fmt.Sprintf("%s[%d]!", x, f.Position)
	case gen.Unwrap(t) != nil:
		return x
	case !gen.HasValue(t, f):
		return ""
	default:
		return x + "." + gen.Camel(p.Member(t, f))
	}
}

// target returns what the pointer x points to.
func target(t desc.Type, x string) string {
	if gen.IsNilable(desc.Children(t)[0].Type) {
		return x + ".value"
	}
	return x
}

// compose returns a struct with the given value for each field.
func (p *printer) compose(s *desc.Struct, value func(*desc.Field) string) string {
	if gen.Unwrap(s) != nil {
		return value(s.Fields[0])
	} else if s.IsArray {
		return "[" + gen.Join(s.Fields, value) + "]"
	}
	var properties []string
	for _, f := range s.Fields {
		if gen.HasValue(s, f) {
			name, text := gen.Camel(p.Member(s, f)), value(f)
			if text != name {
				name += ": " + text
			}
			properties = append(properties, name)
		}
	}
	return strings.Replace("{ "+strings.Join(properties, ", ")+" }", "{  }", "{}", 1)
}

// rotationOf returns a rotation whose x, y, z and w are the given numbers.
func (p *printer) rotationOf(r *desc.Rotation, parts [4]string) string {
	var build func(t desc.Type, path string) string
	build = func(t desc.Type, path string) string {
		switch a, isArray := t.(*desc.Array); {
		case isArray:
			elements := make([]string, a.Len)
			for i := range elements {
				elements[i] = build(a.Elem.Type, fmt.Sprintf("%s[%d]", path, i))
			}
			return "[" + strings.Join(elements, ", ") + "]"
		case desc.Is[*desc.Struct](t):
			s, _ := t.(*desc.Struct)
			return p.compose(s, func(f *desc.Field) string { return build(f.Type, path+f.Step) })
		}
		part := parts[slices.Index(r.Parts[:], path)]
		if desc.NumberOf(t).Go.Size == 4 && len(part) > 1 {
			return "Math.fround(" + part + ")"
		}
		return part
	}
	return build(r.Shape, "")
}

func (p *printer) rotation(r *desc.Rotation) string {
	return p.constants.Name("const ", "rotation", fmt.Sprintf(" = /* @__PURE__ */ new PkRotation(%d)", r.Bits))
}

func (p *printer) rotationCode(r *desc.Rotation, x string) string {
	parts := gen.Parts(r)
	return p.rotation(r) + ".code(" + gen.Join(parts[:], func(steps []gen.PartStep) string {
		part := x
		for _, step := range steps {
			if step.Index >= 0 {
				part += fmt.Sprintf("[%d]!", step.Index)
			} else {
				part = p.member(step.Of, step.Field, part)
			}
		}
		return asGo(desc.NumberOf(steps[len(steps)-1].Field.Type), part)
	}) + ")"
}

// zero returns what a value decodes to if it is not sent: zero throughout, or
// else with the defaults that its field's own tag gives.
func (p *printer) zero(t desc.Type, withDefaults bool) string {
	usual := desc.DefaultOf(t)
	if !withDefaults || usual == nil {
		usual = new(desc.Default)
	}
	switch t := t.(type) {
	case *desc.Number:
		return p.literal(t, usual.Raw)
	case *desc.Choice, *desc.String:
		if gen.IsBytes(t) {
			return "new Uint8Array(0)"
		}
		return gen.Quote(usual.Text)
	case *desc.Marshaled:
		if t.IsText {
			return gen.Quote(string(p.Zeros[t]))
		}
		return bytesOf(p.Zeros[t])
	case *desc.Rotation:
		return p.rotationOf(t, [4]string{"0", "0", "0", fmt.Sprint(min(len(usual.Text), 1))})
	case *desc.Time:
		return "{ seconds: yearOne, nanos: 0 }"
	case *desc.Const:
		if t.IsArray {
			return fmt.Sprintf("new Uint8Array(%d)", len(t.Text))
		}
		return p.zero(gen.ConstType(t), false)
	case *desc.Translated:
		p.zeroed[p.Decl(t).Name] = true
		return "translators()." + p.Decl(t).Name + ".zero()"
	case *desc.Struct:
		return p.compose(t, func(f *desc.Field) string { return p.zero(f.Type, withDefaults && t.Vector) })
	case *desc.Array:
		return fmt.Sprintf("Array.from({ length: %d }, (): %s => (%s))", t.Len, p.typeOf(t.Elem.Type), p.zero(t.Elem.Type, withDefaults))
	case *desc.Map:
		if gen.IsPrimitive(t.Key.Type) {
			return "new " + p.typeOf(t) + "()"
		}
		return "[]"
	case *desc.Slice:
		return "[]"
	case *desc.Pointer, *desc.Union, *desc.Padding:
	}
	return "null"
}

// isZero returns whether x is zero, nil or empty throughout.
func (p *printer) isZero(t desc.Type, x string) string {
	switch t := t.(type) {
	case *desc.Number:
		if t.Go.Family == quant.Float {
			return "Object.is(" + asGo(t, x) + ", 0)"
		}
		return x + " === " + p.literal(t, 0)
	case *desc.Choice, *desc.String, *desc.Slice:
		return x + ".length === 0"
	case *desc.Marshaled:
		if t.IsText {
			return x + " === " + p.zero(t, false)
		}
		return fmt.Sprintf("compareBytes(%s, [%s]) === 0", x, gen.Join(p.Zeros[t], gen.Decimal))
	case *desc.Rotation:
		return p.isZero(t.Shape, x)
	case *desc.Time:
		return fmt.Sprintf("%s.seconds === yearOne && %[1]s.nanos === 0", x)
	case *desc.Translated:
		p.zeroed[p.Decl(t).Name] = true
		return "translators()." + p.Decl(t).Name + ".isZero(" + x + ")"
	case *desc.Struct:
		return p.call("isZero", t, p.printIsZero) + "(" + x + ")"
	case *desc.Array:
		if test := p.isZero(t.Elem.Type, "e"); test != "true" {
			return x + ".every((e) => " + test + ")"
		}
	case *desc.Map:
		if gen.IsPrimitive(t.Key.Type) {
			return x + ".size === 0"
		}
		return x + ".length === 0"
	case *desc.Pointer, *desc.Union:
		return x + " === null"
	case *desc.Const, *desc.Padding:
	}
	return "true"
}

// marked returns the header bit of f.
func (p *printer) marked(f *desc.Field, x string) string {
	switch t := f.Type; {
	case f.Presence == desc.NotNil:
		return x + " !== null"
	case f.Presence == desc.NotZero:
		return "!(" + p.isZero(t, x) + ")"
	case desc.Is[*desc.Number](t):
		return p.differs(desc.NumberOf(t), x)
	case desc.Is[*desc.Rotation](t):
		r, _ := t.(*desc.Rotation)
		return "!" + p.rotationCode(r, x) + ".isIdentity()"
	}
	if c, ok := f.Type.(*desc.Choice); ok {
		return fmt.Sprintf("indexIn(%s, %s) !== %d", p.choices(c), x, c.Default.Code)
	}
	return x + " !== " + p.zero(f.Type, true)
}

// call returns the name of a function of t's routine, and has print print it later.
func (p *printer) call(verb string, t desc.Type, print func(name string, t desc.Type)) string {
	routine := p.Routine(t)
	return p.backlog.Need(verb+routine.Name, func() { print(verb+routine.Name, routine.Type) })
}

// write returns the statement that writes x. count is the length that earlier fields give.
func (p *printer) write(t desc.Type, x, count string) string {
	switch t := t.(type) {
	case *desc.Number:
		return p.writeNumber(t, x)
	case *desc.Choice:
		return putCode(t.Format, fmt.Sprintf("indexIn(%s, %s)", p.choices(t), x))
	case *desc.Rotation:
		return p.rotationCode(t, x) + ".put(w);"
	case *desc.Time:
		return "putTime(w, " + x + ");"
	case *desc.Const:
		if n := t.Number; n != nil {
			return fmt.Sprintf("putCode(w, %q, %d, %dn);", gen.Form(n.Format), n.Format.Width, n.Default.Code)
		}
		return "w.bytes(" + bytesOf([]byte(t.Text)) + ");"
	case *desc.Padding:
		return fmt.Sprintf("w.bytes(new Uint8Array(%d));", t.Bytes)
	case *desc.Translated:
		return "translators()." + p.Decl(t).Name + ".write(new PkWriter(w), " + x + ");"
	case *desc.String, *desc.Marshaled:
		if l := desc.LengthOf(t); !gen.IsBytes(t) && l.Extent == desc.Prefixed && l.Format.Layout == wire.Uvarint {
			return fmt.Sprintf("putString(w, %s, %d);", x, gen.MaxLength(l))
		}
	case desc.Composite:
	}
	return p.call("write", t, p.printWrite) + "(" + gen.WithCount("w, "+x, t, count) + ");"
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
	return fmt.Sprintf("inRange(%s, 0, %d)", count, gen.MaxLength(l))
}

// read returns the expression that reads a value.
func (p *printer) read(t desc.Type, count string) string {
	switch t := t.(type) {
	case *desc.Number:
		return p.readNumber(t)
	case *desc.Choice:
		return fmt.Sprintf("listed(%s, %s)", p.choices(t), getCode(t.Format))
	case *desc.Time:
		return "getTime(r)"
	case *desc.Const:
		if n := t.Number; n != nil {
			return fmt.Sprintf("expected(getCode(r, %q, %d) === %dn, %s)", gen.Form(n.Format), n.Format.Width, n.Default.Code, p.literal(n, n.Default.Raw))
		}
		value := gen.Quote(t.Text)
		if t.IsArray {
			value = bytesOf([]byte(t.Text))
		}
		return fmt.Sprintf("expected(compareBytes(r.bytes(%d), [%s]) === 0, %s)", len(t.Text), gen.Join([]byte(t.Text), gen.Decimal), value)
	case *desc.Padding:
		return fmt.Sprintf("r.take(%d)", t.Bytes)
	case *desc.Translated:
		return "translators()." + p.Decl(t).Name + ".read(new PkReader(r))"
	case *desc.String, *desc.Marshaled:
		return readText(t, count)
	case *desc.Rotation, desc.Composite:
	}
	return p.call("read", t, p.printRead) + "(" + gen.WithCount("r", t, count) + ")"
}

func readText(t desc.Type, count string) string {
	s, _ := t.(*desc.String)
	switch l := desc.LengthOf(t); {
	case l.Extent == desc.Terminated && gen.IsBytes(t):
		return fmt.Sprintf("getTerminated(r, %d)", gen.MaxLength(l))
	case l.Extent == desc.Terminated:
		return fmt.Sprintf("fromUtf8.decode(getTerminated(r, %d))", gen.MaxLength(l))
	case gen.IsBytes(t):
		return "r.bytes(" + length(l, count) + ")"
	case s != nil && s.Padded():
		return fmt.Sprintf("getPadded(r, %d)", l.Max)
	default:
		return "r.text(" + length(l, count) + ")"
	}
}

// readField returns the value of f, given its header bit.
func (p *printer) readField(f *desc.Field, marked, count string) string {
	if f.Presence == desc.Flag {
		var other string
		if c, ok := f.Type.(*desc.Choice); ok {
			other = gen.Quote(c.Values[c.Default.Code^1])
		} else if n := desc.NumberOf(f.Type); n.Go.Family == quant.Bool {
			return map[bool]string{true: marked, false: "!(" + marked + ")"}[n.Default.Raw == 0]
		} else {
			other = p.literal(n, gen.FlagValue(n))
		}
		return fmt.Sprintf("%s ? %s : %s", marked, other, p.zero(f.Type, true))
	}
	value := p.read(f.Type, count)
	if f.Align {
		value = "aligned(r.align(), " + value + ", r)"
	}
	if f.Presence == desc.Always {
		return value
	}
	return fmt.Sprintf("%s ? %s : %s", marked, value, p.zero(f.Type, f.Presence == desc.NotDefault))
}

// readAlone reads f as a struct of its own.
func (p *printer) readAlone(f *desc.Field) string { return p.readField(f, "r.bool()", "count") }

// writeBody returns the statements for what follows the header bit of f.
func (p *printer) writeBody(f *desc.Field, x, marked, count string) []string {
	if f.Presence == desc.Flag {
		return nil
	}
	statements := []string{p.write(f.Type, x, count)}
	if f.Align {
		statements = []string{"w.align();", statements[0], "w.align();"}
	}
	if f.Presence == desc.Always {
		return statements
	}
	return when(marked, statements)
}

func when(condition string, statements []string) []string {
	if len(statements) == 1 {
		return []string{"if (" + condition + ") " + statements[0]}
	}
	return slices.Concat([]string{"if (" + condition + ") {"}, statements, []string{"}"})
}

// writeAlone writes f as a struct of its own.
func (p *printer) writeAlone(f *desc.Field, x string, count ...string) []string {
	if f.Presence == desc.Always {
		return p.writeBody(f, x, "", cmp.Or(append(count, "count")...))
	}
	marked := p.marked(f, x)
	return append([]string{"w.bool(" + marked + ");"}, p.writeBody(f, x, marked, cmp.Or(append(count, "count")...))...)
}
