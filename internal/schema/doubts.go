package schema

import (
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/wire"
)

// This file finds what is allowed, but is probably a mistake. pk.Strict refuses
// the first such doubt. Each says how to write either meaning.

func (b *builder) doubt(format string, args ...any) {
	err := fmt.Errorf(format, args...)
	if b.Doubt == nil {
		b.Doubt = b.where.blame(err)
	}
	b.doubts = append(b.doubts, Finding{Fields: b.where.fields(), Err: err, IsDoubt: true})
}

// doubtPrivateState is for a struct that is sent field by field.
func (b *builder) doubtPrivateState(t reflect.Type, members []member) {
	name := marshalerType(t)
	if name == "" || !b.sends(t) || !b.hidesState(t) {
		return
	}
	embedsMarshaler := slices.ContainsFunc(members, func(m member) bool { return m.Anonymous && promotes(m.Type, name) })
	hasOwnMethods := declares(t, marshalBinary) || declares(t, marshalText)
	if embedsMarshaler && !hasOwnMethods {
		return // the methods belong to the embedded field, which is judged by itself
	}
	b.doubt("%s has its own marshal methods, but is sent by its exported fields, so its unexported state is lost; "+
		"tag the field that holds it `pk:%q` to use the methods, or tag its unexported fields `pk:\"-\"`", t, name)
}

func promotes(embedded reflect.Type, name string) bool {
	return implements(embedded, name) || embedded.Kind() == reflect.Pointer && implements(embedded.Elem(), name)
}

// doubtPromoted is for a struct that is sent by MarshalBinary without a tag.
func (b *builder) doubtPromoted(t reflect.Type, members []member) {
	if declares(t, marshalBinary) {
		return
	}
	for i := range members {
		if m := &members[i]; b.isPrivateState(m) && !promotesMarshalBinary(m.StructField) {
			b.doubt("%s is sent by a MarshalBinary that is promoted from an embedded field, so its field %s is lost; "+
				"give it marshal methods of its own, or tag that field `pk:\"-\"`", t, m.Name)
		} else if promotesMarshalBinary(m.StructField) && m.Type.Kind() == reflect.Struct {
			inner, _ := b.members(m.Type) // its tags mean nothing here, but for "-"
			b.doubtPromoted(m.Type, inner)
		}
	}
}

// doubtHidden is for an unexported field that has no tag.
func (b *builder) doubtHidden(m *member) {
	switch name := marshalerType(m.Type); {
	case m.Type.Size() == 0:
	case m.Name == "_":
		b.doubt("a field named _ takes no bytes; tag it `pk:\"pad\"` to make it padding, or `pk:\"-\"` to leave it out")
	case m.Anonymous && name != "":
		b.doubt("an embedded field with an unexported name is not sent; tag it `pk:%q` to send it, or `pk:\"-\"` to leave it out", name)
	case m.Anonymous && m.Type.Kind() == reflect.Struct:
		inner, _ := b.members(m.Type) // its tags mean nothing here, but for "-"
		for i := range inner {
			if inner[i].Anonymous && !inner[i].tag.Skip {
				b.doubtHidden(&inner[i])
			}
		}
	}
}

// doubtOtherKeys is for a field that was tagged for struc, restruct or binstruct.
func (b *builder) doubtOtherKeys(m *member) {
	for _, key := range []string{"struc", "struct", "bin"} {
		if _, ok := m.Tag.Lookup(key); ok && !m.tag.Given {
			b.doubt("pk ignores the %s key; say the same in a pk tag, as docs/foreign.md shows, or add `pk:\"\"` to send the field as pk would", key)
		}
	}
}

// doubtText is for the bare text of a string in a tag.
func (b *builder) doubtText(s Spec, option, text string) {
	quoted := len(text) >= 2 && text[0] == text[len(text)-1] && strings.ContainsAny(text[:1], "\"'`")
	if !s.Literal && (quoted || text != strings.TrimSpace(text)) {
		b.doubt("spaces and quotes are part of the string, so %s gives %q; write just %s, or add literal to keep them",
			option, text, strings.Trim(text, " \t\"'`"))
	}
}

// doubtOctal is for a number with a leading zero.
func (b *builder) doubtOctal(option, text string) {
	octal, isInteger := integerLiteral(text)
	if decimal, ok := new(big.Int).SetString(text, 10); isInteger && ok && decimal.Cmp(octal) != 0 {
		b.doubt("%s=%s is octal, as in Go; write %s for that, or else %s", option, text, octal, decimal)
	}
}

// doubtWidth is for a TYPE that min and max, or oneof, overrule.
func (b *builder) doubtWidth(n *desc.Number, s Spec) {
	statesWidth := s.Bits != nil || s.Flag
	if s.Type == "" || statesWidth || !n.Format.Layout.IsBits() {
		return
	}
	other := "add check to send a " + s.Type
	if !n.Go.IsInteger() {
		other = "remove oneof to send a " + s.Type
	}
	b.doubt("the field takes %d bit(s), whatever the width of %s; remove the TYPE or add bits=%[1]d to keep that, or %[3]s", n.Format.Width, s.Type, other)
}

// doubtByteOrder is for a t that be stops short of, having been used for the
// length of a container that holds it.
func (b *builder) doubtByteOrder(t reflect.Type, s Spec) {
	b.later(func() error {
		inner := b.untagged[untaggedType{t, s.layout}]
		if inner != nil && holdsLittleEndian(inner, map[desc.Type]bool{}) {
			b.doubt("be reaches the length prefix alone, and not the numbers of %s; give those be, or their struct layout=be, "+
				"or write len=uint16be or len=uint32be in place of be to keep them little-endian", t)
		}
		return nil
	})
}

// holdsLittleEndian reports whether t has a number that is little-endian
// without a layout that says so.
func holdsLittleEndian(t desc.Type, seen map[desc.Type]bool) bool {
	if s, ok := t.(*desc.Struct); seen[t] || ok && s.Layout != desc.Ordinary {
		return false
	}
	seen[t] = true
	var format wire.Format
	if n := desc.NumberOf(t); n != nil {
		format = n.Format
	} else if stepped, ok := t.(*desc.SteppedTime); ok {
		format = stepped.CodeFormat()
	} else if l := desc.LengthOf(t); l != nil {
		format = l.Format
	}
	isLittleEndian := format.Layout == wire.Bytes && format.Width > 8 && !format.BigEndian
	return isLittleEndian || slices.ContainsFunc(desc.Children(t), func(f *desc.Field) bool { return holdsLittleEndian(f.Type, seen) })
}
