package cs

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
)

// This file is the public names of a client. A name from Go starts with a capital or with
// a letter outside ASCII, so it is never a keyword.
//
// Adding a word to a list here would rename something in users' games. A member that a base
// class gains later is not listed: a name from Go may hide it, and the file allows that.

var (
	// runtimeNames matches the names that the runtime and the file itself may have.
	runtimeNames = regexp.MustCompile(`^(I?Pk\p{Lu}.*|System|Translators)$`)

	messageMembers    = gen.WordSet("Decode Encode Equals Finalize GetHashCode GetType MemberwiseClone ReferenceEquals ToString TryDecode Write")
	connectionMembers = gen.WordSet("AddPort Close Connected Disconnected Dispose Flush Gather Poll Stats Status")
)

// pascal gives a name the form that C# prefers: "ID" gives "Id", and "URLPath" gives "UrlPath".
func pascal(name string) string { return gen.Pascal(gen.Camel(name)) }

// typeName returns name, or another name if the runtime could have that one.
func typeName(name string) string {
	if runtimeNames.MatchString(name) {
		return name + "Data"
	}
	return name
}

func (p *printer) nameOf(decl *gen.Decl) string {
	switch {
	case decl.Builtin:
		return vectorPrefixes[p.Vectors] + decl.Type.Origin().Name
	case p.isValueType(decl.Type) && p.declaresMethod(decl, decl.Name):
		return decl.Name + "Data" // a method cannot have the name of its type
	default:
		return typeName(decl.Name)
	}
}

// memberName returns what a field or a string constant of decl is called, given its name in the model.
func (p *printer) memberName(decl *gen.Decl, name string) string {
	name = pascal(name)
	if decl.Builtin && p.Vectors == UnityEngine {
		return strings.ToLower(name)
	}
	if messageMembers[name] || runtimeNames.MatchString(name) {
		name += "Value"
	}
	if name == p.nameOf(decl) { // a member cannot have the name of its type
		name += "Value"
	}
	return name
}

// caseName returns the class of one case of a union.
func (p *printer) caseName(union desc.Type, f *desc.Field) string {
	name := p.nameOf(p.Decl(union)) + p.Member(union, f)
	if name == "PkCodecs" || runtime().types[name] { // as the case Writer of a union Pk would be
		return name + "Data"
	}
	return name
}

// eventName returns the name of the event of a pipe.
func (p *printer) eventName(pipe desc.Pipe) string {
	name := pascal(p.PipeName(pipe))
	switch {
	case name == "":
		return fmt.Sprint("Pipe", pipe.Code)
	case connectionMembers[name], messageMembers[name], runtimeNames.MatchString(name):
		return name + "Received"
	default:
		return name
	}
}

// pipeMethod returns the name of a pipe's method that starts with verb.
func (p *printer) pipeMethod(verb string, pipe desc.Pipe) string {
	return verb + cmp.Or(pascal(p.PipeName(pipe)), p.eventName(pipe))
}

// isForbiddenLetter reports whether r takes two units of UTF-16. C# has no such letter in a name.
func isForbiddenLetter(r rune) bool { return r > 0xffff }
