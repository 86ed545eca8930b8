package schema

import (
	"errors"
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/quant"
)

// This file is the options that name another field of the same struct.

// sibling returns the field that an option of the i-th member names.
func (b *builder) sibling(option, name string, members []member, i int) (*desc.Field, error) {
	j := slices.IndexFunc(members, func(m member) bool { return m.Name == name && name != "_" })
	if j < 0 {
		j = slices.IndexFunc(members[:i], func(m member) bool { return strings.EqualFold(m.Name, name) && name != "_" })
		if j >= 0 {
			err := fmt.Errorf("%s names %s, and names are case-sensitive; write %s", option, name, members[j].Name)
			return nil, Mendable(err, replacingInValue(option, name, members[j].Name))
		}
		return nil, fmt.Errorf("%s names %q, which is no direct field of this struct; name an earlier one", option, name)
	}
	f := members[j].made
	switch {
	case j >= i:
		return nil, fmt.Errorf("%s names %s, which a decoder has not read by then; declare it earlier", option, name)
	case f == nil:
		return nil, fmt.Errorf("%s names %s, which is never sent; export it, and do not skip it", option, name)
	case desc.NumberOf(f.Type) == nil || desc.NumberOf(f.Type).Go.Family == quant.Float || b.converted[f] != nil:
		return nil, fmt.Errorf("%s names %s, which is not a bool or an integer with no pointer, translator or conversion; name one that is", option, name)
	case !f.Span.Covers(members[i].tag.Span):
		return nil, fmt.Errorf("%s names %s, which some version of this field lacks; give this field the same since and until, or narrower", option, name)
	}
	return f, nil
}

// condition reads the value of if.
func (b *builder) condition(text string, members []member, i int) (c *desc.Condition, err error) {
	c = &desc.Condition{Test: desc.NoneOf}
	name, values := strings.TrimSpace(text), "0"
	if before, after, ok := strings.Cut(name, "=="); ok {
		name = before
		values = after
		c.Test = desc.OneOf
	} else if before, after, ok := strings.Cut(name, "!="); ok {
		name = before
		values = after
	} else if before, after, ok := strings.Cut(name, "&"); ok {
		name = before
		values = after
		c.Test = desc.AnyBit
	} else if after, ok := strings.CutPrefix(name, "!"); ok {
		name = after
		c.Test = desc.OneOf
	}
	name = strings.TrimSpace(name)
	if !token.IsIdentifier(name) {
		return nil, fmt.Errorf("if=%s is not a condition; write F, !F, F==1|2, F!=0 or F&4", text)
	}
	if c.Field, err = b.sibling("if", name, members, i); err != nil {
		return nil, err
	}
	goType := desc.NumberOf(c.Field.Type).Go
	for _, value := range strings.Split(values, "|") {
		raw, err := b.operand(goType, c.Test, value)
		if err != nil {
			return nil, err
		}
		c.Values = append(c.Values, raw)
	}
	if c.Test == desc.AnyBit && (len(c.Values) > 1 || c.Values[0] == 0) {
		return nil, errors.New("a test with & takes one mask that is not zero; write the bits as one number")
	}
	slices.Sort(c.Values)
	c.Values = slices.Compact(c.Values)
	return c, nil
}

// operand reads a value that a field of the given type is compared with.
func (b *builder) operand(t quant.GoType, test desc.Test, text string) (uint64, error) {
	allowed := intervalOf(uint(t.Size)*8, t.Family == quant.Signed && test != desc.AnyBit)
	if t.Family == quant.Bool {
		if raw, err := parseBool("if", text); err == nil {
			return raw, nil
		}
		allowed = intervalOf(1, false)
	}
	v, err := b.integer(allowed, "if", text)
	if err != nil {
		return 0, err
	}
	return rawOf(v), nil
}
