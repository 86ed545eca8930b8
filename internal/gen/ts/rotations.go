package ts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
)

// rotation returns the PkRotation that codes r.
func (p *printer) rotation(r *desc.Rotation) string {
	return p.constants.Name("const ", "rotation", fmt.Sprintf(" = /* @__PURE__ */ new PkRotation(%d)", r.Bits))
}

// rotationCode returns the PkRotation of r, once it has coded x.
func (p *printer) rotationCode(r *desc.Rotation, x string) string {
	components := gen.Join(gen.Components(r), func(c gen.Component) string { return asGo(c.Number, p.walker.Component(c, x)) })
	return p.rotation(r) + ".code(" + components + ")"
}

// rotationOf returns a value of r whose x, y, z and w are the given numbers.
func (p *printer) rotationOf(r *desc.Rotation, components [4]string) string {
	var build func(t desc.Type, path string) string
	build = func(t desc.Type, path string) string {
		if array, ok := t.(*desc.Array); ok {
			elements := make([]string, array.Len)
			for i := range elements {
				elements[i] = build(array.Elem.Type, fmt.Sprintf("%s[%d]", path, i))
			}
			return "[" + strings.Join(elements, ", ") + "]"
		}
		if s, ok := t.(*desc.Struct); ok {
			return p.compose(s, func(f *desc.Field) string { return build(f.Type, path+f.Step) })
		}
		component := components[slices.Index(r.Parts[:], path)]
		isExact := component == "0" || component == "1"
		if desc.NumberOf(t).Go.Size == 4 && !isExact {
			return "Math.fround(" + component + ")"
		}
		return component
	}
	return build(r.Shape, "")
}
