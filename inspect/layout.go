package inspect

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/desc"
)

// A Layout describes how a type is written.
type Layout struct {
	// Fields has the type itself, and then all that is inside it, in order.
	Fields []Field

	// Notation is the type in one line, such as <Text(S)><Colour(B)>.
	// docs/inspect.md has the key.
	Notation string
}

// A Field is one row of a [Layout].
type Field struct {
	Path     string // with [] for any index
	Encoding string
	Default  string // what is not sent, if anything

	// MinBits and MaxBits include the header bit, and all that is inside the
	// field. MaxBits is -1 if there is no bound.
	MinBits, MaxBits int64
}

// LayoutOf returns the layout of T.
func LayoutOf[T any](opts ...pk.Option) (*Layout, error) {
	b, err := bindingOf[T](bind.Resolve(opts))
	if err != nil {
		return nil, err
	}
	outline := b.Schema.Outline()
	l := &Layout{Notation: notation(outline)}
	l.add(outline, "", new(desc.Sizer))
	return l, nil
}

func (l *Layout) add(o *desc.Outline, path string, sizes *desc.Sizer) {
	path += o.Step
	f := Field{Path: pathOf(path), Encoding: encoding(o), Default: desc.DefaultText(o.Type), MinBits: int64(sizes.MinBits(o.Field)), MaxBits: -1}
	if most := sizes.MaxBits(o.Field); most <= math.MaxInt64 {
		f.MaxBits = int64(most)
	}
	switch o.Presence {
	case desc.NotNil:
		f.Default = "nil"
	case desc.NotZero:
		f.Default = "zero"
	case desc.Always, desc.Flag, desc.NotDefault:
	}
	l.Fields = append(l.Fields, f)
	for _, child := range o.Children {
		l.add(child, path, sizes)
	}
}

func encoding(o *desc.Outline) string {
	items := slices.DeleteFunc(o.Items(), func(item string) bool { return strings.HasPrefix(item, "default=") })
	if desc.LengthOf(o.Type) != nil {
		items = append(items, o.Checks()...)
	}
	if o.Same != nil {
		items = append(items, "(as above)")
	}
	return strings.Join(items, " ")
}

// String returns the fields as a table, and then the notation.
func (l *Layout) String() string {
	var t table
	t.add("Field\tEncoding\tDefault\tBits")
	for _, f := range l.Fields {
		size := fmt.Sprint(f.MinBits)
		if f.MaxBits < 0 {
			size += " or more"
		} else if f.MaxBits > f.MinBits {
			size += fmt.Sprint(" to ", f.MaxBits)
		}
		t.add("%s\t%s\t%s\t%s", f.Path, f.Encoding, f.Default, size)
	}
	return t.String() + l.Notation + "\n"
}
