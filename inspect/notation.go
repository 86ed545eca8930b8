package inspect

import (
	"fmt"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// notation extends what vbGORE's users write in comments, and is in wire order.
func notation(root *desc.Outline) string {
	unnamed := *root
	unnamed.Step = ""
	if !desc.Is[*desc.Struct](root.Type) {
		unnamed.Step = root.Step
	}
	return record("", &unnamed)
}

// record writes the header bits of fields, and then their bodies.
func record(path string, fields ...*desc.Outline) string {
	var header, body strings.Builder
	for _, f := range fields {
		name := strings.TrimPrefix(path+f.Step, ".")
		text := value(name, f)
		if f.Align {
			text = "~" + text + "~"
		}
		bit := ""
		switch f.Presence {
		case desc.Flag:
			bit = "<" + name + "(1b)>"
			text = ""
		case desc.NotNil, desc.NotZero, desc.NotDefault:
			bit = "<" + name + "?>"
			text = "[" + text + "]"
		case desc.Always:
		}
		if f.If != nil {
			text = "[if " + f.If.Field.Name + f.If.Comparison() + ":" + bit + text + "]"
			bit = ""
		}
		header.WriteString(bit)
		body.WriteString(text)
	}
	return header.String() + body.String()
}

func value(name string, o *desc.Outline) string {
	item := func(suffix, code string) string { return "<" + name + suffix + "(" + code + ")>" }
	if o.Same != nil {
		return item("", "^")
	}
	switch t := o.Type.(type) {
	case *desc.Struct, *desc.Pointer:
		return record(name, o.Children...)
	case *desc.Array:
		return fmt.Sprintf("{%s}x%d", record(name, o.Children...), t.Len)
	case *desc.Slice, *desc.Map:
		var entry string
		for _, child := range o.Children {
			entry += record(name, child)
		}
		if l := desc.LengthOf(t); l.Extent != desc.Prefixed {
			return "{" + entry + "}" + extentOf(o.Field, l)
		}
		return item("#", codeOf(desc.LengthOf(t).Format)) + "{" + entry + "}"
	case *desc.Union:
		cases := make([]string, len(t.Cases))
		for i, c := range t.Cases {
			cases[i] = fmt.Sprint(c.Code, ":", record(name, o.Children[i]))
		}
		return item("#", codeOf(t.Format)) + "(" + strings.Join(cases, "|") + ")"
	case *desc.Time:
		return item("", "T")
	case *desc.Translated:
		return item("", "X")
	case *desc.Const:
		return item("", "="+printable(t.Literal()))
	case *desc.Padding:
		return item("", fmt.Sprint("0x", t.Bytes))
	case *desc.String, *desc.Marshaled:
		return item("", textCode(o.Field, desc.LengthOf(t)))
	case desc.Coded:
		if n := desc.NumberOf(t); n != nil && n.Mode == quant.IEEE && n.Format.Layout == wire.Bytes {
			return item("", fmt.Sprint("F", n.Format.Width, byteOrder(n.Format)))
		}
		return item("", codeOf(t.CodeFormat()))
	}
	return ""
}

func textCode(f *desc.Field, l *desc.Length) string {
	switch {
	case l.Extent == desc.Terminated && l.End == 0:
		return "S-Z"
	case l.Extent != desc.Prefixed:
		return "S" + extentOf(f, l)
	case l.Format.Width == 8:
		return "S"
	default:
		return strings.Replace("S-"+codeOf(l.Format), "S-I", "S-EX", 1)
	}
}

// extentOf says where a string or slice ends that has no prefix.
func extentOf(f *desc.Field, l *desc.Length) string {
	switch l.Extent {
	case desc.Terminated:
		return fmt.Sprint("..", l.End)
	case desc.Fixed:
		return fmt.Sprint("x", l.Max)
	case desc.Counted:
		if f.Count == nil { // it is behind a pointer, whose field has the count
			return "xN"
		}
		return "x" + f.Count.Text(func(factor *desc.Field) string { return factor.Name })
	case desc.Rest, desc.Prefixed:
	}
	return ".."
}

func codeOf(f wire.Format) string {
	switch f.Layout {
	case wire.Bits, wire.HighBits:
		return fmt.Sprint(f.Width, "b")
	case wire.Bytes:
		return map[uint]string{8: "B", 16: "I", 32: "L", 64: "Q"}[f.Width] + byteOrder(f)
	case wire.VarHalf:
		return "VF16"
	case wire.Uvarint, wire.Varint:
	}
	return "V"
}

func byteOrder(f wire.Format) string {
	if f.BigEndian {
		return "-BE"
	}
	return ""
}
