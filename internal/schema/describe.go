package schema

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// Items describes f apart from what is inside it: its encoding's name, then
// everything else that decides its bytes or the values they decode to, as
// "name" or "name=value".
//
// Fingerprints and users' lock files are made of this text, so no release may
// change it. docs/versions.md specifies it.
func (f *Field) Items() []string { return append(f.Node.items(), f.placement()...) }

func (f *Field) placement() []string {
	var items []string
	switch f.Presence {
	case Flag:
		items = append(items, "flag")
	case NotZero:
		items = append(items, "omitzero")
	}
	if f.Align {
		items = append(items, "align")
	}
	return items
}

func (n *Node) items() []string {
	items := n.encoding()
	if n.Format.BigEndian {
		items = append(items, "be")
	}
	if d := n.Default; d != nil {
		switch n.Kind {
		case Number:
			items = append(items, "default="+exactText(n.Number.Go, d.Raw))
		case Rotation:
			items = append(items, "default="+d.Text)
		default:
			items = append(items, "default="+quote(d.Text))
		}
	}
	return items
}

func (n *Node) encoding() []string {
	switch n.Kind {
	case Number:
		return n.numberItems()
	case Choice:
		choices := make([]string, len(n.Choices))
		for i, choice := range n.Choices {
			choices[i] = quote(choice)
		}
		return []string{"string", "oneof=" + strings.Join(choices, "|")}
	case Rotation:
		return []string{"quat", fmt.Sprint("bits=", n.Rotation.Bits)}
	case String:
		if n.Terminated {
			return []string{"cstring"}
		}
		return n.withLength("string")
	case Translated:
		if n.Translator.WireID == "" {
			return []string{"translated"}
		}
		return []string{"translated", "id=" + quote(n.Translator.WireID)}
	case Array:
		return []string{"array", fmt.Sprint("count=", n.Len)}
	case Slice:
		return n.withLength("slice")
	case Map:
		return n.withLength("map")
	case Union:
		codes := make([]string, len(n.Cases))
		for i, c := range n.Cases {
			codes[i] = strconv.FormatUint(c.Code, 10)
		}
		return []string{"union", "codes=" + strings.Join(codes, "|")}
	default:
		return []string{map[Kind]string{Time: "time", Binary: "binary", Struct: "struct", Pointer: "pointer"}[n.Kind]}
	}
}

func (n *Node) withLength(name string) []string {
	if n.Format.Layout == wire.Bytes {
		return []string{name, fmt.Sprint("len=uint", n.Format.Width)}
	}
	return []string{name}
}

func (n *Node) numberItems() []string {
	num, width := n.Number, n.Format.Width
	var bounds []string
	if n.Range[0] != "" {
		bounds = []string{"min=" + n.Range[0], "max=" + n.Range[1]}
	}
	integer := "uint"
	if num.SignedCode {
		integer = "int"
	}
	switch {
	case num.Mode == quant.Listed:
		name, values := "int", make([]string, len(num.List))
		if num.Go.Family == quant.Float {
			name = "float"
		}
		for i, raw := range num.List {
			values[i] = exactText(num.Go, raw)
		}
		return []string{name, "oneof=" + strings.Join(values, "|")}
	case num.Mode == quant.Quantised:
		items := []string{"float", bounds[0], bounds[1], fmt.Sprint("steps=", num.Grid.Steps)}
		if num.Grid.Wrap {
			items = append(items, "wrap")
		}
		return items
	case n.Format.Layout == wire.VarHalf:
		return append([]string{"varfloat16"}, bounds...)
	case num.Mode == quant.IEEE:
		return append([]string{fmt.Sprint("float", width)}, bounds...)
	case num.Go.Family == quant.Bool && (n.IsFlag || width == 8):
		return []string{"bool"}
	case num.Go.Family == quant.Bool:
		return []string{"bool", "bits=1"}
	case bounds != nil:
		return []string{"int", bounds[0], bounds[1], fmt.Sprint("bits=", width)}
	case n.Format.Layout == wire.Bits:
		return []string{integer, fmt.Sprint("bits=", width)}
	case n.Format.Layout == wire.Bytes:
		return []string{fmt.Sprint(integer, width)}
	case num.SignedCode:
		return []string{"varint"}
	default:
		return []string{"uvarint"}
	}
}

// DefaultText returns the default as a Go literal, or "" if there is none.
func (n *Node) DefaultText() string {
	switch {
	case n.Default == nil:
		return ""
	case n.Kind == String || n.Kind == Choice:
		return strconv.Quote(n.Default.Text)
	default:
		return n.Default.Text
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

// Fingerprint returns the first 8 bytes of the SHA-256 of Canonical.
func (s *Schema) Fingerprint() uint64 {
	sum := sha256.Sum256([]byte(s.Canonical()))
	return binary.BigEndian.Uint64(sum[:])
}

// Canonical describes the type without a name in it.
func (s *Schema) Canonical() string {
	class := classify(s.Root.Node.Reachable())
	numbers := map[int]int{} // by class, in the order first written
	var b strings.Builder
	var write func(*Field)
	write = func(f *Field) {
		children := f.Node.Children()
		if number, ok := numbers[class[f.Node]]; ok {
			b.WriteString(strings.Join(append([]string{fmt.Sprint("#", number)}, f.placement()...), ","))
			return
		}
		b.WriteString(strings.Join(f.Items(), ","))
		if len(children) == 0 {
			return
		}
		numbers[class[f.Node]] = len(numbers)
		b.WriteByte('{')
		for i, child := range children {
			if i > 0 {
				b.WriteByte(';')
			}
			write(child)
		}
		b.WriteByte('}')
	}
	write(s.Root)
	return b.String()
}

// classify gives the same class to nodes that no depth of description tells
// apart. Back-references go to classes, so it does not matter whether two
// fields share one Go type or have two alike.
func classify(nodes []*Node) map[*Node]int {
	class := map[*Node]int{}
	for count := 0; ; {
		ids, next := map[string]int{}, map[*Node]int{}
		for _, n := range nodes {
			key := n.items()
			for _, f := range n.Children() {
				key = append(key, fmt.Sprint(f.placement(), class[f.Node]))
			}
			text := strings.Join(key, ",")
			if _, ok := ids[text]; !ok {
				ids[text] = len(ids)
			}
			next[n] = ids[text]
		}
		if class = next; len(ids) == count {
			return class
		}
		count = len(ids)
	}
}
