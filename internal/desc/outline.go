package desc

// An Outline is a field with all that is inside it, as a tree.
type Outline struct {
	*Field
	Step     string // as StepTo gives it
	Children []*Outline

	// Same, if not nil, is an earlier field of the same type, which may be one
	// above this one. It alone has the children.
	Same *Outline
}

// maxRepeated is the most fields that are unfolded again where their type comes
// again. Without a limit, a few types that hold each other unfold to millions.
const maxRepeated = 16

// Outline unfolds the message, and keeps the tree in proportion to the source text of its types.
func (m *Message) Outline() *Outline {
	u := unfolder{last: map[Type]*Outline{}, small: map[Type]bool{}}
	return u.unfold(m.Root, m.Name())
}

type unfolder struct {
	last   map[Type]*Outline // that was unfolded
	small  map[Type]bool     // it has been unfolded, and may be again
	fields int               // so far
}

func (u *unfolder) unfold(f *Field, step string) *Outline {
	o := &Outline{Field: f, Step: step}
	u.fields++
	if last := u.last[f.Type]; last != nil && !u.small[f.Type] {
		o.Same = last
		return o
	}
	u.last[f.Type] = o
	u.small[f.Type] = false
	before := u.fields
	for _, child := range Children(f.Type) {
		o.Children = append(o.Children, u.unfold(child, StepTo(f.Type, child)))
	}
	u.small[f.Type] = u.fields-before <= maxRepeated
	return o
}
