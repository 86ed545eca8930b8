package ts

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
)

// This file is the types of a client, and their declarations.

func (p *printer) typeOf(t desc.Type) string {
	if decl := p.Decl(t); decl != nil {
		if desc.Is[*desc.Union](t) {
			return nameOf(decl) + " | null"
		}
		return nameOf(decl)
	}
	switch t := t.(type) {
	case *desc.Number:
		return p.numberType(t)
	case *desc.Choice:
		values := t.Values
		if p.mayBeEmpty[strings.Join(t.Values, "|")] && !slices.Contains(values, "") {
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
	case *desc.Time, *desc.SteppedTime:
		return "PkTime"
	case *desc.Const:
		return p.typeOf(gen.ConstType(t))
	case *desc.Struct:
		if inner := gen.Unwrap(t); inner != nil {
			return p.typeOf(inner.Type)
		}
		return arrayOf(p.typeOf(t.Fields[0].Type))
	case *desc.Array, *desc.Slice:
		return arrayOf(p.typeOf(desc.Children(t)[0].Type))
	case *desc.Map:
		if isNativeMap(t) {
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

// isNativeMap reports whether t is a Map. A Map compares other keys by identity, so a map
// with such keys is an array of pairs.
func isNativeMap(t *desc.Map) bool { return gen.IsPrimitive(t.Key.Type) }

func arrayOf(element string) string {
	if strings.Contains(element, " | ") {
		return "(" + element + ")[]"
	}
	return element + "[]"
}

func (p *printer) declarations() {
	for _, decl := range p.Decls {
		owner := gen.TypeOwner(decl.Type)
		p.doc(decl.Doc)
		switch {
		case desc.Is[*desc.Translated](decl.Type):
			p.out.Line("%s = Translated[%s];\n", p.export("type", decl.Name, owner), gen.Quote(decl.Name))
		case desc.Is[*desc.Union](decl.Type):
			p.out.Line("%s = %s;\n", p.export("type", decl.Name, owner), p.cases(decl))
		case !desc.Is[*desc.Struct](decl.Type):
			p.enumeration(decl)
		case decl.Members == nil:
			p.out.Line("%s = Record<string, never>;\n", p.export("type", decl.Name, owner))
		default:
			p.out.Line("%s {", p.export("interface", decl.Name, owner))
			for _, member := range decl.Members {
				p.doc(member.Doc)
				p.out.Line("%s: %s;", gen.Camel(member.Name), p.typeOf(member.Type))
			}
			p.out.Line("}\n")
		}
	}
	if p.Translated() != nil {
		p.translators()
	}
}

func (p *printer) cases(union *gen.Decl) string {
	cases := gen.Map(union.Members, func(c gen.Member) string {
		return fmt.Sprintf("{ kind: %s; value: %s }", gen.Quote(c.Name), p.typeOf(c.Type))
	})
	return cmp.Or(strings.Join(cases, " | "), "never")
}

// enumeration prints a type, and an object of the same name that has its constants.
// The type allows any value, as it does in Go.
func (p *printer) enumeration(decl *gen.Decl) {
	valueType := "string"
	if n := desc.NumberOf(decl.Type); n != nil {
		valueType = p.numberType(n)
	}
	start := p.export("const", decl.Name, gen.TypeOwner(decl.Type))
	p.out.Line("%s = %s;", strings.Replace(start, "const ", "type ", 1), valueType)
	p.out.Line("%s = {", start)
	names := p.exports.Inner()
	for _, c := range decl.Constants {
		value := constantLiteral(c.Value, valueType)
		p.doc(c.Doc)
		p.out.Line("%s: %s,", names.Claim(c.Name, c.Owner), value)
		if c.FormerName != "" {
			p.out.Raw("/** @deprecated Use " + c.Name + ". */")
			p.out.Line("%s: %s,", c.FormerName, value)
		}
	}
	p.out.Line("} as const;\n")
}

// constantLiteral returns the literal for a constant's value. An int that no number holds
// exactly, such as math.MaxInt, is a bigint even where its type is number.
func constantLiteral(value, valueType string) string {
	if valueType == "string" {
		return gen.Quote(value)
	}
	integer, _ := new(big.Int).SetString(value, 10)
	_, accuracy := integer.Float64()
	if valueType == "bigint" || accuracy != big.Exact {
		return value + "n"
	}
	return value
}

// translators prints the interfaces through which the game gives its translated types.
func (p *printer) translators() {
	p.doc("Give each translated type a type of your own, or this module does not compile:\n" +
		`declare module "./this-module.js" { interface Translated { Name: YourType } }`)
	p.out.Line("export interface Translated {\nreadonly \"\"?: never;\n}\n")
	p.doc("The functions that mirror the server's translators.")
	p.out.Line("export interface Translators {")
	for _, decl := range p.Translated() {
		t, _ := decl.Type.(*desc.Translated)
		p.out.Line("%s: {", decl.Name)
		p.doc("The server's WireID. When it changes, so must these functions.")
		p.out.Line("wireId: %s;", gen.Quote(t.WireID))
		p.out.Line("write(w: PkWriter, value: %s): void;\nread(r: PkReader): %[1]s;", p.typeOf(t))
		if p.needsZero[decl] {
			p.out.Line("zero(): %s;\nisZero(value: %[1]s): boolean;", p.typeOf(t))
		}
		p.out.Line("};")
	}
	p.out.Line("}\n\nlet given_translators: Translators | undefined;\n")
	p.doc("Call this before anything is encoded or decoded.")
	p.out.Line("export function useTranslators(functions: Translators): void {\ngiven_translators = functions;\n}\n")
	p.out.Line("function translators(): Translators {\nreturn given_translators ?? fail(\"type\", \"useTranslators has not been called\");\n}\n")
}

// translator returns the game's functions for a translated type.
func (p *printer) translator(t *desc.Translated) string { return "translators()." + p.Decl(t).Name }
