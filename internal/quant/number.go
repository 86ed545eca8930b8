// Package quant maps numbers and rotations to the codes that stand for them on
// the wire, and back. Tags, the Writer's methods, words and deltas all go
// through it.
//
// A number is handed over raw, in a uint64: a bool as 0 or 1, an integer
// extended by its sign, a float as its own IEEE bits.
//
// Invariants: every CPU gives the same code and the same value, and whatever
// Value returns, Code accepts.
package quant

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pkwire/pk/internal/wire"
)

// A Family is a group of Go kinds whose raw form is the same.
type Family uint8

// The families.
const (
	Unsigned Family = iota
	Signed
	Float
	Bool
)

// A GoType is what matters here of a number's Go type.
type GoType struct {
	Family Family
	Size   uintptr
}

// IsInteger reports whether t is an integer, signed or not.
func (t GoType) IsInteger() bool { return t.Family == Signed || t.Family == Unsigned }

// A Mode is a way to make a code of a number.
type Mode uint8

// The modes.
const (
	Integer   Mode = iota // the value less Bias
	IEEE                  // the bits of a float of the format's width
	Quantised             // a place on Grid
	Listed                // an index into List
	Checked               // the value itself, which must be in List
	Stepped               // the value less Bias, in whole Steps
)

// A Number is the encoding of one bool, integer or float.
type Number struct {
	Go     GoType
	Format wire.Format
	Mode   Mode
	Clamp  bool

	// Integer and Stepped: the allowed raw values are Low to Low+Span.
	Low, Span, Bias uint64
	SignedCode      bool // the code is in two's complement

	// Stepped: Low and Low+Span each lie on a step, and a value between two steps is sent as
	// the nearer. LowCode is the code of Low, extended by its sign.
	Step, LowCode uint64

	// HasUnits reports that the tag gave a duration such as 5s, so that errors do too.
	HasUnits bool

	// IEEE and Quantised: if Bounded, the allowed values are Min to Max, which
	// are rounded to the Go type.
	Bounded  bool
	Min, Max float64
	Finite   bool
	Grid     Grid

	List []uint64 // raw values
}

// Code returns the code of a raw value, unless it is out of range.
func (n *Number) Code(raw uint64) (uint64, bool) {
	switch n.Mode {
	case Integer, Stepped:
		if raw-n.Low > n.Span {
			if !n.Clamp {
				return 0, false
			}
			if n.Go.less(raw, n.Low) {
				raw = n.Low
			} else {
				raw = n.Low + n.Span
			}
		}
		if n.Mode == Stepped {
			return (n.LowCode + nearestStep(raw-n.Low, n.Step)) & wire.Mask(n.Format.Width), true
		}
		return (raw - n.Bias) & wire.Mask(n.Format.Width), true
	case IEEE:
		return n.ieeeCode(raw)
	case Quantised:
		return n.gridCode(n.Go.Float(raw))
	case Listed:
		return n.index(raw)
	case Checked:
		i, ok := n.index(raw)
		return n.List[i] & wire.Mask(n.Format.Width), ok
	}
	return 0, false
}

// index returns the place in List of raw, or of what clamp makes of it.
func (n *Number) index(raw uint64) (uint64, bool) {
	if i := slices.Index(n.List, raw); i >= 0 {
		return uint64(i), true
	}
	return n.nearest(raw)
}

// Value returns the raw value that a code stands for, if there is one.
func (n *Number) Value(code uint64) (uint64, bool) {
	switch n.Mode {
	case Integer, Checked:
		if n.SignedCode {
			code = wire.SignExtend(code, n.Format.Width)
		}
		raw := code + n.Bias
		if n.Mode == Checked {
			return raw, slices.Contains(n.List, raw)
		}
		return raw, raw-n.Low <= n.Span
	case Stepped:
		if n.SignedCode {
			code = wire.SignExtend(code, n.Format.Width)
		}
		return code*n.Step + n.Bias, code-n.LowCode <= n.Span/n.Step
	case IEEE:
		return n.ieeeValue(code)
	case Quantised:
		return n.Go.Raw(n.Grid.Value(code)), code <= n.Grid.Top()
	case Listed:
		if code < uint64(len(n.List)) {
			return n.List[code], true
		}
	}
	return 0, false
}

// HasRange reports whether the allowed values are the integers from Low to Low+Span.
func (n *Number) HasRange() bool { return n.Mode == Integer || n.Mode == Stepped }

// Alters reports whether an integer may decode to another than the one that was sent.
func (n *Number) Alters() bool { return n.Clamp || n.Mode == Stepped }

// Literal returns a raw value as a tag would give it.
func (n *Number) Literal(raw uint64) string {
	if n.HasUnits {
		return time.Duration(raw).String()
	}
	return n.Go.Text(raw)
}

// Verbatim reports whether every raw value is allowed and is its own code.
func (n *Number) Verbatim() bool {
	if n.Format.Width != uint(n.Go.Size)*8 {
		return false
	}
	if n.Mode == IEEE {
		return !n.Bounded && !n.Finite
	}
	return n.Mode == Integer && n.Bias == 0 && n.Span == wire.Mask(n.Format.Width)
}

func (n *Number) gridCode(v float64) (uint64, bool) {
	switch {
	case n.Grid.Wrap:
		if !isFinite(v) {
			return 0, false
		}
		return n.Grid.WrappedCode(v), true
	case v >= n.Min && v <= n.Max:
		return n.Grid.Code(v), true
	case n.Clamp && !math.IsNaN(v):
		return n.Grid.Code(min(max(v, n.Min), n.Max)), true
	default:
		return 0, false
	}
}

// nearest returns the index of the listed value that clamp makes of raw.
func (n *Number) nearest(raw uint64) (uint64, bool) {
	if !n.Clamp || n.Go.Family == Float && math.IsNaN(n.Go.Float(raw)) {
		return 0, false
	}
	// Find the neighbour on each side first: far from the list, the distances
	// to all its floats would round to the same number.
	below, above := -1, -1
	for i, v := range n.List {
		if n.Go.less(v, raw) {
			if below < 0 || n.Go.less(n.List[below], v) {
				below = i
			}
		} else if above < 0 || n.Go.less(v, n.List[above]) {
			above = i
		}
	}
	if below < 0 || above < 0 {
		return uint64(max(below, above)), true
	}
	down := n.Go.distance(n.List[below], raw)
	up := n.Go.distance(raw, n.List[above])
	if down < up || down == up && below < above {
		return uint64(below), true
	}
	return uint64(above), true
}

// Allowed describes the values that have a code, for error messages.
func (n *Number) Allowed() string {
	switch {
	case n.HasRange():
		return fmt.Sprintf("within %s to %s", n.Literal(n.Low), n.Literal(n.Low+n.Span))
	case n.Mode == Listed || n.Mode == Checked:
		return "one of " + n.ListText()
	case n.Bounded && !n.Grid.Wrap:
		return fmt.Sprintf("within %s to %s", n.Go.Text(n.Go.Raw(n.Min)), n.Go.Text(n.Go.Raw(n.Max)))
	case n.Mode == Quantised:
		return "finite"
	case n.Finite:
		return fmt.Sprintf("finite as a float%d", n.narrowest())
	default:
		return fmt.Sprintf("within the range of a float%d", n.narrowest())
	}
}

// ListText returns List as a tag would give it.
func (n *Number) ListText() string {
	texts := make([]string, len(n.List))
	for i, raw := range n.List {
		texts[i] = n.Literal(raw)
	}
	return strings.Join(texts, "|")
}

// Float returns the float whose raw form is given.
func (t GoType) Float(raw uint64) float64 {
	if t.Size == 4 {
		return float64(math.Float32frombits(uint32(raw)))
	}
	return math.Float64frombits(raw)
}

// Raw rounds v to the type and returns its raw form.
func (t GoType) Raw(v float64) uint64 {
	if t.Size == 4 {
		return uint64(math.Float32bits(float32(v)))
	}
	return math.Float64bits(v)
}

// Text returns a raw value as a Go literal.
func (t GoType) Text(raw uint64) string {
	switch t.Family {
	case Bool:
		return strconv.FormatBool(raw != 0)
	case Signed:
		return strconv.FormatInt(int64(raw), 10)
	case Float:
		return strconv.FormatFloat(t.Float(raw), 'g', -1, int(t.Size)*8)
	case Unsigned:
	}
	return strconv.FormatUint(raw, 10)
}

func (t GoType) less(a, b uint64) bool {
	switch t.Family {
	case Signed:
		return int64(a) < int64(b)
	case Float:
		return t.Float(a) < t.Float(b)
	case Unsigned, Bool:
	}
	return a < b
}

// distance returns a number that orders as high − low does.
func (t GoType) distance(low, high uint64) uint64 {
	if t.Family == Float {
		return math.Float64bits(math.Abs(t.Float(high) - t.Float(low)))
	}
	return high - low
}
