// Package schema turns a Go type and its tags into a description, and a table
// of where each described field lies in memory. It is the only package that
// decides what a tag means.
//
// Invariants: it touches no value. A type with a tag error has no Schema. Each
// type and field of a description is in the table, under the Go type that it
// was made from.
package schema

import (
	"reflect"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/fault"
)

// A Schema is one Go type in one protocol version.
type Schema struct {
	desc.Message
	Type reflect.Type

	// Unusable, if not nil, says which part of the type has no encoding.
	// Unlike a tag error, that can be mended by registering something.
	Unusable *fault.Fault

	// Doubt, if not nil, is the first thing that is allowed, but is probably a mistake.
	Doubt *fault.Fault

	// Endless, if not nil, says which field runs to the end of the input, so
	// that no message can follow one of this type.
	Endless *fault.Fault

	// MigratesAt lists, in rising order, the versions in which the type or a part of it has a migration.
	MigratesAt []int

	goTypes      map[desc.Type]reflect.Type
	offsets      map[*desc.Field]uintptr
	declarations map[*desc.Field]Declaration
	caseTypes    map[*desc.Field]reflect.Type
	converted    map[*desc.Field][]reflect.Type
	parts        map[*desc.Rotation][4]part
}

// A Declaration is a struct's field under its own tag.
type Declaration struct {
	ID  FieldID
	Tag Tag

	IsRetagged bool // the tag was registered, so an edit of the source would change nothing
}

// A FieldID names a field as it is declared.
type FieldID struct {
	Struct reflect.Type
	Index  int
}

// GoType returns the type that t describes.
func (s *Schema) GoType(t desc.Type) reflect.Type { return s.goTypes[t] }

// Offset returns where f lies in its struct, in bytes.
func (s *Schema) Offset(f *desc.Field) uintptr { return s.offsets[f] }

// Part returns where the i-th float of a rotation lies, and its size, in bytes.
func (s *Schema) Part(r *desc.Rotation, i int) (offset, size uintptr) {
	p := s.parts[r][i]
	return p.offset, p.size
}

// CaseType returns the type that a union holds in its i-th case.
func (s *Schema) CaseType(union *desc.Union, i int) reflect.Type {
	return s.caseTypes[union.Cases[i].Field]
}

// Declaration returns how f is declared. A field that takes its tag from elsewhere, as an
// element or a vector's number does, has no declaration.
func (s *Schema) Declaration(f *desc.Field) (Declaration, bool) {
	d, ok := s.declarations[f]
	return d, ok
}

// Rules is all that decides a schema besides its type and version.
type Rules struct {
	ParseTag    func(reflect.StructTag) (Tag, error)
	Retags      map[FieldID]reflect.StructTag // in place of the declared ones
	Tags        map[FieldID]reflect.StructTag // in place of either, to try them out
	Builtin     map[reflect.Type]Spec         // types that are written as if they had this tag
	Translators map[reflect.Type]*desc.Translator
	Conversions map[reflect.Type]reflect.Type // the stand-in of each type that has one
	Unions      map[reflect.Type][]CaseSpec
	Migrations  map[reflect.Type][]int // the versions of each type's migrations

	// Release is whose reading of tags to follow.
	Release Release
}

// A CaseSpec is a union case as it was registered.
type CaseSpec struct {
	Code uint64
	Type reflect.Type
	Span desc.Span
}
