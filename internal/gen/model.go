// Package gen is what the generators of all languages share: which types and
// routines a client has and what they are called, the order of reads and writes,
// and the table from which a client applies deltas. Its subpackages print.
//
// Invariants: it reads descriptions, and nothing that runs. The same input gives
// the same model. Text from Go reaches a file only through a printer's quoting.
package gen

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pkwire/pk/internal/desc"
)

// Input is all that a model is made from.
type Input struct {
	Protocol *desc.Protocol // or nil
	Messages []*desc.Message
	Calls    []Call
	Names    map[string]string
	Zeros    map[*desc.Marshaled][]byte // what the zero value of each is sent as

	// Source returns the notes of the types in some packages, by path, dot and name.
	Source func(packages []string) map[string]*Notes
}

// A Call is a unary method.
type Call struct {
	Path           string
	Request, Reply Body
}

// A Body is a message with the version that a call records.
type Body struct {
	*desc.Message
	Version int
}

// Prefix returns the bytes that start the body.
func (b Body) Prefix() []byte {
	return binary.BigEndian.AppendUint32(binary.AppendUvarint(nil, uint64(b.Version)), uint32(b.Fingerprint()>>32))
}

// Notes are what the source says of a type.
type Notes struct {
	Doc       string
	Fields    map[string]string
	Constants []Constant
}

// A Constant is a named value: a decimal integer, or the text of a string.
type Constant struct{ Name, Value, Doc string }

// A Model is a client, apart from its language.
type Model struct {
	Input
	Decls    []*Decl       // in the order first met
	Roots    []Root        // what can be encoded and decoded by name
	All      []*desc.Field // every message, whether or not it has a name
	Feeds    []Feed
	Services []Service

	// InVector has the types inside a struct that a tag can pass into, and MayBeZero
	// those that can decode to zero whatever their tag allows.
	InVector, MayBeZero map[desc.Type]bool

	decls    map[string]*Decl // by Go type
	declOf   map[desc.Type]*Decl
	routines map[desc.Type]*Routine
	byKey    map[string]*Routine
	taken    map[string]bool // names of routines
	notes    map[string]*Notes
	renamed  map[string]bool // the keys of Names that were used
	errs     []error
}

// A Decl is a Go type that has a name in the client: a struct, a union, a
// translated type, or one with named constants.
type Decl struct {
	Notes
	Name    string
	Type    desc.Type // one of its encodings
	Members []Member  // of a struct, or the cases of a union
	Builtin bool      // it is one of pk's vectors
}

// A Member is a struct's field, or a union's case.
type Member struct {
	*desc.Field
	Name, Doc string
}

// A Root is a type with functions to encode and decode a whole message.
type Root struct {
	Name  string
	Field *desc.Field
}

// A Feed is a stream of snapshots, or a world.
type Feed struct {
	IsWorld bool
	Name    string      // of its state or entity
	State   *desc.Field // a state, or an entity
	Update  desc.Type
	Pipes   [][2]desc.Pipe // each that carries it, with the pipe of its acknowledgements
}

// A Service is the calls that share the first part of their paths.
type Service struct {
	Name    string
	Methods []Method
}

// A Method is a call with its name.
type Method struct {
	Name string
	Call
}

const module = "github.com/pkwire/pk"

// NewModel names all that in holds, and refuses what no client can speak.
func NewModel(in Input) (*Model, error) {
	m := &Model{
		Input: in, decls: map[string]*Decl{}, declOf: map[desc.Type]*Decl{}, routines: map[desc.Type]*Routine{},
		InVector: map[desc.Type]bool{}, MayBeZero: map[desc.Type]bool{},
		byKey: map[string]*Routine{}, taken: map[string]bool{}, renamed: map[string]bool{},
	}
	roots := m.gatherRoots()
	for _, root := range roots {
		m.All = append(m.All, root.Field)
	}
	if len(roots) == 0 && m.errs == nil {
		return nil, errors.New("the API has no protocol, type or call")
	}
	packages := map[string]bool{}
	for _, root := range roots {
		for _, t := range desc.Reachable(root.Field.Type) {
			if path := t.Origin().Package; path != "" && !isOwn(t) {
				packages[path] = true
			}
		}
	}
	if len(packages) > 0 {
		m.notes = in.Source(slices.Sorted(maps.Keys(packages)))
	}
	for _, root := range roots {
		m.visit(root.Field, root.Name, cmp.Or(root.Field.Type.Origin().Name, root.Name))
	}
	if m.errs != nil {
		return nil, errors.Join(m.errs...)
	}
	m.nameRoots(roots)
	m.findFeeds(roots)
	m.checkNames()
	return m, errors.Join(m.errs...)
}

func (m *Model) failf(format string, args ...any) {
	m.errs = append(m.errs, fmt.Errorf(format, args...))
}

// gatherRoots returns each message, with what to call it if its type has no name.
func (m *Model) gatherRoots() (roots []Root) {
	for _, message := range m.Messages {
		roots = append(roots, Root{"", message.Root})
	}
	for i := 0; m.Protocol != nil && i < len(m.Protocol.Pipes); i++ {
		roots = append(roots, Root{Pascal(m.Protocol.Pipes[i].Name) + "Message", m.Protocol.Pipes[i].Message.Root})
	}
	for _, c := range m.Calls {
		parts := regexp.MustCompile(`^/(?:[\w.]*\.)?(\w+)/(\w+)$`).FindStringSubmatch(c.Path)
		if parts == nil {
			m.failf("%q is not the path of a call; write one such as /Shop/Buy", c.Path)
			continue
		}
		service, method := Pascal(parts[1]), Method{Pascal(parts[2]), c}
		i := slices.IndexFunc(m.Services, func(s Service) bool { return s.Name == service })
		if i < 0 {
			i, m.Services = len(m.Services), append(m.Services, Service{Name: service})
		}
		if slices.ContainsFunc(m.Services[i].Methods, func(other Method) bool { return other.Name == method.Name }) {
			m.failf("two calls are both %s of %s", method.Name, service)
		}
		m.Services[i].Methods = append(m.Services[i].Methods, method)
		roots = append(roots, Root{method.Name + "Request", c.Request.Root}, Root{method.Name + "Reply", c.Reply.Root})
	}
	return roots
}

// visit declares the type of f and all that it holds. hint names one that has no name.
func (m *Model) visit(f *desc.Field, hint, path string) {
	t := f.Type
	if f.Presence == desc.NotZero || f.If != nil {
		markWithin(m.MayBeZero, t)
	}
	if _, seen := m.declOf[t]; seen {
		return
	}
	if why := unspeakable(t); why != "" {
		m.failf("%s: %s", cmp.Or(path, t.Origin().Text), why)
		m.declOf[t] = nil
		return
	}
	if s, ok := t.(*desc.Struct); ok && s.Vector {
		markWithin(m.InVector, t)
	}
	d := m.declare(t, hint)
	if m.declOf[t] = d; d != nil {
		hint = d.Name
	}
	if r, ok := t.(*desc.Rotation); ok {
		m.visit(&desc.Field{Type: r.Shape}, hint, path)
	}
	for _, child := range desc.Children(t) {
		inner := hint + Pascal(child.Name)
		if desc.Is[*desc.Union](t) || desc.Is[*desc.Map](t) {
			inner += fmt.Sprint("Part", slices.Index(desc.Children(t), child)+1)
		}
		m.visit(child, inner, path+desc.StepTo(t, child))
	}
	if d != nil {
		m.nameMembers(d, t)
	}
}

// markWithin adds t to set, with all that lies in its own memory.
func markWithin(set map[desc.Type]bool, t desc.Type) {
	if set[t] = true; desc.Is[*desc.Struct](t) || desc.Is[*desc.Array](t) {
		for _, f := range desc.Children(t) {
			markWithin(set, f.Type)
		}
	}
}

// unspeakable says why no client has t, or returns "".
func unspeakable(t desc.Type) string {
	l, usual := desc.LengthOf(t), desc.DefaultOf(t)
	s, _ := t.(*desc.Struct)
	c, _ := t.(*desc.Choice)
	translated, _ := t.(*desc.Translated)
	switch {
	case s != nil && s.Layout != desc.Ordinary:
		return "clients have no plain layouts; remove layout, or leave the type out"
	case l != nil && l.Extent == desc.Rest:
		return "clients have no count=rest; give the field a length, or leave the type out"
	case l != nil && l.Extent == desc.Terminated && (l.End != 0 || desc.Is[*desc.Slice](t)):
		return "clients have no end=; give the field a length, or leave the type out"
	case HoldsItselfBare(t):
		return "a client has no name for a container that holds itself; put the inner one in a struct, which takes no more bytes"
	case translated != nil && translated.WireID == "":
		return "its translator needs a WireID method, so that a client's own functions can be kept in step with it"
	case usual != nil && !utf8.ValidString(usual.Text), c != nil && !utf8.ValidString(strings.Join(c.Values, "|")):
		return "a client's strings cannot hold a default or a oneof that is not UTF-8"
	default:
		return ""
	}
}

func isOwn(t desc.Type) bool {
	return slices.Contains([]string{module, module + "/snapshot", module + "/replica"}, t.Origin().Package)
}

// StateOf returns the state or entity that t carries, if it is a snapshot's
// update or a world's packet.
func StateOf(t desc.Type) *desc.Field {
	if s, ok := t.(*desc.Struct); ok && isOwn(t) {
		if marker, ok := s.Fields[len(s.Fields)-1].Type.(*desc.Array); ok {
			return marker.Elem
		}
	}
	return nil
}

func (m *Model) findFeeds(roots []Root) {
	for _, root := range roots {
		t := root.Field.Type
		if state := StateOf(t); state != nil && !slices.ContainsFunc(m.Feeds, func(f Feed) bool { return m.Decl(f.Update) == m.Decl(t) }) {
			feed := Feed{IsWorld: t.Origin().Package == module+"/replica", Name: m.BaseName(state.Type), State: state, Update: t}
			if key := KeyType(state.Type); feed.IsWorld && (key == nil || !IsPrimitive(key)) {
				m.failf("%s: a client's world needs entities whose key is an integer or a string", t.Origin().Text)
			}
			m.Feeds = append(m.Feeds, m.withPipes(feed))
		}
	}
}

func (m *Model) withPipes(feed Feed) Feed {
	for i := 0; m.Protocol != nil && i < len(m.Protocol.Pipes); i++ {
		p := m.Protocol.Pipes[i]
		ack := slices.IndexFunc(m.Protocol.Pipes, func(other desc.Pipe) bool {
			return other.Name == p.Name+".ack" && other.Message.Root.Type.Origin().Package == feed.Update.Origin().Package
		})
		if m.Decl(p.Message.Root.Type) == m.Decl(feed.Update) && ack >= 0 {
			feed.Pipes = append(feed.Pipes, [2]desc.Pipe{p, m.Protocol.Pipes[ack]})
		}
	}
	return feed
}

// KeyType returns the type of the key that t leads to through pointers and unions, or nil.
func KeyType(t desc.Type) desc.Type {
	for range 8 {
		if path := desc.KeyOf(t); path != nil {
			return path[len(path)-1].Type
		}
		if !desc.Is[*desc.Pointer](t) && !desc.Is[*desc.Union](t) || desc.Children(t) == nil {
			break
		}
		t = desc.Children(t)[0].Type
	}
	return nil
}

// IsPrimitive reports whether values of t compare by what they hold in every language.
func IsPrimitive(t desc.Type) bool {
	s, isString := t.(*desc.String)
	return isString && !s.IsBytes || desc.Is[*desc.Number](t) || desc.Is[*desc.Choice](t)
}

// IsNilable reports whether t has a nil of its own, so that a pointer to it needs a box.
func IsNilable(t desc.Type) bool { return desc.Is[*desc.Pointer](t) || desc.Is[*desc.Union](t) }

// Translated returns the declarations of the translated types.
func (m *Model) Translated() (decls []*Decl) {
	for _, d := range m.Decls {
		if desc.Is[*desc.Translated](d.Type) {
			decls = append(decls, d)
		}
	}
	return decls
}
