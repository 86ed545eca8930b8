package gogen

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/pkwire/pk/internal/generated"
	"github.com/pkwire/pk/internal/plan"
)

// A place is an expression for a value that can be assigned to.
type place struct {
	text      string
	isPointer bool // text is the address of the value
}

// target is the value that a function is given.
var target = place{"v", true}

func (p place) String() string {
	if p.isPointer {
		return "*" + p.text
	}
	return p.text
}

// primary returns p in a form that an index or a method may follow.
func (p place) primary() string {
	if p.isPointer {
		return "(*" + p.text + ")"
	}
	return p.text
}

func (p place) address() string {
	if p.isPointer {
		return p.text
	}
	return "&" + p.text
}

// at follows a path of fields and of indexes into arrays. Go does both through a pointer.
func (p place) at(path string) place {
	if path == "" {
		return p
	}
	return place{text: p.text + path}
}

// field returns the place of f in the struct at p.
func (p place) field(f *plan.Field) place { return p.at(generated.Selector(f)) }

// An operand is an expression for a number. Any operator may be applied to its text.
type operand struct{ text, typ string }

// wide returns the operand of an expression of type uint64.
func wide(format string, args ...any) operand {
	return operand{"(" + fmt.Sprintf(format, args...) + ")", "uint64"}
}

func (x operand) String() string { return x.text }

// bare returns x with no outer parentheses.
func (x operand) bare() string {
	depth := 0
	for i, c := range x.text {
		switch c {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 && (i == 0 || i < len(x.text)-1) {
			return x.text
		}
	}
	return x.text[1 : len(x.text)-1]
}

// as converts x to a type.
func (x operand) as(typ string) operand {
	if x.typ == typ {
		return x
	}
	return operand{typ + "(" + x.bare() + ")", typ}
}

func (x operand) wide() operand { return x.as("uint64") }

// plus adds to x a number in two's complement.
func (x operand) plus(n uint64) operand {
	switch {
	case n == 0:
		return x
	case int64(n) < 0:
		return wide("%s - %d", x.wide(), -n)
	default:
		return wide("%s + %d", x.wide(), n)
	}
}

// shifted moves x left by some bits, or right if that is negative.
func (x operand) shifted(bits int) operand {
	switch {
	case bits == 0:
		return x
	case bits < 0:
		return operand{fmt.Sprintf("(%s >> %d)", x, -bits), x.typ}
	default:
		return wide("%s << %d", x.wide(), bits)
	}
}

func unsigned(bits int) string { return fmt.Sprint("uint", bits) }

// floatLiteral returns a constant that is exactly v as a float64.
func floatLiteral(v float64) string {
	if v == math.Trunc(v) && math.Abs(v) < 1e15 {
		return strconv.FormatFloat(v+0, 'f', -1, 64)
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

// added returns the text that adds v to a float.
func added(v float64) string {
	switch {
	case v == 0:
		return ""
	case v < 0:
		return " - " + floatLiteral(-v)
	default:
		return " + " + floatLiteral(v)
	}
}

// anyOf joins conditions, of which one must hold.
func anyOf(conditions []string) string {
	if len(conditions) == 0 {
		return "false"
	}
	return strings.Join(conditions, " || ")
}
