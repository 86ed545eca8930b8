package schema

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/pkwire/pk/internal/desc"
)

// constant describes a field with const.
func (b *builder) constant(m *member, s Spec) (*desc.Field, error) {
	if m.tag.Has("default", "flag", "omitzero", "key", "pad", "clamp") {
		return nil, errors.New("a const is always sent, and never differs; remove default, flag, omitzero, key, pad and clamp")
	}
	t, text := m.Type, *m.tag.Const
	d := &desc.Const{IsArray: t.Kind() == reflect.Array && t.Elem().Kind() == reflect.Uint8}
	enter(b, d, t, Spec{Type: "const"})
	f := &desc.Field{Type: d}
	switch goType, _ := goTypeOf(t); {
	case d.IsArray && len(text) != t.Len():
		return nil, fmt.Errorf("const gives the %d bytes %q for an array of %d; make them agree", len(text), text, t.Len())
	case d.IsArray:
		d.Text = text
		return f, s.allow("a constant array", "literal")
	case t.Kind() == reflect.String:
		d.Text = text
		b.doubtText(s, "const", text)
		return f, s.allow("a constant string, which has no prefix", "literal")
	case t.Size() > 0 && goType.Size > 0 && goType.IsInteger():
		if s.OneOf != nil {
			return nil, errors.New("const and oneof both say what is allowed; keep one")
		}
		s.Default = []string{text}
		s.defaultName = "const"
		n, err := b.number(t, goType, s)
		if err != nil {
			return nil, err
		}
		d.Number = n
		return f, applyLayout(&desc.Field{Type: n}, s.layout)
	default:
		return nil, fmt.Errorf("const is for an integer, a string or an array of bytes, which %s is not; change the field's type", t)
	}
}

// padding describes a field with pad.
func (b *builder) padding(m *member, s Spec) (*desc.Field, error) {
	if m.Name != "_" {
		return nil, errors.New("padding has no value; name the field _, or remove pad")
	}
	if m.tag.Has("omitzero", "key", "const") {
		return nil, errors.New("padding is always zero; remove omitzero, key and const")
	}
	size, fixed := packedSize(m.Type)
	if text := *m.tag.Pad; text != "" {
		given, err := b.integer(intervalOf(24, false), "pad", text)
		if err != nil {
			return nil, err
		}
		size = int(given.Int64())
	} else if !fixed {
		return nil, fmt.Errorf("%s has no fixed size; write pad=N, or make the field an array of bytes", m.Type)
	}
	return &desc.Field{Type: enter(b, &desc.Padding{Bytes: size}, m.Type, Spec{Type: "pad"})}, s.allow("padding")
}

// packedSize returns the size of t without the gaps that Go leaves in it, if
// that is the same on every CPU.
func packedSize(t reflect.Type) (size int, fixed bool) {
	switch _, isNumber := goTypeOf(t); {
	case t.Kind() == reflect.Array:
		size, fixed = packedSize(t.Elem())
		return size * t.Len(), fixed
	case t.Kind() == reflect.Struct:
		for i := range t.NumField() {
			part, fixed := packedSize(t.Field(i).Type)
			if !fixed {
				return 0, false
			}
			size += part
		}
		return size, true
	default:
		return int(t.Size()), isNumber && !isNative(t)
	}
}
