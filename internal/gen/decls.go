package gen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pkwire/pk/internal/desc"
)

// A Decl is a Go type that has a name in the client: a struct, a union, a translated
// type, or an enumeration, which is an integer or string type with named constants.
type Decl struct {
	Name      string
	Doc       string
	Type      desc.Type    // one of its encodings
	Members   []Member     // the fields of a struct, or the cases of a union
	Constants []Enumerator // of an enumeration
	Builtin   bool         // it is one of pk's vectors
}

// A Member is a struct's field, or a union's case.
type Member struct {
	*desc.Field
	Name, Doc string
	Owner     Owner

	id string // is the same in every encoding: a field's name in Go, or a case's code
}

// A declKey identifies a Go type. A tag can take a type past its translator, and the
// translated type and the plain type are then declared apart.
type declKey struct {
	pkg, text    string
	isTranslated bool
}

func keyOfDecl(t desc.Type) declKey {
	return declKey{t.Origin().Package, t.Origin().Text, desc.Is[*desc.Translated](t)}
}

// Decl returns the declaration of t, or nil if it needs none.
func (m *Model) Decl(t desc.Type) *Decl { return m.declOf[t] }

// Translated returns the declarations of the translated types.
func (m *Model) Translated() []*Decl {
	var decls []*Decl
	for _, decl := range m.Decls {
		if desc.Is[*desc.Translated](decl.Type) {
			decls = append(decls, decl)
		}
	}
	return decls
}

// notesOf returns what the source says of a type, which may be nothing.
func (m *Model) notesOf(origin *desc.GoName) Notes {
	name, _, _ := strings.Cut(origin.Name, "[") // without type arguments
	if notes := m.notes[origin.Package+"."+name]; notes != nil {
		return *notes
	}
	return Notes{}
}

// declare returns the declaration of t, which is made the first time, or nil if t needs none.
func (m *Model) declare(t desc.Type, hint string) *Decl {
	// A release missed the constants of an alias, and left their fields as plain numbers.
	// Those fields must keep their types, so such constants do not make an enumeration here.
	isOwnConstant := func(c Constant) bool { return !c.IsOfAlias }
	isEnumeration := slices.ContainsFunc(m.constantsOf(t), isOwnConstant)
	isStruct := desc.Is[*desc.Struct](t) && !IsList(t) && Unwrap(t) == nil
	if !isStruct && !isEnumeration && !desc.Is[*desc.Union](t) && !desc.Is[*desc.Translated](t) {
		return nil
	}
	if decl := m.declByGoType[keyOfDecl(t)]; decl != nil {
		return decl
	}
	return m.addDecl(t, hint)
}

// addDecl makes the declaration of t. hint is its name if its Go type has none.
func (m *Model) addDecl(t desc.Type, hint string) *Decl {
	origin := t.Origin()
	key := keyOfDecl(t)
	decl := &Decl{Doc: m.notesOf(origin).Doc, Type: t, Builtin: desc.Is[*desc.Struct](t) && origin.Package == module}
	decl.Name = m.required(cmp.Or(m.goName(origin), hint), TypeOwner(t))
	twin := key
	twin.isTranslated = !key.isTranslated
	if m.declByGoType[twin] != nil {
		decl.Name += "Variant"
	}
	if constants := m.constantsOf(t); constants != nil {
		decl.Constants = m.nameConstants(decl, constants)
	}
	m.declByGoType[key] = decl
	m.Decls = append(m.Decls, decl)
	return decl
}

// constantsOf returns the named constants of an integer or string type, or nil.
func (m *Model) constantsOf(t desc.Type) []Constant {
	if !canBeEnumeration(t) {
		return nil
	}
	return m.notesOf(t.Origin()).Constants
}

func canBeEnumeration(t desc.Type) bool {
	if n, ok := t.(*desc.Number); ok {
		return n.Go.IsInteger()
	}
	return IsPrimitive(t)
}

// nameMembers gives decl the fields or cases of t, which is one of its encodings.
func (m *Model) nameMembers(decl *Decl, t desc.Type) {
	members := m.fieldsOf(t)
	if union, ok := t.(*desc.Union); ok {
		members = m.casesOf(union)
	}
	if decl.Members != nil {
		if !slices.Equal(sortedNames(members), sortedNames(decl.Members)) {
			m.failf("%s stands for two different types, or for two versions of one; give them a client each", t.Origin().Text)
		}
		return
	}
	decl.Members = members

	// Every language lowers the first word, or ignores its case, so ID and Id are one name.
	var scope Scope
	for _, member := range members {
		scope.Claim(Camel(m.required(member.Name, member.Owner)), member.Owner)
	}
	if err := scope.Err(); err != nil {
		m.errs = append(m.errs, err)
	}
}

// sortedNames returns what identifies each member. Two versions list the same members in different orders.
func sortedNames(members []Member) []string {
	return slices.Sorted(slices.Values(Map(members, func(member Member) string { return member.id + " " + member.Name })))
}

func (m *Model) fieldsOf(t desc.Type) []Member {
	s, isStruct := t.(*desc.Struct)
	if !isStruct {
		return nil
	}
	var members []Member
	for _, f := range m.Parts(s) {
		if HasValue(s, f) {
			keys := keysOf(s.Origin(), f.Step)
			members = append(members, Member{
				Field: f,
				Name:  cmp.Or(m.renamed(keys...), Pascal(f.Name)),
				Doc:   m.notesOf(s.Origin()).Fields[f.Name],
				Owner: Owner{Description: s.Text + f.Step, Key: keys[0]},
				id:    f.Name,
			})
		}
	}
	return members
}

// casesOf names each case for its type. Where a union has both T and *T, the second is TPointer.
func (m *Model) casesOf(union *desc.Union) []Member {
	var members []Member
	for _, c := range m.AllCases(union) {
		name := m.caseName(c)
		hasValueTwin := slices.ContainsFunc(m.AllCases(union), func(other desc.Case) bool {
			return !other.Indirect && m.caseName(other) == name
		})
		if c.Indirect && hasValueTwin {
			name += "Pointer"
		}
		keys := keysOf(union.Origin(), fmt.Sprint(".", c.Code))
		members = append(members, Member{
			Field: c.Field,
			Name:  cmp.Or(m.renamed(keys...), name),
			Owner: Owner{Description: fmt.Sprintf("case %d of %s", c.Code, union.Text), Key: keys[0]},
			id:    Decimal(c.Code),
		})
	}
	return members
}

// caseName names a converted case for its own type, since many types may have one stand-in.
func (m *Model) caseName(c desc.Case) string {
	if c.Converted != nil {
		return m.goName(c.Converted)
	}
	return m.BaseName(c.Field.Type)
}

// Member returns the name of a field or case of t.
func (m *Model) Member(t desc.Type, f *desc.Field) string {
	// The declaration may have been made from another encoding, which has other fields for the same members.
	id := f.Name
	if union, ok := t.(*desc.Union); ok {
		cases := m.AllCases(union)
		id = Decimal(cases[slices.IndexFunc(cases, func(c desc.Case) bool { return c.Field == f })].Code)
	}
	members := m.Decl(t).Members
	return members[slices.IndexFunc(members, func(member Member) bool { return member.id == id })].Name
}
