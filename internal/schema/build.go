package schema

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/wire"
)

// maxPassing bounds the containers that one tag passes through. Only a type
// that holds nothing but itself, such as type L []L, gets that far.
const maxPassing = 64

// Build describes t in the given version. It fails on tag errors alone; see
// Schema.Unusable for the rest.
func Build(t reflect.Type, version int, rules *Rules) (*Schema, *fault.Fault) {
	b := &builder{Rules: rules, version: version, untagged: map[reflect.Type]*Node{}}
	root, err := b.field(t, Spec{})
	if err != nil {
		return nil, asTagError(err).In(t.Name())
	}
	slices.Sort(b.versions)
	s := &Schema{Type: t, Root: root, Versions: slices.Compact(b.versions)}
	if f := findUnusable(root.Node, map[*Node]bool{}); f != nil {
		s.Unusable = f.In(s.Name())
	}
	return s, nil
}

type builder struct {
	*Rules
	version  int
	versions []int
	untagged map[reflect.Type]*Node // entered before they are complete, which closes cycles
	passing  int
}

// A tagError is an error that has been traced to its tag.
type tagError struct{ *fault.Fault }

func (e tagError) Error() string { return e.Err.Error() }

func asTagError(err error) *fault.Fault {
	var traced tagError
	if errors.As(err, &traced) {
		return traced.Fault
	}
	return fault.Typef("%w", err)
}

// field describes a place that holds a t.
func (b *builder) field(t reflect.Type, s Spec) (*Field, error) {
	f := &Field{}
	if t.Kind() == reflect.Struct {
		f.Align, s.Align = s.Align, false
	}
	n, err := b.node(t, s)
	if err != nil {
		return nil, err
	}
	f.Node = n
	switch {
	case n.IsFlag:
		f.Presence = Flag
	case n.Kind == Pointer:
		f.Presence = NotNil
	case n.Default != nil:
		f.Presence = NotDefault
	}
	return f, nil
}

// node picks the encoding of a t: by its tag, its translator, or its kind.
func (b *builder) node(t reflect.Type, s Spec) (*Node, error) {
	if s.bigEndianUsed && s.beyond("be") == "" && !b.endsInNumbers(t) {
		s.BigEndian = false
	}
	tagged := s.beyond() != ""
	n := &Node{Type: t}
	if !tagged && !s.Align {
		if known := b.untagged[t]; known != nil {
			return known, nil
		}
		b.untagged[t] = n
	}
	if translator := b.Translators[t]; translator != nil {
		if !tagged {
			n.Kind, n.Translator = Translated, translator
			return n, s.allow(t.String() + ", which has a translator")
		}
		if onlyChecks(t, s) {
			return nil, fmt.Errorf("%s has a translator, which a check alone would bypass; check in the translator, or add a TYPE", t)
		}
	}
	if builtin, ok := b.Builtin[t]; ok && !tagged {
		s = builtin
	}
	return n, b.byKind(n, s)
}

func (b *builder) byKind(n *Node, s Spec) error {
	t := n.Type
	if s.family() == rotations && !passesRotation(t) {
		return buildRotation(n, s)
	}
	if goType, ok := goTypeOf(t); ok {
		return buildNumber(n, goType, s)
	}
	switch t.Kind() {
	case reflect.String:
		return buildString(n, s)
	case reflect.Slice:
		if b.isBytes(t, s) {
			return buildString(n, s)
		}
		return b.container(n, Slice, s)
	case reflect.Map:
		return b.container(n, Map, s)
	case reflect.Pointer:
		return b.container(n, Pointer, s)
	case reflect.Array:
		return b.array(n, s)
	case reflect.Struct:
		if t == reflect.TypeFor[time.Time]() {
			n.Kind = Time
			return s.allow("a time.Time")
		}
		if s.beyond() != "" {
			return b.vector(n, s)
		}
		return b.structure(n)
	case reflect.Interface:
		if err := s.allow("an interface"); err != nil {
			return err
		}
		return b.union(n)
	default:
		n.miss("%s has no encoding; register a translator for it, or skip the field with `pk:\"-\"`", t)
		return s.allow(t.String())
	}
}

func (n *Node) miss(format string, args ...any) {
	n.Kind, n.reason = Missing, fmt.Sprintf(format, args...)
}

// isBytes reports whether the slice type t is written as a string is.
func (b *builder) isBytes(t reflect.Type, s Spec) bool {
	if t.Elem().Kind() != reflect.Uint8 {
		return false
	}
	return s.family() == texts || b.Translators[t.Elem()] == nil && s.beyond("len", "maxlen", "be") == ""
}

func (b *builder) container(n *Node, kind Kind, s Spec) (err error) {
	n.Kind = kind
	if kind == Slice || kind == Map {
		if err := takeLength(n, &s); err != nil {
			return err
		}
	}
	if kind == Map {
		if n.Key, err = b.field(n.Type.Key(), Spec{}); err != nil {
			return err
		}
	}
	if s.beyond() != "" || s.Align {
		if b.passing++; b.passing > maxPassing {
			return fmt.Errorf("%s holds no value for the tag to apply to; remove it", n.Type)
		}
		defer func() { b.passing-- }()
	}
	n.Elem, err = b.field(n.Type.Elem(), s)
	return err
}

// takeLength gives n the first entries of len and maxlen.
func takeLength(n *Node, s *Spec) error {
	n.Format = wire.Count
	if name, ok := shift(&s.Len); ok {
		n.Format = wireTypes[name].format
	}
	if n.Format.Layout == wire.Bytes && s.BigEndian {
		n.Format.BigEndian, s.bigEndianUsed = n.Format.Width > 8, true
	}
	n.MaxLen = wire.Mask(n.Format.Width)
	if text, ok := shift(&s.MaxLen); ok {
		limit, err := parseInteger("maxlen", text)
		if err != nil {
			return err
		}
		if !limit.IsUint64() {
			return fmt.Errorf("maxlen=%s is not a length; give a whole number, 0 or more", text)
		}
		n.MaxLen = min(n.MaxLen, limit.Uint64())
	}
	return nil
}

// shift removes the first entry of a list, and leaves nil if it was the last.
func shift(list *[]string) (first string, ok bool) {
	if *list == nil {
		return "", false
	}
	if first, *list = (*list)[0], (*list)[1:]; len(*list) == 0 {
		*list = nil
	}
	return first, true
}

func (b *builder) union(n *Node) error {
	specs, ok := b.Unions[n.Type]
	if !ok {
		n.miss("the interface %s has no cases; register them with pk.RegisterUnion", n.Type)
		return nil
	}
	n.Kind, n.Format = Union, wire.Count
	for _, spec := range specs {
		c := Case{Code: spec.Code, Type: spec.Type}
		c.Indirect = c.Type.Kind() == reflect.Pointer && b.Translators[c.Type] == nil
		t := c.Type
		if c.Indirect {
			t = t.Elem()
		}
		step := ".(" + cmp.Or(t.Name(), t.String()) + ")"
		var err error
		if c.Field, err = b.field(t, Spec{}); err != nil {
			return tagError{asTagError(err).In(step)}
		}
		c.Field.Step = step
		if b.exists(spec.Span) {
			n.Cases = append(n.Cases, c)
		}
	}
	slices.SortFunc(n.Cases, func(a, b Case) int { return cmp.Compare(a.Code, b.Code) })
	return nil
}

// exists notes the versions that span mentions, and reports whether the one
// being built is in it.
func (b *builder) exists(span Span) bool {
	for _, version := range []int{span.Since, span.Until} {
		if version > 0 {
			b.versions = append(b.versions, version)
		}
	}
	return span.Has(b.version)
}

// innermost follows t through containers, and stops early where stop says so.
func innermost(t reflect.Type, stop func(reflect.Type) bool) reflect.Type {
	containers := []reflect.Kind{reflect.Pointer, reflect.Array, reflect.Slice, reflect.Map}
	for i := 0; i < maxPassing && !stop(t) && slices.Contains(containers, t.Kind()); i++ {
		t = t.Elem()
	}
	return t
}

// endsInNumbers reports whether a tag on t would reach numbers that have no
// translator in the way.
func (b *builder) endsInNumbers(t reflect.Type) bool {
	translated := func(t reflect.Type) bool { return b.Translators[t] != nil }
	t = innermost(t, translated)
	return !translated(t) && countNumbers(t) > 0
}

// onlyChecks reports whether s would leave the bytes of a t as they are.
func onlyChecks(t reflect.Type, s Spec) bool {
	if s.Min != nil {
		t = innermost(t, func(reflect.Type) bool { return false })
		if !allFloats(t) {
			return false
		}
	}
	return s.beyond("finite", "maxlen", "clamp", "min") == ""
}
