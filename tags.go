package pk

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/fatih/structtag"

	"github.com/pkwire/pk/internal/schema"
)

// This file is the grammar of tags, and the mistakes that can be seen without
// knowing the field. Package schema decides what a tag means for a type.

// parseTag parses the pk key of a field's tag.
func parseTag(tag reflect.StructTag) (schema.Tag, error) {
	items, err := tagItems(string(tag))
	if err == nil && items == nil {
		err = checkMistypedKey(string(tag))
	}
	if err != nil {
		return schema.Tag{}, err
	}
	return parseItems(items)
}

func parseItems(items []string) (schema.Tag, error) {
	t := schema.Tag{Given: items != nil}
	if len(items) == 0 || len(items) == 1 && strings.TrimSpace(items[0]) == "" {
		return t, nil
	}
	switch first := strings.ToLower(strings.TrimSpace(items[0])); {
	case first == "-" && len(items) == 1:
		t.Skip = true
		return t, nil
	case first == "-":
		return t, errors.New(`"-" skips the field, so nothing can follow it; remove one or the other`)
	case first == "":
		items = items[1:]
	case slices.Contains(schema.TypeNames(), first):
		t.Spec.Type, t.Items, items = first, []schema.Item{{Name: first, Text: items[0]}}, items[1:]
	}
	for _, item := range items {
		name, value, hasValue := strings.Cut(item, "=")
		if name = strings.ToLower(strings.TrimSpace(name)); name != "const" { // whose spaces are bytes of a format
			value = strings.TrimRightFunc(value, unicode.IsSpace)
		}
		option := schema.OptionNamed(name)
		switch {
		case option == nil:
			return t, unknownItem(name, schema.OptionNames())
		case t.Has(name):
			return t, fmt.Errorf("%s is given twice; remove one", name)
		}
		t.Items = append(t.Items, schema.Item{Name: name, Text: item})
		if err := option.Set(&t, value, hasValue); err != nil {
			return t, err
		}
	}
	return t, t.Check()
}

const keyForm = "write keys as `json:\"x\" pk:\"int16\"`, with spaces between them and none around the colon"

// tagItems returns the comma-separated items under the key pk. It guards
// against every way in which structtag would let a pk tag pass unseen.
func tagItems(tag string) ([]string, error) {
	if !strings.Contains(tag, "pk:") {
		return nil, nil
	}
	tags, err := structtag.Parse(tag)
	if err != nil {
		return nil, fmt.Errorf("the tag is malformed (%w); %s", err, keyForm)
	}
	var items []string
	for _, t := range tags.Tags() {
		switch {
		case t.Key == "pk" && items != nil:
			return nil, errors.New("there are two pk keys; merge them")
		case t.Key == "pk":
			items = append([]string{t.Name}, t.Options...)
		case strings.HasSuffix(t.Key, ",pk") || strings.HasSuffix(t.Key, ";pk"):
			return nil, fmt.Errorf("the key %q would hide the pk tag; %s", t.Key, keyForm)
		}
	}
	return items, nil
}

// tagKeys matches each key of a tag, what follows it and its quoted value, more
// loosely than Go does.
var tagKeys = regexp.MustCompile(`([^\s:=",;]*)([\s:=]*)"((?:[^"\\]|\\.)*)"`)

// checkMistypedKey is for a tag with no pk key. It refuses what was meant for
// one. A well-formed PK key whose value is no pk tag is another library's.
func checkMistypedKey(tag string) error {
	for _, match := range tagKeys.FindAllStringSubmatch(tag, -1) {
		key, separator, value := match[1], match[2], match[3]
		if !strings.EqualFold(key, "pk") {
			continue
		}
		if t, err := parseItems(strings.Split(value, ",")); separator != ":" || key == "pk" || err == nil && (t.Skip || t.Items != nil) {
			return fmt.Errorf("%s is not a pk key, so it has had no effect; write pk:%q or, to keep the bytes that were sent so far, "+
				"remove it (or add pk:\"\" beside another library's key)", match[0], value)
		}
	}
	return nil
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
