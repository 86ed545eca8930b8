package desc

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// Items describes f apart from what is inside it: its encoding's name, then
// everything else that decides its bytes or the values they decode to, as
// "name" or "name=value". docs/formats/fingerprints.md specifies this text.
func (f *Field) Items() []string { return append(items(f.Type), f.placement()...) }

// Checks describes what f refuses or changes without that deciding its layout.
// No fingerprint has these.
func (f *Field) Checks() (checks []string) {
	if l := LengthOf(f.Type); l != nil && l.Extent != Fixed && l.Max < wire.Mask(l.Format.Width) {
		checks = append(checks, fmt.Sprint("maxlen=", l.Max))
	}
	if n, ok := f.Type.(*Number); ok {
		checks = appendIf(checks, n.Clamp, "clamp")
		checks = appendIf(checks, n.Finite, "finite")
	}
	return checks
}

func appendIf(items []string, applies bool, item string) []string {
	if applies {
		return append(items, item)
	}
	return items
}

// placement returns the items that belong to the field, and not to its type.
func (f *Field) placement() (items []string) {
	items = appendIf(items, f.Presence == Flag, "flag")
	items = appendIf(items, f.Presence == NotZero, "omitzero")
	items = appendIf(items, f.Align, "align")
	items = appendIf(items, f.Presence == Always && Is[*Pointer](f.Type), "required")
	if f.If != nil {
		items = append(items, fmt.Sprint("if=@", f.If.Field.Position, f.If.Comparison()))
	}
	if f.Count != nil {
		items = append(items, "count="+f.Count.Text(func(f *Field) string { return fmt.Sprint("@", f.Position) }))
	}
	return items
}

// Text returns c as a tag would give it, such as "W*H*3-4", with name for each factor.
func (c *Count) Text(name func(*Field) string) string {
	text := joined(c.Factors, "*", name)
	if c.Times != 1 {
		text += fmt.Sprint("*", c.Times)
	}
	if c.Plus != 0 {
		text += fmt.Sprintf("%+d", c.Plus)
	}
	return text
}

// Comparison returns what follows the field's name in a condition, such as "==1|2".
func (c *Condition) Comparison() string {
	operators := map[Test]string{OneOf: "==", NoneOf: "!=", AnyBit: "&"}
	integer := NumberOf(c.Field.Type).Go
	if integer.Family == quant.Bool {
		integer.Family = quant.Unsigned
	}
	return operators[c.Test] + joined(c.Values, "|", integer.Text)
}

func joined[T any](list []T, separator string, text func(T) string) string {
	texts := make([]string, len(list))
	for i, v := range list {
		texts[i] = text(v)
	}
	return strings.Join(texts, separator)
}

func items(t Type) []string {
	switch t := t.(type) {
	case *Number:
		return withDefault(withOrder(t.encoding(), t.Format), t.Default, func(d *Default) string { return exactText(t.Go, d.Raw) })
	case *Choice:
		return withDefault([]string{"string", "oneof=" + joined(t.Values, "|", quote)}, t.Default, quotedDefault)
	case *Rotation:
		return withDefault([]string{"quat", fmt.Sprint("bits=", t.Bits)}, t.Default, func(d *Default) string { return d.Text })
	case *String:
		if t.Length.Extent == Terminated && t.Length.End == 0 {
			return withDefault([]string{"cstring"}, t.Default, quotedDefault)
		}
		return withDefault(appendIf(t.Length.items("string"), t.Padded(), "padded"), t.Default, quotedDefault)
	case *Time:
		return []string{"time"}
	case *SteppedTime:
		return withOrder(slices.Concat([]string{"time"}, t.Steps.encoding(), []string{fmt.Sprint("step=", int64(t.Step))}), t.Steps.Format)
	case *Const:
		if n := t.Number; n != nil {
			return append(withOrder(n.encoding(), n.Format), "const="+n.Go.Text(n.Default.Raw))
		}
		return []string{"bytes", "const=" + quote(t.Text)}
	case *Padding:
		return []string{"padding", fmt.Sprint("pad=", t.Bytes)}
	case *Marshaled:
		if t.IsText {
			return t.Length.items("text")
		}
		return t.Length.items("binary")
	case *Translated:
		return appendIf([]string{"translated"}, t.WireID != "", "id="+quote(t.WireID))
	case *Struct:
		return appendIf(appendIf([]string{"struct"}, t.Layout == LittleEndian, "layout=le"), t.Layout == BigEndian, "layout=be")
	case *Array:
		return []string{"array", fmt.Sprint("count=", t.Len)}
	case *Slice:
		return t.Length.items("slice")
	case *Map:
		return t.Length.items("map")
	case *Pointer:
		return []string{"pointer"}
	case *Union:
		codes := joined(t.Cases, "|", func(c Case) string { return strconv.FormatUint(c.Code, 10) })
		return withOrder(appendIf([]string{"union", "codes=" + codes}, !t.Nilable, "code="+unsignedName(t.Format)), t.Format)
	}
	panic(fmt.Sprintf("desc: %T is no kind", t))
}

func withOrder(items []string, f wire.Format) []string { return appendIf(items, f.BigEndian, "be") }

func withDefault(items []string, d *Default, text func(*Default) string) []string {
	if d == nil {
		return items
	}
	return append(items, "default="+text(d))
}

func quotedDefault(d *Default) string { return quote(d.Text) }

func unsignedName(f wire.Format) string {
	if f.Layout == wire.Bytes {
		return fmt.Sprint("uint", f.Width)
	}
	return "uvarint"
}

func (l *Length) items(name string) []string {
	switch l.Extent {
	case Prefixed:
		return withOrder(appendIf([]string{name}, l.Format.Layout == wire.Bytes, "len="+unsignedName(l.Format)), l.Format)
	case Terminated:
		return []string{name, fmt.Sprint("end=", l.End)}
	case Counted:
		return []string{name, "counted"}
	case Fixed:
		return []string{name, fmt.Sprint("count=", l.Max)}
	case Rest:
	}
	return []string{name, "count=rest"}
}

func (n *Number) encoding() []string {
	var bounds []string
	if n.MinText != "" {
		bounds = []string{"min=" + n.MinText, "max=" + n.MaxText}
	}
	switch n.Mode {
	case quant.Listed:
		name := "int"
		if n.Go.Family == quant.Float {
			name = "float"
		}
		return []string{name, "oneof=" + joined(n.List, "|", func(raw uint64) string { return exactText(n.Go, raw) })}
	case quant.Quantised:
		return appendIf([]string{"float", bounds[0], bounds[1], fmt.Sprint("steps=", n.Grid.Steps)}, n.Grid.Wrap, "wrap")
	case quant.IEEE:
		if n.Format.Layout == wire.VarHalf {
			return append([]string{"varfloat16"}, bounds...)
		}
		return append([]string{fmt.Sprint("float", n.Format.Width)}, bounds...)
	case quant.Stepped:
		return append(n.integerEncoding(bounds), fmt.Sprint("step=", n.Step))
	case quant.Integer, quant.Checked:
	}
	return n.integerEncoding(bounds)
}

func (n *Number) integerEncoding(bounds []string) []string {
	width, integer := n.Format.Width, "uint"
	if n.SignedCode {
		integer = "int"
	}
	switch {
	case n.Go.Family == quant.Bool:
		return appendIf([]string{"bool"}, !n.IsFlag && width == 1, "bits=1")
	case bounds != nil:
		return []string{"int", bounds[0], bounds[1], fmt.Sprint("bits=", width)}
	case n.Format.Layout.IsBits():
		return []string{integer, fmt.Sprint("bits=", width)}
	case n.Format.Layout == wire.Bytes:
		return []string{fmt.Sprint(integer, width)}
	case n.SignedCode:
		return []string{"varint"}
	default:
		return []string{"uvarint"}
	}
}

// DefaultText returns the default of t as a Go literal, or "" if there is none.
func DefaultText(t Type) string {
	switch d := DefaultOf(t); {
	case d == nil:
		return ""
	case Is[*String](t) || Is[*Choice](t):
		return strconv.Quote(d.Text)
	default:
		return d.Text
	}
}

// exactText writes a float32 as the float64 that it equals, so that the text
// depends on the value and not on the Go type.
func exactText(t quant.GoType, raw uint64) string {
	if t.Family == quant.Float {
		return strconv.FormatFloat(t.Float(raw), 'g', -1, 64)
	}
	return t.Text(raw)
}

// quote escapes byte by byte, so that it does not depend on Unicode tables,
// and leaves no space or comma, so that items can be split.
func quote(text string) string {
	var b strings.Builder
	for _, c := range []byte(text) {
		if c <= ' ' || c > '~' || strings.IndexByte(`"\,`, c) >= 0 {
			fmt.Fprintf(&b, `\x%02x`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return `"` + b.String() + `"`
}

// ByteName names the byte that ends a string or slice, for errors.
func ByteName(b byte) string {
	if b == 0 {
		return "zero byte"
	}
	return fmt.Sprintf("byte of %d", b)
}
