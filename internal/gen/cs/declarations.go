package cs

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
)

// This file declares the types of a client.

func (p *printer) declarations() {
	for _, decl := range p.Decls {
		if decl.Builtin {
			continue
		}
		name := p.types.Claim(p.nameOf(decl), gen.TypeOwner(decl.Type))
		if desc.Is[*desc.Translated](decl.Type) {
			continue // the game declares it
		}
		p.doc(decl.Doc)
		switch {
		case desc.Is[*desc.Union](decl.Type):
			p.union(decl, name)
		case p.isValueType(decl.Type):
			p.keyStruct(decl, name)
		case desc.Is[*desc.Struct](decl.Type):
			p.class(decl, name)
		case desc.Is[*desc.Number](decl.Type):
			p.enumeration(decl, name)
		default:
			p.stringConstants(decl, name)
		}
	}
}

// union prints an abstract class, and a class for each case.
func (p *printer) union(decl *gen.Decl, name string) {
	p.out.Line("public abstract class %s : PkCloneable<%[1]s>\n{\nprivate protected %[1]s()\n{\n}\n", name)
	p.out.Line("private protected override %s PkCopy(PkReader r, %[1]s? into) => PkCodecs.%s(r, this, into)!;", name, p.call("Copy", decl.Type, p.printCopy))
	p.out.Line("}\n")
	for _, c := range decl.Members {
		class := p.types.Claim(p.caseName(decl.Type, c.Field), c.Owner)
		p.doc("A case of " + name + ".")
		p.out.Line("public sealed class %s : %s\n{", class, name)
		p.out.Line("public %s Value%s;\n", p.typeOf(c.Type), p.initialiser(c.Type))
		p.doc("Returns a copy that shares no object with this one.")
		p.out.Line("public new %s Clone() => (%[1]s)base.Clone();\n", class)
		if class != "CopyFrom" { // a method cannot have the name of its class
			p.doc("Makes this a copy of other, and reuses the objects that it holds.")
			p.out.Line("public void CopyFrom(%s other) => PkCopyFrom(other);\n", class)
		}
		p.out.Line("}\n")
	}
}

// initialiser returns what follows the name of a class's field, so that it starts as zero.
func (p *printer) initialiser(t desc.Type) string {
	if p.defaultIsZero(t) {
		return ""
	}
	return " = " + p.fresh(t)
}

func (p *printer) fields(decl *gen.Decl) {
	names := p.types.Inner()
	for _, member := range decl.Members {
		declaration := p.typeOf(member.Type) + " " + names.Claim(p.memberName(decl, member.Name), member.Owner)
		if !p.isValueType(decl.Type) { // C# 9 has no initialisers in a struct
			declaration += p.initialiser(member.Type)
		}
		p.doc(member.Doc)
		p.out.Line("public %s;", declaration)
	}
	if decl.Members != nil {
		p.out.Raw("")
	}
}

func (p *printer) class(decl *gen.Decl, name string) {
	root := p.rootOf(decl)
	base := "PkObject"
	if root != nil {
		base = "PkMessage"
	}
	p.out.Line("public sealed partial class %s : %s<%[1]s>\n{", name, base)
	p.fields(decl)
	if root != nil {
		p.out.Line("private protected override PkCodec<%s> PkCodec => PkCodecs.%s;\n", name, p.codec(root.Field, root.Name))
	}
	p.out.Line("private protected override %s PkCopy(PkReader r, %[1]s? into) => PkCodecs.%s(r, this, into ?? new %[1]s());", name, p.call("Copy", decl.Type, p.printCopy))
	p.out.Line("}\n")
}

// declaresMethod reports whether keyStruct gives decl a method of that name.
func (p *printer) declaresMethod(decl *gen.Decl, name string) bool {
	switch name {
	case "Equals", "GetHashCode":
		return true
	case "Encode", "Write", "Decode", "TryDecode":
		return p.rootOf(decl) != nil
	default:
		return false
	}
}

// keyStruct prints a struct that compares by value, as the key of a Dictionary must.
func (p *printer) keyStruct(decl *gen.Decl, name string) {
	var comparisons []string
	hash := "0"
	for _, member := range decl.Members {
		field := p.memberName(decl, member.Name)
		comparer := p.comparer(member.Type)
		comparisons = append(comparisons, fmt.Sprintf("%s.Equals(%s, other.%[2]s)", comparer, field))
		hash = fmt.Sprintf("global::System.HashCode.Combine(%s, %s.GetHashCode(%s))", hash, comparer, field)
	}

	p.out.Line("public partial struct %s : %s\n{", name, generic("IEquatable", name))
	p.fields(decl)
	p.out.Line("public static bool operator ==(%s a, %[1]s b) => a.Equals(b);\n", name)
	p.out.Line("public static bool operator !=(%s a, %[1]s b) => !a.Equals(b);\n", name)
	p.out.Line("public bool Equals(%s other) => %s;\n", name, cmp.Or(strings.Join(comparisons, " && "), "true"))
	p.out.Line("public override bool Equals(object? obj) => obj is %s other && Equals(other);\n", name)
	p.out.Line("public override int GetHashCode() => %s;\n", hash)
	if root := p.rootOf(decl); root != nil {
		// A struct cannot inherit these from PkMessage.
		codec := "PkCodecs." + p.codec(root.Field, root.Name)
		p.out.Line("public byte[] Encode() => %s.Encode(this);\n", codec)
		p.out.Line("public void Write(PkWriter writer) => %s.Write(writer, this);\n", codec)
		p.out.Line("public void Decode(byte[] bytes) => this = %s.Decode(bytes, %[1]s.Make());\n", codec)
		p.out.Line("public bool TryDecode(%s bytes)\n{\nPkSpares? none = null;", bytesType)
		p.out.Line("this = %s.Make();\nreturn %[1]s.TryDecode(bytes, ref this, ref none) is null;\n}", codec)
	}
	p.out.Line("}\n")
}

// isArray reports whether C# holds t in an array, which compares by identity.
func (p *printer) isArray(t desc.Type) bool { return strings.HasSuffix(p.typeOf(t), "]") }

// comparer returns what compares keys of type t by value.
func (p *printer) comparer(t desc.Type) string {
	if p.isArray(t) {
		element := desc.Children(t)[0].Type
		return "PkCodecs." + p.constant("PkElements<"+p.typeOf(element)+">", "Comparer", "new("+p.comparer(element)+")")
	}
	return generic("EqualityComparer", p.typeOf(t)) + ".Default"
}

// enumeration prints an enum. It allows any value, as the type does in Go.
func (p *printer) enumeration(decl *gen.Decl, name string) {
	p.out.Line("public enum %s : %s\n{", name, primitive(desc.NumberOf(decl.Type)))
	p.enumerators(decl,
		func(name string) string { return name },
		func(name, value string) string { return name + " = " + value + "," })
	p.out.Line("}\n")
}

// stringConstants prints the constants of a string type, whose fields are plain strings.
func (p *printer) stringConstants(decl *gen.Decl, name string) {
	p.out.Line("public static class %s\n{", name)
	p.enumerators(decl,
		func(name string) string { return p.memberName(decl, name) },
		func(name, value string) string { return "public const string " + name + " = " + gen.Quote(value) + ";" })
	p.out.Line("}\n")
}

// enumerators prints each constant, and then each former name that is still free.
// spell gives a name its form in C#, and declare returns the line for a constant.
func (p *printer) enumerators(decl *gen.Decl, spell func(name string) string, declare func(name, value string) string) {
	names := p.types.Inner()
	for _, c := range decl.Constants {
		p.doc(c.Doc)
		p.out.Raw(declare(names.Claim(spell(c.Name), c.Owner), c.Value))
	}
	for _, c := range decl.Constants {
		if c.FormerName != "" && !names.Has(spell(c.FormerName)) {
			p.out.Raw(fmt.Sprintf("[global::System.Obsolete(%s)]", gen.Quote("Use "+spell(c.Name)+".")))
			p.out.Raw(declare(names.Claim(spell(c.FormerName), c.Owner), c.Value))
		}
	}
}
