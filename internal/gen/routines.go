package gen

import (
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// A Routine is one encoding of one Go type, which has functions of its own.
type Routine struct {
	Name string
	Type desc.Type
}

// Routine returns that of t. Types that are alike in Go and on the wire share one.
func (m *Model) Routine(t desc.Type) *Routine {
	if r := m.routines[t]; r != nil {
		return r
	}
	key := (&desc.Message{Root: &desc.Field{Type: t}}).Canonical()
	for _, inner := range desc.Reachable(t) {
		key += fmt.Sprint(inner.Origin().Package, inner.Origin().Text, (&desc.Field{Type: inner}).Checks())
	}
	if m.byKey[key] == nil {
		name := m.BaseName(t)
		for i := 2; m.taken[name]; i++ {
			name = fmt.Sprint(m.BaseName(t), "Form", i)
		}
		m.taken[name], m.byKey[key] = true, &Routine{name, t}
	}
	m.routines[t] = m.byKey[key]
	return m.routines[t]
}

// A Backlog is the functions that a printer has called, and has yet to print.
type Backlog struct {
	known map[string]bool
	due   []func()
}

// Need returns name, and queues print the first time.
func (b *Backlog) Need(name string, print func()) string {
	if !b.known[name] {
		if b.known == nil {
			b.known = map[string]bool{}
		}
		b.known[name], b.due = true, append(b.due, print)
	}
	return name
}

// Work prints until nothing is due.
func (b *Backlog) Work() {
	for ; len(b.due) > 0; b.due = b.due[1:] {
		b.due[0]()
	}
}

// recurs reports whether a value of t can hold another, so that its depth must be counted.
func recurs(t desc.Type) bool {
	return slices.ContainsFunc(desc.Children(t), func(f *desc.Field) bool { return slices.Contains(desc.Reachable(f.Type), t) })
}

// Weight returns roughly the bytes that a value of t takes in a client, without
// what it points to.
func Weight(t desc.Type) (bytes int) {
	const word, object, most = 8, 32, 1 << 30
	switch a, isArray := t.(*desc.Array); {
	case isArray:
		return int(min(object+uint64(a.Len)*uint64(Weight(a.Elem.Type)), most))
	case desc.Is[*desc.Struct](t):
		for _, f := range desc.Children(t) {
			bytes = min(bytes+Weight(f.Type), most)
		}
		return object + bytes
	case desc.Is[desc.Coded](t), IsNilable(t):
		return word
	default:
		return object
	}
}

// LeastBits returns what each element of a slice or map promises of the input. The
// elements of a fixed count are part of the least size of what holds them.
func LeastBits(container desc.Type) uint64 {
	if desc.LengthOf(container).Extent == desc.Fixed {
		return 0
	}
	return max(new(desc.Sizer).ElemBits(container), 1)
}

// MaxMerged is the most bits that every language can read at once. They fit a small integer of JavaScript's.
const MaxMerged = 30

// Header returns the fields of s that have a header bit, in groups that are read at once.
func Header(s *desc.Struct) [][]*desc.Field {
	marked := slices.DeleteFunc(slices.Clone(s.Fields), func(f *desc.Field) bool { return !f.InHeader() })
	return slices.Collect(slices.Chunk(marked, MaxMerged))
}

// A Run is neighbouring fields of a body. If it has a width, they are bit fields
// that are read at once; otherwise it is one field.
type Run struct {
	Fields []*desc.Field
	Width  uint
}

// Written returns the fields of s, but for the one that only marks the type of a feed.
func Written(s *desc.Struct) []*desc.Field {
	return slices.DeleteFunc(slices.Clone(s.Fields), func(f *desc.Field) bool { return !HasValue(s, f) && !f.Blank() })
}

// Runs returns the written fields of s in runs, each of no more than most bits.
func Runs(s *desc.Struct, most uint) (runs []Run) {
	for _, f := range Written(s) {
		var width uint
		if n, ok := f.Type.(*desc.Number); ok && f.Presence == desc.Always && f.If == nil && n.Format.Layout == wire.Bits && n.Format.Width <= most {
			width = n.Format.Width
		}
		if last := len(runs) - 1; width > 0 && last >= 0 && runs[last].Width > 0 && runs[last].Width+width <= most {
			runs[last].Fields, runs[last].Width = append(runs[last].Fields, f), runs[last].Width+width
		} else {
			runs = append(runs, Run{[]*desc.Field{f}, width})
		}
	}
	return runs
}

// IsSubject reports whether a later field of s depends on f.
func IsSubject(s *desc.Struct, f *desc.Field) bool {
	return slices.ContainsFunc(s.Fields, func(later *desc.Field) bool {
		return later.If != nil && later.If.Field == f || slices.Contains(later.Count, f)
	})
}

// Range returns the least and the greatest value of an integer. Go's int and uint
// are taken to have 64 bits, whatever the CPU that generates.
func Range(n *desc.Number) (low, high *big.Int) {
	if n.Mode == quant.Integer {
		low, high = Integer(n, n.Low), Integer(n, n.Low+n.Span)
		if whole := n.Native && n.Go.Size == 4 && n.Span == math.MaxUint32 && n.Format.Width == 64 && n.MinText == ""; whole {
			low.Lsh(low, 32)
			high.Lsh(high, 32).Add(high, big.NewInt(math.MaxUint32))
		}
		return low, high
	}
	values := make([]*big.Int, len(n.List))
	for i, raw := range n.List {
		values[i] = Integer(n, raw)
	}
	return slices.MinFunc(values, (*big.Int).Cmp), slices.MaxFunc(values, (*big.Int).Cmp)
}

// Integer returns the value that a raw number of n stands for.
func Integer(n *desc.Number, raw uint64) *big.Int {
	if n.Go.Family == quant.Signed {
		return big.NewInt(int64(raw))
	}
	return new(big.Int).SetUint64(raw)
}

// EveryCodeIsValid reports whether an integer needs no check when it is read.
func EveryCodeIsValid(n *desc.Number) bool {
	return n.Mode == quant.Integer && n.Span == wire.Mask(n.Format.Width)
}

// Form names a format as the runtimes do.
func Form(f wire.Format) string {
	switch f.Layout {
	case wire.Uvarint:
		return "uvarint"
	case wire.Varint:
		return "varint"
	case wire.VarHalf:
		return "half"
	case wire.Bits, wire.HighBits:
		return "bits"
	case wire.Bytes:
	}
	if f.BigEndian {
		return "bigEndian"
	}
	return "bytes"
}

// MaxLength returns the greatest length of l that a client can hold.
func MaxLength(l *desc.Length) uint64 { return min(l.Max, math.MaxInt32) }

// Parts returns the steps from a rotation's value to its x, y, z and w: each a
// field of a struct, or else an index.
func Parts(r *desc.Rotation) (parts [4][]PartStep) {
	var visit func(t desc.Type, path string, steps []PartStep)
	visit = func(t desc.Type, path string, steps []PartStep) {
		if a, ok := t.(*desc.Array); ok {
			for i := range a.Len {
				visit(a.Elem.Type, fmt.Sprintf("%s[%d]", path, i), append(slices.Clip(steps), PartStep{t, a.Elem, i}))
			}
		} else if i := slices.Index(r.Parts[:], path); i >= 0 && desc.Is[*desc.Number](t) {
			parts[i] = steps
		} else {
			for _, f := range desc.Children(t) {
				visit(f.Type, path+f.Step, append(slices.Clip(steps), PartStep{t, f, -1}))
			}
		}
	}
	visit(r.Shape, "", nil)
	return parts
}

// A PartStep leads from a value of type Of to Field, or to the element at Index if that is not negative.
type PartStep struct {
	Of    desc.Type
	Field *desc.Field
	Index int
}

// IsCounted reports whether t, or what it points to, takes its length from earlier fields.
func IsCounted(t desc.Type) bool {
	if l := desc.LengthOf(t); l != nil {
		return l.Extent == desc.Counted
	}
	return desc.Is[*desc.Pointer](t) && !slices.Contains(pointees(t), t) && IsCounted(desc.Children(t)[0].Type)
}

// pointees returns what the pointer t leads to through pointers alone, until that repeats.
func pointees(t desc.Type) (chain []desc.Type) {
	for desc.Is[*desc.Pointer](t) && !slices.Contains(chain, desc.Children(t)[0].Type) {
		t = desc.Children(t)[0].Type
		chain = append(chain, t)
	}
	return chain
}

// ConstType returns the type in which a client holds a constant.
func ConstType(c *desc.Const) desc.Type {
	if c.Number != nil {
		return c.Number
	}
	return &desc.String{IsBytes: c.IsArray}
}

// HoldsItselfBare reports whether t is a container that holds itself with no struct
// or union between, so that its type can be written only by its name.
func HoldsItselfBare(t desc.Type) bool {
	seen := map[desc.Type]bool{}
	var leads func(from desc.Type) bool
	leads = func(from desc.Type) bool {
		if seen[from] || desc.Is[*desc.Struct](from) || desc.Is[*desc.Union](from) {
			return false
		}
		seen[from] = true
		return slices.ContainsFunc(desc.Children(from), func(f *desc.Field) bool { return f.Type == t || leads(f.Type) })
	}
	return leads(t)
}

// IsBytes reports whether a client holds t as bytes.
func IsBytes(t desc.Type) bool {
	s, isString := t.(*desc.String)
	m, isMarshaled := t.(*desc.Marshaled)
	return isString && s.IsBytes || isMarshaled && !m.IsText
}

// CountsDepth reports whether a level of nesting is counted at t.
func CountsDepth(t desc.Type) bool {
	return !desc.Is[*desc.Struct](t) && !desc.Is[*desc.Array](t) && recurs(t)
}

// MayTakeNoBits reports whether an element of the container t must be seen to
// take a bit, as a translated one need not.
func MayTakeNoBits(t desc.Type) bool {
	return !desc.Is[*desc.Array](t) && new(desc.Sizer).ElemBits(t) == 0
}

// ElementWeight returns the Weight of one element or entry of a container.
func ElementWeight(t desc.Type) (bytes int) {
	for _, f := range desc.Children(t) {
		bytes += Weight(f.Type)
	}
	return min(bytes, math.MaxInt32)
}

// FlagValue returns the raw number that the header bit of a flag stands for when it is set.
func FlagValue(n *desc.Number) uint64 {
	raw, _ := n.Value(n.Default.Code ^ 1)
	return raw
}

// IsTested reports whether the condition of a later field of s tests f.
func IsTested(s *desc.Struct, f *desc.Field) bool {
	return slices.ContainsFunc(s.Fields, func(later *desc.Field) bool { return later.If != nil && later.If.Field == f })
}

// WithCount returns the arguments of a routine, and then count if t takes one.
func WithCount(arguments string, t desc.Type, count string) string {
	if IsCounted(t) {
		return arguments + ", " + count
	}
	return arguments
}
