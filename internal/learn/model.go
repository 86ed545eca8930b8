// Package learn is the coding of learned patches: the model as it is sent, and how it turns a
// change of codes into bits and back. It knows nothing of Go's memory, or of how a model is
// trained. docs/formats/learned-worlds.md specifies it.
//
// A patch leads from a base to a new state, and may look at an older state. Its lead says
// which marks have changed. For each marked code, the model makes a guess at the change,
// and the patch has the miss, which is how far off that guess is.
//
// Invariants: the bits of a patch depend only on the model and on a [Step]. A [Model] never
// changes, and every index in it has been checked. All arithmetic is exact in a float64.
package learn

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"math/bits"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/parts"
	"github.com/pkwire/pk/internal/wire"
)

// The bounds of a model.
const (
	MaxSize   = 64_000 // bytes, so that it fits the smallest packet limit of a stream
	MaxLeads  = 256
	MaxTables = 6
	MaxShift  = 40
)

// A Spec is a model as it is sent.
type Spec struct {
	Leads Lengths `pk:"maxlen=128"`
	Forms []FormSpec
}

// A FormSpec is what a model knows of one form. With no rules, the form has no learned patches.
type FormSpec struct {
	Masks [][]byte `pk:"maxlen=252"` // the common masks, by rank
	Rules []Rule   `pk:"maxlen=512"` // by mark
}

// A Rule says how one code is sent.
type Rule struct {
	// The code's value, as an input, is (code XOR Flip) − Zero.
	Flip, Zero uint32 `pk:"uvarint"`

	// The guess is the input Guess, times Weight, over 2^Shift.
	Guess  Input
	Weight int16
	Shift  uint8

	// The miss is written with the table whose index is the number of Cuts that the
	// magnitude of the input Context reaches.
	Context Input
	Cuts    []uint32  `pk:"uvarint,maxlen=5"`
	Tables  []Lengths `pk:"maxlen=6"`
}

// An Input is a number that both ends know by the time that a code is read.
type Input struct {
	Kind InputKind
	Mark uint16 `pk:"uvarint"`
}

// An InputKind is a way to make an input of a mark's code.
type InputKind uint8

// The kinds of input.
const (
	One         InputKind = iota
	Span                  // the ticks since the base
	Value                 // in the base
	ValueBySpan           // as a velocity gives a position
	Trend                 // the change from the older state to the base, carried on over the span
	Miss                  // of an earlier code in the same patch
)

// Marshal returns the data of a model.
func (s *Spec) Marshal() ([]byte, error) { return registry.Marshal(s) }

// registry keeps a program's own translators out of a model's data.
var registry = pk.NewRegistry()

// ID returns the number by which packets name the model that has the given data.
func ID(data []byte) uint32 {
	hash := fnv.New32a()
	hash.Write(data)
	return hash.Sum32()
}

// A Model is a Spec that has been checked, and is ready for use.
type Model struct {
	ID    uint32
	leads prefixCode
	forms []*Form // nil for a form with no rules
}

// A Form codes the patches of one form.
type Form struct {
	model *Model
	marks []parts.Mark
	rules []rule
	masks [][]uint16     // the marks of each common mask, by rank
	ranks map[string]int // by mask
}

type rule struct {
	Rule
	width  uint
	tables []prefixCode
}

// Form returns the coder of a form, or nil if the form has no learned patches.
func (m *Model) Form(index int) *Form { return m.forms[index] }

// Compile checks the data of a model for a type with the given forms.
func Compile(data []byte, forms []*parts.Form) (*Model, error) {
	if len(data) > MaxSize {
		return nil, fmt.Errorf("%w: it has %d bytes, and a model has %d at most", pk.ErrLimit, len(data), MaxSize)
	}
	var spec Spec
	if err := registry.Unmarshal(data, &spec); err != nil {
		return nil, err
	}
	m := &Model{ID: ID(data), forms: make([]*Form, len(forms))}
	if err := m.compile(&spec, forms); err != nil {
		return nil, fmt.Errorf("%w: %w", pk.ErrInvalid, err)
	}
	return m, nil
}

func (m *Model) compile(spec *Spec, forms []*parts.Form) (err error) {
	if spec.Leads.Symbols() < int(FirstRank) {
		return fmt.Errorf("it has fewer than %d leads", FirstRank)
	}
	m.leads, err = newPrefixCode(spec.Leads)
	if err != nil {
		return fmt.Errorf("its leads: %w", err)
	}
	if len(spec.Forms) != len(forms) {
		return fmt.Errorf("it has %d forms, and the type has %d", len(spec.Forms), len(forms))
	}
	for i, form := range spec.Forms {
		if len(form.Rules) == 0 && len(form.Masks) == 0 {
			continue
		}
		f := &Form{model: m, marks: forms[i].Marks, ranks: map[string]int{}}
		if err := cmp.Or(f.addMasks(form.Masks), f.addRules(form.Rules)); err != nil {
			return fmt.Errorf("form %d: %w", i, err)
		}
		m.forms[i] = f
	}
	return nil
}

func (f *Form) addMasks(masks [][]byte) error {
	if len(masks) > len(f.model.leads.words)-int(FirstRank) {
		return errors.New("it has a mask with no lead")
	}
	for rank, mask := range masks {
		if len(mask) != MaskSize(len(f.marks)) {
			return fmt.Errorf("mask %d has the wrong length", rank)
		}
		var marked []uint16
		for i, b := range mask {
			marked = appendMarks(marked, 8*i, uint64(b))
		}
		if len(marked) > 0 && int(marked[len(marked)-1]) >= len(f.marks) {
			return fmt.Errorf("mask %d has a bit past the last mark", rank)
		}
		f.masks = append(f.masks, marked)
		f.ranks[string(mask)] = rank
	}
	return nil
}

// MaskSize returns the bytes of a mask for so many marks.
func MaskSize(marks int) int { return (marks + 7) / 8 }

// SetMarks sets the bit of each of marked in mask.
func SetMarks(mask []byte, marked []uint16) {
	for _, mark := range marked {
		mask[mark/8] |= 1 << (mark % 8)
	}
}

// appendMarks appends the marks of some bits of a mask, the lowest of which is mark first.
func appendMarks(marked []uint16, first int, mask uint64) []uint16 {
	for ; mask != 0; mask &= mask - 1 {
		marked = append(marked, uint16(first+bits.TrailingZeros64(mask)))
	}
	return marked
}

func (f *Form) addRules(rules []Rule) error {
	if len(rules) != len(f.marks) {
		return fmt.Errorf("it has %d rules for %d marks", len(rules), len(f.marks))
	}
	for mark, given := range rules {
		r := rule{Rule: given, width: f.marks[mark].Width}
		if err := r.compile(mark, len(rules)); err != nil {
			return fmt.Errorf("the rule of mark %d, %s: %w", mark, f.marks[mark].Part.Path, err)
		}
		f.rules = append(f.rules, r)
	}
	return nil
}

func (r *rule) compile(mark, marks int) error {
	tables := len(r.Cuts) + 1
	if r.width < MinMissWidth {
		tables = 0
	}
	switch {
	case uint64(max(r.Flip, r.Zero)) > wire.Mask(r.width):
		return errors.New("its flip or its zero is wider than its code")
	case !r.Guess.isKnownAt(mark, marks) || !r.Context.isKnownAt(mark, marks):
		return errors.New("it has an input that does not exist, or comes too late")
	case r.Shift > MaxShift:
		return fmt.Errorf("its shift is more than %d", MaxShift)
	case len(r.Tables) != tables:
		return fmt.Errorf("it has %d tables, and needs %d", len(r.Tables), tables)
	}
	for i, lengths := range r.Tables {
		if lengths.Symbols() != MissSymbols(r.width) {
			return fmt.Errorf("table %d has the wrong length", i)
		}
		table, err := newPrefixCode(lengths)
		if err != nil {
			return fmt.Errorf("table %d: %w", i, err)
		}
		r.tables = append(r.tables, table)
	}
	return nil
}

// isKnownAt reports whether the input exists by the time that the code of mark is read.
func (in Input) isKnownAt(mark, marks int) bool {
	if in.Kind == Miss {
		return int(in.Mark) < mark
	}
	return in.Kind < Miss && int(in.Mark) < marks
}
