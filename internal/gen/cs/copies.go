package cs

import (
	"fmt"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
)

// This file prints the methods behind Clone and CopyFrom. A copy is exact: it neither
// rounds nor checks a value, as encoding would. It reuses objects as a read does, so it
// takes a PkReader, which has no input and only keeps the spares and the depth.

// copyOf returns a copy of the value from. The copy reuses old.
func (p *printer) copyOf(t desc.Type, from, old string) string {
	if inner := gen.Unwrap(t); inner != nil {
		return p.copyOf(inner.Type, from, old)
	}
	if rotation, ok := t.(*desc.Rotation); ok {
		return p.copyOf(rotation.Shape, from, old)
	}
	switch {
	case !p.holdsObjects(t):
		return from
	case p.typeOf(t) == bytesType:
		return fmt.Sprintf("PkValues.Copy(%s, %s)", from, old)
	default:
		return fmt.Sprintf("%s(r, %s, %s)", p.call("Copy", t, p.printCopy), from, old)
	}
}

// printCopy prints a method that copies source into v, and returns v or the value that replaces it.
func (p *printer) printCopy(name string, t desc.Type) {
	p.out.Line("internal static %s %s(PkReader r, %[1]s source, %[1]s v)\n{", p.typeOf(t), name)
	p.out.Line("v = PkCopies.AreOneObject(source, v) ? %s : v;", p.fresh(t))
	switch t := t.(type) {
	case *desc.Struct:
		p.copyStruct(t)
	case *desc.Array:
		p.copyArray(t.Elem.Type)
	case *desc.Slice:
		p.out.Line("r.Cut(v, source.Count, %s);", p.elementKind(t))
		p.nested(t, "r", func() {
			p.out.Line("for (int i = 0; i < source.Count; i++)\n{")
			p.growList(t)
			p.out.Line("v[i] = %s;\n}", p.copyOf(t.Elem.Type, "source[i]", "v[i]"))
		})
	case *desc.Map:
		p.out.Line("r.Emptied(v, %s);", p.entryKind(t))
		p.nested(t, "r", func() {
			p.out.Line("foreach (var entry in source)\n{\nvar spare = r.Reuse(%s);", p.entryKind(t))
			p.out.Line("v[%s] = %s;\n}", p.copyOf(t.Key.Type, "entry.Key", "spare.Key"), p.copyOf(t.Elem.Type, "entry.Value", "spare.Value"))
		})
	case *desc.Pointer:
		p.copyPointer(t)
	case *desc.Union:
		p.copyUnion(t)
	case desc.Leaf:
		// Only the game knows what is inside a translated type, which is the only leaf left.
		p.out.Line("v = Translators.Copy_%s(source, v);", p.Decl(t).Name)
	}
	p.out.Line("return v;\n}\n")
}

// translatedCopy prints the methods of Translators that copy a translated type. The game's
// own method is optional, since the translators of an earlier release do not have it.
func (p *printer) translatedCopy(decl *gen.Decl) {
	typeName := p.typeOf(decl.Type)
	p.out.Line("internal static %s Copy_%s(%[1]s source, %[1]s old)\n{", typeName, decl.Name)
	p.out.Line("bool isCopied = false;\nCopy%s(source, ref old, ref isCopied);", decl.Name)
	p.out.Line("return isCopied ? old : PkCopies.Translated(source, old, static (w, x) => Write%s(w, x), static (r, x) => Read%[1]s(r, x));", decl.Name)
	p.out.Line("}\n")
	p.doc("Is optional. It makes copy an exact copy of source, and sets isCopied.\n" +
		"Without it, a value that holds objects is copied by writing and reading it.")
	p.out.Line("static partial void Copy%s(%s source, ref %[2]s copy, ref bool isCopied);\n", decl.Name, typeName)
}

func (p *printer) copyStruct(s *desc.Struct) {
	if s.IsArray {
		p.copyArray(s.Fields[0].Type)
		return
	}
	for _, f := range p.Parts(s) {
		if gen.HasValue(s, f) {
			field := p.Select(s, f, "v")
			p.out.Line("%s = %s;", field, p.copyOf(f.Type, p.Select(s, f, "source"), field))
		}
	}
}

func (p *printer) copyArray(element desc.Type) {
	p.out.Line("v = v.Length == source.Length ? v : %s;", p.freshArray(element, "source.Length"))
	p.out.Line("for (int i = 0; i < source.Length; i++)\n{\nv[i] = %s;\n}", p.copyOf(element, "source[i]", "v[i]"))
}

func (p *printer) copyPointer(t *desc.Pointer) {
	target := unboxed(t, "target")
	p.out.Lines(p.If("source is not { } given", []string{"return " + p.Zero(t, false, "v") + ";"}))
	p.out.Line("var target = v ?? %s;", p.obtainTarget(t))
	p.nested(t, "r", func() { p.out.Line("%s = %s;", target, p.copyOf(t.Elem.Type, unboxed(t, "given"), target)) })
	p.out.Line("v = target;")
}

func (p *printer) copyUnion(t *desc.Union) {
	for i, c := range p.AllCases(t) {
		given, variable := fmt.Sprint("given", i), fmt.Sprint("case", i)
		p.out.Line("if (source is %s %s)\n{", p.caseName(t, c.Field), given)
		p.obtainCase(t, c.Field, variable)
		p.nested(t, "r", func() {
			p.out.Line("%s.Value = %s;", variable, p.copyOf(c.Field.Type, given+".Value", variable+".Value"))
		})
		p.out.Line("return %s;\n}", variable)
	}
	p.out.Line("v = %s;", p.Zero(t, false, "v"))
}
