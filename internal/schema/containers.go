package schema

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// element describes what the container t holds.
func (b *builder) element(t reflect.Type, s Spec) (*desc.Field, error) {
	if s.tagged() {
		b.passing++
		if b.passing > maxPassing {
			return nil, fmt.Errorf("%s holds no value for the tag to apply to; remove it", t)
		}
		defer func() { b.passing-- }()
	}
	return b.field(t.Elem(), s)
}

// loneElement is element for a container that no run of bit fields continues into.
func (b *builder) loneElement(t reflect.Type, s Spec) (*desc.Field, error) {
	f, err := b.element(t, s)
	if err == nil {
		b.checkRuns(s.layout, f)
	}
	return f, err
}

func (b *builder) pointer(t reflect.Type, s Spec) (_ desc.Type, err error) {
	d := enter(b, new(desc.Pointer), t, s)
	d.Elem, err = b.loneElement(t, s)
	return d, err
}

func (b *builder) slice(t reflect.Type, s Spec) (_ desc.Type, err error) {
	d := enter(b, new(desc.Slice), t, s)
	if d.Length, err = b.takeLength(&s); err != nil {
		return nil, err
	}
	switch d.Length.Extent {
	case desc.Rest:
		b.later(func() error { return checkRestElements(d) })
	case desc.Terminated:
		b.later(func() error { return checkTerminable(d.Elem) })
	case desc.Prefixed, desc.Counted, desc.Fixed:
	}
	d.Elem, err = b.loneElement(t, s)
	return d, err
}

func (b *builder) mapping(t reflect.Type, s Spec) (_ desc.Type, err error) {
	d := enter(b, new(desc.Map), t, s)
	if err := s.refuseExtent("a map"); err != nil {
		return nil, err
	}
	if d.Length, err = b.takeLength(&s); err != nil {
		return nil, err
	}
	if d.Key, err = b.field(t.Key(), Spec{layout: s.layout}); err != nil {
		return nil, err
	}
	d.Order = orderOf(b.goTypes[d.Key.Type]) // which is the stand-in, for a converted key
	if s.bigEndianUsed {
		b.doubtByteOrder(t.Key(), s)
	}
	d.Elem, err = b.loneElement(t, s)
	return d, err
}

func orderOf(key reflect.Type) desc.KeyOrder {
	switch goType, isNumber := goTypeOf(key); {
	case key.Kind() == reflect.String:
		return desc.ByText
	case isNumber && goType.Family == quant.Signed:
		return desc.BySigned
	case isNumber && goType.Family == quant.Unsigned:
		return desc.ByUnsigned
	default:
		return desc.ByEncoding
	}
}

// refuseExtent refuses count and end, which pass through pointers alone.
func (s *Spec) refuseExtent(what string) error {
	if s.Count != nil || s.End != nil {
		return fmt.Errorf("count and end apply to a string or slice, not to %s; remove them", what)
	}
	return nil
}

// takeLength removes from s what it says of the outermost length, and returns that.
func (b *builder) takeLength(s *Spec) (l desc.Length, err error) {
	l = desc.Length{Format: wire.Count, Max: desc.Unbounded}
	switch {
	case s.End != nil:
		end, err := b.integer(intervalOf(8, false), "end", *s.End)
		if err != nil {
			return l, err
		}
		l.End = byte(end.Uint64())
		l.Extent = desc.Terminated
	case s.Count == nil:
		if name, ok := shift(&s.Len); ok {
			l.Format = prefixes[name]
		}
		l.Format = s.ordered(l.Format)
		l.Max = wire.Mask(l.Format.Width)
	case isRest(*s.Count):
		l.Extent = desc.Rest
	case namesFields(*s.Count):
		l.Extent = desc.Counted
		l.Max = s.longest
	default:
		count, err := b.integer(interval{intervalOf(1, false).high, intervalOf(31, false).high}, "count", *s.Count)
		if err != nil {
			return l, err
		}
		l.Max = count.Uint64()
		l.Extent = desc.Fixed
	}
	s.Count = nil
	s.End = nil
	s.longest = 0
	text, ok := shift(&s.MaxLen)
	if !ok {
		return l, nil
	}
	limit, err := b.parseInteger("maxlen", text)
	switch {
	case err != nil:
		return l, err
	case !limit.IsUint64():
		return l, fmt.Errorf("maxlen=%s is not a length; give a whole number, 0 or more", text)
	case l.Extent == desc.Fixed && limit.Uint64() < l.Max:
		return l, fmt.Errorf("maxlen=%s is less than count=%d; remove it", text, l.Max)
	}
	l.Max = min(l.Max, limit.Uint64())
	return l, nil
}

// ordered returns the format of a length or a union's code in the byte order
// that s gives, and notes that be has been of use.
func (s *Spec) ordered(f wire.Format) wire.Format {
	if f.Layout == wire.Bytes && (s.BigEndian || s.layout == desc.BigEndian) {
		s.bigEndianUsed = s.BigEndian
		f.BigEndian = f.Width > 8
	}
	return f
}

// shift removes the first entry of a list, and leaves nil if it was the last.
func shift(list *[]string) (first string, ok bool) {
	if *list == nil {
		return "", false
	}
	first = (*list)[0]
	*list = (*list)[1:]
	if len(*list) == 0 {
		*list = nil
	}
	return first, true
}

func (b *builder) union(t reflect.Type, s Spec) (desc.Type, error) {
	own := s
	format := wire.Count
	coded := slices.Contains([]string{"uint8", "byte", "uint16", "uvarint"}, s.Type)
	if coded {
		format = own.ordered(wireTypes[s.Type].format)
		own.Type = ""
	}
	if err := own.allow("an interface"); err != nil {
		return nil, err
	}
	specs, ok := b.Unions[t]
	if !ok {
		return b.miss(t, s, "the interface %s has no cases; register them with pk.RegisterUnion", t), nil
	}
	d := enter(b, &desc.Union{Format: format, Nilable: !coded}, t, s)
	for _, spec := range specs {
		switch {
		case spec.Code == 0 && !coded:
			return nil, fmt.Errorf("%s has a case with code 0, which stands for nil in a union with no TYPE; add uint8, uint16 or uvarint", t)
		case spec.Code > wire.Mask(format.Width):
			return nil, fmt.Errorf("code %d of %s does not fit a %s; give a wider TYPE", spec.Code, t, s.Type)
		}
		c, err := b.unionCase(spec, s.layout)
		if err != nil {
			return nil, err
		}
		if b.exists(spec.Span) {
			d.Cases = append(d.Cases, c)
		} else {
			d.Absent = append(d.Absent, c)
		}
	}
	slices.SortFunc(d.Cases, func(a, b desc.Case) int { return cmp.Compare(a.Code, b.Code) })
	return d, nil
}

func (b *builder) unionCase(spec CaseSpec, layout desc.StructLayout) (desc.Case, error) {
	t := spec.Type
	c := desc.Case{Code: spec.Code, Span: spec.Span, Indirect: t.Kind() == reflect.Pointer && !b.hasUserCode(t)}
	if c.Indirect {
		b.noteMigrations(t)
		t = t.Elem()
	}
	hasName := func(t reflect.Type) bool { return t.Name() != "" }
	if named := innermost(t, hasName); b.Conversions[t] != nil && hasName(named) {
		c.Converted = &desc.GoName{Name: named.Name(), Package: named.PkgPath(), Text: named.String()}
	}
	step := ".(" + cmp.Or(t.Name(), t.String()) + ")"
	err := b.within(place{step: step}, func() (err error) {
		if c.Field, err = b.field(t, Spec{layout: layout}); err == nil {
			b.caseTypes[c.Field] = spec.Type
			c.Field.Step = step
		}
		return err
	})
	return c, err
}
