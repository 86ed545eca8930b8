package schema

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"reflect"
	"slices"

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
		return goType, false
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

// buildNumber describes a bool, an integer or a float.
func buildNumber(n *Node, goType quant.GoType, s Spec) error {
	natural := typeOfKind(n.Type.Kind())
	wt := wireTypes[cmp.Or(s.Type, natural)]
	if wt.family != wireTypes[natural].family {
		return fmt.Errorf("%s does not apply to a %s; write %s, or change the field's type", s.Type, n.Type.Kind(), natural)
	}
	if err := s.checkLists(1); err != nil {
		return err
	}
	num := &quant.Number{Go: goType, Format: wt.format, Clamp: s.Clamp}
	n.Kind, n.Number = Number, num

	build := buildInteger
	switch wt.family {
	case bools:
		build = buildBool
	case floats:
		build = buildFloat
	}
	if err := build(n, wt, s); err != nil {
		return err
	}
	if s.BigEndian && num.Format.Layout == wire.Bytes {
		num.Format.BigEndian = num.Format.Width > 8
	} else if s.BigEndian && !s.bigEndianUsed {
		return errors.New("be applies to fixed-width numbers and length prefixes alone; remove it")
	}
	n.Format = num.Format
	return nil
}

// A literal reads the value of an option as a raw number.
type literal func(option, text string) (uint64, error)

// setDefault gives n its default, and a flag the default zero if it has none.
func setDefault(n *Node, s Spec, parse literal) (err error) {
	var raw uint64
	if s.Default != nil {
		if raw, err = parse("default", s.Default[0]); err != nil {
			return err
		}
	} else if !n.IsFlag {
		return nil
	}
	strict := *n.Number
	strict.Clamp = false
	text := strict.Go.Text(raw)
	code, ok := strict.Code(raw)
	if !ok {
		return fmt.Errorf("default=%s is not allowed here; give a value that is %s", text, strict.Allowed())
	}
	if v := strict.Go.Float(raw); strict.Grid.Wrap && (v < strict.Min || v > strict.Max) {
		return fmt.Errorf("default=%s is outside min and max; give the same angle within them", text)
	}
	n.Default = &Default{Raw: raw, Code: code, Text: text}
	return nil
}

func buildBool(n *Node, _ wireType, s Spec) error {
	if err := s.allow("a bool", "bool", "flag", "default", "bits", "be"); err != nil {
		return err
	}
	n.Number.Span = 1
	if s.Bits != nil {
		if s.Flag || s.Default != nil {
			return errors.New("bits=1 puts a bool in the body, but flag and default put it in the header; keep one")
		}
		n.Number.Format = bitField(1)
		_, err := parseBits(s.Bits, 1, 1)
		return err
	}
	if n.IsFlag = s.Type == "" || s.Flag || s.Default != nil; n.IsFlag {
		n.Number.Format = bitField(1)
	}
	return setDefault(n, s, func(_, text string) (uint64, error) {
		switch {
		case isWord(text, "true"):
			return 1, nil
		case isWord(text, "false"):
			return 0, nil
		default:
			return 0, fmt.Errorf("default=%s is not a bool; write true or false", text)
		}
	})
}

func buildInteger(n *Node, wt wireType, s Spec) error {
	if err := s.allow("an integer", s.Type, "flag", "default", "bits", "min", "oneof", "clamp", "be"); err != nil {
		return err
	}
	num := n.Number
	declared := intervalOf(wt.format.Width, wt.signed)
	allowed := declared.intersect(intervalOf(uint(num.Go.Size)*8, num.Go.Family == quant.Signed))
	fitting := allowed
	parse := func(option, text string) (uint64, error) {
		v, err := fitting.parse(option, text)
		if err != nil {
			return 0, err
		}
		return rawOf(v), nil
	}
	num.SignedCode = wt.signed

	switch {
	case s.OneOf != nil:
		return buildList(n, s, parse)
	case s.Flag:
		if s.Bits != nil || !s.allowsZeroToOne() {
			return errors.New("a flag is one header bit for 0 or 1; remove flag, or bits, min and max")
		}
		n.IsFlag, num.Format, num.SignedCode = true, bitField(1), false
		allowed = intervalOf(1, false)
	case s.Min != nil:
		given, err := buildRange(n, declared, s)
		if err != nil {
			return err
		}
		if allowed = allowed.intersect(given); allowed.low.Cmp(allowed.high) > 0 {
			return fmt.Errorf("no %s lies between min and max; change them, or the field's type", n.Type.Kind())
		}
	case s.Bits != nil:
		width, err := parseBits(s.Bits, 1, 64)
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

// buildRange makes n an integer that is written as its distance from min.
func buildRange(n *Node, declared interval, s Spec) (given interval, err error) {
	if given.low, err = declared.parse("min", s.Min[0]); err != nil {
		return given, err
	}
	if given.high, err = declared.parse("max", s.Max[0]); err != nil {
		return given, err
	}
	if given.low.Cmp(given.high) >= 0 {
		return given, errors.New("min must be less than max; change one")
	}
	width := uint(bits.Len64(rawOf(given.high) - rawOf(given.low)))
	if s.Bits != nil {
		if width, err = parseBits(s.Bits, width, 64); err != nil {
			return given, err
		}
	}
	n.Range = [2]string{given.low.String(), given.high.String()}
	n.Number.Format, n.Number.Bias, n.Number.SignedCode = bitField(width), rawOf(given.low), false
	return given, nil
}

// buildList makes n a number that is written as its index in oneof.
func buildList(n *Node, s Spec, parse literal) (err error) {
	num := n.Number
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
	if err := s.allow("oneof", s.Type, "oneof", "flag", "default", "bits", "clamp", "finite"); err != nil {
		return err
	}
	if s.Flag && s.Default == nil && num.Go.Family != quant.Float && slices.Max(num.List) == 1 {
		s.Default = []string{"0"} // the default of every integer flag
	}
	if num.Format, err = listFormat(n, s); err != nil {
		return err
	}
	return setDefault(n, s, parse)
}

// listFormat returns the format of an index into oneof, and decides whether n is a flag.
func listFormat(n *Node, s Spec) (format wire.Format, err error) {
	format = bitField(uint(bits.Len(uint(len(s.OneOf) - 1))))
	n.IsFlag = len(s.OneOf) == 2 && s.Default != nil
	if s.Flag && !n.IsFlag {
		return format, errors.New("oneof is a flag only with two values and a default; add those, or remove flag")
	}
	if s.Bits != nil {
		_, err = parseBits(s.Bits, format.Width, format.Width)
	}
	return format, err
}
