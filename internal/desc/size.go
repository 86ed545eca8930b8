package desc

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

// A Sizer works out sizes, and remembers them. The zero Sizer is ready to use.
type Sizer struct {
	least map[Type]uint64
	most  map[Type]reach
}

// MinBits returns a size that f, header bit included, is never below.
func (z *Sizer) MinBits(f *Field) uint64 {
	switch {
	case f.If != nil:
		return 0
	case f.Presence != Always:
		return 1
	}
	size, known := z.least[f.Type]
	if !known {
		if z.least == nil {
			z.least = map[Type]uint64{}
		}
		z.least[f.Type] = 0 // what the type is to itself, if it recurs
		size = z.leastOf(f.Type)
		z.least[f.Type] = size
	}
	return size
}

func (z *Sizer) leastOf(t Type) uint64 {
	switch t := t.(type) {
	case Coded:
		return t.CodeFormat().Size(0)
	case *String:
		return t.Length.least(8)
	case *Marshaled:
		return t.Length.least(8)
	case *Time:
		return 1 + 8
	case *Const:
		return t.bits()
	case *Padding:
		return mul(uint64(t.Bytes), 8)
	case *Struct:
		var sum uint64
		for _, f := range t.Fields {
			sum = add(sum, z.MinBits(f))
		}
		return sum
	case *Array:
		return mul(uint64(t.Len), z.MinBits(t.Elem))
	case *Slice:
		if t.Length.Extent == Fixed {
			return t.Length.least(z.MinBits(t.Elem))
		}
		return t.Length.least(0)
	case *Map:
		return t.Length.least(0)
	case *Pointer:
		return z.MinBits(t.Elem)
	case *Union:
		return t.Format.Size(0)
	case *Translated:
	}
	return 0
}

// ElemBits returns the MinBits of one element or entry of a container.
func (z *Sizer) ElemBits(container Type) (sum uint64) {
	for _, f := range Children(container) {
		sum = add(sum, z.MinBits(f))
	}
	return sum
}

// FixedElemBytes returns the bytes that every element of s takes, or 0 if their sizes
// differ, or are not whole bytes.
func (z *Sizer) FixedElemBytes(s *Slice) uint64 {
	if least := z.MinBits(s.Elem); least%8 == 0 && least == z.MaxBits(s.Elem) {
		return least / 8
	}
	return 0
}

// least returns the least size of a length and its elements, of each bits.
func (l *Length) least(each uint64) uint64 {
	if l.Extent == Fixed {
		return mul(l.Max, each)
	}
	return l.overhead(0)
}

// overhead returns the bits that it takes to tell a length.
func (l *Length) overhead(length uint64) uint64 {
	switch l.Extent {
	case Prefixed:
		return l.Format.Size(length)
	case Terminated:
		return 8
	case Counted, Fixed, Rest:
	}
	return 0
}

func (c *Const) bits() uint64 {
	if n := c.Number; n != nil {
		return n.Format.Size(n.Default.Code)
	}
	return 8 * uint64(len(c.Text))
}

// A reach is the most that a value moves the count of bits written: by
// before, then up to a whole byte if it aligns, then by after. That form is
// closed under sequence and repetition, so align costs the bound no precision.
type reach struct {
	before, after uint64
	aligns        bool
}

func (x reach) then(y reach) reach {
	switch {
	case !x.aligns:
		return reach{add(x.before, y.before), y.after, y.aligns}
	case !y.aligns:
		return reach{x.before, add(x.after, y.before), true}
	default:
		return reach{x.before, add(roundUp(add(x.after, y.before)), y.after), true}
	}
}

func (x reach) times(n uint64) reach {
	if n == 0 || !x.aligns {
		return reach{before: mul(x.before, n)}
	}
	return reach{x.before, add(mul(n-1, roundUp(add(x.after, x.before))), x.after), true}
}

// anywhere returns the most that x takes from any starting place.
func (x reach) anywhere() uint64 {
	if x.aligns {
		return add(add(x.before, 7), x.after)
	}
	return x.before
}

// MaxBits returns the greatest size of f, header bit included, as a message
// of its own.
func (z *Sizer) MaxBits(f *Field) uint64 {
	x := z.alone(f)
	if x.aligns {
		return add(roundUp(x.before), x.after)
	}
	return x.before
}

// MaxBytes returns the greatest length of a message, if there is one.
func (m *Message) MaxBytes() (int, bool) {
	size := roundUp(new(Sizer).MaxBits(m.Root))
	if size == Unbounded || size/8 > math.MaxInt {
		return 0, false
	}
	return int(size / 8), true
}

// Largest returns the path of the field that adds most to the greatest size.
func (m *Message) Largest() string {
	z, path, seen := new(Sizer), m.Name(), map[Type]bool{}
	for t := m.Root.Type; !seen[t]; {
		seen[t] = true
		var largest *Field
		for _, f := range Children(t) {
			if largest == nil || z.MaxBits(f) > z.MaxBits(largest) {
				largest = f
			}
		}
		if s, ok := t.(*Struct); largest == nil || ok && s.Vector {
			break
		}
		// A container is itself to blame, unless only its contents are unbounded.
		l := LengthOf(t)
		isContainer := l != nil || Is[*Array](t)
		hasNoMaxLength := l != nil && l.Max == Unbounded
		if hasNoMaxLength || isContainer && z.MaxBits(largest) != Unbounded {
			break
		}
		path += StepTo(t, largest)
		t = largest.Type
	}
	return path
}

func (z *Sizer) alone(f *Field) reach { return z.record([]*Field{f}) }

func (z *Sizer) record(fields []*Field) reach {
	var header, body reach
	for _, f := range fields {
		if f.InHeader() {
			header.before++
		} else if f.Presence != Always {
			body = body.then(reach{before: 1})
		}
		if f.Presence != Flag {
			align := reach{aligns: f.Align}
			body = body.then(align).then(z.value(f.Type)).then(align)
		}
	}
	return header.then(body)
}

func (z *Sizer) value(t Type) reach {
	x, known := z.most[t]
	if !known {
		if z.most == nil {
			z.most = map[Type]reach{}
		}
		z.most[t] = reach{before: Unbounded} // what t is to itself, if it recurs
		x = z.mostOf(t)
		z.most[t] = x
	}
	return x
}

// most returns the reach of a length and its elements.
func (l *Length) most(each reach) reach {
	told := reach{before: l.overhead(l.Max)}
	elements := each.times(l.Max)
	if l.Extent == Terminated {
		return elements.then(told)
	}
	return told.then(elements)
}

func (z *Sizer) mostOf(t Type) reach {
	switch t := t.(type) {
	case *Number:
		return reach{before: maxNumberBits(&t.Number)}
	case *Choice, *Rotation, *Const, *Padding:
		return reach{before: z.leastOf(t)}
	case *String, *Marshaled:
		return LengthOf(t).most(reach{before: 8})
	case *Time:
		return reach{before: maxTimeBits}
	case *SteppedTime:
		return z.mostOf(t.Steps)
	case *Translated:
		return reach{before: t.MaxBits}
	case *Struct:
		return z.record(t.Fields)
	case *Array:
		return z.alone(t.Elem).times(uint64(t.Len))
	case *Slice:
		return t.Length.most(z.alone(t.Elem))
	case *Map:
		return t.Length.most(z.alone(t.Key).then(z.alone(t.Elem)))
	case *Pointer:
		return z.alone(t.Elem)
	case *Union:
		most := t.Format.Size(0)
		for _, c := range t.Cases {
			most = max(most, add(t.Format.Size(c.Code), z.alone(c.Field).anywhere()))
		}
		return reach{before: most}
	}
	return reach{before: Unbounded}
}

// maxNumberBits returns the size of the longest code of num.
func maxNumberBits(num *quant.Number) uint64 {
	if num.Format.Layout == wire.VarHalf {
		return num.Format.Size(0xffff)
	}
	if num.Mode == quant.Stepped {
		return max(num.Format.Size(num.LowCode), num.Format.Size(num.LowCode+num.Span/num.Step))
	}
	most := max(num.Format.Size(num.Low), num.Format.Size(num.Low+num.Span))
	for _, raw := range num.List {
		most = max(most, num.Format.Size(raw))
	}
	return most
}
