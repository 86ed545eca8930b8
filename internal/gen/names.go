package gen

import (
	"cmp"
	"fmt"
	"go/token"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/pkwire/pk/internal/desc"
)

var (
	qualifiers = regexp.MustCompile(`[^\[\],*\s]*\.|·\d+`)
	separators = regexp.MustCompile(`[^\pL\p{Nd}]+`)
)

// Pascal joins the words of text, each with a capital: "chat.ack" gives "ChatAck".
func Pascal(text string) string {
	var b strings.Builder
	for _, word := range separators.Split(text, -1) {
		if runes := []rune(word); len(runes) > 0 {
			b.WriteString(string(unicode.ToUpper(runes[0])) + string(runes[1:]))
		}
	}
	if b.Len() > 0 && !token.IsIdentifier(b.String()) {
		return "N" + b.String() // it starts with a digit
	}
	return b.String()
}

// Camel lowers the first word of a name: "ID" gives "id", and "URLPath" "urlPath".
func Camel(name string) string {
	runes := []rune(name)
	for i := 0; i < len(runes) && unicode.IsUpper(runes[i]); i++ {
		isPlural := string(runes[i+1:]) == "s"
		if i > 0 && i+1 < len(runes) && unicode.IsLower(runes[i+1]) && !isPlural {
			break
		}
		runes[i] = unicode.ToLower(runes[i])
	}
	return string(runes)
}

// Decl returns the declaration of t, or nil if it needs none.
func (m *Model) Decl(t desc.Type) *Decl { return m.declOf[t] }

// rename returns what Names calls a type, or one of its fields if suffix is given.
func (m *Model) rename(origin *desc.GoName, suffix string) string {
	for _, key := range []string{origin.Package + "." + origin.Name + suffix, origin.Text + suffix} {
		if name, ok := m.Names[key]; ok {
			if m.renamed[key] = true; !token.IsIdentifier(name) {
				m.failf("Names gives %q for %s, which is no identifier", name, key)
			}
			return Pascal(name)
		}
	}
	return ""
}

func (m *Model) goName(t desc.Type) string {
	origin := t.Origin()
	name := Pascal(qualifiers.ReplaceAllString(origin.Name, ""))
	if isOwn(t) {
		name = Pascal(origin.Package[strings.LastIndexByte(origin.Package, '/')+1:]) + name
	}
	return cmp.Or(m.rename(origin, ""), name)
}

// IsList reports whether t is a Go array whose elements have different encodings.
func IsList(t desc.Type) bool {
	s, ok := t.(*desc.Struct)
	return ok && s.IsArray
}

// Unwrap returns the element inside t, if t is a struct that only gives an
// element of such an array its own header bit.
func Unwrap(t desc.Type) *desc.Field {
	if s, ok := t.(*desc.Struct); ok && !s.IsArray && len(s.Fields) == 1 && s.Fields[0].Name == "" {
		return s.Fields[0]
	}
	return nil
}

func (m *Model) declare(t desc.Type, hint string) *Decl {
	origin := t.Origin()
	declared, _, _ := strings.Cut(origin.Name, "[")
	notes := *cmp.Or(m.notes[origin.Package+"."+declared], new(Notes))
	isEnum := notes.Constants != nil && IsPrimitive(t) && (desc.NumberOf(t) == nil || desc.NumberOf(t).Go.IsInteger())
	isStruct := desc.Is[*desc.Struct](t) && !IsList(t) && Unwrap(t) == nil
	if !isStruct && !isEnum && !desc.Is[*desc.Union](t) && !desc.Is[*desc.Translated](t) {
		return nil
	}
	// A tag can take a type past its translator, and the two are then declared apart.
	key := fmt.Sprint(origin.Package, " ", origin.Text, " ", desc.Is[*desc.Translated](t))
	if m.decls[key] == nil {
		d := &Decl{Notes: notes, Name: cmp.Or(m.goName(t), hint), Type: t, Builtin: origin.Package == module && isStruct}
		if d.Name == "" {
			m.failf("%s has no name; declare it as a type, or name it in Names", origin.Text)
		}
		if desc.Is[*desc.Translated](t) && m.decls[strings.TrimSuffix(key, "true")+"false"] != nil || !desc.Is[*desc.Translated](t) && m.decls[strings.TrimSuffix(key, "false")+"true"] != nil {
			d.Name += "Variant"
		}
		m.decls[key], m.Decls = d, append(m.Decls, d)
	}
	return m.decls[key]
}

// HasValue reports whether a field of a struct is a member of the client's type.
func HasValue(of desc.Type, f *desc.Field) bool {
	return !f.Blank() && (StateOf(of) == nil || !desc.Is[*desc.Array](f.Type))
}

func (m *Model) nameMembers(d *Decl, t desc.Type) {
	var members []Member
	for _, f := range desc.Children(t) {
		if desc.Is[*desc.Union](t) {
			members = append(members, Member{Field: f, Name: m.BaseName(f.Type)})
		} else if HasValue(t, f) {
			members = append(members, Member{f, cmp.Or(m.rename(t.Origin(), f.Step), Pascal(f.Name)), d.Fields[f.Name]})
		}
	}
	if d.Members == nil {
		d.Members = members
	} else if !slices.EqualFunc(members, d.Members, func(a, b Member) bool { return a.Name == b.Name }) {
		m.failf("%s stands for two different types, or for two versions of one; give them a client each", t.Origin().Text)
	}
	for i, member := range members {
		for _, earlier := range members[:i] {
			if Camel(earlier.Name) == Camel(member.Name) {
				m.failf("%s and %s of %s would both be called %s; give one another name in Names", earlier.Step, member.Step, t.Origin().Text, Camel(member.Name))
			}
		}
	}
}

// Member returns the name of a field or case of t.
func (m *Model) Member(t desc.Type, f *desc.Field) string {
	index := 0
	for _, other := range desc.Children(t) {
		if other == f {
			break
		} else if HasValue(t, other) {
			index++
		}
	}
	return m.Decl(t).Members[index].Name
}

// BaseName returns a name for t, which another type may have too.
func (m *Model) BaseName(t desc.Type) string {
	if d := m.Decl(t); d != nil {
		return d.Name
	}
	children := desc.Children(t)
	switch name := m.goName(t); {
	case name != "":
		return name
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

// nameRoots lists each root that has a name, and each struct as it is without a tag.
func (m *Model) nameRoots(roots []Root) {
	byName := map[string]desc.Type{}
	add := func(name string, f *desc.Field) {
		if other := byName[name]; other == nil {
			byName[name], m.Roots = f.Type, append(m.Roots, Root{name, f})
		} else if other.Origin().Text != f.Type.Origin().Text && (m.Decl(other) == nil || m.Decl(f.Type) == nil) {
			m.failf("%s and %s would both be called %s; give one another name in Names", other.Origin().Text, f.Type.Origin().Text, name)
		}
	}
	for _, root := range roots {
		if t := root.Field.Type; root.Name == "" || t.Origin().Package != "" || m.Decl(t) != nil {
			add(m.BaseName(t), root.Field)
		}
	}
	for _, root := range roots {
		for _, t := range desc.Reachable(root.Field.Type) {
			if s, ok := t.(*desc.Struct); ok && !s.Vector && s.Name != "" {
				add(m.Decl(t).Name, &desc.Field{Type: t})
			}
		}
	}
}

func (m *Model) checkNames() {
	byName := map[string]*Decl{}
	for _, d := range m.Decls {
		if other := byName[d.Name]; other != nil && d.Name != "" {
			first, second := other.Type.Origin(), d.Type.Origin()
			m.failf("%s and %s would both be called %s; give one another name in Names, as in {%q: \"Other%[3]s\"}",
				first.Text, second.Text, d.Name, strings.TrimPrefix(second.Package+"."+cmp.Or(second.Name, second.Text), "."))
		}
		byName[d.Name] = d
	}
	for _, key := range slices.Sorted(maps.Keys(m.Names)) {
		if !m.renamed[key] {
			m.failf("Names has %q, which is no type or field of the API", key)
		}
	}
}

// ConstantName returns that of c within its type d: TeamRed gives Red.
func ConstantName(d *Decl, c Constant) string {
	shorten := func(c Constant) string { return Pascal(cmp.Or(strings.TrimPrefix(Pascal(c.Name), d.Name), c.Name)) }
	i := slices.IndexFunc(d.Constants, func(other Constant) bool { return shorten(other) == shorten(c) })
	if place := slices.Index(d.Constants, c); i != place {
		return fmt.Sprint(shorten(c), place+1)
	}
	return shorten(c)
}

// A Namer hands out the names of one scope, and refuses to give one twice.
type Namer struct {
	owners map[string]string
	Err    error
}

// Claim notes that owner has name, and returns it.
func (n *Namer) Claim(name, owner string) string {
	if n.owners == nil {
		n.owners = map[string]string{}
	}
	if other, taken := n.owners[name]; taken && n.Err == nil {
		n.Err = fmt.Errorf("%s and %s would both be called %s; rename one, as Names can for a type", other, owner, name)
	}
	n.owners[name] = owner
	return name
}

// Has reports whether name has been claimed.
func (n *Namer) Has(name string) bool { return n.owners[name] != "" }
