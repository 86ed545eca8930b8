package pk

import (
	"cmp"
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
	if err != nil {
		return schema.Tag{}, err
	}
	if items == nil {
		return schema.Tag{Mistyped: findMistypedKey(string(tag))}, nil
	}
	parsed, err := parseItems(items)
	if err != nil {
		// A missing comma makes any other complaint misleading.
		return parsed, cmp.Or(findMissingComma(items), err)
	}
	return parsed, nil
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
		t.Spec.Type = first
		t.Items = []schema.Item{{Name: first, Text: items[0]}}
		items = items[1:]
	}
	for _, item := range items {
		name, value, hasValue := strings.Cut(item, "=")
		name = strings.ToLower(strings.TrimSpace(name))
		if name != "const" { // whose spaces are bytes of a format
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

// findMistypedKey is for a tag with no pk key. It returns what was meant for
// one, or nil. A well-formed PK key whose value is no pk tag is another library's.
func findMistypedKey(tag string) *schema.MistypedKey {
	for _, match := range tagKeys.FindAllStringSubmatch(tag, -1) {
		// Go takes stray punctuation and unusual spaces for part of the key.
		key := strings.TrimFunc(match[1], func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		separator, value := match[2], match[3]
		if !strings.EqualFold(key, "pk") {
			continue
		}
		meant, err := parseItems(strings.Split(value, ","))
		isPkTag := err == nil && (meant.Skip || meant.Items != nil)
		if isPkTag || separator != ":" || key == "pk" {
			return &schema.MistypedKey{Text: match[0], Value: value, Skips: err == nil && meant.Skip}
		}
	}
	return nil
}
