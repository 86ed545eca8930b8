package schema

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// buildString describes a string or a []byte.
func buildString(n *Node, s Spec) error {
	what, allowed := "a string", []string{s.Type, "default", "oneof", "flag", "bits"}
	if n.Type.Kind() == reflect.Slice {
		what, allowed = "bytes", allowed[:1]
	} else if s.OneOf == nil {
		allowed = allowed[:2]
	}
	if s.Type != "" && s.family() != texts {
		return fmt.Errorf("%s does not apply to %s; write string, or change the field's type", s.Type, what)
	}
	n.Kind, n.Terminated = String, s.Type == "cstring"
	if s.Len != nil && (n.Terminated || s.OneOf != nil) {
		return errors.New("a cstring or oneof has no length prefix; remove its entry of len")
	}
	if err := takeLength(n, &s); err != nil {
		return err
	}
	if err := s.allow(what, allowed...); err != nil {
		return err
	}
	if s.Default != nil {
		n.Default = &Default{Text: strings.Join(s.Default, "|")}
		if err := checkText(n, "default", n.Default.Text); err != nil {
			return err
		}
	}
	if s.OneOf != nil {
		return buildChoice(n, s)
	}
	return nil
}

func checkText(n *Node, option, text string) error {
	if uint64(len(text)) > n.MaxLen {
		return fmt.Errorf("%s=%s is longer than the %d bytes allowed; shorten it", option, text, n.MaxLen)
	}
	if n.Terminated && strings.Contains(text, "\x00") {
		return fmt.Errorf("%s holds a zero byte, which a cstring cannot; remove it", option)
	}
	return nil
}

func buildChoice(n *Node, s Spec) (err error) {
	if n.Terminated {
		return errors.New("cstring is an encoding of its own; remove it, or oneof")
	}
	for i, text := range s.OneOf {
		if slices.Contains(s.OneOf[:i], text) {
			return fmt.Errorf("oneof lists %q twice; remove one", text)
		}
		if err := checkText(n, "oneof", text); err != nil {
			return err
		}
	}
	n.Kind, n.Choices = Choice, s.OneOf
	if n.Default != nil {
		i := slices.Index(n.Choices, n.Default.Text)
		if i < 0 {
			return fmt.Errorf("default=%s is not in oneof; list it, or choose another", n.Default.Text)
		}
		n.Default.Code = uint64(i)
	}
	n.Format, err = listFormat(n, s)
	return err
}
