package cs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
	"github.com/pkwire/pk/internal/quant"
)

// This file is how values are made, tested for zero, and made zero again without garbage.

// isDefault reports whether C#'s default is the zero of t.
func (p *printer) isDefault(t desc.Type) bool {
	switch r, isRotation := t.(*desc.Rotation); {
	case isRotation:
		return p.isDefault(r.Shape)
	case p.isStruct(t) || gen.Unwrap(t) != nil:
		return !slices.ContainsFunc(desc.Children(t), func(f *desc.Field) bool { return gen.HasValue(t, f) && !p.isDefault(f.Type) })
	default:
		return desc.NumberOf(t) != nil || desc.Is[*desc.Time](t) || gen.IsNilable(t)
	}
}

// holdsObjects reports whether a value of t has memory that is worth keeping.
func (p *printer) holdsObjects(t desc.Type) bool {
	return gen.IsNilable(t) || !p.isDefault(t) && p.typeOf(t) != "string"
}

func (p *printer) bytes(data string) string {
	return p.constant("byte[]", "Bytes", "{ "+gen.Join([]byte(data), gen.Decimal)+" }")
}

// zeroText returns the zero of a type that is held as a string or as bytes.
func (p *printer) zeroText(t desc.Type) string {
	if m, ok := t.(*desc.Marshaled); ok {
		return string(p.Zeros[m])
	} else if c, ok := t.(*desc.Const); ok && c.IsArray {
		return strings.Repeat("\x00", len(c.Text))
	}
	return ""
}

// fresh returns a new zero value.
func (p *printer) fresh(t desc.Type) string {
	switch kind := p.typeOf(t); {
	case p.isDefault(t):
		return "default(" + kind + ")"
	case kind == "string":
		return gen.Quote(p.zeroText(t))
	case kind == "ArraySegment<byte>" && p.zeroText(t) == "":
		return "PkValues.NoBytes"
	case kind == "ArraySegment<byte>":
		return "PkValues.Copy(PkCodecs." + p.bytes(p.zeroText(t)) + ", default)"
	}
	switch t := t.(type) {
	case *desc.Rotation:
		return p.fresh(t.Shape)
	case *desc.Array:
		return p.freshArray(t.Elem.Type, t.Len)
	case *desc.Map:
		if strings.HasSuffix(p.typeOf(t.Key.Type), "]") {
			return "new " + p.typeOf(t) + "(" + p.comparer(t.Key.Type) + ")"
		}
	case *desc.Struct:
		if gen.Unwrap(t) != nil {
			return p.fresh(t.Fields[0].Type)
		} else if t.IsArray {
			return p.freshArray(t.Fields[0].Type, len(t.Fields))
		} else if d := p.Decl(t); p.isStruct(t) {
			return "new " + p.typeOf(t) + " { " + gen.Join(d.Members, func(m gen.Member) string { return p.memberName(d, m.Name) + " = " + p.fresh(m.Type) }) + " }"
		}
	case desc.Leaf, *desc.Slice, *desc.Pointer, *desc.Union:
	}
	return "new " + p.typeOf(t) + "()"
}

func (p *printer) freshArray(element desc.Type, length int) string {
	if desc.NumberOf(element) != nil {
		return fmt.Sprintf("new %s[%d]", p.typeOf(element), length)
	}
	return fmt.Sprintf("PkValues.Filled<%s>(%d, () => %s)", p.typeOf(element), length, p.fresh(element))
}

// kind returns the constant under which spare values are kept.
func (p *printer) kind(typeName, fresh string) string {
	return p.constant("PkKind<"+typeName+">", "Kind", "new(() => "+fresh+")")
}

// obtain returns a value to decode into: a spare one if that saves garbage.
func (p *printer) obtain(t desc.Type) string {
	if p.holdsObjects(t) {
		return "r.Reuse(" + p.kind(p.typeOf(t), p.fresh(t)) + ")"
	}
	return p.fresh(t)
}

func (p *printer) elementKind(t *desc.Slice) string {
	if p.holdsObjects(t.Elem.Type) {
		return p.kind(p.typeOf(t.Elem.Type), p.fresh(t.Elem.Type))
	}
	return "null"
}

func (p *printer) entryKind(t *desc.Map) string {
	return p.kind("KeyValuePair<"+p.entry(t)+">", "new("+p.fresh(t.Key.Type)+", "+p.fresh(t.Elem.Type)+")")
}

// targetKind returns the kind of what a pointer points to, or "" if that is not worth keeping.
func (p *printer) targetKind(t *desc.Pointer) string {
	switch {
	case gen.IsNilable(t.Elem.Type):
		return p.kind(p.target(t), "new(null)")
	case p.holdsObjects(t.Elem.Type):
		return p.kind(p.target(t), p.fresh(t.Elem.Type))
	default:
		return ""
	}
}

func (p *printer) caseKind(t *desc.Union, f *desc.Field) string {
	return p.kind(p.caseName(t, f), "new()")
}

// zero returns what old becomes if it is not sent: zero throughout, or else with
// the defaults that its field's own tag gives.
func (p *printer) zero(t desc.Type, withDefaults bool, old string) string {
	usual := desc.DefaultOf(t)
	if s, ok := t.(*desc.Struct); ok && !s.Vector {
		withDefaults = false
	}
	if !withDefaults || usual == nil || desc.Is[*desc.Const](t) {
		usual = new(desc.Default)
	}
	switch t := t.(type) {
	case *desc.Number:
		return p.literal(t, usual.Raw)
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
		p.zeroed[p.Decl(t).Name] = true
		return "Translators.Reset" + p.Decl(t).Name + "(" + old + ")"
	case desc.Leaf:
		if p.typeOf(t) == "ArraySegment<byte>" {
			return fmt.Sprintf("PkValues.Copy(%s, %s)", p.bytes(p.zeroText(t)), old)
		} else if usual.Text != "" {
			return gen.Quote(usual.Text)
		}
		return p.fresh(t)
	}
	return p.call("Reset", t, func(name string, t desc.Type) { p.printReset(name, t, false) }) + "(r, " + old + ")"
}

func (p *printer) printReset(name string, t desc.Type, withDefaults bool) {
	p.function(name, t, "PkReader r", func() {
		switch t := t.(type) {
		case *desc.Struct:
			for _, f := range t.Fields {
				if x := p.member(t, f, "v"); x != "" {
					p.out.Line("%s = %s;", x, p.zero(f.Type, withDefaults, x))
				}
			}
		case *desc.Array:
			p.out.Line("for (int i = 0; i < v.Length; i++)\n{\nv[i] = %s;\n}", p.zero(t.Elem.Type, withDefaults, "v[i]"))
		case *desc.Rotation:
			p.out.Line("(%s) = (0, 0, 0, %d);", strings.Join(p.parts(t, "v"), ", "), map[bool]int{true: 1}[withDefaults && t.Default != nil])
		case *desc.Pointer:
			p.out.Line("if (v is { } target)\n{\nr.Retire(%s, target);\n}\nv = null;", p.targetKind(t))
		case *desc.Union:
			for i, c := range t.Cases {
				p.out.Line("if (v is %s case%d)\n{\nr.Retire(%s, case%[2]d);\n}", p.caseName(t, c.Field), i, p.caseKind(t, c.Field))
			}
			p.out.Line("v = null;")
		case desc.Leaf, *desc.Slice, *desc.Map:
		}
		p.out.Line("return v;")
	})
}

// isZero returns whether x is zero, nil or empty throughout.
func (p *printer) isZero(t desc.Type, x string) string {
	switch t := t.(type) {
	case *desc.Number:
		if t.Go.Family == quant.Float || t.Go.Family == quant.Bool {
			return "PkValues.Code(" + x + ") == 0"
		}
		return x + " == 0"
	case *desc.Choice, *desc.String, *desc.Marshaled:
		if !gen.IsBytes(t) {
			return x + " == " + gen.Quote(p.zeroText(t))
		}
		return fmt.Sprintf("PkValues.Compare(%s, %s) == 0", x, p.bytes(p.zeroText(t)))
	case *desc.Slice, *desc.Map:
		return x + ".Count == 0"
	case *desc.Rotation:
		return p.isZero(t.Shape, x)
	case *desc.Time:
		return x + " == default"
	case *desc.Translated:
		p.zeroed[p.Decl(t).Name] = true
		return "Translators.IsZero" + p.Decl(t).Name + "(" + x + ")"
	case *desc.Struct:
		return p.call("IsZero", t, p.printIsZero) + "(" + x + ")"
	case *desc.Array:
		return fmt.Sprintf("PkValues.All(%s, e => %s)", x, p.isZero(t.Elem.Type, "e"))
	case *desc.Pointer, *desc.Union:
		return x + " is null"
	case *desc.Const, *desc.Padding:
	}
	return "true"
}

func (p *printer) printIsZero(name string, t desc.Type) {
	s, _ := t.(*desc.Struct)
	p.out.Line("private static bool %s(%s v)\n{", name, p.typeOf(t))
	var tests []string
	for _, f := range s.Fields {
		if gen.IsTested(s, f) {
			p.subject(s, f, true)
		}
		if test := p.isZero(f.Type, p.member(s, f, "v")); f.If != nil && gen.HasValue(s, f) {
			tests = append(tests, fmt.Sprintf("(!(%s) || %s)", due(f), test))
		} else if gen.HasValue(s, f) {
			tests = append(tests, test)
		}
	}
	p.out.Line("return %s;\n}\n", cmp.Or(strings.Join(tests, " && "), "true"))
}
