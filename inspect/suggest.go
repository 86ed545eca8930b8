package inspect

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pkwire/pk"
)

// Advice is the tags that make some samples smaller. Sizes are for all the
// samples in one slice, where every bit counts; a sample that is sent alone is
// rounded up to whole bytes.
//
// Every suggestion changes the bytes, so in a protocol that has shipped it
// needs a new field, with since and until.
type Advice struct {
	Samples int
	Bytes   int // with the tags as they are

	// Safe tags accept every value that the field accepts now.
	Safe []Suggestion

	// Narrowing tags refuse values that are unlike the samples. Each replaces
	// the field's safe tag, and its saving comes on top of all the safe ones.
	Narrowing []Suggestion
}

// A Suggestion is a new tag for one field.
type Suggestion struct {
	Field       string // such as "Tile.Light"
	Tag         string // the value of the pk key
	Declaration string // the field's line, ready to paste
	Saved       int    // bytes; the savings of several suggestions add up
}

// Suggest tries tags on the fields of T, and of the structs inside it, by
// encoding the samples with each. It suggests none that changes what a sample
// decodes to, so never one that rounds a float.
func Suggest[T any](samples []T, opts ...pk.Option) (*Advice, error) {
	if len(samples) == 0 {
		return nil, errNoSamples
	}
	settings := forSamples(opts)
	b, err := bindingOf[T](settings)
	if err != nil {
		return nil, err
	}
	fields := editableFields(b.Schema)
	if _, err := traceSamples(b, samples, fields.observe); err != nil {
		return nil, err
	}
	for i := range samples {
		fields.gather(b.Schema.Root, reflect.ValueOf(&samples[i]).Elem())
	}
	settings.MaxBytes = -1
	settings.Limits.Depth = b.Limits.Depth + 1 // for the slice
	t, err := newTrial(reflect.ValueOf(&samples), settings, retagging{})
	if err != nil {
		return nil, err
	}
	advice := &Advice{Samples: len(samples), Bytes: t.bytes()}
	advice.Safe = t.improve(fields.ordered, (*field).safeTags)
	advice.Narrowing = t.improve(fields.ordered, (*field).narrowingTags)
	return advice, nil
}

// improve adopts the best tag for each field. It judges each on the field's own
// values, and then confirms them together on the whole samples.
func (t *trial) improve(fields []*field, candidates func(*field) []tag) []Suggestion {
	var choices []choice
	var undo []func()
	for _, f := range fields {
		switch c, alone := t.chooseAlone(f, candidates(f)); {
		case !alone || f.samples == nil && len(f.counts) > 0:
			choices = append(choices, choice{field: f})
		case c.bits >= 8:
			// The fields that hold this one are judged with it in place.
			choices = append(choices, c)
			undo = append(undo, retag(t.tags, retagging{f.id: f.structTag(c.tag)}))
		}
	}
	for _, takeBack := range undo {
		takeBack()
	}
	suggestions := t.confirm(choices, candidates)
	slices.SortStableFunc(suggestions, func(a, b Suggestion) int { return cmp.Compare(b.Saved, a.Saved) })
	return suggestions
}

// confirm adopts choices if together they save what they did apart. Otherwise,
// as where align rounds a saving away, it halves them, down to one field whose
// candidates are tried on the whole samples.
func (t *trial) confirm(choices []choice, candidates func(*field) []tag) (suggestions []Suggestion) {
	before := t.bytes()
	suggest := func(c choice, size int) {
		if size < before {
			suggestions = append(suggestions, Suggestion{c.field.name(), c.tag.String(), c.field.declaration(c.tag), before - size})
		}
		before = size
	}
	changes, start, expected := retagging{}, t.bits, t.bits
	for _, c := range choices {
		changes[c.field.id] = c.field.structTag(c.tag)
		expected -= c.bits
	}
	undecided := slices.ContainsFunc(choices, func(c choice) bool { return c.bits == 0 })
	switch half := len(choices) / 2; {
	case len(choices) == 0:
	case !undecided && t.adopt(changes, func(bits int) bool { return bits == expected }):
		for _, c := range choices {
			start -= c.bits
			suggest(c, (start+7)/8)
		}
	case half > 0:
		return append(t.confirm(choices[:half], candidates), t.confirm(choices[half:], candidates)...)
	default:
		f := choices[0].field
		best := t.choose(f, f.id, candidates(f), 8)
		suggest(best, t.bytes())
	}
	return suggestions
}

// String returns the suggestions as Go source, with their savings in comments.
func (a *Advice) String() string {
	var out strings.Builder
	size := a.Bytes
	each := func(bytes int) float64 { return float64(bytes) / float64(a.Samples) }
	fmt.Fprintf(&out, "// %d samples take %d bytes, %.2f each.\n", a.Samples, size, each(size))
	section := func(heading string, suggestions []Suggestion) {
		if len(suggestions) == 0 {
			return
		}
		var t table
		for _, s := range suggestions {
			t.add("%s\t// %s saves %d bytes", s.Declaration, s.Field, s.Saved)
			size -= s.Saved
		}
		fmt.Fprintf(&out, "\n// %s\n%s// With them: %d bytes, %.2f each.\n", heading, &t, size, each(size))
	}
	section("These accept every value.", a.Safe)
	section("WARNING: these refuse values that are unlike the samples. Widen them to what the game allows.", a.Narrowing)
	if size == a.Bytes {
		out.WriteString("// No tag was found that saves a byte.\n")
	}
	return out.String()
}
