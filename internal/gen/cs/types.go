package cs

import (
	"slices"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
)

// This file says which type of C# holds each type of Go.

const bytesType = "global::System.ArraySegment<byte>"

func (p *printer) typeOf(t desc.Type) string {
	switch t := t.(type) {
	case *desc.Number:
		if p.Decl(t) == nil {
			return primitive(t)
		}
	case *desc.Choice, *desc.String, *desc.Marshaled:
		if gen.IsBytes(t) {
			return bytesType
		}
		return "string"
	case *desc.Rotation:
		return p.typeOf(t.Shape)
	case *desc.Time, *desc.SteppedTime:
		return "PkTime"
	case *desc.Const:
		return p.typeOf(gen.ConstType(t))
	case *desc.Struct:
		if inner := gen.Unwrap(t); inner != nil {
			return p.typeOf(inner.Type)
		}
		if t.IsArray {
			return p.typeOf(t.Fields[0].Type) + "[]"
		}
	case *desc.Array:
		return p.typeOf(t.Elem.Type) + "[]"
	case *desc.Slice:
		return generic("List", p.typeOf(t.Elem.Type))
	case *desc.Map:
		return generic("Dictionary", p.entryTypes(t))
	case *desc.Pointer:
		return p.targetType(t) + "?"
	case *desc.Union:
		return p.nameOf(p.Decl(t)) + "?"
	case *desc.Translated, *desc.Padding:
	}
	return p.nameOf(p.Decl(t))
}

// entryTypes returns the type arguments for the entries of a map.
func (p *printer) entryTypes(t *desc.Map) string {
	return p.typeOf(t.Key.Type) + ", " + p.typeOf(t.Elem.Type)
}

// targetType returns the type of a pointer that is not nil.
func (p *printer) targetType(t *desc.Pointer) string {
	if gen.IsNilable(t.Elem.Type) {
		return "PkBox<" + p.typeOf(t.Elem.Type) + ">"
	}
	return p.typeOf(t.Elem.Type)
}

// unboxed returns what x, a pointer that is not nil, points to.
func unboxed(t *desc.Pointer, x string) string {
	if gen.IsNilable(t.Elem.Type) {
		return x + ".Value"
	}
	return x
}

// findKeys notes the structs within the keys of maps. They must compare by value.
func (p *printer) findKeys() {
	for _, root := range p.All {
		for _, t := range p.Reachable(root.Type) {
			if m, ok := t.(*desc.Map); ok {
				for _, part := range p.Reachable(m.Key.Type) {
					p.isInKey[p.Decl(part)] = true
				}
			}
		}
	}
}

// isValueType reports whether t is a struct in C# too, and not a class.
func (p *printer) isValueType(t desc.Type) bool {
	decl := p.Decl(t)
	return decl != nil && desc.Is[*desc.Struct](t) && (decl.Builtin || p.isInKey[decl])
}

// isDeclaredStruct reports whether t is a Go struct for which the file declares a type.
func (p *printer) isDeclaredStruct(t desc.Type) bool {
	decl := p.Decl(t)
	return decl != nil && desc.Is[*desc.Struct](t) && !decl.Builtin
}

// rootOf returns the message of a struct, or nil if the struct cannot be sent by itself.
func (p *printer) rootOf(decl *gen.Decl) *gen.Root {
	if i := slices.IndexFunc(p.Roots, func(root gen.Root) bool { return p.Decl(root.Field.Type) == decl }); i >= 0 {
		return &p.Roots[i]
	}
	return nil
}
