package schema

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/quant"
)

// IsVector reports whether a tag can pass into the struct t, as it is declared.
func IsVector(t reflect.Type) bool { return new(Rules).countNumbers(t) > 0 }

// countNumbers returns how many numbers t is made of, or 0 if it holds
// anything else or anything unexported.
func (r *Rules) countNumbers(t reflect.Type) int {
	switch t.Kind() {
	case reflect.Array:
		return t.Len() * r.countNumbers(t.Elem())
	case reflect.Struct:
		total := 0
		for i := range t.NumField() {
			sf := r.FieldOf(t, i)
			n := r.countNumbers(sf.Type)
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
func (b *builder) vector(t reflect.Type, s Spec) (desc.Type, error) {
	total := b.countNumbers(t)
	if total == 0 {
		return nil, fmt.Errorf("%s does not apply to %s, which is not made of exported, untagged numbers alone; "+
			"tag its fields instead, with pk.Retag if it is another package's, or convert it with pk.RegisterConversion", s.beyond(), t)
	}
	if err := s.checkLists(total); err != nil {
		return nil, err
	}
	d := enter(b, &desc.Struct{Vector: true, Layout: s.layout}, t, s)
	for i, first := 0, 0; i < t.NumField(); i++ {
		sf := b.FieldOf(t, i)
		if err := b.parseTag(&member{StructField: sf}); err != nil {
			return nil, fmt.Errorf("in field %s of %s: %w", sf.Name, t, err)
		}
		count := b.countNumbers(sf.Type)
		f, err := b.field(sf.Type, s.share(total, first, count))
		if err != nil {
			return nil, err
		}
		b.offsets[f] = sf.Offset
		f.Step = "." + sf.Name
		f.Name = sf.Name
		f.Position = i
		d.Fields = append(d.Fields, f)
		first += count
	}
	b.checkRuns(s.layout, d.Fields...)
	return d, nil
}

// array describes an array. One whose elements get different entries of a list
// becomes a struct of one-field structs, which has the same bytes.
func (b *builder) array(t reflect.Type, s Spec) (_ desc.Type, err error) {
	if err := s.refuseExtent("an array"); err != nil {
		return nil, err
	}
	total, differ := b.countNumbers(t), false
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
			return nil, err
		}
	}
	if !differ {
		d := enter(b, &desc.Array{Len: t.Len()}, t, s)
		d.Elem, err = b.element(t, s)
		return d, err
	}
	d := enter(b, &desc.Struct{Vector: true, IsArray: true, Layout: s.layout}, t, s)
	count := total / t.Len()
	for i := range t.Len() {
		f, err := b.field(t.Elem(), s.share(total, i*count, count))
		if err != nil {
			return nil, err
		}
		if f.Presence != desc.Always {
			f = &desc.Field{Type: enter(b, &desc.Struct{Vector: true, Fields: []*desc.Field{f}}, t.Elem(), s)}
		}
		f.Step, f.Position, b.offsets[f] = fmt.Sprintf("[%d]", i), i, uintptr(i)*t.Elem().Size()
		d.Fields = append(d.Fields, f)
	}
	return d, nil
}
