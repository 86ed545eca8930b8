package schema

import (
	"math"
	"math/bits"

	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// Unbounded is the size of what has no greatest size. Sums and products of
// sizes stop there.
const Unbounded = math.MaxUint64

func add(a, b uint64) uint64 {
	if sum, carry := bits.Add64(a, b, 0); carry == 0 {
		return sum
	}
	return Unbounded
}

func mul(a, b uint64) uint64 {
	if high, low := bits.Mul64(a, b); high == 0 {
		return low
	}
	return Unbounded
}

func roundUp(n uint64) uint64 { return add(n, -n&7) }

// The greatest size of a Time: a header bit, a varint and a uint32.
const maxTimeBits = 1 + 80 + 32

// MinBits returns a size that f, header bit included, is never below.
func (f *Field) MinBits() uint64 {
	if f.Presence != Always {
		return 1
	}
	switch n := f.Node; n.Kind {
	case Struct:
		var sum uint64
		for _, f := range n.Fields {
			sum = add(sum, f.MinBits())
		}
		return sum
	case Array:
		return mul(uint64(n.Len), n.Elem.MinBits())
	case Time:
		return 1 + 8
	case Translated, Missing:
		return 0
	default:
		return n.Format.Size(0)
	}
}

// ElemBits returns the MinBits of one element or entry of a container.
func (n *Node) ElemBits() uint64 {
	if n.Kind == Map {
		return add(n.Key.MinBits(), n.Elem.MinBits())
	}
	return n.Elem.MinBits()
}

// An extent is the most that a value moves the count of bits written: by
// before, then up to a whole byte if it aligns, then by after. That form is
// closed under sequence and repetition, so align costs the bound no precision.
type extent struct {
	before, after uint64
	aligns        bool
}

func (x extent) then(y extent) extent {
	switch {
	case !x.aligns:
		return extent{add(x.before, y.before), y.after, y.aligns}
	case !y.aligns:
		return extent{x.before, add(x.after, y.before), true}
	default:
		return extent{x.before, add(roundUp(add(x.after, y.before)), y.after), true}
	}
}

func (x extent) times(n uint64) extent {
	if n == 0 || !x.aligns {
		return extent{before: mul(x.before, n)}
	}
	return extent{x.before, add(mul(n-1, roundUp(add(x.after, x.before))), x.after), true}
}

// anywhere returns the most that x takes from any starting place.
func (x extent) anywhere() uint64 {
	if x.aligns {
		return add(add(x.before, 7), x.after)
	}
	return x.before
}

// A Sizer works out greatest sizes, and remembers them.
type Sizer map[*Node]extent

// MaxBits returns the greatest size of f, header bit included, as a message
// of its own.
func (z Sizer) MaxBits(f *Field) uint64 {
	x := z.alone(f)
	if x.aligns {
		return add(roundUp(x.before), x.after)
	}
	return x.before
}

// MaxBytes returns the greatest length of a message, if there is one.
func (s *Schema) MaxBytes() (int, bool) {
	size := roundUp(Sizer{}.MaxBits(s.Root))
	if size == Unbounded || size/8 > math.MaxInt {
		return 0, false
	}
	return int(size / 8), true
}

// Largest returns the path of the field that adds most to the greatest size.
func (s *Schema) Largest() string {
	z, path, seen := Sizer{}, s.Name(), map[*Node]bool{}
	for n := s.Root.Node; !seen[n]; {
		seen[n] = true
		var largest *Field
		for _, f := range n.Children() {
			if largest == nil || z.MaxBits(f) > z.MaxBits(largest) {
				largest = f
			}
		}
		if largest == nil || n.Vector {
			break
		}
		// A container is itself to blame, unless only its contents are unbounded.
		if n.Elem != nil && n.Kind != Pointer && (n.MaxLen == Unbounded || z.MaxBits(largest) != Unbounded) {
			break
		}
		path, n = path+n.StepTo(largest), largest.Node
	}
	return path
}

func (z Sizer) alone(f *Field) extent { return z.record([]*Field{f}) }

func (z Sizer) record(fields []*Field) extent {
	var header, body extent
	for _, f := range fields {
		if f.Presence != Always {
			header.before++
		}
		if f.Presence == Flag {
			continue
		}
		align := extent{aligns: f.Align}
		body = body.then(align).then(z.value(f.Node)).then(align)
	}
	return header.then(body)
}

func (z Sizer) value(n *Node) extent {
	x, known := z[n]
	if !known {
		z[n] = extent{before: Unbounded} // what n is to itself, if it recurs
		x = z.measure(n)
		z[n] = x
	}
	return x
}

func (z Sizer) measure(n *Node) extent {
	length := extent{before: n.Format.Size(n.MaxLen)}
	switch n.Kind {
	case Number:
		return extent{before: maxNumberBits(n.Number)}
	case Choice, Rotation:
		return extent{before: uint64(n.Format.Width)}
	case String, Binary:
		if n.Terminated {
			length.before = 8
		}
		return length.then(extent{before: mul(n.MaxLen, 8)})
	case Time:
		return extent{before: maxTimeBits}
	case Translated:
		return extent{before: n.Translator.MaxBits}
	case Struct:
		return z.record(n.Fields)
	case Array:
		return z.alone(n.Elem).times(uint64(n.Len))
	case Slice:
		return length.then(z.alone(n.Elem).times(n.MaxLen))
	case Map:
		return length.then(z.alone(n.Key).then(z.alone(n.Elem)).times(n.MaxLen))
	case Pointer:
		return z.alone(n.Elem)
	case Union:
		most := n.Format.Size(0)
		for _, c := range n.Cases {
			most = max(most, add(n.Format.Size(c.Code), z.alone(c.Field).anywhere()))
		}
		return extent{before: most}
	default:
		return extent{before: Unbounded}
	}
}

// maxNumberBits returns the size of the longest code of num.
func maxNumberBits(num *quant.Number) uint64 {
	if num.Format.Layout == wire.VarHalf {
		return num.Format.Size(0xffff)
	}
	return max(num.Format.Size(num.Low), num.Format.Size(num.Low+num.Span))
}
