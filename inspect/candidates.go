package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/schema"
)

// This file proposes tags, and does not judge them: a trial finds out whether
// each is allowed on its field, and what it saves.

// A tag is the items of a pk tag.
type tag []schema.Item

func (t tag) String() string {
	texts := make([]string, len(t))
	for i, item := range t {
		texts[i] = item.Text
	}
	return strings.Join(texts, ",")
}

// tagWith returns the tag of one item, with a value if one is given.
func tagWith(name string, value ...any) tag {
	if value == nil {
		return tag{{Name: name, Text: name}}
	}
	return tag{{Name: name, Text: name + "=" + fmt.Sprint(value...)}}
}

func (t tag) without(names ...string) tag {
	return slices.DeleteFunc(slices.Clone(t), func(item schema.Item) bool { return slices.Contains(names, item.Name) })
}

func (t tag) has(names ...string) bool { return len(t.without(names...)) < len(t) }

func (t tag) with(more tag) tag { return slices.Concat(t, more) }

// uncoded returns the field's tag without what chooses a scalar's encoding.
func (f *field) uncoded() tag {
	return slices.DeleteFunc(slices.Clone(f.own), func(item schema.Item) bool {
		option := schema.OptionNamed(item.Name)
		return option == nil || option.Role == schema.OfCode
	})
}

const noFamily = ^quant.Family(0)

func familyOf(t desc.Type) quant.Family {
	if n, ok := t.(*desc.Number); ok {
		return n.Go.Family
	}
	return noFamily
}

func (f *field) family() quant.Family {
	if f.mixed {
		return noFamily
	}
	return familyOf(f.scalar)
}

func (f *field) safeTags() []tag {
	own := f.own
	if own.has("omitzero") && own.has("min", "oneof") {
		return nil // omitzero may be all that allows a zero
	}
	tags := []tag{own}
	if !own.has("bits", "min", "oneof", "flag", "clamp", "step") { // these options also refuse or change values, so they must stay
		switch f.family() {
		case quant.Signed:
			tags = append(tags, tagWith("varint").with(f.uncoded()))
		case quant.Unsigned:
			tags = append(tags, tagWith("uvarint").with(f.uncoded()))
		case quant.Bool:
			tags = append(tags, f.uncoded().with(tagWith("flag")))
		case quant.Float:
		}
	}
	return f.withHeaderBits(tags)
}

// maxChoices is the longest oneof that is suggested.
const maxChoices = 16

// narrowingTags returns the more generous tags first, since the first tag wins a tie.
func (f *field) narrowingTags() (tags []tag) {
	if family := f.family(); family == quant.Signed || family == quant.Unsigned {
		for _, items := range integerRanges(f.counts, family == quant.Signed) {
			tags = append(tags, items.with(f.uncoded()))
		}
	}
	if len(f.counts) <= maxChoices {
		if values := f.values(); len(values) == len(f.counts) {
			slices.SortFunc(values, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
			tags = append(tags, tagWith("oneof", strings.Join(values, "|")).with(f.uncoded()))
		}
	}
	return f.withHeaderBits(tags)
}

func integerRanges(literals map[string]int, signed bool) (tags []tag) {
	var values []*big.Int
	for literal := range literals {
		if v, ok := new(big.Int).SetString(literal, 10); ok {
			values = append(values, v)
		}
	}
	if len(values) == 0 {
		return nil
	}
	lo := slices.MinFunc(values, (*big.Int).Cmp)
	hi := slices.MaxFunc(values, (*big.Int).Cmp)
	switch width := max(hi.BitLen(), 1); {
	case !signed:
		tags = []tag{tagWith("bits", width)}
	case lo.Sign() >= 0:
		tags = []tag{tagWith("uvarint"), tagWith("min", 0).with(tagWith("max", uint64(1)<<width-1))}
	default:
		tags = []tag{tagWith("bits", 1+max(width, new(big.Int).Not(lo).BitLen()))}
	}
	return append(tags, tagWith("min", lo).with(tagWith("max", hi)))
}

// withHeaderBits returns each tag as it is, and with each way to leave a value out.
func (f *field) withHeaderBits(tags []tag) (all []tag) {
	values := f.values()
	for _, t := range tags {
		bare := t.without("default", "omitzero")
		all = append(all, t, bare)
		if len(values) > 0 {
			all = append(all, bare.with(tagWith("default", values[0])))
		}
		all = append(all, bare.with(tagWith("omitzero")))
	}
	// A field that is not sent at all decodes to its default.
	if own := f.own; own.has("since", "until", "if") {
		all = slices.DeleteFunc(all, func(t tag) bool { return defaultOf(t) != defaultOf(own) })
	}
	return all
}

// fitsInTag reports whether text is short, and can stand in a tag with no escape.
func fitsInTag(text string) bool {
	const longest = 40
	isPlain := text == strings.TrimSpace(printable(text))
	return len(text) <= longest && isPlain && !strings.ContainsAny(text, ",|`\"\\")
}

func defaultOf(t tag) string {
	if i := slices.IndexFunc(t, func(item schema.Item) bool { return item.Name == "default" }); i >= 0 {
		return t[i].Text
	}
	return ""
}

// values returns the sampled values that a tag can spell, the commonest first.
func (f *field) values() (values []string) {
	literals := slices.SortedFunc(maps.Keys(f.counts), func(a, b string) int { return cmp.Or(f.counts[b]-f.counts[a], cmp.Compare(a, b)) })
	for _, literal := range literals {
		switch f.scalar.(type) {
		case *desc.Number:
			values = append(values, literal)
		case *desc.Rotation:
			return []string{"identity"}
		case *desc.String, *desc.Choice:
			text, err := strconv.Unquote(literal)
			if err == nil && fitsInTag(text) {
				values = append(values, text)
			}
		case *desc.Time, *desc.SteppedTime, *desc.Const, *desc.Padding, desc.Opaque, desc.Composite:
		}
	}
	return values
}
