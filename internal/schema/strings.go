package schema

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pkwire/pk/internal/desc"
)

// isBytes reports whether the slice type t is written as a string is.
func (b *builder) isBytes(t reflect.Type, s Spec) bool {
	if t.Elem().Kind() != reflect.Uint8 {
		return false
	}
	return s.family() == texts || !b.hasUserCode(t.Elem()) && s.beyond("len", "maxlen", "be", "count", "end") == ""
}

// text describes a string or a []byte.
func (b *builder) text(t reflect.Type, s Spec) (_ desc.Type, err error) {
	d := enter(b, &desc.String{IsBytes: t.Kind() == reflect.Slice}, t, s)
	what := "a string"
	allowed := []string{s.Type, "default", "literal"}
	if d.IsBytes {
		d.Element = desc.GoName{Name: t.Elem().Name(), Package: t.Elem().PkgPath(), Text: t.Elem().String()}
		b.noteMigrations(t.Elem())
		what = "bytes"
		allowed = []string{s.Type}
	} else if s.OneOf != nil {
		allowed = append(allowed, "oneof", "flag", "bits")
	}
	switch unprefixed := s.Type == "cstring" || s.OneOf != nil; {
	case s.Type != "" && s.family() != texts:
		return nil, fmt.Errorf("%s does not apply to %s; write string, or change the field's type", s.Type, what)
	case unprefixed && s.Len != nil:
		return nil, errors.New("a cstring or oneof has no length prefix; remove its entry of len")
	case unprefixed && (s.Count != nil || s.End != nil):
		return nil, errors.New("a cstring or oneof says where it ends; remove count or end")
	}
	if d.Length, err = b.takeLength(&s); err != nil {
		return nil, err
	}
	if s.Type == "cstring" {
		d.Length.Extent = desc.Terminated
	}
	if err := s.allow(what, allowed...); err != nil {
		return nil, err
	}
	if s.Default != nil {
		d.Default = &desc.Default{Text: strings.Join(s.Default, "|")}
		if err := b.checkText(d, s, "default", d.Default.Text); err != nil {
			return nil, err
		}
	}
	if s.OneOf != nil {
		return b.choice(t, d, s)
	}
	return d, nil
}

// checkText refuses the text of an option if d could not send it.
func (b *builder) checkText(d *desc.String, s Spec, option, text string) error {
	b.doubtText(s, option, text)
	switch l := d.Length; {
	case uint64(len(text)) > l.Max:
		return fmt.Errorf("%s=%s is longer than the %d bytes allowed; shorten it", option, text, l.Max)
	case (l.Extent == desc.Terminated || d.Padded()) && strings.IndexByte(text, l.End) >= 0:
		return fmt.Errorf("%s holds a %s, which would end the string; remove it", option, desc.ByteName(l.End))
	default:
		return nil
	}
}

// choice describes a string with oneof, which would otherwise be text.
func (b *builder) choice(t reflect.Type, text *desc.String, s Spec) (_ desc.Type, err error) {
	if text.Length.Extent == desc.Terminated {
		return nil, errors.New("cstring is an encoding of its own; remove it, or oneof")
	}
	for i, value := range s.OneOf {
		if slices.Contains(s.OneOf[:i], value) {
			return nil, fmt.Errorf("oneof lists %q twice; remove one", value)
		}
		if err := b.checkText(text, s, "oneof", value); err != nil {
			return nil, err
		}
	}
	d := enter(b, &desc.Choice{Values: s.OneOf, Default: text.Default}, t, s)
	if d.Default != nil {
		i := slices.Index(d.Values, d.Default.Text)
		if i < 0 {
			return nil, fmt.Errorf("default=%s is not in oneof; list it, or choose another", d.Default.Text)
		}
		d.Default.Code = uint64(i)
	}
	d.Format, d.IsFlag, err = b.listFormat(s)
	return d, err
}
