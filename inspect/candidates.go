package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/schema"
)

// This file proposes tags, and does not judge them: a trial finds out whether
// each is allowed on its field, and what it saves.

// A tag is the items of a pk tag.
type tag []string

func (t tag) String() string { return strings.Join(t, ",") }

func nameOf(item string) string {
	name, _, _ := strings.Cut(item, "=")
	return strings.ToLower(strings.TrimSpace(name))
}

func (t tag) without(names ...string) tag {
	return slices.DeleteFunc(slices.Clone(t), func(item string) bool { return slices.Contains(names, nameOf(item)) })
}

func (t tag) has(names ...string) bool { return len(t.without(names...)) < len(t) }

func (t tag) with(items ...string) tag { return slices.Concat(t, items) }

func (f *field) tag() tag { return tag(strings.Split(f.declared().Tag.Get("pk"), ",")).without("") }

// uncoded returns the field's tag without what chooses a scalar's encoding.
func (f *field) uncoded() tag {
	return f.tag().without(append(schema.TypeNames(), "bits", "min", "max", "step", "oneof", "be", "flag", "clamp", "wrap", "finite")...)
}

const noFamily = ^quant.Family(0)

func familyOf(n *schema.Node) quant.Family {
	if n == nil || n.Kind != schema.Number {
		return noFamily
	}
	return n.Number.Go.Family
}

func (f *field) family() quant.Family {
	if f.mixed {
		return noFamily
	}
	return familyOf(f.node)
}

func (f *field) safeTags() []tag {
	own := f.tag()
	if own.has("omitzero") && own.has("min", "oneof") {
		return nil // omitzero may be all that allows a zero
	}
	tags := []tag{own}
	if !own.has("bits", "min", "oneof", "flag", "clamp") { // those are checks too, which must stay
		switch f.family() {
		case quant.Signed:
			tags = append(tags, tag{"varint"}.with(f.uncoded()...))
		case quant.Unsigned:
			tags = append(tags, tag{"uvarint"}.with(f.uncoded()...))
		case quant.Bool:
			tags = append(tags, f.uncoded().with("flag"))
		}
	}
	return f.withHeaderBits(tags)
}

// maxChoices is the longest oneof that is suggested.
const maxChoices = 16

// narrowingTags gives the more generous first, since those win a tie.
func (f *field) narrowingTags() (tags []tag) {
	if family := f.family(); family == quant.Signed || family == quant.Unsigned {
		for _, items := range integerRanges(f.counts, family == quant.Signed) {
			tags = append(tags, items.with(f.uncoded()...))
		}
	}
	if len(f.counts) <= maxChoices {
		if values := f.values(); len(values) == len(f.counts) {
			slices.SortFunc(values, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
			tags = append(tags, tag{"oneof=" + strings.Join(values, "|")}.with(f.uncoded()...))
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
	lo, hi := slices.MinFunc(values, (*big.Int).Cmp), slices.MaxFunc(values, (*big.Int).Cmp)
	switch width := max(hi.BitLen(), 1); {
	case !signed:
		tags = []tag{{fmt.Sprint("bits=", width)}}
	case lo.Sign() >= 0:
		tags = []tag{{"uvarint"}, {"min=0", fmt.Sprint("max=", uint64(1)<<width-1)}}
	default:
		tags = []tag{{fmt.Sprint("bits=", 1+max(width, new(big.Int).Not(lo).BitLen()))}}
	}
	return append(tags, tag{fmt.Sprint("min=", lo), fmt.Sprint("max=", hi)})
}

// withHeaderBits returns each tag as it is, and with each way to leave a value out.
func (f *field) withHeaderBits(tags []tag) (all []tag) {
	values := f.values()
	for _, t := range tags {
		bare := t.without("default", "omitzero")
		if all = append(all, t, bare); len(values) > 0 {
			all = append(all, bare.with("default="+values[0]))
		}
		all = append(all, bare.with("omitzero"))
	}
	// Other versions decode to the default of a field that they lack.
	if own := f.tag(); own.has("since", "until") {
		all = slices.DeleteFunc(all, func(t tag) bool { return defaultOf(t) != defaultOf(own) })
	}
	return all
}

func defaultOf(t tag) string {
	if i := slices.IndexFunc(t, func(item string) bool { return nameOf(item) == "default" }); i >= 0 {
		return t[i]
	}
	return ""
}

// values returns those that a tag can spell, the commonest first.
func (f *field) values() (values []string) {
	literals := slices.SortedFunc(maps.Keys(f.counts), func(a, b string) int { return cmp.Or(f.counts[b]-f.counts[a], cmp.Compare(a, b)) })
	for _, literal := range literals {
		switch f.node.Kind {
		case schema.Number:
			values = append(values, literal)
		case schema.Rotation:
			return []string{"identity"}
		case schema.String, schema.Choice:
			text, err := strconv.Unquote(literal)
			if err == nil && len(text) <= 40 && text == strings.TrimSpace(printable(text)) && !strings.ContainsAny(text, ",|`\"\\") {
				values = append(values, text)
			}
		}
	}
	return values
}
