package schema

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/quant"
)

// passesRotation reports whether a rotation TYPE on t is meant for what is inside.
func passesRotation(t reflect.Type) bool {
	if t.Kind() == reflect.Array {
		_, ofNumbers := goTypeOf(t.Elem())
		return !ofNumbers
	}
	return isContainer(t)
}

func (b *builder) rotation(t reflect.Type, s Spec) (desc.Type, error) {
	if b.countNumbers(t) != 4 || !allFloats(t) {
		return nil, fmt.Errorf("%s needs a vector or array of four floats, which %s is not; change the TYPE or the field", s.Type, t)
	}
	if err := s.allow("a rotation", s.Type, "bits", "default", "finite"); err != nil {
		return nil, err
	}
	bits, err := b.rotationBits(s)
	if err != nil {
		return nil, err
	}
	d := enter(b, &desc.Rotation{Rotation: quant.NewRotation(bits)}, t, s)
	d.Format = d.Rotation.Format()
	if d.Shape, err = b.describe(t, Spec{Type: "float64"}); err != nil {
		return nil, err
	}
	if b.convertsWithin(d.Shape) {
		return nil, fmt.Errorf("%s needs four floats, and those of %s have a conversion; convert the whole of it instead", s.Type, t)
	}

	parts := gatherParts(t, part{})
	if !slices.ContainsFunc(parts, func(p part) bool { return p.isW || strings.Contains(p.path, "[") }) {
		b.doubt("no field of %s is named W, so the last is taken for the scalar part; name that part W, wherever it stands", t)
	}
	others := slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return p.isW })
	parts = slices.Concat(others, slices.DeleteFunc(parts, func(p part) bool { return !p.isW }))
	b.parts[d] = [4]part(parts)
	for i, p := range parts {
		d.Parts[i] = p.path
	}

	if s.Default != nil {
		if len(s.Default) != 1 || !isWord(s.Default[0], "identity") {
			return nil, errors.New("a rotation has one possible default; write default=identity")
		}
		code, _ := d.Code(&[4]float64{3: 1})
		d.Default = &desc.Default{Code: code, Text: "identity"}
	}
	return d, nil
}

// rotationBits returns the bits of each of the three components that are sent.
func (b *builder) rotationBits(s Spec) (uint, error) {
	var named uint
	if width := wireTypes[s.Type].format.Width; width != 0 {
		named = (width - 2) / 3
	}
	if s.Bits == nil {
		if named == 0 {
			return 0, errors.New("quat needs a width; add bits=N, or write quat32 or quat64")
		}
		return named, nil
	}
	given, err := b.parseBits(s.Bits, quant.MinRotationBits, quant.MaxRotationBits)
	if err == nil && named != 0 && given != named {
		err = fmt.Errorf("%s has %d bits a component; write quat,bits=%d", s.Type, named, given)
	}
	return given, err
}

// A part is one float of a rotation.
type part struct {
	path         string
	offset, size uintptr
	isW          bool // it is, or is within, a field named W
}

// gatherParts lists the floats of t, which lies where at says.
func gatherParts(t reflect.Type, at part) (parts []part) {
	switch t.Kind() {
	case reflect.Array:
		for i := range t.Len() {
			inner := part{path: at.path + fault.Index(i), offset: at.offset + uintptr(i)*t.Elem().Size(), isW: at.isW}
			parts = append(parts, gatherParts(t.Elem(), inner)...)
		}
	case reflect.Struct:
		for i := range t.NumField() {
			sf := t.Field(i)
			inner := part{path: at.path + "." + sf.Name, offset: at.offset + sf.Offset, isW: at.isW || sf.Name == "W"}
			parts = append(parts, gatherParts(sf.Type, inner)...)
		}
	default:
		at.size = t.Size()
		parts = []part{at}
	}
	return parts
}
