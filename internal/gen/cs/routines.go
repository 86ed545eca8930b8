package cs

import (
	"fmt"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
)

// This file prints the methods that read and write containers, text and rotations.

// function prints a private method of PkCodecs whose body is what print prints.
func (p *printer) function(result, name, parameters string, print func()) {
	p.out.Line("private static %s %s(%s)\n{", result, name, parameters)
	print()
	p.out.Line("}\n")
}

// nested prints a level of depth around what print prints, if t counts one. cursor is "r" or "w".
func (p *printer) nested(t desc.Type, cursor string, print func()) {
	if !p.CountsDepth(t) {
		print()
		return
	}
	p.out.Line("%s.Enter();", cursor)
	print()
	p.out.Line("%s.Leave();", cursor)
}

// traced prints a block that adds step to the path of any exception. Its filter never
// catches, so an exception is thrown only once however deep it starts.
func (p *printer) traced(t desc.Type, cursor, step string, print func()) {
	p.out.Line("try\n{")
	p.nested(t, cursor, print)
	p.out.Line("}\ncatch when (%s.Trace(%s))\n{\nthrow;\n}", cursor, step)
}

// loop prints a loop over so many elements of t.
func (p *printer) loop(t desc.Type, cursor, length string, print func()) {
	p.loopWhile(t, cursor, "i < "+length, print)
}

// loopWhile prints a loop over the elements of t, with the check that each takes enough bits.
func (p *printer) loopWhile(t desc.Type, cursor, condition string, print func()) {
	leastBits := gen.BitsToCheck(t)
	p.out.Line("int i = 0;")
	p.traced(t, cursor, "i", func() {
		p.out.Line("for (; %s; i++)\n{", condition)
		if leastBits > 0 {
			p.out.Line("long before = %s.BitPosition;", cursor)
		}
		print()
		if leastBits > 0 {
			p.out.Line("PkValues.Advanced(before, %s.BitPosition, %d);", cursor, leastBits)
		}
		p.out.Line("}")
	})
}

func (p *printer) writeAlone(f *desc.Field, x string) { p.out.Lines(p.walker.WriteAlone(alone(f, x))) }

func (p *printer) printWrite(name string, t desc.Type) {
	p.function("void", name, gen.WithCount("PkWriter w, "+p.typeOf(t)+" v", t, "ulong count"), func() {
		switch t := t.(type) {
		case *desc.Struct:
			p.writeStruct(t)
		case *desc.Array:
			p.out.Line("PkValues.FitLength(v.Length, %d, %[1]d);", t.Len)
			p.loop(t, "w", "v.Length", func() { p.writeAlone(t.Elem, "v[i]") })
		case *desc.Slice:
			p.out.Lines(p.walker.WriteLength(&t.Length, "v.Count", "count"))
			p.loop(t, "w", "v.Count", func() { p.writeAlone(t.Elem, "v[i]") })
		case *desc.Map:
			p.writeMap(t)
		case *desc.Pointer:
			p.out.Line("if (v is { } target)\n{")
			p.nested(t, "w", func() { p.writeAlone(t.Elem, unboxed(t, "target")) })
			p.out.Line("}")
		case *desc.Union:
			p.writeUnion(t)
		case desc.Leaf:
			p.writeText(t) // other leaves are written where they are met
		}
	})
}

func (p *printer) writeText(t desc.Type) {
	size, write := "PkValues.Size(v)", "w.Text(v, size);"
	if gen.IsBytes(t) {
		size, write = "v.Count", "w.WriteRawBytes(v);"
	}
	p.out.Line("int size = %s;", size)
	length := desc.LengthOf(t)
	switch {
	case length.Extent == desc.Terminated:
		p.out.Line("PkValues.FitLength(size, 0, %d);\n%s\nw.EndWithZeros(size, 1);", gen.MaxLength(length), write)
	case gen.IsPadded(t):
		p.out.Line("PkValues.FitLength(size, 0, %d);\n%s\nw.EndWithZeros(size, %[1]d - size);", length.Max, write)
	default:
		p.out.Lines(p.walker.WriteLength(length, "size", "count"))
		p.out.Line("%s", write)
	}
}

func (p *printer) writeMap(t *desc.Map) {
	// The runtime sorts entries by bytes, so each order is a way to write a key as bytes.
	var writeSortKey []string
	switch t.Order {
	case desc.ByEncoding:
		writeSortKey = p.walker.WriteAlone(alone(t.Key, "key"))
	case desc.BySigned:
		writeSortKey = []string{"w.BigEndian(PkValues.Code((long)key, long.MinValue), 64);"}
	case desc.ByUnsigned:
		writeSortKey = []string{"w.BigEndian((ulong)key, 64);"}
	case desc.ByText:
		writeSortKey = []string{"w.Text(key, PkValues.Size(key));"}
	}
	p.out.Lines(p.walker.WriteLength(&t.Length, "v.Count", "count"))
	p.out.Line("var entries = PkSorted<%s>.Of(w, v, static (w, key) =>\n{\n%s\n});", p.entryTypes(t), strings.Join(writeSortKey, "\n"))
	p.loop(t, "w", "v.Count", func() {
		p.out.Line("var (key, value) = entries[i];")
		p.writeAlone(t.Key, "key")
		p.writeAlone(t.Elem, "value")
	})
	p.out.Line("entries.Release(w);")
}

func (p *printer) writeUnion(t *desc.Union) {
	for i, c := range t.Cases {
		p.out.Line("if (v is %s case%d)\n{\n%s", p.caseName(t, c.Field), i, p.WriteCode(t.Format, fmt.Sprint(c.Code)))
		p.traced(t, "w", gen.Quote(c.Field.Step), func() { p.writeAlone(c.Field, fmt.Sprintf("case%d.Value", i)) })
		p.out.Line("return;\n}")
	}
	for _, c := range p.AbsentCases(t) {
		refusal := fmt.Sprintf(`throw new PkException(PkErrorKind.Range, "the version in use does not have this case", %s);`, gen.Quote(c.Field.Step))
		p.out.Lines(p.If("v is "+p.caseName(t, c.Field), []string{refusal}))
	}
	if t.Nilable {
		p.out.Line("%s", p.WriteCode(t.Format, "0"))
	} else {
		p.out.Line(`throw new PkException(PkErrorKind.Range, "null is no case of the union");`)
	}
}

func (p *printer) readAlone(f *desc.Field, old string) string {
	return p.walker.ReadAlone(alone(f, old))
}

// printRead prints a method that reads into v, and returns v or the value that replaces it.
func (p *printer) printRead(name string, t desc.Type) {
	p.function(p.typeOf(t), name, gen.WithCount("PkReader r, "+p.typeOf(t)+" v", t, "ulong count"), func() {
		switch t := t.(type) {
		case *desc.Struct:
			p.readStruct(t)
		case *desc.Array:
			p.resize(t, t.Len)
			p.loop(t, "r", "v.Length", func() { p.store(alone(t.Elem, "v[i]"), p.readAlone(t.Elem, "v[i]")) })
		case *desc.Slice:
			p.readSlice(t)
		case *desc.Map:
			p.readMap(t)
		case *desc.Pointer:
			p.readPointer(t)
		case *desc.Union:
			p.readUnion(t)
		case desc.Leaf:
			rotation, _ := t.(*desc.Rotation) // other leaves are read where they are met
			p.readRotation(rotation)
		}
		p.out.Line("return v;")
	})
}

// resize prints the statement that replaces the array v, if the game has given it another length.
func (p *printer) resize(t desc.Type, length int) {
	p.out.Line("v = v.Length == %d ? v : %s;", length, p.fresh(t))
}

// readCount returns the count of a slice or map, checked against the input and the memory limit.
func (p *printer) readCount(t desc.Type) string {
	const moreThanAnyInput = 1 << 40 // and little enough for the runtime's arithmetic
	leastBits := min(gen.LeastBits(t), moreThanAnyInput)
	return fmt.Sprintf("r.Count(%s, %d, %d)", p.walker.ReadLength(desc.LengthOf(t), "count"), leastBits, p.ElementWeight(t))
}

func (p *printer) readSlice(t *desc.Slice) {
	if gen.TakesRest(t) {
		p.readRest(t)
		return
	}
	p.out.Line("int length = %s;\nr.Cut(v, length, %s);", p.readCount(t), p.elementKind(t))
	p.loop(t, "r", "length", func() {
		p.growList(t)
		p.store(alone(t.Elem, "v[i]"), p.readAlone(t.Elem, "v[i]"))
	})
}

// readRest prints a loop that reads elements to the end of the input.
func (p *printer) readRest(t *desc.Slice) {
	p.loopWhile(t, "r", "r.Remaining > 0", func() {
		p.out.Line("%s;\nr.Charge(%d);", p.AtMost("i + 1L", gen.MaxLength(&t.Length)), p.ElementWeight(t))
		p.growList(t)
		p.store(alone(t.Elem, "v[i]"), p.readAlone(t.Elem, "v[i]"))
	})
	p.out.Line("r.Cut(v, i, %s);", p.elementKind(t))
}

// growList prints the statement that gives the list v an element at i, if it has none.
func (p *printer) growList(t *desc.Slice) {
	p.out.Lines(p.If("i == v.Count", []string{"v.Add(" + p.obtain(t.Elem.Type) + ");"}))
}

func (p *printer) readMap(t *desc.Map) {
	p.out.Line("int length = %s;", p.readCount(t))
	p.out.Line("%s? seen = null;", generic("HashSet", "("+p.typeOf(t.Key.Type)+", string)"))
	p.out.Line("r.Emptied(v, %s);", p.entryKind(t))
	p.loop(t, "r", "length", func() {
		p.out.Line("var (key, value) = r.Reuse(%s);", p.entryKind(t))
		p.out.Line("r.BeginKey();\nkey = %s;\nr.EndKey(v, key, ref seen);", p.readAlone(t.Key, "key"))
		p.out.Line("v[key] = %s;", p.readAlone(t.Elem, "value"))
	})
}

func (p *printer) readPointer(t *desc.Pointer) {
	target := unboxed(t, "target")
	p.out.Line("r.Charge(%d);\nvar target = v ?? %s;", p.Weight(t.Elem.Type), p.obtainTarget(t))
	p.nested(t, "r", func() { p.out.Line("%s = %s;", target, p.readAlone(t.Elem, target)) })
	p.out.Line("v = target;")
}

func (p *printer) readUnion(t *desc.Union) {
	p.out.Line("ulong code = %s;", p.ReadCode(t.Format))
	for i, c := range t.Cases {
		variable := fmt.Sprint("case", i)
		p.out.Line("if (code == %d)\n{\nr.Charge(%d);", c.Code, p.Weight(c.Field.Type))
		p.obtainCase(t, c.Field, variable)
		p.traced(t, "r", gen.Quote(c.Field.Step), func() { p.out.Line("%s.Value = %s;", variable, p.readAlone(c.Field, variable+".Value")) })
		p.out.Line("return %s;\n}", variable)
	}
	isNil := "false"
	if t.Nilable {
		isNil = "code == 0"
	}
	p.out.Line(`v = %s ? %s : throw PkException.Invalid("no case of the union has this code");`, isNil, p.Zero(t, false, "v"))
}

// obtainCase prints the statements that put an object of one case in a new variable.
// That is v if v is of the case. Otherwise v is exchanged for a spare object.
func (p *printer) obtainCase(t *desc.Union, f *desc.Field, variable string) {
	exchange := []string{p.Zero(t, false, "v") + ";", fmt.Sprintf("%s = r.Reuse(%s);", variable, p.caseKind(t, f))}
	p.out.Lines(p.If(fmt.Sprintf("v is not %s %s", p.caseName(t, f), variable), exchange))
}

func (p *printer) readRotation(r *desc.Rotation) {
	p.out.Line("var q = %s.Value(%s);", p.rotation(r), p.ReadCode(r.Format))
	for i, axis := range []string{"X", "Y", "Z", "W"} {
		component := gen.Components(r)[i]
		p.out.Line("%s = %s;", p.walker.Component(component, "v"), p.narrow(component.Number, "q."+axis))
	}
}
