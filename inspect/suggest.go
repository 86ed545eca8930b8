package inspect

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/schema"
)

// Advice is the tags that make some samples smaller. Sizes are those of all the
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

	// Narrowing tags refuse values unlike those of the samples. Each replaces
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
	t := &trial[T]{samples: samples, settings: forSamples(opts), tags: map[schema.FieldID]reflect.StructTag{}}
	b, err := t.settings.Bind(reflect.TypeFor[T]())
	if err != nil {
		return nil, err
	}
	fields := editableFields(b.Schema)
	if _, err := traceSamples(b, samples, fields.observe); err != nil {
		return nil, err
	}
	t.settings.MaxBytes, t.settings.Limits.Depth = -1, b.Limits.Depth+1 // for the slice
	declared, err := t.encode(t.tags)
	if err != nil {
		return nil, err
	}
	t.declared, t.size = declared, len(t.buf)
	if t.meaning, err = t.meaningIn(declared); err != nil {
		return nil, err
	}

	advice := &Advice{Samples: len(samples), Bytes: t.size}
	advice.Safe = t.improve(fields.ordered, (*field).safeTags)
	advice.Narrowing = t.improve(fields.ordered, (*field).narrowingTags)
	return advice, nil
}

// A trial encodes samples with other tags than they were declared with.
type trial[T any] struct {
	samples  []T
	settings engine.Settings
	tags     map[schema.FieldID]reflect.StructTag // adopted so far
	size     int                                  // with those
	declared *engine.Binding                      // of []T, with the declared tags
	meaning  []byte                               // of the declared tags
	buf      []byte
}

// encode leaves the samples in t.buf.
func (t *trial[T]) encode(tags map[schema.FieldID]reflect.StructTag) (*engine.Binding, error) {
	settings, source := t.settings, t.settings.Source().Retagged(tags)
	settings.Source = func() engine.Source { return source }
	b, err := settings.Bind(reflect.TypeFor[[]T]())
	if err == nil {
		t.buf, err = b.Append(t.buf[:0], &t.samples)
	}
	return b, err
}

// meaningIn returns what b decodes t.buf to, in the declared encoding.
func (t *trial[T]) meaningIn(b *engine.Binding) ([]byte, error) {
	var decoded []T
	if err := b.Unmarshal(t.buf, &decoded); err != nil {
		return nil, err
	}
	return t.declared.Append(nil, &decoded)
}

// improve adopts the best of each field's candidates, and of equals the first.
// One that the type or the samples refuse is no candidate.
func (t *trial[T]) improve(fields []*field, candidates func(*field) []tag) (suggestions []Suggestion) {
	for _, f := range fields {
		var best Suggestion
		before := t.size
		for _, candidate := range candidates(f) {
			tags := maps.Clone(t.tags)
			tags[f.id] = f.structTag(candidate)
			b, err := t.encode(tags)
			size := len(t.buf)
			if err != nil || size >= t.size {
				continue
			}
			if meaning, err := t.meaningIn(b); err == nil && bytes.Equal(meaning, t.meaning) {
				t.tags, t.size = tags, size
				best = Suggestion{f.name(), candidate.String(), f.declaration(candidate), before - size}
			}
		}
		if best.Saved > 0 {
			suggestions = append(suggestions, best)
		}
	}
	slices.SortStableFunc(suggestions, func(a, b Suggestion) int { return cmp.Compare(b.Saved, a.Saved) })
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
