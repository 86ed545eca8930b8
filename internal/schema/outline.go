package schema

import "slices"

// An Outline is a field with all that is inside it, as a tree.
type Outline struct {
	*Field
	Step     string // as StepTo gives it
	Children []*Outline

	// Up, if not zero, says that the field holds what the one so many levels
	// above it does. It then has no children.
	Up int
}

// Outline unfolds the type as far as its recursion allows.
func (s *Schema) Outline() *Outline { return unfold(s.Root, s.Name(), nil) }

func unfold(f *Field, step string, above []*Node) *Outline {
	o := &Outline{Field: f, Step: step}
	if i := slices.Index(above, f.Node); i >= 0 {
		o.Up = len(above) - i
		return o
	}
	for _, child := range f.Node.Children() {
		o.Children = append(o.Children, unfold(child, f.Node.StepTo(child), append(above, f.Node)))
	}
	return o
}
