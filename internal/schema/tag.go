package schema

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// A Tag is a parsed pk tag.
type Tag struct {
	Present  bool // the field has a pk tag that is not empty
	Skip     bool
	OmitZero bool
	Key      bool
	Span     Span
	Spec     Spec
}

// A Spec is the part of a tag that passes through containers to the values
// inside. Numbers are still text, since their meaning depends on where they land.
type Spec struct {
	Type                                        string
	Flag, Clamp, Wrap, Finite, BigEndian, Align bool
	Default, Bits, Min, Max, Step               []string // one entry, or one per number
	OneOf, Len, MaxLen                          []string

	bigEndianUsed bool // by the length of a container on the way here
}

// items names what the spec says of a value.
func (s *Spec) items() []string {
	var names []string
	for _, item := range []struct {
		name string
		set  bool
	}{
		{s.Type, s.Type != ""}, {"flag", s.Flag}, {"default", s.Default != nil},
		{"bits", s.Bits != nil}, {"min", s.Min != nil}, {"step", s.Step != nil},
		{"oneof", s.OneOf != nil}, {"clamp", s.Clamp}, {"wrap", s.Wrap}, {"finite", s.Finite},
		{"len", s.Len != nil}, {"maxlen", s.MaxLen != nil}, {"be", s.BigEndian},
	} {
		if item.set {
			names = append(names, item.name)
		}
	}
	return names
}

// beyond returns the first item that is not among allowed, or "".
func (s *Spec) beyond(allowed ...string) string {
	for _, name := range s.items() {
		if !slices.Contains(allowed, name) {
			return name
		}
	}
	return ""
}

// allow refuses every item but those listed, as not applying to what.
func (s *Spec) allow(what string, allowed ...string) error {
	if s.bigEndianUsed {
		allowed = append(allowed, "be")
	}
	name := s.beyond(allowed...)
	switch {
	case name == "" && s.Align:
		return fmt.Errorf("align does not apply to %s; put it on a struct, or a container of structs", what)
	case name == "":
		return nil
	case name == "len" || name == "maxlen":
		return fmt.Errorf("%s has an entry that does not apply to %s; give at most one per slice, map or string", name, what)
	case name == "min":
		return fmt.Errorf("min and max do not apply to %s; remove them", what)
	default:
		return fmt.Errorf("%s does not apply to %s; remove it", name, what)
	}
}

// allowsZeroToOne reports whether s gives no range but 0 to 1.
func (s *Spec) allowsZeroToOne() bool {
	return s.Min == nil || isWord(s.Min[0], "0") && isWord(s.Max[0], "1")
}

// perNumber returns the options that may list one entry per number.
func (s *Spec) perNumber() map[string]*[]string {
	return map[string]*[]string{"default": &s.Default, "bits": &s.Bits, "min": &s.Min, "max": &s.Max, "step": &s.Step}
}

// checkLists refuses a list that has neither one entry nor count.
func (s *Spec) checkLists(count int) error {
	lists := s.perNumber()
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		if n := len(*lists[name]); n > 1 && n != count {
			return fmt.Errorf("%s lists %d entries for %d number(s); give one, or one per number", name, n, count)
		}
	}
	return nil
}

// share returns the spec for n of total numbers, from the first-th on.
func (s Spec) share(total, first, n int) Spec {
	for _, list := range s.perNumber() {
		if len(*list) == total {
			*list = (*list)[first : first+n]
		}
	}
	return s
}

// A family is the Go kinds that a TYPE applies to.
type family uint8

const (
	bools family = iota + 1
	integers
	floats
	texts
	rotations
)

// A wireType is a TYPE.
type wireType struct {
	family family
	format wire.Format
	signed bool
}

func fixed(f family, width uint, signed bool) wireType {
	return wireType{f, wire.Format{Layout: wire.Bytes, Width: width}, signed}
}

var wireTypes = map[string]wireType{
	"bool":       fixed(bools, 8, false),
	"byte":       fixed(integers, 8, false),
	"uint8":      fixed(integers, 8, false),
	"uint16":     fixed(integers, 16, false),
	"uint32":     fixed(integers, 32, false),
	"uint64":     fixed(integers, 64, false),
	"int8":       fixed(integers, 8, true),
	"int16":      fixed(integers, 16, true),
	"int32":      fixed(integers, 32, true),
	"int64":      fixed(integers, 64, true),
	"uvarint":    {integers, wire.Count, false},
	"varint":     {integers, wire.Format{Layout: wire.Varint, Width: 64}, true},
	"float16":    fixed(floats, 16, false),
	"float32":    fixed(floats, 32, false),
	"float64":    fixed(floats, 64, false),
	"varfloat16": {family: floats, format: wire.Format{Layout: wire.VarHalf, Width: 16}},
	"norm8":      {family: floats},
	"quat":       {family: rotations},
	"quat32":     {family: rotations, format: quant.NewRotation(10).Format()},
	"quat64":     {family: rotations, format: quant.NewRotation(20).Format()},
	"string":     {family: texts},
	"bytes":      {family: texts},
	"cstring":    {family: texts},
}

// TypeNames returns every TYPE, sorted.
func TypeNames() []string { return slices.Sorted(maps.Keys(wireTypes)) }

func (s *Spec) family() family { return wireTypes[s.Type].family }
