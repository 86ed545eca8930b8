package schema

import (
	"fmt"
	"maps"
	"slices"
)

// items names what the spec says of a value.
func (s *Spec) items() (names []string) {
	if s.Type != "" {
		names = append(names, s.Type)
	}
	t := Tag{Spec: *s}
	for _, o := range options {
		if o.Role != OfField && o.given(&t) {
			names = append(names, o.Name)
		}
	}
	return names
}

// beyond returns the first item of the spec that is not among allowed, or "" if there is
// none. So with no arguments, it returns "" exactly if the spec says nothing of the value.
func (s *Spec) beyond(allowed ...string) string {
	for _, name := range s.items() {
		// min and max are given together, so to allow the one is to allow the other.
		if !slices.Contains(allowed, name) && (name != "max" || !slices.Contains(allowed, "min")) {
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
	case name == "min" || name == "max":
		return Mendable(fmt.Errorf("min and max do not apply to %s; remove them", what), Removing("min", "max"))
	default:
		return Mendable(fmt.Errorf("%s does not apply to %s; remove it", name, what), Removing(name))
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
