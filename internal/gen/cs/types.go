package cs

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
)

// This file is the types of a client, and their declarations.

// pascal gives a name the form that C# prefers: "ID" gives "Id", and "URLPath" "UrlPath".
func pascal(name string) string { return gen.Pascal(gen.Camel(name)) }

var ownNames = regexp.MustCompile(`^(I?Pk\p{Lu}.*|System|Translators)$`)

// typeName returns name, or another if the runtime could have that.
func typeName(name string) string {
	if ownNames.MatchString(name) {
		return name + "Data"
	}
	return name
}

func (p *printer) nameOf(d *gen.Decl) string {
	if d.Builtin {
		return vectorPrefixes[p.Vectors] + d.Type.Origin().Name
	}
	return typeName(d.Name)
}

var inherited = strings.Fields("Decode Encode Equals Finalize GetHashCode GetType MemberwiseClone ReferenceEquals ToString TryDecode Write")

// memberName returns what a member of d is called, given its name in the model.
func (p *printer) memberName(d *gen.Decl, name string) string {
	switch name = pascal(name); {
	case d.Builtin && p.Vectors == UnityEngine:
		return strings.ToLower(name)
	case name == p.nameOf(d), slices.Contains(inherited, name), ownNames.MatchString(name):
		return name + "Value"
	default:
		return name
	}
}

// member returns the field f of x, which is of type t.
func (p *printer) member(t desc.Type, f *desc.Field, x string) string {
	switch {
	case gen.IsList(t):
		return fmt.Sprintf("%s[%d]", x, f.Position)
	case gen.Unwrap(t) != nil:
		return x
	case !gen.HasValue(t, f):
		return ""
	default:
		return x + "." + p.memberName(p.Decl(t), p.Member(t, f))
	}
}

func (p *printer) caseName(union desc.Type, f *desc.Field) string {
	return p.nameOf(p.Decl(union)) + p.Member(union, f)
}

func (p *printer) typeOf(t desc.Type) string {
	switch t := t.(type) {
	case *desc.Number:
		if d := p.Decl(t); d != nil {
			return p.nameOf(d)
		}
		return primitive(t)
	case *desc.Choice, *desc.String, *desc.Marshaled:
		if gen.IsBytes(t) {
			return "ArraySegment<byte>"
		}
		return "string"
	case *desc.Rotation:
		return p.typeOf(t.Shape)
	case *desc.Time:
		return "PkTime"
	case *desc.Const:
		return p.typeOf(gen.ConstType(t))
	case *desc.Struct:
		if inner := gen.Unwrap(t); inner != nil {
			return p.typeOf(inner.Type)
		} else if t.IsArray {
			return p.typeOf(t.Fields[0].Type) + "[]"
		}
	case *desc.Array:
		return p.typeOf(t.Elem.Type) + "[]"
	case *desc.Slice:
		return "List<" + p.typeOf(t.Elem.Type) + ">"
	case *desc.Map:
		return "Dictionary<" + p.entry(t) + ">"
	case *desc.Pointer:
		return p.target(t) + "?"
	case *desc.Union:
		return p.nameOf(p.Decl(t)) + "?"
	case *desc.Translated, *desc.Padding:
	}
	return p.nameOf(p.Decl(t))
}

func (p *printer) entry(t *desc.Map) string {
	return p.typeOf(t.Key.Type) + ", " + p.typeOf(t.Elem.Type)
}

// target returns the type of a pointer that is not nil.
func (p *printer) target(t *desc.Pointer) string {
	if gen.IsNilable(t.Elem.Type) {
		return "PkBox<" + p.typeOf(t.Elem.Type) + ">"
	}
	return p.typeOf(t.Elem.Type)
}

func (p *printer) findKeys() {
	for _, root := range p.All {
		for _, t := range desc.Reachable(root.Type) {
			if m, ok := t.(*desc.Map); ok {
				for _, part := range desc.Reachable(m.Key.Type) {
					p.keys[p.Decl(part)] = true
				}
			}
		}
	}
}

// isStruct reports whether t is a struct in C# too, and not a class.
func (p *printer) isStruct(t desc.Type) bool {
	d := p.Decl(t)
	return d != nil && desc.Is[*desc.Struct](t) && (d.Builtin || p.keys[d])
}

func (p *printer) rootOf(d *gen.Decl) *gen.Root {
	if i := slices.IndexFunc(p.Roots, func(r gen.Root) bool { return p.Decl(r.Field.Type) == d }); i >= 0 {
		return &p.Roots[i]
	}
	return nil
}

// hasMethods reports whether a value of t encodes and decodes itself.
func (p *printer) hasMethods(t desc.Type) bool {
	return desc.Is[*desc.Struct](t) && p.Decl(t) != nil && !p.Decl(t).Builtin
}

func (p *printer) declarations() {
	for _, d := range p.Decls {
		if d.Builtin {
			continue
		}
		name := p.names.Claim(p.nameOf(d), d.Type.Origin().Text)
		if desc.Is[*desc.Translated](d.Type) {
			continue
		}
		switch p.doc(d.Doc); {
		case desc.Is[*desc.Union](d.Type):
			p.union(d, name)
		case p.isStruct(d.Type):
			p.keyStruct(d, name)
		case desc.Is[*desc.Struct](d.Type):
			p.class(d, name)
		default:
			p.enumeration(d, name)
		}
	}
}

func (p *printer) union(d *gen.Decl, name string) {
	p.out.Line("public abstract class %s\n{\nprivate protected %[1]s()\n{\n}\n}\n", name)
	for _, c := range d.Members {
		p.doc("A case of " + name + ".")
		p.out.Line("public sealed class %s : %s\n{", p.names.Claim(name+c.Name, "a case of "+d.Type.Origin().Text), name)
		p.out.Line("public %s Value%s;\n}\n", p.typeOf(c.Type), p.initialiser(c.Type))
	}
}

func (p *printer) initialiser(t desc.Type) string {
	if p.isDefault(t) {
		return ""
	}
	return " = " + p.fresh(t)
}

func (p *printer) fields(d *gen.Decl, initialiser func(desc.Type) string) {
	var names gen.Namer
	for _, member := range d.Members {
		p.doc(member.Doc)
		p.out.Line("public %s %s%s;", p.typeOf(member.Type), names.Claim(p.memberName(d, member.Name), d.Type.Origin().Text+member.Step), initialiser(member.Type))
	}
	if p.names.Err = cmp.Or(p.names.Err, names.Err); d.Members != nil {
		p.out.Raw("")
	}
}

func (p *printer) class(d *gen.Decl, name string) {
	root := p.rootOf(d)
	if root == nil {
		p.out.Line("public sealed partial class %s\n{", name)
		p.fields(d, p.initialiser)
	} else {
		p.out.Line("public sealed partial class %s : PkMessage<%[1]s>\n{", name)
		p.fields(d, p.initialiser)
		p.out.Line("private protected override PkCodec<%s> PkCodec => PkCodecs.%s;", name, p.codec(root.Field, root.Name))
	}
	p.out.Line("}\n")
}

// comparer returns what compares the keys of type t.
func (p *printer) comparer(t desc.Type) string {
	if strings.HasSuffix(p.typeOf(t), "]") {
		element := desc.Children(t)[0].Type
		return "PkCodecs." + p.constant("PkElements<"+p.typeOf(element)+">", "Comparer", "new("+p.comparer(element)+")")
	}
	return "EqualityComparer<" + p.typeOf(t) + ">.Default"
}

func (p *printer) keyStruct(d *gen.Decl, name string) {
	p.out.Line("public partial struct %s : IEquatable<%[1]s>\n{", name)
	p.fields(d, func(desc.Type) string { return "" })
	same, hash := []string{}, "0"
	for _, m := range d.Members {
		field := p.memberName(d, m.Name)
		same = append(same, fmt.Sprintf("%s.Equals(%s, other.%[2]s)", p.comparer(m.Type), field))
		hash = fmt.Sprintf("System.HashCode.Combine(%s, %s.GetHashCode(%s))", hash, p.comparer(m.Type), field)
	}
	p.out.Line("public static bool operator ==(%s a, %[1]s b) => a.Equals(b);\n\npublic static bool operator !=(%[1]s a, %[1]s b) => !a.Equals(b);\n", name)
	p.out.Line("public bool Equals(%s other) => %s;\n", name, cmp.Or(strings.Join(same, " && "), "true"))
	p.out.Line("public override bool Equals(object? obj) => obj is %s other && Equals(other);\n\npublic override int GetHashCode() => %s;\n", name, hash)
	if root := p.rootOf(d); root != nil {
		codec := "PkCodecs." + p.codec(root.Field, root.Name)
		p.out.Line("public byte[] Encode() => %s.Encode(this);\n\npublic void Write(PkWriter writer) => %[1]s.Write(writer, this);\n", codec)
		p.out.Line("public void Decode(byte[] bytes) => this = %s.Decode(bytes, %[1]s.Make());\n", codec)
		p.out.Line("public bool TryDecode(ArraySegment<byte> bytes)\n{\nPkSpares? none = null;\nthis = %s.Make();\nreturn %[1]s.TryDecode(bytes, ref this, ref none) is null;\n}", codec)
	}
	p.out.Line("}\n")
}

// enumeration prints the constants of a type. The type stays open, as it is in Go.
func (p *printer) enumeration(d *gen.Decl, name string) {
	n := desc.NumberOf(d.Type)
	if n == nil {
		p.out.Line("public static class %s\n{", name)
	} else {
		p.out.Line("public enum %s : %s\n{", name, primitive(n))
	}
	for _, c := range d.Constants {
		if p.doc(c.Doc); n == nil {
			p.out.Line("public const string %s = %s;", p.memberName(d, gen.ConstantName(d, c)), gen.Quote(c.Value))
		} else {
			p.out.Line("%s = %s,", gen.ConstantName(d, c), c.Value)
		}
	}
	p.out.Line("}\n")
}
