package schema

import (
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/pkwire/pk/internal/desc"
)

// This file is for a tool that checks source code. Build stops at the first
// mistake in a type, and such a tool wants them all.

// A SourceType stands for a type that has been read from source code, and so does
// not exist at run time. Package reflect cannot make a type with a name or with
// methods, or one that holds itself, so a SourceType implements reflect.Type itself.
// It must never be passed to a function of that package, other than VisibleFields.
type SourceType interface {
	reflect.Type

	// PointerImplements is reflect.PointerTo(t).Implements, for an interface made of those in package encoding.
	PointerImplements(methods reflect.Type) bool

	// Declares reports whether the type has a method of its own with the given name, and not a promoted one.
	Declares(name string) bool
}

// A Finding is a mistake in a tag, or something that Strict refuses.
type Finding struct {
	// Fields leads from the checked type down to the field that is at fault.
	// It is empty if the fault is the checked type's own.
	Fields []FieldID

	Err     error // with no word of the place
	IsDoubt bool  // only Strict refuses it
}

// A locatedError is an error with the place that it has been traced to.
type locatedError struct {
	error
	place *place
	cause error // the same error, with no word of the place
}

func (e locatedError) Unwrap() error { return e.error }

// fields returns the fields from the root down to p, which may be nil.
func (p *place) fields() (fields []FieldID) {
	for ; p != nil; p = p.outer {
		if p.id.Struct != nil {
			fields = append(fields, p.id)
		}
	}
	slices.Reverse(fields)
	return fields
}

// Findings returns the first mistake of each field in t, at any depth, and then every doubt.
// A part of t that has no encoding is no finding, since registering something may mend that.
//
// The fields in rules.Tags count as having had their tags taken away.
func Findings(t reflect.Type, rules Rules) (findings []Finding) {
	mended := map[FieldID]reflect.StructTag{}
	maps.Copy(mended, rules.Tags)
	rules.Tags = mended
	for {
		b := newBuilder(t, desc.Newest, &rules)
		root, err := b.describeRoot(t)
		if err == nil {
			return slices.Concat(findings, b.misplacedRests(root), b.doubts)
		}
		var located locatedError
		if !errors.As(asTagError(err).Err, &located) {
			return append(findings, Finding{Err: err})
		}
		mistake := Finding{Fields: located.place.fields(), Err: located.cause}
		if len(mistake.Fields) == 0 {
			return append(findings, mistake)
		}

		// The field loses its tag, so that the next round gets past it. It is still
		// sent, since a later field may name it. Only if that is not enough is it skipped.
		field := mistake.Fields[len(mistake.Fields)-1]
		if _, failedBefore := mended[field]; failedBefore {
			mended[field] = `pk:"-"`
			continue
		}
		// To take a tag away may break a run of bit fields, which is no mistake of the user's.
		if !errors.Is(mistake.Err, errUnfinishedRun) || !hasFieldOf(mended, field.Struct) {
			findings = append(findings, mistake)
		}
		mended[field] = `pk:""`
	}
}

// misplacedRests returns a finding for each count=rest that something follows.
func (b *builder) misplacedRests(root *desc.Field) (findings []Finding) {
	eachRest(root, func(way []*desc.Field, _ string, isLast bool) {
		if isLast {
			return
		}
		finding := Finding{Err: errMisplacedRest}
		for _, f := range way {
			if declared, ok := b.declarations[f]; ok {
				finding.Fields = append(finding.Fields, declared.ID)
			}
		}
		findings = append(findings, finding)
	})
	return findings
}

func hasFieldOf(tags map[FieldID]reflect.StructTag, t reflect.Type) bool {
	for field := range tags {
		if field.Struct == t {
			return true
		}
	}
	return false
}
