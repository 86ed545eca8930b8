// Package parts divides an entity's type into what a learned patch can change. It reads
// only a description, so that Go and every generated client divide a type alike.
// docs/formats/learned-worlds.md has the rules.
//
// A [Form] is one shape that an entity can have. It is a tree of [Part] values, and a flat
// list of [Mark] values, each of which is one bit of a patch's mask. A mark is a code, which
// is a number of at most 32 bits, or else stands for a field's ordinary patch.
//
// Invariants: types with the same fingerprint have the same marks. The marks of a part
// and of all the parts inside it are consecutive, in wire order.
package parts

import (
	"strconv"

	"github.com/pkwire/pk/internal/desc"
)

const (
	// MaxMarks bounds the marks of a form, and its parts.
	MaxMarks = 512

	// MaxWidth is the width of the widest code. A wider number is two codes.
	MaxWidth = 32

	// maxElements is the length of the longest array whose elements are parts.
	maxElements = 64

	// maxIndirections is how many pointers and unions may lie above a part.
	maxIndirections = 3
)

// A Form is an entity that is no union, or one case of an entity that is.
type Form struct {
	Root  *Part
	Marks []Mark
}

// A Part is a field at a fixed place in a form.
type Part struct {
	Field *desc.Field
	Path  string // from the entity, such as ".At.X"

	// The marks from First up to End are the part's own, and then those of Inner.
	First, End int

	// HasPatch reports that mark First stands for the field's ordinary patch.
	HasPatch bool

	// Codes is how many codes the part has. They follow the mark of the patch, if there is one.
	Codes int

	// Inner has a part for each field of a struct, element of an array or case of a union,
	// or for the target of a pointer. It is nil if the part is not opened.
	Inner []*Part
}

// FirstCode returns the index of the mark of the part's first code.
func (p *Part) FirstCode() int {
	if p.HasPatch {
		return p.First + 1
	}
	return p.First
}

// A Mark is one bit of a mask.
type Mark struct {
	Part *Part

	// The code is Width bits of the field's own code, from bit Shift on. A Width of 0
	// stands for the field's ordinary patch.
	Width, Shift uint
}

// Forms returns the forms of an entity: one for each case if it is a union, and else one.
func Forms(entity *desc.Field) []*Form {
	roots := []*desc.Field{entity}
	if desc.Is[*desc.Union](entity.Type) {
		roots = desc.Children(entity.Type)
	}
	forms := make([]*Form, len(roots))
	for i, root := range roots {
		d := divider{room: MaxMarks - weight(root)}
		part := d.divide(root, root.Step, 0)
		forms[i] = &Form{Root: part, Marks: d.marks}
	}
	return forms
}

// A divider makes one form.
type divider struct {
	marks []Mark
	room  int // the weight that may still be added
}

func (d *divider) divide(f *desc.Field, path string, indirections int) *Part {
	p := &Part{Field: f, Path: path, First: len(d.marks)}
	widths := codeWidths(f.Type)
	inner, isOpened := d.open(f.Type, indirections)
	isConstant := desc.Is[*desc.Const](f.Type) || desc.Is[*desc.Padding](f.Type)
	p.HasPatch = !isConstant && (isOptional(f) || widths == nil && !isOpened)
	if p.HasPatch {
		d.marks = append(d.marks, Mark{Part: p})
	}

	p.Codes = len(widths)
	shift := uint(0)
	for _, width := range widths {
		d.marks = append(d.marks, Mark{Part: p, Width: width, Shift: shift})
		shift += width
	}

	if isIndirect(f.Type) {
		indirections++
	}
	for i, child := range inner {
		step := child.Step
		if desc.Is[*desc.Array](f.Type) {
			step = "[" + strconv.Itoa(i) + "]"
		}
		p.Inner = append(p.Inner, d.divide(child, path+step, indirections))
	}
	p.End = len(d.marks)
	return p
}

// open returns the fields inside t and makes room for them, if they are to be parts.
func (d *divider) open(t desc.Type, indirections int) (inner []*desc.Field, ok bool) {
	switch array, isArray := t.(*desc.Array); {
	case isArray && array.Len <= maxElements:
		for range array.Len {
			inner = append(inner, array.Elem)
		}
	case desc.Is[*desc.Struct](t), isIndirect(t) && indirections < maxIndirections:
		inner = desc.Children(t)
	default:
		return nil, false
	}
	needed := 0
	for _, f := range inner {
		needed += weight(f)
	}
	if needed > d.room {
		return nil, false
	}
	d.room -= needed
	return inner, true
}

// weight returns the most marks that f can have of its own, and 1 at least.
func weight(f *desc.Field) int {
	marks := len(codeWidths(f.Type))
	if marks == 0 || isOptional(f) {
		marks++
	}
	return marks
}

func isIndirect(t desc.Type) bool { return desc.Is[*desc.Pointer](t) || desc.Is[*desc.Union](t) }

// isOptional reports whether what is inside f may be in one state and not in the next.
func isOptional(f *desc.Field) bool { return f.Presence == desc.NotZero || isIndirect(f.Type) }

// codeWidths returns the widths of the codes of t, lowest bits first, or nil if it has none.
func codeWidths(t desc.Type) []uint {
	var width uint
	if rotation, ok := t.(*desc.Rotation); ok {
		return []uint{2, rotation.Bits, rotation.Bits, rotation.Bits}
	} else if number, ok := t.(*desc.Number); ok {
		width = number.DeltaWidth()
	} else if choice, ok := t.(*desc.Choice); ok {
		width = choice.Format.Width
	}
	switch {
	case width == 0:
		return nil
	case width > MaxWidth:
		return []uint{MaxWidth, width - MaxWidth}
	default:
		return []uint{width}
	}
}
