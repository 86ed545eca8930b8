package bind

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/migrate"
	"github.com/pkwire/pk/internal/plan"
)

// A Gap is a difference between two neighbouring versions that no migration bridges.
type Gap struct {
	Kind GapKind
	Name string       // of the field or case, such as "Purse.Small" or "Item.(Potion)"
	Path string       // from the message to a place where it is not bridged
	Type reflect.Type // the struct or union, which a migration would be registered for
}

// A GapKind says what a version has changed.
type GapKind uint8

// The kinds of gap.
const (
	RetiredField  GapKind = iota // it needs an Up
	RetiredCase                  // it needs an Up
	NewCase                      // it needs a Down
	UnfilledField                // it is retired, and the older version refuses its zero, so it needs a Down
)

// Gaps returns the gaps between b's version and the next. A migration of the next
// version bridges a gap if it is for the struct or union, or for anything that holds it.
func (b *Binding) Gaps() []Gap {
	finder := gapFinder{binding: b, next: b.Version + 1, seen: map[gapVisit]bool{}}
	finder.visit(finder.converting(gapVisit{t: b.Schema.Root.Type}, b.Schema.Root), b.Schema.Name())
	return finder.gaps
}

type gapFinder struct {
	binding *Binding
	next    int
	seen    map[gapVisit]bool
	gaps    []Gap
}

// A gapVisit is a type, with the migrations that have been met on the way to it.
type gapVisit struct {
	t              desc.Type
	hasUp, hasDown bool
}

func (finder *gapFinder) passing(at gapVisit, t reflect.Type) gapVisit {
	migrations := finder.binding.generation.Migrations
	at.hasUp = at.hasUp || migrations.Has(t, finder.next, migrate.Up)
	at.hasDown = at.hasDown || migrations.Has(t, finder.next, migrate.Down)
	return at
}

// converting is passing, for the types that are converted on the way to the type of f.
func (finder *gapFinder) converting(at gapVisit, f *desc.Field) gapVisit {
	for _, t := range finder.binding.Schema.Converted(f) {
		at = finder.passing(at, t)
	}
	return at
}

func (finder *gapFinder) visit(at gapVisit, path string) {
	if finder.seen[at] {
		return
	}
	finder.seen[at] = true
	schema := finder.binding.Schema
	goType := schema.GoType(at.t)
	at = finder.passing(at, goType)
	add := func(kind GapKind, step string) {
		name := cmp.Or(goType.Name(), path) + step
		finder.gaps = append(finder.gaps, Gap{Kind: kind, Name: name, Path: path + step, Type: goType})
	}

	union, isUnion := at.t.(*desc.Union)
	if isUnion {
		for _, c := range finder.binding.generation.Rules.Unions[goType] {
			switch {
			case c.Span.Since == finder.next && !at.hasDown:
				add(NewCase, caseStep(c.Type))
			case c.Span.Until == finder.next && !at.hasUp:
				add(RetiredCase, caseStep(c.Type))
			}
		}
	}
	for i, child := range desc.Children(at.t) {
		if child.Span.Until == finder.next {
			holdsData := !desc.Is[*desc.Const](child.Type) && !desc.Is[*desc.Padding](child.Type)
			if holdsData && !at.hasUp {
				add(RetiredField, child.Step)
			}
			if holdsData && !at.hasDown && finder.refusesZero(child) {
				add(UnfilledField, child.Step)
			}
			continue // what is inside it goes with it
		}
		inner := at
		inner.t = child.Type
		if isUnion {
			inner = finder.passing(inner, schema.CaseType(union, i))
		}
		finder.visit(finder.converting(inner, child), path+desc.StepTo(at.t, child))
	}
}

// refusesZero reports whether a field cannot be sent while it is zero, as a retired field is
// when nothing fills it. A field with a condition may never be sent, and a user's code is not tried.
func (finder *gapFinder) refusesZero(field *desc.Field) bool {
	b := finder.binding
	planned := b.Fields[slices.IndexFunc(b.Fields, func(f *plan.Field) bool { return f.Described() == field })]
	callsUser := b.Reaching(func(f *plan.Field) bool { return desc.Is[desc.Opaque](f.Type) })
	if field.If != nil || callsUser[planned.ID] {
		return false
	}
	e := b.NewEncoder(nil, nil)
	defer e.Release()
	return !e.AsOwnStruct(planned, planned.Node.New())
}

func caseStep(t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return ".(" + cmp.Or(t.Name(), t.String()) + ")"
}
