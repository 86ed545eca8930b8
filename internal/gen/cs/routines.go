package cs

import (
	"fmt"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
)

// This file prints the methods that read and write containers and rotations.

// function prints a method that takes a value of t, and returns one unless it writes.
func (p *printer) function(name string, t desc.Type, cursor string, print func()) {
	result, parameters := p.typeOf(t), cursor+", "+p.typeOf(t)+" v"
	if strings.HasPrefix(name, "Write") {
		result = "void"
	}
	if strings.HasPrefix(name, "Write") || strings.HasPrefix(name, "Read") {
		parameters = gen.WithCount(parameters, t, "ulong count")
	}
	p.out.Line("private static %s %s(%s)\n{", result, name, parameters)
	print()
	p.out.Line("}\n")
}

// nested prints a level of depth, if t counts one. cursor is "r" or "w".
func (p *printer) nested(t desc.Type, cursor string, print func()) {
	if !gen.CountsDepth(t) {
		print()
		return
	}
	p.out.Line("%s.Enter();", cursor)
	print()
	p.out.Line("%s.Leave();", cursor)
}

// traced prints a block that adds step to the path of any exception.
func (p *printer) traced(t desc.Type, cursor, step string, print func()) {
	p.out.Line("try\n{")
	p.nested(t, cursor, print)
	p.out.Line("}\ncatch when (%s.Trace(%s))\n{\nthrow;\n}", cursor, step)
}

// loop prints a statement for each of a container's elements.
func (p *printer) loop(t desc.Type, cursor, length string, print func()) {
	p.out.Line("int i = 0;")
	p.traced(t, cursor, "i", func() {
		if p.out.Line("for (; i < %s; i++)\n{", length); gen.MayTakeNoBits(t) {
			p.out.Line("long before = %s.BitPosition;", cursor)
		}
		if print(); gen.MayTakeNoBits(t) {
			p.out.Line("PkValues.Advanced(before, %s.BitPosition);", cursor)
		}
		p.out.Line("}")
	})
}

func (p *printer) printWrite(name string, t desc.Type) {
	p.function(name, t, "PkWriter w", func() {
		switch t := t.(type) {
		case *desc.Struct:
			p.writeStruct(t)
		case *desc.Array:
			p.out.Line("PkValues.FitLength(v.Length, %d, %[1]d);", t.Len)
			p.loop(t, "w", "v.Length", func() { p.out.Lines(p.writeAlone(t.Elem, "v[i]", "")) })
		case *desc.Slice:
			p.writeLength(&t.Length, "v.Count")
			p.loop(t, "w", "v.Count", func() { p.out.Lines(p.writeAlone(t.Elem, "v[i]", "")) })
		case *desc.Map:
			p.writeMap(t)
		case *desc.Pointer:
			p.out.Line("if (v is { } target)\n{")
			p.nested(t, "w", func() { p.out.Lines(p.writeAlone(t.Elem, unboxed(t, "target"), "count")) })
			p.out.Line("}")
		case *desc.Union:
			p.writeUnion(t)
		case desc.Leaf:
			p.writeText(t)
		}
	})
}

// unboxed returns what x, a pointer that is not nil, points to.
func unboxed(t *desc.Pointer, x string) string {
	if gen.IsNilable(t.Elem.Type) {
		return x + ".Value"
	}
	return x
}

func (p *printer) printRead(name string, t desc.Type) {
	p.function(name, t, "PkReader r", func() {
		switch t := t.(type) {
		case *desc.Struct:
			p.readStruct(t)
		case *desc.Array:
			p.out.Line("v = v.Length == %d ? v : %s;", t.Len, p.fresh(t))
			p.loop(t, "r", "v.Length", func() { p.assign(t.Elem, "v[i]", p.readAlone(t.Elem, "v[i]", "")) })
		case *desc.Slice:
			p.out.Line("int length = %s;\nr.Cut(v, length, %s);", counted(t), p.elementKind(t))
			p.loop(t, "r", "length", func() {
				p.out.Line("if (i == v.Count)\n{\nv.Add(%s);\n}", p.obtain(t.Elem.Type))
				p.assign(t.Elem, "v[i]", p.readAlone(t.Elem, "v[i]", ""))
			})
		case *desc.Map:
			p.readMap(t)
		case *desc.Pointer:
			p.readPointer(t)
		case *desc.Union:
			p.readUnion(t)
		case desc.Leaf:
			r, _ := t.(*desc.Rotation)
			p.out.Line("var q = %s.Value(%s);", p.rotation(r), getCode(r.Format))
			for i, steps := range gen.Parts(r) {
				p.out.Line("%s = %s;", p.parts(r, "v")[i], p.narrow(desc.NumberOf(steps[len(steps)-1].Field.Type), "q."+"XYZW"[i:i+1]))
			}
		}
		p.out.Line("return v;")
	})
}

func (p *printer) writeLength(l *desc.Length, length string) {
	switch l.Extent {
	case desc.Prefixed:
		p.out.Line("%s", putCode(l.Format, fmt.Sprintf("PkValues.FitLength(%s, 0, %d)", length, gen.MaxLength(l))))
	case desc.Counted:
		p.out.Line("PkValues.Fit(PkValues.FitLength(%s, count, count), 0, %d);", length, gen.MaxLength(l))
	case desc.Fixed:
		p.out.Line("PkValues.FitLength(%s, %d, %[2]d);", length, l.Max)
	case desc.Terminated, desc.Rest:
	}
}

func (p *printer) writeText(t desc.Type) {
	size, write := "PkValues.Size(v)", "w.Text(v, size);"
	if gen.IsBytes(t) {
		size, write = "v.Count", "w.WriteRawBytes(v);"
	}
	p.out.Line("int size = %s;", size)
	s, _ := t.(*desc.String)
	switch l := desc.LengthOf(t); {
	case l.Extent == desc.Terminated:
		p.out.Line("PkValues.FitLength(size, 0, %d);\n%s\nw.EndWithZeros(size, 1);", gen.MaxLength(l), write)
	case s != nil && s.Padded():
		p.out.Line("PkValues.FitLength(size, 0, %d);\n%s\nw.EndWithZeros(size, %[1]d - size);", l.Max, write)
	default:
		p.writeLength(l, "size")
		p.out.Line("%s", write)
	}
}

// counted returns the count of a slice or map, checked against the input and the memory.
func counted(t desc.Type) string {
	return fmt.Sprintf("r.Count(%s, %d, %d)", length(desc.LengthOf(t), "count"), min(gen.LeastBits(t), 1<<40), gen.ElementWeight(t))
}

func (p *printer) writeMap(t *desc.Map) {
	var order []string
	switch t.Order {
	case desc.ByEncoding:
		order = p.writeAlone(t.Key, "key", "")
	case desc.BySigned:
		order = []string{"w.BigEndian(PkValues.Code((long)key, long.MinValue), 64);"}
	case desc.ByUnsigned:
		order = []string{"w.BigEndian((ulong)key, 64);"}
	case desc.ByText:
		order = []string{"w.Text(key, PkValues.Size(key));"}
	}
	p.writeLength(&t.Length, "v.Count")
	p.out.Line("var entries = PkSorted<%s>.Of(w, v, static (w, key) =>\n{\n%s\n});", p.entry(t), strings.Join(order, "\n"))
	p.loop(t, "w", "v.Count", func() {
		p.out.Line("var (key, value) = entries[i];")
		p.out.Lines(append(p.writeAlone(t.Key, "key", ""), p.writeAlone(t.Elem, "value", "")...))
	})
	p.out.Line("entries.Release(w);")
}

func (p *printer) readMap(t *desc.Map) {
	p.out.Line("int length = %s;\nHashSet<(%s, string)>? seen = null;\nr.Emptied(v, %s);", counted(t), p.typeOf(t.Key.Type), p.entryKind(t))
	p.loop(t, "r", "length", func() {
		p.out.Line("var (key, value) = r.Reuse(%s);\nr.BeginKey();\nkey = %s;", p.entryKind(t), p.readAlone(t.Key, "key", ""))
		p.out.Line("r.EndKey(v, key, ref seen);\nv[key] = %s;", p.readAlone(t.Elem, "value", ""))
	})
}

func (p *printer) readPointer(t *desc.Pointer) {
	spare := p.fresh(t.Elem.Type)
	if kind := p.targetKind(t); kind != "" {
		spare = "r.Reuse(" + kind + ")"
	}
	p.out.Line("r.Charge(%d);\nvar target = v ?? %s;", gen.Weight(t.Elem.Type), spare)
	p.nested(t, "r", func() {
		p.out.Line("%s = %s;", unboxed(t, "target"), p.readAlone(t.Elem, unboxed(t, "target"), "count"))
	})
	p.out.Line("v = target;")
}

func (p *printer) writeUnion(t *desc.Union) {
	for i, c := range t.Cases {
		p.out.Line("if (v is %s case%d)\n{\n%s", p.caseName(t, c.Field), i, putCode(t.Format, fmt.Sprint(c.Code)))
		p.traced(t, "w", gen.Quote(c.Field.Step), func() { p.out.Lines(p.writeAlone(c.Field, fmt.Sprintf("case%d.Value", i), "")) })
		p.out.Line("return;\n}")
	}
	if t.Nilable {
		p.out.Line("%s", putCode(t.Format, "0"))
	} else {
		p.out.Line(`throw new PkException(PkErrorKind.Range, "null is no case of the union");`)
	}
}

func (p *printer) readUnion(t *desc.Union) {
	p.out.Line("ulong code = %s;", getCode(t.Format))
	reset := p.zero(t, false, "v")
	for i, c := range t.Cases {
		name := fmt.Sprint("case", i)
		p.out.Line("if (code == %d)\n{\nr.Charge(%d);\nif (v is not %s %s)\n{\n%s;\n%[4]s = r.Reuse(%[6]s);\n}", c.Code, gen.Weight(c.Field.Type), p.caseName(t, c.Field), name, reset, p.caseKind(t, c.Field))
		p.traced(t, "r", gen.Quote(c.Field.Step), func() { p.out.Line("%s.Value = %s;", name, p.readAlone(c.Field, name+".Value", "")) })
		p.out.Line("return %s;\n}", name)
	}
	p.out.Line(`v = %s ? %s : throw PkException.Invalid("no case of the union has this code");`, map[bool]string{true: "code == 0", false: "false"}[t.Nilable], reset)
}
