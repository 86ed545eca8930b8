package pk

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/fatih/structtag"

	"github.com/pkwire/pk/internal/schema"
)

// This file is the grammar of tags, and the mistakes that can be seen without
// knowing the field. Package schema decides what a tag means for a type.

// parseTag parses the pk key of a field's tag.
func parseTag(tag reflect.StructTag) (schema.Tag, error) {
	items, err := tagItems(string(tag))
	if err != nil || len(items) == 0 || len(items) == 1 && strings.TrimSpace(items[0]) == "" {
		return schema.Tag{}, err
	}
	t := schema.Tag{Present: true}
	switch first := strings.ToLower(strings.TrimSpace(items[0])); {
	case first == "-" && len(items) == 1:
		return schema.Tag{Present: true, Skip: true}, nil
	case first == "-":
		return t, errors.New(`"-" skips the field, so nothing can follow it; remove one or the other`)
	case first == "" || slices.Contains(schema.TypeNames(), first):
		t.Spec.Type, items = first, items[1:]
	}
	seen := map[string]bool{}
	for _, item := range items {
		name, value, hasValue := strings.Cut(strings.TrimSpace(item), "=")
		name = strings.ToLower(strings.TrimSpace(name))
		if seen[name] {
			return t, fmt.Errorf("%s is given twice; remove one", name)
		}
		seen[name] = true
		if err := setOption(&t, name, value, hasValue); err != nil {
			return t, err
		}
	}
	return t, checkOptions(&t, seen)
}

// tagItems returns the comma-separated items under the key pk. It guards
// against every way in which structtag would let a pk tag pass unseen.
func tagItems(tag string) ([]string, error) {
	if !strings.Contains(tag, "pk:") {
		return nil, nil
	}
	const form = "write keys as `json:\"x\" pk:\"int16\"`, with spaces between them and none around the colon"
	tags, err := structtag.Parse(tag)
	if err != nil {
		return nil, fmt.Errorf("the tag is malformed (%w); %s", err, form)
	}
	var items []string
	for _, t := range tags.Tags() {
		switch {
		case t.Key == "pk" && items != nil:
			return nil, errors.New("there are two pk keys; merge them")
		case t.Key == "pk":
			items = append([]string{t.Name}, t.Options...)
		case strings.HasSuffix(t.Key, ",pk") || strings.HasSuffix(t.Key, ";pk"):
			return nil, fmt.Errorf("the key %q would hide the pk tag; %s", t.Key, form)
		}
	}
	return items, nil
}

// options returns where each option of t is kept: a *bool for one that takes
// no value, an *int for a version, and a *[]string for a list.
func options(t *schema.Tag) map[string]any {
	s := &t.Spec
	return map[string]any{
		"flag": &s.Flag, "omitzero": &t.OmitZero, "clamp": &s.Clamp, "wrap": &s.Wrap,
		"finite": &s.Finite, "be": &s.BigEndian, "align": &s.Align, "key": &t.Key,
		"since": &t.Span.Since, "until": &t.Span.Until,
		"default": &s.Default, "bits": &s.Bits, "min": &s.Min, "max": &s.Max, "step": &s.Step,
		"oneof": &s.OneOf, "len": &s.Len, "maxlen": &s.MaxLen,
	}
}

func setOption(t *schema.Tag, name, value string, hasValue bool) error {
	known := options(t)
	if _, isSwitch := known[name].(*bool); isSwitch && hasValue {
		return fmt.Errorf("%s takes no value; write just %[1]s", name)
	} else if known[name] != nil && !isSwitch && (!hasValue || value == "" && name != "default") {
		return fmt.Errorf("%s needs a value; write %[1]s=…", name)
	}
	switch option := known[name].(type) {
	case *bool:
		*option = true
	case *int:
		version, err := strconv.ParseInt(strings.TrimSpace(value), 10, 32)
		if err != nil {
			return fmt.Errorf("%s=%s is not a version; give a whole number", name, value)
		}
		*option = int(version)
	case *[]string:
		*option = strings.Split(value, "|")
	default:
		return unknownItem(name, slices.Sorted(maps.Keys(known)))
	}
	return nil
}

func checkOptions(t *schema.Tag, seen map[string]bool) error {
	s := &t.Spec
	for i, name := range s.Len {
		s.Len[i] = strings.ToLower(strings.TrimSpace(name))
		if !slices.Contains([]string{"uint8", "uint16", "uint32", "uvarint"}, s.Len[i]) {
			return fmt.Errorf("len=%s is not a length prefix; give uint8, uint16, uint32 or uvarint", name)
		}
	}
	switch {
	case seen["min"] != seen["max"]:
		return errors.New("min and max are given together; add the other")
	case seen["bits"] && seen["step"]:
		return errors.New("bits and step both set the resolution; keep one")
	case s.Clamp && s.Wrap:
		return errors.New("clamp and wrap both say what becomes of a value out of range; keep one")
	case len(s.OneOf) == 1:
		return errors.New("oneof needs two values or more; separate them with |")
	case seen["until"] && t.Span.Until == 0:
		return errors.New("until=0 leaves no version with the field; skip it with `pk:\"-\"`")
	}
	return t.Span.Check()
}

// unknownItem returns an error that names what was most likely meant.
func unknownItem(name string, known []string) error {
	types := schema.TypeNames()
	switch {
	case name == "":
		return errors.New("an item is empty; remove the stray comma")
	case slices.Contains(types, name):
		return fmt.Errorf("%s is a TYPE; give just one, first, and with no value", name)
	}
	best := map[string]string{"omitempty": "omitzero", "int": "varint", "uint": "uvarint", "float": "float32", "half": "float16"}[name]
	if best == "" && len(name) < 32 {
		least := len(name)/3 + 2
		for _, candidate := range slices.Concat(known, types) {
			if d := editDistance(name, candidate); d < least {
				best, least = candidate, d
			}
		}
	}
	if best != "" {
		return fmt.Errorf("unknown item %q; did you mean %q?", name, best)
	}
	return fmt.Errorf("unknown item %q; give a TYPE (%s) or an option (%s)", name, strings.Join(types, ", "), strings.Join(known, ", "))
}

// editDistance counts the bytes to add, drop or change to make b of a.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
