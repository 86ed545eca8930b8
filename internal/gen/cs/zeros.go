package cs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
	"github.com/pkwire/pk/internal/quant"
)

// This file is how values are made, tested for zero, and made zero again without garbage.

// defaultIsZero reports whether C#'s default is the zero value of t.
func (p *printer) defaultIsZero(t desc.Type) bool {
	if rotation, ok := t.(*desc.Rotation); ok {
		return p.defaultIsZero(rotation.Shape)
	}
	if p.isValueType(t) || gen.Unwrap(t) != nil {
		needsMaking := func(f *desc.Field) bool { return gen.HasValue(t, f) && !p.defaultIsZero(f.Type) }
		return !slices.ContainsFunc(p.Parts(t), needsMaking)
	}
	return desc.NumberOf(t) != nil || desc.Is[*desc.Time](t) || desc.Is[*desc.SteppedTime](t) || gen.IsNilable(t)
}

// bytes returns the name of a constant array.
func (p *printer) bytes(data string) string {
	return p.constant("byte[]", "Bytes", "{ "+gen.Join([]byte(data), gen.Decimal)+" }")
}

// zeroText returns the zero value of a type that is held as a string or as bytes.
func (p *printer) zeroText(t desc.Type) string {
	if marshaled, ok := t.(*desc.Marshaled); ok {
		return string(p.Zeros[marshaled])
	}
	if c, ok := t.(*desc.Const); ok && c.IsArray {
		return strings.Repeat("\x00", len(c.Text))
	}
	return ""
}

// fresh returns a new zero value. The expression is valid outside PkCodecs too.
func (p *printer) fresh(t desc.Type) string {
	typeName := p.typeOf(t)
	switch {
	case p.defaultIsZero(t):
		return "default(" + typeName + ")"
	case typeName == "string":
		return gen.Quote(p.zeroText(t))
	case typeName == bytesType && p.zeroText(t) == "":
		return "PkValues.NoBytes"
	case typeName == bytesType:
		return "PkValues.Copy(PkCodecs." + p.bytes(p.zeroText(t)) + ", default)"
	}
	switch t := t.(type) {
	case *desc.Rotation:
		return p.fresh(t.Shape)
	case *desc.Array:
		return p.freshArray(t.Elem.Type, fmt.Sprint(t.Len))
	case *desc.Map:
		if p.isArray(t.Key.Type) {
			return "new " + typeName + "(" + p.comparer(t.Key.Type) + ")"
		}
	case *desc.Struct:
		return p.freshStruct(t)
	case desc.Leaf, *desc.Slice, *desc.Pointer, *desc.Union:
	}
	return "new " + typeName + "()"
}

func (p *printer) freshStruct(s *desc.Struct) string {
	switch {
	case gen.Unwrap(s) != nil:
		return p.fresh(s.Fields[0].Type)
	case s.IsArray:
		return p.freshArray(s.Fields[0].Type, fmt.Sprint(len(s.Fields)))
	case p.isValueType(s):
		decl := p.Decl(s)
		fields := gen.Join(decl.Members, func(m gen.Member) string { return p.memberName(decl, m.Name) + " = " + p.fresh(m.Type) })
		return "new " + p.typeOf(s) + " { " + fields + " }"
	default:
		return "new " + p.typeOf(s) + "()"
	}
}

func (p *printer) freshArray(element desc.Type, length string) string {
	if desc.NumberOf(element) != nil {
		return fmt.Sprintf("new %s[%s]", p.typeOf(element), length)
	}
	return fmt.Sprintf("PkValues.Filled<%s>(%s, () => %s)", p.typeOf(element), length, p.fresh(element))
}

func (p *printer) Zero(t desc.Type, withDefaults bool, old string) string {
	if s, ok := t.(*desc.Struct); ok && !s.Vector {
		withDefaults = false // the tag of the field that holds it does not reach inside
	}
	var usual desc.Default
	if own := desc.DefaultOf(t); withDefaults && own != nil {
		usual = *own
	}
	switch t := t.(type) {
	case *desc.Number:
		return p.Literal(t, usual.Raw)
	case *desc.Slice:
		return fmt.Sprintf("r.Cut(%s, 0, %s)", old, p.elementKind(t))
	case *desc.Map:
		return fmt.Sprintf("r.Emptied(%s, %s)", old, p.entryKind(t))
	case *desc.Rotation, *desc.Struct, *desc.Array:
		if withDefaults {
			return p.call("Default", t, func(name string, t desc.Type) { p.printReset(name, t, true) }) + "(r, " + old + ")"
		}
	case *desc.Pointer:
		if p.targetKind(t) == "" {
			return p.fresh(t)
		}
	case *desc.Union:
	case *desc.Translated:
		p.needsZero[p.Decl(t)] = true
		return "Translators.Reset" + p.Decl(t).Name + "(" + old + ")"
	case desc.Leaf:
		if p.typeOf(t) == bytesType {
			return fmt.Sprintf("PkValues.Copy(%s, %s)", p.bytes(p.zeroText(t)), old)
		}
		if usual.Text != "" {
			return gen.Quote(usual.Text)
		}
		return p.fresh(t)
	}
	return p.call("Reset", t, func(name string, t desc.Type) { p.printReset(name, t, false) }) + "(r, " + old + ")"
}

// printReset prints a method that makes v zero, and retires the objects that v then drops.
func (p *printer) printReset(name string, t desc.Type, withDefaults bool) {
	p.function(p.typeOf(t), name, "PkReader r, "+p.typeOf(t)+" v", func() {
		switch t := t.(type) {
		case *desc.Struct:
			for _, f := range t.Fields {
				if field := p.Select(t, f, "v"); field != "" {
					p.out.Line("%s = %s;", field, p.Zero(f.Type, withDefaults, field))
				}
			}
			p.resetAbsent(t)
		case *desc.Array:
			p.out.Line("for (int i = 0; i < v.Length; i++)\n{\nv[i] = %s;\n}", p.Zero(t.Elem.Type, withDefaults, "v[i]"))
		case *desc.Rotation:
			w := 0
			if withDefaults && t.Default != nil {
				w = 1 // the default is the identity
			}
			components := gen.Join(gen.Components(t), func(c gen.Component) string { return p.walker.Component(c, "v") })
			p.out.Line("(%s) = (0, 0, 0, %d);", components, w)
		case *desc.Pointer:
			p.out.Line("if (v is { } target)\n{\nr.Retire(%s, target);\n}\nv = null;", p.targetKind(t))
		case *desc.Union:
			for i, c := range p.AllCases(t) {
				p.out.Line("if (v is %s case%d)\n{\nr.Retire(%s, case%[2]d);\n}", p.caseName(t, c.Field), i, p.caseKind(t, c.Field))
			}
			p.out.Line("v = null;")
		case desc.Leaf, *desc.Slice, *desc.Map:
		}
		p.out.Line("return v;")
	})
}

// resetAbsent prints the statements that give each field of v its default, if the layout s lacks the field.
func (p *printer) resetAbsent(s *desc.Struct) {
	for _, f := range p.AbsentFields(s) {
		field := p.Select(s, f, "v")
		p.out.Line("%s = %s;", field, p.Zero(f.Type, true, field))
	}
}

func (p *printer) IsZero(t desc.Type, x string) string {
	switch t := t.(type) {
	case *desc.Number:
		if t.Go.Family == quant.Float || t.Go.Family == quant.Bool {
			return "PkValues.Code(" + p.asGo(t, x) + ") == 0" // which is false for −0
		}
		return x + " == 0"
	case *desc.Choice, *desc.String, *desc.Marshaled:
		if gen.IsBytes(t) {
			return fmt.Sprintf("PkValues.Compare(%s, %s) == 0", x, p.bytes(p.zeroText(t)))
		}
		return x + " == " + gen.Quote(p.zeroText(t))
	case *desc.Slice, *desc.Map:
		return x + ".Count == 0"
	case *desc.Rotation:
		return p.IsZero(t.Shape, x)
	case *desc.Time, *desc.SteppedTime:
		return x + " == default"
	case *desc.Translated:
		p.needsZero[p.Decl(t)] = true
		return "Translators.IsZero" + p.Decl(t).Name + "(" + x + ")"
	case *desc.Struct:
		return p.call("IsZero", t, p.printIsZero) + "(" + x + ")"
	case *desc.Array:
		return fmt.Sprintf("PkValues.All(%s, e => %s)", x, p.IsZero(t.Elem.Type, "e"))
	case *desc.Pointer, *desc.Union:
		return x + " is null"
	case *desc.Const, *desc.Padding:
	}
	return "true"
}

func (p *printer) printIsZero(name string, t desc.Type) {
	s, _ := t.(*desc.Struct)
	writer := structWriter{body{printer: p, s: s, x: "v"}}
	p.function("bool", name, p.typeOf(t)+" v", func() {
		test := p.walker.IsZeroStruct(s, writer.place, writer.Subject)
		p.out.Line("return %s;", test)
	})
}
