package cs

import (
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
)

// This file is how generated code reuses objects. When a value shrinks, it retires the
// objects that it no longer needs, and it takes them back when it grows. Objects that can
// stand in for each other have the same kind, which is a PkKind.

// holdsObjects reports whether a value of t has memory that can be changed, and so be reused.
func (p *printer) holdsObjects(t desc.Type) bool {
	return gen.IsNilable(t) || !p.defaultIsZero(t) && p.typeOf(t) != "string"
}

// kind returns the constant under which spare values of a type are kept. fresh makes another value.
func (p *printer) kind(typeName, fresh string) string {
	return p.constant("PkKind<"+typeName+">", "Kind", "new(() => "+fresh+")")
}

func (p *printer) kindOf(t desc.Type) string { return p.kind(p.typeOf(t), p.fresh(t)) }

// obtain returns a value to decode into. That is a spare value, if a new one would be garbage.
func (p *printer) obtain(t desc.Type) string {
	if p.holdsObjects(t) {
		return "r.Reuse(" + p.kindOf(t) + ")"
	}
	return p.fresh(t)
}

// elementKind returns the kind of a list's elements, or null if they are not worth keeping.
func (p *printer) elementKind(t *desc.Slice) string {
	if p.holdsObjects(t.Elem.Type) {
		return p.kindOf(t.Elem.Type)
	}
	return "null"
}

func (p *printer) entryKind(t *desc.Map) string {
	return p.kind(generic("KeyValuePair", p.entryTypes(t)), "new("+p.fresh(t.Key.Type)+", "+p.fresh(t.Elem.Type)+")")
}

// targetKind returns the kind of what a pointer points to, or "" if that is not worth keeping.
func (p *printer) targetKind(t *desc.Pointer) string {
	switch {
	case gen.IsNilable(t.Elem.Type):
		return p.kind(p.targetType(t), "new(null)")
	case p.holdsObjects(t.Elem.Type):
		return p.kindOf(t.Elem.Type)
	default:
		return ""
	}
}

// obtainTarget returns something for a nil pointer to point to.
func (p *printer) obtainTarget(t *desc.Pointer) string {
	if kind := p.targetKind(t); kind != "" {
		return "r.Reuse(" + kind + ")"
	}
	return p.fresh(t.Elem.Type)
}

func (p *printer) caseKind(t *desc.Union, f *desc.Field) string {
	return p.kind(p.caseName(t, f), "new()")
}
