package gen

import (
	"go/token"
	"path"
	"regexp"
	"strings"
	"unicode"

	"github.com/pkwire/pk/internal/desc"
)

var (
	// qualifiers matches the package of a type argument, and the number of a local type.
	qualifiers = regexp.MustCompile(`[^\[\],*\s]*\.|·\d+`)
	separators = regexp.MustCompile(`[^\pL\p{Nd}]+`)
)

// Pascal joins the words of text, each with a capital: "chat.ack" gives "ChatAck".
// The result has only letters and digits, and is empty or starts with a letter.
func Pascal(text string) string {
	var joined strings.Builder
	for _, word := range separators.Split(text, -1) {
		if runes := []rune(word); len(runes) > 0 {
			runes[0] = unicode.ToUpper(runes[0])
			joined.WriteString(string(runes))
		}
	}
	name := joined.String()
	if startsWithDigit := name != "" && !token.IsIdentifier(name); startsWithDigit {
		return "N" + name
	}
	return name
}

// Camel lowers the first word of a name: "ID" gives "id", and "URLPath" gives "urlPath".
func Camel(name string) string {
	runes := []rune(name)
	for i := 0; i < len(runes) && unicode.IsUpper(runes[i]); i++ {
		rest := runes[i+1:]
		isPlural := string(rest) == "s" // as in IDs
		startsSecondWord := i > 0 && len(rest) > 0 && unicode.IsLower(rest[0]) && !isPlural
		if startsSecondWord {
			break
		}
		runes[i] = unicode.ToLower(runes[i])
	}
	return string(runes)
}

// keysOf returns the keys by which Names can refer to a type, or with a suffix to one of
// its members. The first key is the most exact.
func keysOf(origin *desc.GoName, suffix string) []string {
	if origin.Package == "" || origin.Name == "" {
		return []string{origin.Text + suffix}
	}
	return []string{origin.Package + "." + origin.Name + suffix, origin.Text + suffix}
}

// renamed returns the name that Names gives for the first of keys that it has, or "".
func (m *Model) renamed(keys ...string) string {
	var chosen string
	for _, key := range keys {
		name, isGiven := m.Names[key]
		if !isGiven {
			continue
		}
		isFirstUse := !m.usedKeys[key]
		m.usedKeys[key] = true
		if isFirstUse && !token.IsIdentifier(name) {
			m.failf("Names gives %q for %s, which is no identifier", name, key)
		}
		if chosen == "" {
			chosen = Pascal(name)
		}
	}
	return chosen
}

// required returns name, and refuses the API if name is empty.
func (m *Model) required(name string, owner Owner) string {
	if name == "" {
		m.failf("%s has no name that a client can use; give it one in Names, as in {%q: \"Other\"}", owner.Description, owner.Key)
	}
	return name
}

// goName returns the client's name for a Go type, or "" if the type has no name.
func (m *Model) goName(origin *desc.GoName) string {
	if name := m.renamed(keysOf(origin, "")...); name != "" {
		return name
	}
	name := Pascal(qualifiers.ReplaceAllString(origin.Name, ""))
	if isOwn(origin) {
		return Pascal(path.Base(origin.Package)) + name
	}
	return name
}

// BaseName returns a name for t, which another type may have too.
func (m *Model) BaseName(t desc.Type) string {
	if decl := m.Decl(t); decl != nil {
		return decl.Name
	}
	if name := m.goName(t.Origin()); name != "" {
		return name
	}
	children := desc.Children(t)
	switch {
	case children == nil:
		return "Bytes"
	case desc.Is[*desc.Map](t):
		return m.BaseName(children[1].Type) + "Map"
	case desc.Is[*desc.Pointer](t):
		return m.BaseName(children[0].Type) + "Pointer"
	case desc.Is[*desc.Slice](t):
		return m.BaseName(children[0].Type) + "List"
	default:
		return m.BaseName(children[0].Type) + "Array"
	}
}

// PipeName returns the client's name for a pipe. It is "" if the pipe's name has no letter or digit.
func (m *Model) PipeName(pipe desc.Pipe) string { return m.pipeNames[pipe.Code] }
