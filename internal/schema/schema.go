// Package schema turns a Go type and its tags into the one description that
// everything else reads: plans, sizes, fingerprints, words, deltas, locks and
// layouts. It is the only place that decides what a tag means.
package schema

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// Newest is the version that stands after every since and until.
const Newest = math.MaxInt32

// A Schema describes one type in one protocol version.
type Schema struct {
	Type reflect.Type
	Root *Field

	// Versions lists, in rising order, every since and until that the type
	// mentions. Its bytes can change at these versions alone.
	Versions []int

	// Unusable, if not nil, says which part of the type has no encoding.
	// Unlike a tag error, that can be mended by registering something.
	Unusable *fault.Fault
}

// Name returns the first step of every path in the type.
func (s *Schema) Name() string { return s.Type.Name() }

// Latest returns the lowest version, 1 at least, that has the newest layout.
func (s *Schema) Latest() int {
	if len(s.Versions) == 0 {
		return 1
	}
	return max(1, s.Versions[len(s.Versions)-1])
}

// Snap returns the lowest version that has the same layout as version.
func (s *Schema) Snap(version int) int {
	i, found := slices.BinarySearch(s.Versions, version)
	switch {
	case found:
		return version
	case i == 0:
		return 0
	default:
		return s.Versions[i-1]
	}
}

// A Kind is a way to encode a value.
type Kind uint8

// The kinds. The first three are coded: one code in Node.Format is all of them.
const (
	Number     Kind = iota // a bool, integer or float
	Choice                 // a string from a list
	Rotation               // four floats
	String                 // a string or []byte, with its length or a final zero
	Time                   // time.Time
	Binary                 // the result of MarshalBinary, as a String
	Translated             // whatever a translator writes
	Struct
	Array
	Slice
	Map
	Pointer
	Union
	Missing // no encoding
)

// Coded reports whether a value of kind k is written as a single code.
func (k Kind) Coded() bool { return k <= Rotation }

// A Presence says what a field's header bit means.
type Presence uint8

// The meanings of a header bit.
const (
	Always     Presence = iota // there is none
	Flag                       // the value differs from its default, and there is no body
	NotNil                     // the pointer has a target
	NotZero                    // omitzero
	NotDefault                 // the value differs from its default
)

// A Field is a place for a value: a struct's field, or else an element, key,
// target, case or root, each of which is written as a struct of one field.
type Field struct {
	Step     string // its part of a path: ".Health", "[2]", or empty
	Offset   uintptr
	Node     *Node
	Presence Presence
	Align    bool
	Key      bool
	Embedded bool
	ID       FieldID // zero unless it is a struct's field, under its own tag
}

// A FieldID names a field as it is declared.
type FieldID struct {
	Struct reflect.Type
	Index  int
}

// A Node is the encoding of a value. Recursive types make cycles of nodes.
type Node struct {
	Kind Kind
	Type reflect.Type

	// Format is that of the code for coded kinds, and that of the length for
	// strings, slices and maps.
	Format  wire.Format
	Default *Default
	IsFlag  bool

	Number *quant.Number
	Range  [2]string // a number's min and max, if given, in canonical form

	Choices []string

	Rotation *quant.Rotation
	Parts    [4]Part // x, y, z, w

	MaxLen     uint64 // the lesser of maxlen and what Format can hold
	Terminated bool   // a cstring

	Fields  []*Field // a Struct's fields in this version
	Absent  []*Field // its fields in other versions
	Skipped bool     // it has state that is never sent
	Vector  bool     // its numbers take their tag from the field that holds it

	Len       int    // of an Array
	Elem, Key *Field // Key is for maps

	Cases      []Case // in this version, by rising code
	Translator *Translator

	reason string // why it is Missing
}

// A Default is the value that is not sent.
type Default struct {
	Raw, Code uint64 // for coded kinds
	Text      string
}

// A Part is one float of a rotation.
type Part struct{ Offset, Size uintptr }

// A Case is one member of a union.
type Case struct {
	Code     uint64
	Type     reflect.Type
	Indirect bool // Type is a pointer, and Field is its target
	Field    *Field
}

// A Translator is what is known of a user's translator.
type Translator struct {
	WireID  string
	MaxBits uint64 // Unbounded if not declared
	Hooks   any    // for the engine, which this package cannot name
}

// A CaseSpec is a union case as it was registered.
type CaseSpec struct {
	Code uint64
	Type reflect.Type
	Span Span
}

// A Span is the versions from Since up to, but not including, Until. An Until
// of zero is no end.
type Span struct{ Since, Until int }

// SetUntil ends s before version n. Zero would leave no version, so it is kept
// as a number that Check refuses.
func (s *Span) SetUntil(n int) { s.Until = cmp.Or(n, -1) }

// Check refuses a span that is empty or out of range.
func (s Span) Check() error {
	if s.Since < 0 || s.Until < 0 || max(s.Since, s.Until) >= Newest {
		return fmt.Errorf("since must be 0 or more, until 1 or more, and both below %d", Newest)
	}
	if s.Until != 0 && s.Since >= s.Until {
		return errors.New("since must be less than until; change one")
	}
	return nil
}

// Has reports whether version is in s.
func (s Span) Has(version int) bool {
	return version >= s.Since && (s.Until == 0 || version < s.Until)
}

// Rules is all that decides a schema besides its type and version.
type Rules struct {
	ParseTag    func(reflect.StructTag) (Tag, error)
	Tags        map[FieldID]reflect.StructTag // in place of the declared ones, to try them out
	Builtin     map[reflect.Type]Spec         // types that are written as if they had this tag
	Translators map[reflect.Type]*Translator
	Unions      map[reflect.Type][]CaseSpec
}

// Children returns the fields directly inside n, in wire order.
func (n *Node) Children() []*Field {
	switch n.Kind {
	case Struct:
		return n.Fields
	case Map:
		return []*Field{n.Key, n.Elem}
	case Array, Slice, Pointer:
		return []*Field{n.Elem}
	case Union:
		fields := make([]*Field, len(n.Cases))
		for i, c := range n.Cases {
			fields[i] = c.Field
		}
		return fields
	default:
		return nil
	}
}

// StepTo returns the step that leads from n to its child f in a path that is
// about the type, and so has no indexes.
func (n *Node) StepTo(f *Field) string {
	switch {
	case f == n.Key:
		return "[key]"
	case f == n.Elem && n.Kind != Pointer:
		return "[]"
	default:
		return f.Step
	}
}

// Reachable returns n and every node below it, each once, in wire order.
func (n *Node) Reachable() []*Node {
	var nodes []*Node
	seen := map[*Node]bool{}
	var visit func(*Node)
	visit = func(n *Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		nodes = append(nodes, n)
		for _, f := range n.Children() {
			visit(f.Node)
		}
	}
	visit(n)
	return nodes
}
