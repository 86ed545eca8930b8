package schema

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/pkwire/pk/internal/quant"
)

// IsVector reports whether a tag can pass into the struct t.
func IsVector(t reflect.Type) bool { return countNumbers(t) > 0 }

// countNumbers returns how many numbers t is made of, or 0 if it holds
// anything else or anything unexported.
func countNumbers(t reflect.Type) int {
	switch t.Kind() {
	case reflect.Array:
		return t.Len() * countNumbers(t.Elem())
	case reflect.Struct:
		total := 0
		for i := range t.NumField() {
			sf := t.Field(i)
			n := countNumbers(sf.Type)
			if n == 0 || !sf.IsExported() || sf.Tag.Get("pk") != "" {
				return 0
			}
			total += n
		}
		return total
	default:
		if goType, ok := goTypeOf(t); ok && goType.Family != quant.Bool {
			return 1
		}
		return 0
	}
}

func allFloats(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return allFloats(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if !allFloats(t.Field(i).Type) {
				return false
			}
		}
		return true
	default:
		return t.Kind() == reflect.Float32 || t.Kind() == reflect.Float64
	}
}

// vector describes a struct whose numbers each carry the tag s.
func (b *builder) vector(n *Node, s Spec) error {
	t := n.Type
	total := countNumbers(t)
	if total == 0 {
		return fmt.Errorf("%s does not apply to %s, which is not made of exported, untagged numbers alone; tag its fields instead", s.beyond(), t)
	}
	if err := s.checkLists(total); err != nil {
		return err
	}
	n.Kind, n.Vector = Struct, true
	for i, first := 0, 0; i < t.NumField(); i++ {
		sf := t.Field(i)
		if _, err := b.ParseTag(sf.Tag); err != nil {
			return fmt.Errorf("in field %s of %s: %w", sf.Name, t, err)
		}
		count := countNumbers(sf.Type)
		f, err := b.field(sf.Type, s.share(total, first, count))
		if err != nil {
			return err
		}
		f.Step, f.Offset = "."+sf.Name, sf.Offset
		n.Fields = append(n.Fields, f)
		first += count
	}
	return nil
}

// array describes an array. One whose elements get different entries of a list
// becomes a struct of one-field structs, which has the same bytes.
func (b *builder) array(n *Node, s Spec) error {
	t := n.Type
	total, differ := countNumbers(t), false
	for _, list := range s.perNumber() {
		if len(*list) == total && total > 1 {
			if same := slices.Compact(slices.Clone(*list)); len(same) == 1 {
				*list = same
			} else {
				differ = true
			}
		}
	}
	if _, ofNumbers := goTypeOf(t.Elem()); ofNumbers && total > 0 {
		if err := s.checkLists(total); err != nil {
			return err
		}
	}
	if !differ {
		n.Len = t.Len()
		return b.container(n, Array, s)
	}
	n.Kind, n.Vector = Struct, true
	count := total / t.Len()
	for i := range t.Len() {
		f, err := b.field(t.Elem(), s.share(total, i*count, count))
		if err != nil {
			return err
		}
		if f.Presence != Always {
			f = &Field{Node: &Node{Kind: Struct, Type: t.Elem(), Vector: true, Fields: []*Field{f}}}
		}
		f.Step, f.Offset = fmt.Sprintf("[%d]", i), uintptr(i)*t.Elem().Size()
		n.Fields = append(n.Fields, f)
	}
	return nil
}

// passesRotation reports whether a rotation TYPE on t is meant for what is inside.
func passesRotation(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return true
	case reflect.Array:
		_, ofNumbers := goTypeOf(t.Elem())
		return !ofNumbers
	default:
		return false
	}
}

func buildRotation(n *Node, s Spec) error {
	if countNumbers(n.Type) != 4 || !allFloats(n.Type) {
		return fmt.Errorf("%s needs a vector or array of four floats, which %s is not; change the TYPE or the field", s.Type, n.Type)
	}
	if err := s.allow("a rotation", s.Type, "bits", "default", "finite"); err != nil {
		return err
	}
	width := wireTypes[s.Type].format.Width
	bits := (max(width, 2) - 2) / 3
	if s.Bits != nil {
		given, err := parseBits(s.Bits, quant.MinRotationBits, quant.MaxRotationBits)
		if err != nil {
			return err
		}
		if width != 0 && given != bits {
			return fmt.Errorf("%s has %d bits a component; write quat,bits=%d", s.Type, bits, given)
		}
		bits = given
	} else if width == 0 {
		return errors.New("quat needs a width; add bits=N, or write quat32 or quat64")
	}
	n.Kind, n.Rotation = Rotation, quant.NewRotation(bits)
	n.Format = n.Rotation.Format()
	var parts, last []Part
	gatherParts(n.Type, 0, &parts, &last)
	n.Parts = [4]Part(append(parts, last...))
	if s.Default != nil {
		if len(s.Default) != 1 || !isWord(s.Default[0], "identity") {
			return errors.New("a rotation has one possible default; write default=identity")
		}
		code, _ := n.Rotation.Code(&[4]float64{3: 1})
		n.Default = &Default{Code: code, Text: "identity"}
	}
	return nil
}

// gatherParts lists the floats of t in parts, but a field named W in last.
func gatherParts(t reflect.Type, offset uintptr, parts, last *[]Part) {
	switch t.Kind() {
	case reflect.Array:
		for i := range t.Len() {
			gatherParts(t.Elem(), offset+uintptr(i)*t.Elem().Size(), parts, last)
		}
	case reflect.Struct:
		for i := range t.NumField() {
			sf, into := t.Field(i), parts
			if sf.Name == "W" {
				into = last
			}
			gatherParts(sf.Type, offset+sf.Offset, into, last)
		}
	default:
		*parts = append(*parts, Part{offset, t.Size()})
	}
}
