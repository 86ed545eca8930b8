package schema

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/wire"
)

// structure describes a struct by the tags of its own fields.
func (b *builder) structure(n *Node) error {
	t := n.Type
	n.Kind = Struct
	passing := b.passing
	b.passing = 0
	defer func() { b.passing = passing }()

	for i := range t.NumField() {
		sf := t.Field(i)
		if err := b.structField(n, sf); err != nil {
			if !errors.As(err, new(tagError)) {
				err = fmt.Errorf("field %s of %s, tagged `%s`: %w", sf.Name, cmp.Or(t.Name(), "a struct"), sf.Tag, err)
			}
			return tagError{asTagError(err).In("." + sf.Name)}
		}
	}
	if n.Kind == Missing || len(n.Fields)+len(n.Absent) > 0 {
		return nil
	}
	if methods := reflect.PointerTo(t); methods.Implements(reflect.TypeFor[encoding.BinaryMarshaler]()) &&
		methods.Implements(reflect.TypeFor[encoding.BinaryUnmarshaler]()) {
		n.Kind, n.Format, n.MaxLen = Binary, wire.Count, Unbounded
	} else if t.Size() > 0 && !exports(t) {
		n.miss("the state of %s is all unexported; register a translator for it, or skip the field with `pk:\"-\"`", t)
	}
	return nil
}

// structField adds sf to n, unless it is skipped.
func (b *builder) structField(n *Node, sf reflect.StructField) error {
	id := FieldID{n.Type, sf.Index[0]}
	if other, ok := b.Tags[id]; ok {
		sf.Tag = other
	}
	tag, err := b.ParseTag(sf.Tag)
	if err != nil {
		return err
	}
	if tag.Skip || !b.visible(sf) {
		n.Skipped = n.Skipped || sf.Type.Size() > 0
		switch {
		case tag.Skip:
		case sf.Anonymous && sf.Type.Kind() == reflect.Pointer && sf.Type.Elem().Kind() == reflect.Struct:
			n.miss("%s embeds a pointer to the unexported %s; embed it by value, export it, or skip it with `pk:\"-\"`", n.Type, sf.Type.Elem())
		case tag.Present:
			return errors.New("an unexported field is never sent; export it, or remove the tag")
		}
		return nil
	}

	f, err := b.field(sf.Type, tag.Spec)
	if err != nil {
		return err
	}
	f.Step, f.Offset, f.Key, f.Embedded, f.ID = "."+sf.Name, sf.Offset, tag.Key, sf.Anonymous, id
	if tag.OmitZero && f.Presence == NotDefault {
		return errors.New("omitzero and default both name the value that is not sent; keep one")
	}
	if tag.OmitZero && f.Presence == Always {
		f.Presence = NotZero
	}
	if f.Key && b.Translators[sf.Type] == nil && f.Node.Kind != String && !identifies(f.Node) {
		return errors.New("a key cannot hold floats, pointers, slices, maps or interfaces; use an integer or a string")
	}
	if !b.exists(tag.Span) {
		n.Absent = append(n.Absent, f)
		return nil
	}
	if f.Key && slices.ContainsFunc(n.Fields, func(f *Field) bool { return f.Key }) {
		return errors.New("the struct has a key already; keep one, or make one struct of both")
	}
	n.Fields = append(n.Fields, f)
	return nil
}

// visible reports whether sf is exported, or embeds a struct with something to send.
func (b *builder) visible(sf reflect.StructField) bool {
	return sf.IsExported() ||
		sf.Anonymous && sf.Type.Kind() == reflect.Struct && (exports(sf.Type) || b.Translators[sf.Type] != nil)
}

// exports reports whether the struct t has an exported field, its own or promoted.
func exports(t reflect.Type) bool {
	return slices.ContainsFunc(reflect.VisibleFields(t), reflect.StructField.IsExported)
}

// identifies reports whether values of n can serve as keys.
func identifies(n *Node) bool {
	switch n.Type.Kind() {
	case reflect.Float32, reflect.Float64, reflect.Pointer, reflect.Interface, reflect.Slice, reflect.Map:
		return false
	}
	if n.Kind == Array && n.Elem == nil {
		return false // still being built, so it holds itself through some pointer
	}
	return n.Kind != Rotation && !slices.ContainsFunc(n.Children(), func(f *Field) bool { return !identifies(f.Node) })
}

// findUnusable returns the first part of n that has no encoding.
func findUnusable(n *Node, seen map[*Node]bool) *fault.Fault {
	if seen[n] {
		return nil
	}
	seen[n] = true
	if n.Kind == Missing {
		return fault.Typef("%s", n.reason)
	}
	for _, f := range n.Children() {
		if flt := findUnusable(f.Node, seen); flt != nil {
			return flt.In(n.StepTo(f))
		}
	}
	if n.Kind == Map && !identifies(n.Key.Node) {
		return fault.Typef("the keys of %s hold floats, pointers or interfaces; use integers or strings", n.Type)
	}
	if (n.Kind == Slice || n.Kind == Map) && n.ElemBits() == 0 && !slices.ContainsFunc(n.Reachable(), isTranslated) {
		return fault.Typef("the elements of %s take no bits, so nothing would bound their count; send a number instead", n.Type)
	}
	return nil
}

func isTranslated(n *Node) bool { return n.Kind == Translated }
