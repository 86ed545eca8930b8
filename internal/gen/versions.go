package gen

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pkwire/pk/internal/desc"
)

// This file is for a client that speaks several versions.
//
// The game sees one type for each Go type, with the members of all those versions. Each
// layout of a type has routines of its own, which give the members that the layout lacks
// their defaults. The version is tested once for each message, at its root: a reader or a
// writer carries the version, and the root picks the routine.

// HasVersions reports whether the client was given a range of versions.
func (m *Model) HasVersions() bool { return m.Oldest > 0 }

// speaksAny reports whether the client's range of versions meets span.
func (m *Model) speaksAny(span desc.Span) bool {
	return m.HasVersions() && span.Since <= m.Newest && (span.Until == 0 || span.Until > m.Oldest)
}

// speaksOutside reports whether the client's range has a version that span lacks.
func (m *Model) speaksOutside(span desc.Span) bool {
	isInEvery := span.Has(m.Oldest) && span.Has(m.Newest)
	return m.HasVersions() && !isInEvery
}

// AbsentFields returns the fields that the client's struct has, and the layout s lacks.
func (m *Model) AbsentFields(s *desc.Struct) []*desc.Field {
	return slices.DeleteFunc(slices.Clone(s.Absent), func(f *desc.Field) bool { return f.Blank() || !m.speaksAny(f.Span) })
}

// AbsentCases returns the cases that the client's union has, and the layout u lacks.
func (m *Model) AbsentCases(u *desc.Union) []desc.Case {
	return slices.DeleteFunc(slices.Clone(u.Absent), func(c desc.Case) bool { return !m.speaksAny(c.Span) })
}

// AllCases returns each case that the client's union has.
func (m *Model) AllCases(u *desc.Union) []desc.Case { return slices.Concat(u.Cases, m.AbsentCases(u)) }

// Parts returns the children of t, and then the absent fields or cases that the client has.
func (m *Model) Parts(t desc.Type) []*desc.Field {
	parts := slices.Clip(desc.Children(t))
	if s, ok := t.(*desc.Struct); ok {
		parts = append(parts, m.AbsentFields(s)...)
	}
	if union, ok := t.(*desc.Union); ok {
		for _, c := range m.AbsentCases(union) {
			parts = append(parts, c.Field)
		}
	}
	return parts
}

// Reachable returns t and each type that a client's value of t can hold.
func (m *Model) Reachable(t desc.Type) []desc.Type { return desc.ReachableBy(t, m.Parts) }

// A Variant is a message in the versions from Since up to the Since of the next variant.
type Variant struct {
	Since int
	Field *desc.Field // nil if the message does not exist in those versions
}

// Variants returns the layouts of a message, oldest first. f must have no tag that
// changes its type's encoding, as is so of a root and of a feed's state.
func (m *Model) Variants(f *desc.Field) []Variant {
	if !m.HasVersions() {
		return []Variant{{Field: f}}
	}
	var changes desc.Changes
	for _, t := range m.Reachable(f.Type) {
		for _, span := range spansOf(t) {
			changes = append(changes, span.Since, span.Until)
		}
	}
	slices.Sort(changes)
	starts := slices.Compact(changes).Layouts(m.Oldest, m.Newest)
	if len(starts) == 1 {
		return []Variant{{Since: m.Oldest, Field: f}}
	}

	variants := make([]Variant, len(starts))
	for i, version := range starts {
		variants[i].Since = version
		if message := m.Describe(f.Type, version); message != nil {
			field := *f
			field.Type = message.Root.Type
			// f has the same members, so this declares nothing new, and finds no new fault.
			m.visit(&field, "", "")
			variants[i].Field = &field
		}
	}
	return variants
}

// spansOf returns the span of each field or case of t, in any version.
func spansOf(t desc.Type) []desc.Span {
	var spans []desc.Span
	if union, ok := t.(*desc.Union); ok {
		for _, c := range slices.Concat(union.Cases, union.Absent) {
			spans = append(spans, c.Span)
		}
		return spans
	}
	for _, f := range desc.ChildrenInAnyVersion(t) {
		spans = append(spans, f.Span)
	}
	return spans
}

// A Branch is the code for the versions before Until that no earlier branch has.
// The last branch has all later versions too, and its Until is 0.
type Branch struct {
	Until int
	Code  string
}

// Branches returns the code of each variant. Neighbours that have the same code are joined.
func Branches(variants []Variant, code func(*desc.Field) string) []Branch {
	var branches []Branch
	for _, variant := range variants {
		branches = addBranch(branches, variant.Since, code(variant.Field))
	}
	return branches
}

func addBranch(branches []Branch, since int, code string) []Branch {
	if len(branches) > 0 {
		last := &branches[len(branches)-1]
		if last.Code == code {
			return branches
		}
		last.Until = since
	}
	return append(branches, Branch{Code: code})
}

// Choose returns the expression that gives the code of the branch that has a version.
// version is an expression too.
func Choose(version string, branches []Branch) string {
	if len(branches) == 1 {
		return branches[0].Code
	}
	return fmt.Sprintf("%s < %d ? %s : %s", version, branches[0].Until, branches[0].Code, Choose(version, branches[1:]))
}

// Fingerprints returns the fingerprint of a pipe in each version, with format for a
// fingerprint, and none where a version lacks the pipe. It returns nil if nothing changes.
func (m *Model) Fingerprints(pipe desc.Pipe, format, none string) []Branch {
	var branches []Branch
	for _, layout := range m.Layouts {
		code := none
		for _, other := range layout.Pipes {
			if other.Code == pipe.Code {
				code = fmt.Sprintf(format, other.Message.Fingerprint())
			}
		}
		branches = addBranch(branches, layout.Version, code)
	}
	if len(branches) < 2 {
		return nil
	}
	return branches
}

// VersionsOf returns the first and the last of the client's versions that have a pipe.
// The pipe's message may have no encoding in any other version.
func (m *Model) VersionsOf(pipe desc.Pipe) (first, last int) {
	last = m.Protocol.Version
	if pipe.Span.Until != 0 {
		last = min(last, pipe.Span.Until-1)
	}
	return max(m.Oldest, pipe.Span.Since), last
}

// addRetiredPipes gives the model's protocol each pipe that only older layouts have.
func (m *Model) addRetiredPipes() {
	if m.Layouts == nil {
		return
	}
	all := *m.Protocol
	all.Pipes = slices.Clone(all.Pipes)
	for _, layout := range slices.Backward(m.Layouts) {
		for _, pipe := range layout.Pipes {
			if !slices.ContainsFunc(all.Pipes, func(known desc.Pipe) bool { return known.Code == pipe.Code }) {
				all.Pipes = append(all.Pipes, pipe)
			}
		}
	}
	slices.SortFunc(all.Pipes, func(a, b desc.Pipe) int { return cmp.Compare(a.Code, b.Code) })
	m.Protocol = &all
}
