package schema

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pkwire/pk/internal/desc"
)

// A Tag is a parsed pk tag.
type Tag struct {
	Items    []Item // as they were written, the TYPE included
	Given    bool   // the field has a pk key, though it may be empty
	Skip     bool
	OmitZero bool
	Key      bool
	Span     desc.Span

	If, Const, Pad, Layout *string // the text after the equals sign

	Spec Spec

	// Mistyped, if not nil, stands where the field has no pk key.
	Mistyped *MistypedKey
}

// A MistypedKey is a part of a field's tag that was meant to be a pk key, and is not one.
type MistypedKey struct {
	Text  string // as it was written
	Value string // between its quotes
	Skips bool   // it was meant to skip the field
}

// An Item is a TYPE or an option in a tag.
type Item struct {
	Name string // in lower case
	Text string // all of it, as written
}

// A Spec is the part of a tag that passes through containers to the values
// inside. Numbers are still text, since their meaning depends on where they land.
type Spec struct {
	Type                                                        string
	Flag, Clamp, Wrap, Finite, BigEndian, Align, Check, Literal bool
	Default, Bits, Min, Max, Step                               []string // one entry, or one per number
	OneOf, Len, MaxLen                                          []string
	Count, End                                                  *string

	bigEndianUsed bool              // by the length of a container on the way here
	layout        desc.StructLayout // of the struct that holds the value
	defaultName   string            // the option that Default came from, if that is not default
	longest       uint64            // the greatest length that the fields in Count can give
}

// A Role is what an option is about.
type Role uint8

// The roles.
const (
	OfField Role = iota // it says nothing of how a value is encoded
	OfCode              // it chooses or checks the code of a scalar
	OfValue             // it says something else of the value
)

// An Option is a row of the table of options. Exactly one of its four functions is set. That
// function returns where the option is kept in a Tag, and its type says what value the option takes.
type Option struct {
	Name string
	Role Role

	toggle  func(*Tag) *bool
	version func(*Tag) *int
	list    func(*Tag) *[]string
	text    func(*Tag) **string

	mayBeEmpty bool // name= is allowed
	mayBeBare  bool // name alone is allowed, and means an empty text
}

var options = []Option{
	{Name: "flag", Role: OfCode, toggle: func(t *Tag) *bool { return &t.Spec.Flag }},
	{Name: "default", Role: OfValue, list: func(t *Tag) *[]string { return &t.Spec.Default }, mayBeEmpty: true},
	{Name: "bits", Role: OfCode, list: func(t *Tag) *[]string { return &t.Spec.Bits }},
	{Name: "min", Role: OfCode, list: func(t *Tag) *[]string { return &t.Spec.Min }},
	{Name: "max", Role: OfCode, list: func(t *Tag) *[]string { return &t.Spec.Max }},
	{Name: "step", Role: OfCode, list: func(t *Tag) *[]string { return &t.Spec.Step }},
	{Name: "oneof", Role: OfCode, list: func(t *Tag) *[]string { return &t.Spec.OneOf }},
	{Name: "clamp", Role: OfCode, toggle: func(t *Tag) *bool { return &t.Spec.Clamp }},
	{Name: "wrap", Role: OfCode, toggle: func(t *Tag) *bool { return &t.Spec.Wrap }},
	{Name: "finite", Role: OfCode, toggle: func(t *Tag) *bool { return &t.Spec.Finite }},
	{Name: "check", Role: OfCode, toggle: func(t *Tag) *bool { return &t.Spec.Check }},
	{Name: "literal", Role: OfValue, toggle: func(t *Tag) *bool { return &t.Spec.Literal }},
	{Name: "len", Role: OfValue, list: func(t *Tag) *[]string { return &t.Spec.Len }},
	{Name: "maxlen", Role: OfValue, list: func(t *Tag) *[]string { return &t.Spec.MaxLen }},
	{Name: "count", Role: OfValue, text: func(t *Tag) **string { return &t.Spec.Count }},
	{Name: "end", Role: OfValue, text: func(t *Tag) **string { return &t.Spec.End }},
	{Name: "be", Role: OfCode, toggle: func(t *Tag) *bool { return &t.Spec.BigEndian }},
	{Name: "align", toggle: func(t *Tag) *bool { return &t.Spec.Align }},
	{Name: "omitzero", toggle: func(t *Tag) *bool { return &t.OmitZero }},
	{Name: "key", toggle: func(t *Tag) *bool { return &t.Key }},
	{Name: "since", version: func(t *Tag) *int { return &t.Span.Since }},
	{Name: "until", version: func(t *Tag) *int { return &t.Span.Until }},
	{Name: "if", text: func(t *Tag) **string { return &t.If }},
	{Name: "const", text: func(t *Tag) **string { return &t.Const }},
	{Name: "pad", text: func(t *Tag) **string { return &t.Pad }, mayBeBare: true},
	{Name: "layout", text: func(t *Tag) **string { return &t.Layout }},
}

// OptionNames returns the name of every option, sorted.
func OptionNames() (names []string) {
	for _, o := range options {
		names = append(names, o.Name)
	}
	slices.Sort(names)
	return names
}

// OptionNamed returns a row of the table, or nil.
func OptionNamed(name string) *Option {
	if i := slices.IndexFunc(options, func(o Option) bool { return o.Name == name }); i >= 0 {
		return &options[i]
	}
	return nil
}

// Set gives t the option. hasValue says whether an equals sign came before value.
func (o *Option) Set(t *Tag, value string, hasValue bool) error {
	switch {
	case o.toggle != nil && hasValue:
		return fmt.Errorf("%s takes no value; write just %[1]s", o.Name)
	case o.toggle != nil:
		*o.toggle(t) = true
	case !hasValue && !o.mayBeBare, hasValue && value == "" && !o.mayBeEmpty:
		return fmt.Errorf("%s needs a value; write %[1]s=…", o.Name)
	case o.version != nil:
		version, err := strconv.ParseInt(strings.TrimSpace(value), 10, 32)
		if err != nil {
			return fmt.Errorf("%s=%s is not a version; give a whole number", o.Name, value)
		}
		*o.version(t) = int(version)
	case o.list != nil:
		*o.list(t) = strings.Split(value, "|")
	default:
		*o.text(t) = &value
	}
	return nil
}

func (o *Option) given(t *Tag) bool {
	switch {
	case o.toggle != nil:
		return *o.toggle(t)
	case o.list != nil:
		return *o.list(t) != nil
	case o.text != nil:
		return *o.text(t) != nil
	default:
		return false
	}
}

// Has reports whether the tag has an item of one of the given names.
func (t *Tag) Has(names ...string) bool {
	return slices.ContainsFunc(t.Items, func(item Item) bool { return slices.Contains(names, item.Name) })
}

// Check returns the mistakes that can be seen without knowing the field.
func (t *Tag) Check() error {
	s := &t.Spec
	for i, name := range s.Len {
		s.Len[i] = strings.ToLower(strings.TrimSpace(name))
		if _, ok := prefixes[s.Len[i]]; !ok {
			return fmt.Errorf("len=%s is not a length prefix; give uint8, uint16, uint32 or uvarint", name)
		}
	}
	switch {
	case t.Has("min") != t.Has("max"):
		return errors.New("min and max are given together; add the other")
	case s.Bits != nil && s.Step != nil:
		return errors.New("bits and step both set the resolution; keep one")
	case s.Clamp && s.Wrap:
		return errors.New("clamp and wrap both say what becomes of a value out of range; keep one")
	case s.Count != nil && s.End != nil:
		return errors.New("count and end both say where the value ends; keep one")
	case len(s.OneOf) == 1:
		return errors.New("oneof needs two values or more; separate them with |")
	case t.Key && t.If != nil:
		return errors.New("a key must always be sent; remove key, or if")
	case t.Has("until") && t.Span.Until == 0:
		return errors.New("until=0 leaves no version with the field; skip it with `pk:\"-\"`")
	}
	return t.Span.Check()
}
