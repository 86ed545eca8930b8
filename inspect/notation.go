package inspect

import (
	"fmt"
	"strings"

	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/schema"
	"github.com/pkwire/pk/internal/wire"
)

// notation extends what vbGORE's users write in comments, and is in wire order.
func notation(root *schema.Outline) string {
	unnamed := *root
	if unnamed.Step = ""; root.Node.Kind != schema.Struct {
		unnamed.Step = root.Step
	}
	return record("", &unnamed)
}

// record writes the header bits of fields, and then their bodies.
func record(path string, fields ...*schema.Outline) string {
	var header, body strings.Builder
	for _, f := range fields {
		name := strings.TrimPrefix(path+f.Step, ".")
		text := value(name, f)
		if f.Align {
			text = "~" + text + "~"
		}
		switch f.Presence {
		case schema.Always:
			body.WriteString(text)
		case schema.Flag:
			header.WriteString("<" + name + "(1b)>")
		default:
			header.WriteString("<" + name + "?>")
			body.WriteString("[" + text + "]")
		}
	}
	return header.String() + body.String()
}

func value(name string, o *schema.Outline) string {
	n := o.Node
	item := func(suffix, code string) string { return "<" + name + suffix + "(" + code + ")>" }
	if o.Up > 0 {
		return item("", "^")
	}
	switch n.Kind {
	case schema.Struct, schema.Pointer:
		return record(name, o.Children...)
	case schema.Array:
		return fmt.Sprintf("{%s}x%d", record(name, o.Children...), n.Len)
	case schema.Slice, schema.Map:
		var entry string
		for _, child := range o.Children {
			entry += record(name, child)
		}
		return item("#", codeOf(n.Format)) + "{" + entry + "}"
	case schema.Union:
		cases := make([]string, len(n.Cases))
		for i, c := range n.Cases {
			cases[i] = fmt.Sprint(c.Code, ":", record(name, o.Children[i]))
		}
		return item("#", "V") + "(" + strings.Join(cases, "|") + ")"
	default:
		return item("", scalarCode(n))
	}
}

func scalarCode(n *schema.Node) string {
	switch {
	case n.Kind == schema.Time:
		return "T"
	case n.Kind == schema.Translated:
		return "X"
	case n.Terminated:
		return "S-Z"
	case n.Kind == schema.String || n.Kind == schema.Binary:
		return strings.NewReplacer("S-B", "S", "S-I", "S-EX").Replace("S-" + codeOf(n.Format))
	case n.Format.Layout == wire.VarHalf:
		return "VF16"
	case n.Kind == schema.Number && n.Number.Mode == quant.IEEE:
		return fmt.Sprint("F", n.Format.Width, byteOrder(n.Format))
	default:
		return codeOf(n.Format)
	}
}

func codeOf(f wire.Format) string {
	switch f.Layout {
	case wire.Bits:
		return fmt.Sprint(f.Width, "b")
	case wire.Bytes:
		return map[uint]string{8: "B", 16: "I", 32: "L", 64: "Q"}[f.Width] + byteOrder(f)
	default:
		return "V"
	}
}

func byteOrder(f wire.Format) string {
	if f.BigEndian {
		return "-BE"
	}
	return ""
}
