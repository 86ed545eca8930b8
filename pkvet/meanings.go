package pkvet

import (
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"slices"

	"github.com/pkwire/pk/internal/schema"
)

// This file is the mistakes that depend on a field's type. Package schema finds them.

// A subject is a type to check as a whole message.
type subject struct {
	standIn reflect.Type

	// Exactly one of these is set.
	declared *types.Struct // a struct that is checked because it has tags
	use      ast.Node      // the place where the type is given to pk
}

func (c *checker) checkMeanings(structs []declaredStruct, messages []message) {
	subjects := c.taggedSubjects(structs)
	for _, m := range messages {
		if !mentions(m.whole, isTypeParameter) {
			subjects = append(subjects, subject{standIn: c.standIns.of(m.whole), use: m.use})
		}
	}

	// All mistakes come before any doubt, since a field keeps only its first report.
	for _, s := range subjects {
		for _, mistake := range c.mistakes(s.standIn) {
			c.reportFinding(s, mistake)
		}
	}
	if !*strict {
		return
	}
	for _, s := range subjects {
		for _, finding := range schema.Findings(s.standIn, c.standIns.asRegistered) {
			if finding.IsDoubt {
				c.reportFinding(s, finding)
			}
		}
	}
}

// taggedSubjects returns the structs that have a pk tag. It leaves out those that take a
// plain layout from the struct that holds them, since they are checked with that struct.
func (c *checker) taggedSubjects(structs []declaredStruct) (subjects []subject) {
	inPlainLayout := map[reflect.Type]bool{}
	for _, s := range structs {
		if !hasPkTag(s.fields) {
			continue
		}
		standIn := c.standIns.of(s.whole)
		subjects = append(subjects, subject{standIn: standIn, declared: s.fields})
		if hasLayout(standIn) {
			markParts(standIn, inPlainLayout)
		}
	}
	return slices.DeleteFunc(subjects, func(s subject) bool { return inPlainLayout[s.standIn] && !hasLayout(s.standIn) })
}

func hasPkTag(s *types.Struct) bool {
	for i := range s.NumFields() {
		if tag, err := pkRules().ParseTag(reflect.StructTag(s.Tag(i))); err != nil || tag.Given {
			return true
		}
	}
	return false
}

// hasLayout reports whether the struct t states a plain layout.
func hasLayout(t reflect.Type) bool {
	tag, _ := pkRules().ParseTag(t.Field(0).Tag)
	return tag.Layout != nil
}

// markParts marks t, and every type that is sent as a part of it.
func markParts(t reflect.Type, marked map[reflect.Type]bool) {
	if marked[t] {
		return
	}
	marked[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Array, reflect.Slice, reflect.Map:
		markParts(t.Elem(), marked)
	case reflect.Struct:
		for i := range t.NumField() {
			field := t.Field(i)
			if (field.IsExported() || field.Anonymous) && field.Tag.Get("pk") != "-" {
				markParts(field.Type, marked)
			}
		}
	}
}

// mistakes returns the mistakes in t that no translator or conversion could mend.
func (c *checker) mistakes(t reflect.Type) []schema.Finding {
	findings := schema.Findings(t, c.standIns.asRegistered)
	findings = slices.DeleteFunc(findings, func(f schema.Finding) bool { return f.IsDoubt })
	if len(findings) == 0 {
		return nil
	}
	withTranslators := schema.Findings(t, c.standIns.allTranslated)
	return slices.DeleteFunc(findings, func(f schema.Finding) bool {
		remains := func(other schema.Finding) bool { return !other.IsDoubt && slices.Equal(f.Fields, other.Fields) }
		return !slices.ContainsFunc(withTranslators, remains)
	})
}

// reportFinding reports a finding at the innermost field on its path that this package declares.
// If that is not the field at fault, the message gives the rest of the path.
func (c *checker) reportFinding(s subject, finding schema.Finding) {
	if len(finding.Fields) > 0 && c.standIns.isUnknown(finding.Fields[len(finding.Fields)-1]) {
		return
	}
	path := ""
	for depth, id := range slices.Backward(finding.Fields) {
		field := sourceField(id)
		if depth == 0 && s.declared != nil {
			field = s.declared.Field(id.Index) // two structs with no name may be one type
		}
		if syntax := c.syntax[field]; syntax != nil {
			c.reportField(syntax, inPath(path, finding.Err))
			return
		}
		path = "." + id.Struct.Field(id.Index).Name + path
	}

	// A doubt about a whole struct depends on how it is sent, so it is reported only where it is used.
	if s.use != nil {
		c.report(s.use, inPath(path, finding.Err).Error(), nil)
	}
}

// inPath adds a path to an error. The result offers no fixes, since those are for another tag.
func inPath(path string, err error) error {
	if path == "" {
		return err
	}
	return fmt.Errorf("in its field %s: %s", path[1:], err.Error())
}
