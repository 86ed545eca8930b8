package gen

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pkwire/pk/internal/desc"
)

// Input is all that a model is made from.
type Input struct {
	Protocol *desc.Protocol // nil if the client has no connection
	Messages []*desc.Message
	Calls    []Call
	Names    map[string]string          // as pkgen.API has them
	Zeros    map[*desc.Marshaled][]byte // what each marshaled type's zero value is sent as

	// Oldest and Newest are the versions that the client speaks. If Oldest is 0, it speaks
	// only the version of each description, and Layouts and Describe are not needed.
	Oldest, Newest int
	Layouts        []*desc.Protocol // of the protocol in those versions, oldest first

	// Describe returns the Go type of t as a message in a version, or nil if it has no encoding there.
	Describe func(t desc.Type, version int) *desc.Message

	// Source returns the notes of the types in some packages. The key of a type is its
	// package's path, a dot and its name.
	Source func(packages []string) map[string]*Notes
}

// A Model is a client, apart from its language.
type Model struct {
	Input
	Decls    []*Decl       // in the order in which they were first met
	Roots    []Root        // the messages that can be encoded and decoded by name
	All      []*desc.Field // every message, whether or not it has a name
	Feeds    []Feed
	Services []Service

	// InVector has the types inside a struct that a tag can pass into.
	InVector map[desc.Type]bool

	// MayBeZero has the types that can decode to zero, whatever their tags allow.
	MayBeZero map[desc.Type]bool

	declByGoType map[declKey]*Decl
	declOf       map[desc.Type]*Decl // has a key for each type that has been visited
	routines     routines
	notes        map[string]*Notes
	pipeNames    map[byte]string
	usedKeys     map[string]bool // the keys of Names that matched something
	errs         []error
}

// A Root is a type that has functions to encode and decode a whole message.
type Root struct {
	Name  string
	Field *desc.Field
}

// module is the import path of pk, whose own types are treated specially.
const module = "github.com/pkwire/pk"

// NewModel names all that in holds, and refuses what no client can speak.
func NewModel(in Input) (*Model, error) {
	m := &Model{
		Input:        in,
		InVector:     map[desc.Type]bool{},
		MayBeZero:    map[desc.Type]bool{},
		declByGoType: map[declKey]*Decl{},
		declOf:       map[desc.Type]*Decl{},
		routines:     newRoutines(),
		pipeNames:    map[byte]string{},
		usedKeys:     map[string]bool{},
	}
	m.addRetiredPipes()
	roots := m.gatherRoots()
	if len(roots) == 0 && m.errs == nil {
		return nil, errors.New("the API has no protocol, type or call")
	}
	m.readNotes()
	for _, root := range roots {
		m.visit(root.Field, root.Name, cmp.Or(root.Field.Type.Origin().Name, root.Name))
	}
	if m.errs != nil {
		return nil, errors.Join(m.errs...)
	}
	m.declareLooseConstants()
	m.nameRoots(roots)
	m.findFeeds()
	m.checkPipeCalls()
	m.checkNames()
	return m, errors.Join(m.errs...)
}

func (m *Model) failf(format string, args ...any) {
	m.errs = append(m.errs, fmt.Errorf(format, args...))
}

// gatherRoots returns each message, with the name that it takes if its type has none.
func (m *Model) gatherRoots() []Root {
	var roots []Root
	for _, message := range m.Messages {
		roots = append(roots, Root{Field: message.Root})
	}
	for _, pipe := range m.pipes() {
		m.pipeNames[pipe.Code] = cmp.Or(m.renamed(PipeOwner(pipe).Key), Pascal(pipe.Name))
		roots = append(roots, Root{m.PipeName(pipe) + "Message", Carried(pipe)})
	}
	for _, call := range m.Calls {
		if method, ok := m.addMethod(call); ok {
			roots = append(roots, Root{method.Name + "Request", call.Request.Root}, Root{method.Name + "Reply", call.Reply.Root})
		}
	}
	for _, root := range roots {
		m.All = append(m.All, root.Field)
	}
	return roots
}

func (m *Model) pipes() []desc.Pipe {
	if m.Protocol == nil {
		return nil
	}
	return m.Protocol.Pipes
}

// reachable returns the types in all messages. A type may be listed more than once.
func (m *Model) reachable() []desc.Type {
	var types []desc.Type
	for _, message := range m.All {
		types = append(types, m.Reachable(message.Type)...)
	}
	return types
}

// readNotes reads the source of each of the user's packages that declares a type.
func (m *Model) readNotes() {
	packages := map[string]bool{}
	for _, t := range m.reachable() {
		for _, origin := range []*desc.GoName{t.Origin(), byteElement(t)} {
			if origin != nil && origin.Package != "" && !isOwn(origin) {
				packages[origin.Package] = true
			}
		}
	}
	if len(packages) > 0 {
		m.notes = m.Source(slices.Sorted(maps.Keys(packages)))
	}
}

// visit declares the type of f and all that it holds. hint is the name for a type
// that has none, and path is where f lies, for errors.
func (m *Model) visit(f *desc.Field, hint, path string) {
	t := f.Type
	if f.Presence == desc.NotZero || f.If != nil || m.speaksOutside(f.Span) {
		m.markWithin(m.MayBeZero, t)
	}
	if _, seen := m.declOf[t]; seen {
		return
	}
	if why := whyUnspeakable(t); why != "" {
		m.failf("%s: %s", cmp.Or(path, t.Origin().Text), why)
		m.declOf[t] = nil
		return
	}
	if s, ok := t.(*desc.Struct); ok && s.Vector {
		m.markWithin(m.InVector, t)
	}
	decl := m.declare(t, hint)
	m.declOf[t] = decl
	if decl != nil {
		hint = decl.Name
	}
	if rotation, ok := t.(*desc.Rotation); ok {
		m.visit(&desc.Field{Type: rotation.Shape}, hint, path)
	}
	for i, child := range m.Parts(t) {
		childHint := hint + Pascal(child.Name)
		if desc.Is[*desc.Union](t) || desc.Is[*desc.Map](t) {
			// Cases, keys and values have no names to tell them apart.
			childHint += fmt.Sprint("Part", i+1)
		}
		m.visit(child, childHint, path+desc.StepTo(t, child))
	}
	if decl != nil {
		m.nameMembers(decl, t)
	}
}

// markWithin adds t to set, with all that lies in t's own memory.
func (m *Model) markWithin(set map[desc.Type]bool, t desc.Type) {
	set[t] = true
	if desc.Is[*desc.Struct](t) || desc.Is[*desc.Array](t) {
		for _, f := range m.Parts(t) {
			m.markWithin(set, f.Type)
		}
	}
}

// whyUnspeakable says why no client can have t, or returns "" if a client can.
func whyUnspeakable(t desc.Type) string {
	const notUTF8 = "a client's strings cannot hold a default or a oneof that is not UTF-8"
	if length := desc.LengthOf(t); length != nil {
		isCString := length.End == 0 && !desc.Is[*desc.Slice](t)
		if length.Extent == desc.Terminated && !isCString {
			return "clients have no end=; give the field a length, or leave the type out"
		}
	}
	if s, ok := t.(*desc.Struct); ok && s.Layout != desc.Ordinary {
		return "clients have no plain layouts; remove layout, or leave the type out"
	}
	if holdsItselfBare(t) {
		return "a client has no name for a container that holds itself; put the inner one in a struct, which takes no more bytes"
	}
	if translated, ok := t.(*desc.Translated); ok && translated.WireID == "" {
		return "its translator needs a WireID method, so that a client's own functions can be kept in step with it"
	}
	if usual := desc.DefaultOf(t); usual != nil && !utf8.ValidString(usual.Text) {
		return notUTF8
	}
	if choice, ok := t.(*desc.Choice); ok && !utf8.ValidString(strings.Join(choice.Values, "|")) {
		return notUTF8
	}
	return ""
}

// isOwn reports whether pk itself declares a type.
func isOwn(origin *desc.GoName) bool {
	return slices.Contains([]string{module, module + "/snapshot", module + "/replica"}, origin.Package)
}

// nameRoots lists each message that has a name, and then each struct that can be sent
// by itself. A vector cannot be, since it takes its encoding from the field that holds it.
func (m *Model) nameRoots(roots []Root) {
	typeByName := map[string]desc.Type{}
	add := func(name string, f *desc.Field) {
		other := typeByName[name]
		if other == nil {
			typeByName[name] = f.Type
			m.Roots = append(m.Roots, Root{name, f})
			return
		}
		// Two packages may have one name. That is an error only among Messages, since a
		// pipe or a call works without a function of its own.
		isSameGoType := other.Origin().Text == f.Type.Origin().Text
		if slices.ContainsFunc(m.Messages, func(message *desc.Message) bool { return message.Root == f }) {
			isSameGoType = isSameGoType && other.Origin().Package == f.Type.Origin().Package
		}
		areBothDeclared := m.Decl(other) != nil && m.Decl(f.Type) != nil // checkNames reports these
		if !isSameGoType && !areBothDeclared {
			m.errs = append(m.errs, clash(TypeOwner(other), TypeOwner(f.Type), name))
		}
	}
	for _, root := range roots {
		t := root.Field.Type
		wasAskedFor := root.Name == "" // it is one of Messages
		if wasAskedFor || t.Origin().Package != "" || m.Decl(t) != nil {
			add(m.BaseName(t), root.Field)
		}
	}
	for _, t := range m.reachable() {
		if s, ok := t.(*desc.Struct); ok && !s.Vector && s.Name != "" {
			add(m.Decl(t).Name, &desc.Field{Type: t})
		}
	}
}

// checkNames refuses two declarations of one name, and keys of Names that matched nothing.
func (m *Model) checkNames() {
	var scope Scope
	for _, decl := range m.Decls {
		scope.Claim(decl.Name, TypeOwner(decl.Type))
	}
	m.errs = append(m.errs, scope.Err())
	for _, key := range slices.Sorted(maps.Keys(m.Names)) {
		if !m.usedKeys[key] {
			m.failf("Names has %q, which is no type or field of the API, nor a constant, case, pipe or call", key)
		}
	}
}
