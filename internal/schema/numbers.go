package schema

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"reflect"
	"slices"
	"time"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

func goTypeOf(t reflect.Type) (quant.GoType, bool) {
	goType := quant.GoType{Size: t.Size()}
	switch t.Kind() {
	case reflect.Bool:
		goType.Family = quant.Bool
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		goType.Family = quant.Signed
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		goType.Family = quant.Unsigned
	case reflect.Float32, reflect.Float64:
		goType.Family = quant.Float
	default:
		return quant.GoType{}, false
	}
	return goType, true
}

// typeOfKind returns the TYPE of an untagged number.
func typeOfKind(kind reflect.Kind) string {
	switch kind {
	case reflect.Int:
		return "varint"
	case reflect.Uint:
		return "uvarint"
	default:
		return kind.String()
	}
}

func bitField(width uint) wire.Format { return wire.Format{Layout: wire.Bits, Width: width} }

func isNative(t reflect.Type) bool { return t.Kind() == reflect.Int || t.Kind() == reflect.Uint }

// number describes a bool, an integer or a float.
func (b *builder) number(t reflect.Type, goType quant.GoType, s Spec) (*desc.Number, error) {
	natural := typeOfKind(t.Kind())
	wt := wireTypes[cmp.Or(s.Type, natural)]
	if wt.family != wireTypes[natural].family {
		return nil, fmt.Errorf("%s does not apply to a %s; write %s, or change the field's type", s.Type, t.Kind(), natural)
	}
	if err := s.checkLists(1); err != nil {
		return nil, err
	}
	n := enter(b, &desc.Number{Number: quant.Number{Go: goType, Format: wt.format, Clamp: s.Clamp}, Native: isNative(t)}, t, s)
	if t == reflect.TypeFor[time.Duration]() {
		var err error
		if n.HasUnits, err = s.inNanoseconds(); err != nil {
			return nil, err
		}
	}

	build := b.buildInteger
	if s.Step != nil {
		build = b.buildStepped
	}
	if wt.family == bools {
		build = b.buildBool
	}
	if wt.family == floats {
		build = b.buildFloat
	}
	if err := build(n, wt, s); err != nil {
		return nil, err
	}
	hasNoWidth := n.Native && s.Type == "" && !n.Format.Layout.IsBits()
	if s.layout != desc.Ordinary && hasNoWidth {
		return nil, fmt.Errorf("an %s has no width in a plain layout; give it a TYPE, such as int32 or varint", t.Kind())
	}
	typeIsOverruled := s.Type != "" && s.Bits == nil && (s.Min != nil || s.OneOf != nil)
	switch {
	case !s.BigEndian:
	case n.Format.Layout == wire.Bytes:
		n.Format.BigEndian = n.Format.Width > 8
	case s.bigEndianUsed:
	case typeIsOverruled && goType.IsInteger():
		return nil, fmt.Errorf("min and max, or oneof, make this a bit field, which has no byte order; add check to send a big-endian %s, or remove be", s.Type)
	default:
		return nil, errors.New("be applies to fixed-width numbers and length prefixes alone; remove it")
	}
	return n, nil
}

// A literal reads the value of an option as a raw number.
type literal func(option, text string) (uint64, error)

// integerIn returns the literal for the integers of an interval.
func (b *builder) integerIn(i interval) literal {
	return func(option, text string) (uint64, error) {
		v, err := b.integer(i, option, text)
		if err != nil {
			return 0, err
		}
		return rawOf(v), nil
	}
}

// setDefault gives n its default, and a flag the default zero if it has none.
func setDefault(n *desc.Number, s Spec, parse literal) (err error) {
	var raw uint64
	option := cmp.Or(s.defaultName, "default")
	if s.Default != nil {
		if raw, err = parse(option, s.Default[0]); err != nil {
			return err
		}
	} else if !n.IsFlag {
		return nil
	}
	strict := n.Number
	strict.Clamp = false
	text := strict.Literal(raw)
	code, ok := strict.Code(raw)
	if !ok {
		return fmt.Errorf("%s=%s is not allowed here; give a value that is %s", option, text, strict.Allowed())
	}
	if v := strict.Go.Float(raw); strict.Grid.Wrap && (v < strict.Min || v > strict.Max) {
		return fmt.Errorf("default=%s is outside min and max; give the same angle within them", text)
	}
	if strict.Mode == quant.Stepped {
		if nearest, _ := strict.Value(code); nearest != raw {
			return fmt.Errorf("%s=%s lies between two steps; write %s", option, text, strict.Literal(nearest))
		}
	}
	n.Default = &desc.Default{Raw: raw, Code: code, Text: text}
	return nil
}

func (b *builder) buildBool(n *desc.Number, _ wireType, s Spec) error {
	if err := s.allow("a bool", "bool", "flag", "default", "bits", "be"); err != nil {
		return err
	}
	n.Span = 1
	if s.Bits != nil {
		if s.Flag || s.Default != nil {
			return errors.New("bits=1 puts a bool in the body, but flag and default put it in the header; keep one")
		}
		n.Format = bitField(1)
		_, err := b.parseBits(s.Bits, 1, 1)
		return err
	}
	isFlagByDefault := s.Type == "" && s.layout == desc.Ordinary
	n.IsFlag = isFlagByDefault || s.Flag || s.Default != nil
	if n.IsFlag {
		n.Format = bitField(1)
	}
	return setDefault(n, s, parseBool)
}

func (b *builder) buildInteger(n *desc.Number, wt wireType, s Spec) error {
	if err := s.allow("an integer", s.Type, "flag", "default", "bits", "min", "oneof", "clamp", "check", "be"); err != nil {
		return err
	}
	num := &n.Number
	declared := intervalOf(wt.format.Width, wt.signed)
	allowed := declared.intersect(intervalOf(uint(num.Go.Size)*8, num.Go.Family == quant.Signed))
	parse := b.integerIn(allowed)
	num.SignedCode = wt.signed

	keepsBytesOfType := s.Type != "" && s.Bits == nil && !s.Flag
	limitsValues := s.Min != nil || s.OneOf != nil
	switch {
	case s.Check && (!keepsBytesOfType || !limitsValues):
		return errors.New("check keeps the bytes of a TYPE, with min and max or oneof as a check; give those, and no bits or flag")
	case s.OneOf != nil:
		return b.buildList(n, s, parse)
	case s.Flag:
		if s.Bits != nil || !s.allowsZeroToOne() {
			return errors.New("a flag is one header bit for 0 or 1; remove flag, or bits, min and max")
		}
		num.Format = bitField(1)
		n.IsFlag = true
		num.SignedCode = false
		allowed = intervalOf(1, false)
	case s.Min != nil:
		given, err := b.buildRange(n, declared, s)
		if err != nil {
			return err
		}
		allowed = allowed.intersect(given)
		if allowed.low.Cmp(allowed.high) > 0 {
			return fmt.Errorf("no %s lies between min and max; change them, or the field's type", b.goTypes[n].Kind())
		}
		b.doubtWidth(n, s)
	case s.Bits != nil:
		width, err := b.parseBits(s.Bits, 1, 64)
		if err != nil {
			return err
		}
		num.Format = bitField(width)
		allowed = allowed.intersect(intervalOf(width, wt.signed))
	}
	num.Low = rawOf(allowed.low)
	num.Span = rawOf(allowed.high) - num.Low
	return setDefault(n, s, parse)
}

// parseRange reads the min and max of an integer, which must lie in declared.
func (b *builder) parseRange(declared interval, s Spec) (given interval, err error) {
	if given.low, err = b.integer(declared, "min", s.Min[0]); err != nil {
		return given, err
	}
	if given.high, err = b.integer(declared, "max", s.Max[0]); err != nil {
		return given, err
	}
	if given.low.Cmp(given.high) >= 0 {
		return given, errors.New("min must be less than max; change one")
	}
	return given, nil
}

// buildRange makes n an integer that is written as its distance from min.
func (b *builder) buildRange(n *desc.Number, declared interval, s Spec) (interval, error) {
	given, err := b.parseRange(declared, s)
	if err != nil || s.Check {
		return given, err
	}
	width := uint(bits.Len64(rawOf(given.high) - rawOf(given.low)))
	if s.Bits != nil {
		if width, err = b.parseBits(s.Bits, width, 64); err != nil {
			return given, err
		}
	}
	n.MinText, n.MaxText = given.low.String(), given.high.String()
	n.Format, n.Bias, n.SignedCode = bitField(width), rawOf(given.low), false
	return given, nil
}

// buildList makes n a number that is written as its index in oneof.
func (b *builder) buildList(n *desc.Number, s Spec, parse literal) (err error) {
	num := &n.Number
	num.Mode = quant.Listed
	for _, text := range s.OneOf {
		raw, err := parse("oneof", text)
		if err != nil {
			return err
		}
		if slices.Contains(num.List, raw) {
			return fmt.Errorf("oneof lists %s twice; remove one", num.Go.Text(raw))
		}
		num.List = append(num.List, raw)
	}
	if s.Check && num.Go.IsInteger() {
		num.Mode = quant.Checked
		return cmp.Or(s.allow("oneof", s.Type, "oneof", "check", "default", "clamp", "be"), setDefault(n, s, parse))
	}
	if err := s.allow("oneof", s.Type, "oneof", "flag", "default", "bits", "clamp", "finite", "be"); err != nil {
		return err
	}
	isZeroOrOne := num.Go.Family != quant.Float && slices.Max(num.List) == 1
	if s.Flag && s.Default == nil && isZeroOrOne {
		s.Default = []string{"0"} // the default of every integer flag
	}
	if num.Format, n.IsFlag, err = b.listFormat(s); err != nil {
		return err
	}
	b.doubtWidth(n, s)
	return setDefault(n, s, parse)
}

// listFormat returns the format of an index into oneof, and whether that is a flag.
func (b *builder) listFormat(s Spec) (format wire.Format, isFlag bool, err error) {
	format = bitField(uint(bits.Len(uint(len(s.OneOf) - 1))))
	isFlag = len(s.OneOf) == 2 && s.Default != nil
	if s.Flag && !isFlag {
		return format, false, errors.New("oneof is a flag only with two values and a default; add those, or remove flag")
	}
	if s.Bits != nil {
		_, err = b.parseBits(s.Bits, format.Width, format.Width)
	}
	return format, isFlag, err
}
