package quant

import (
	"math"
	"math/bits"
	"sync"

	"github.com/pkwire/pk/internal/wire"
)

// The bits that a rotation may spend on each of its three smallest components.
const (
	MinRotationBits = 4
	MaxRotationBits = 20
)

// A Rotation codes a quaternion as the index of its largest component,
// followed by the other three.
type Rotation struct {
	Bits uint
	grid Grid

	// fixedScale and fixedMiddle turn a component into its place on the grid, in fixed point.
	// The place has half a step added, to round it, and doubt, to shorten the test for a border.
	fixedScale  float64
	fixedMiddle int64

	step   float64   // of the grid
	radix  uint64    // 2^Bits
	values []float64 // of each of the grid's codes, or nil if there are too many
}

// maxTabledBits is the most bits for which a grid's values are looked up. They then take 8 KB.
const maxTabledBits = 10

// rotations has a *Rotation for each number of bits, so that all fields share its table.
var rotations sync.Map

// NewRotation returns the rotation with n bits a component.
func NewRotation(n uint) *Rotation {
	shared, ok := rotations.Load(n)
	if !ok {
		shared, _ = rotations.LoadOrStore(n, makeRotation(n))
	}
	r, _ := shared.(*Rotation)
	return r
}

func makeRotation(n uint) *Rotation {
	const reach = 0.7071067811865476
	// No n in the allowed range makes a grid that NewGrid refuses.
	grid, _ := NewGrid(-reach, reach, StepsForBits(-reach, reach, n, false), false, 8)
	r := &Rotation{
		Bits:        n,
		grid:        grid,
		step:        (grid.Max - grid.Min) / grid.steps,
		radix:       1 << n,
		fixedScale:  grid.scale * (1 << fractionBits),
		fixedMiddle: int64(grid.Steps+1)<<(fractionBits-1) + doubt,
	}
	if n <= maxTabledBits {
		r.values = make([]float64, grid.Steps+1)
		for code := range r.values {
			r.values[code] = grid.Value(uint64(code))
		}
	}
	return r
}

// Divides reports whether ValueOf has to divide. SinglesOf is the quicker of the two only then.
func (r *Rotation) Divides() bool { return r.values == nil }

// Format returns how a code is written.
func (r *Rotation) Format() wire.Format { return wire.Format{Layout: wire.Bits, Width: 2 + 3*r.Bits} }

// others lists the components that are sent, by the index of the largest.
var others = [4][3]uint8{{1, 2, 3}, {0, 2, 3}, {0, 1, 3}, {0, 1, 2}}

// Code returns the code of q, unless q cannot be normalised.
func (r *Rotation) Code(q *[4]float64) (uint64, bool) { return r.CodeOf(q[0], q[1], q[2], q[3]) }

// CodeOf estimates each component's place on the grid in fixed point, with these many bits
// after the point. The estimate is off by less than two of the last of them.
const (
	fractionBits = 24
	fractionMask = 1<<fractionBits - 1
	doubt        = 4 // a place that is this near to the border of two codes is worked out exactly
)

// CodeOf is Code for the components of a quaternion. It gives what exactCode does, with one
// division in place of four, and with no branch on which component is the largest.
func (r *Rotation) CodeOf(x, y, z, w float64) (uint64, bool) {
	sum := float64(x*x) + float64(y*y) + float64(z*z) + float64(w*w)
	if !(sum > 1e-100 && sum < 1e100) {
		return r.exactCode(x, y, z, w)
	}
	scale := r.fixedScale / math.Sqrt(sum)

	// Magnitudes order as their bits do. Each key ends with 3 less the index, so that
	// the first of two equals wins, and then with the sign.
	xBits, yBits, zBits, wBits := math.Float64bits(x), math.Float64bits(y), math.Float64bits(z), math.Float64bits(w)
	key := func(float, index uint64) uint64 { return bits.RotateLeft64(float, 1) | 6 ^ index<<1 }
	lead := max(max(key(xBits, 0), key(yBits, 1)), max(key(zBits, 2), key(wBits, 3)))
	largest := ^lead >> 1 & 3
	scale = math.Float64frombits(math.Float64bits(scale) | lead<<63)

	first := choose(largest < 1, yBits, xBits)
	second := choose(largest < 2, zBits, yBits)
	third := choose(largest < 3, wBits, zBits)

	// Two magnitudes that differ only in their last bits may be equal once they are divided.
	// Those that came from a float32 end in zeros, so they are equal or far apart.
	if (xBits|yBits|zBits|wBits)&0xff != 0 && max(first<<1, second<<1, third<<1)+0x100 > lead {
		return r.exactCode(x, y, z, w)
	}
	place := func(float uint64) uint64 { return uint64(int64(math.Float64frombits(float)*scale) + r.fixedMiddle) }
	a, b, c := place(first), place(second), place(third)
	if a&fractionMask < 2*doubt || b&fractionMask < 2*doubt || c&fractionMask < 2*doubt {
		return r.exactCode(x, y, z, w)
	}
	// A product is quicker than a shift by a variable.
	return largest + 4*(a>>fractionBits+r.radix*(b>>fractionBits+r.radix*(c>>fractionBits))), true
}

// exactCode does the arithmetic that the format prescribes.
func (r *Rotation) exactCode(x, y, z, w float64) (uint64, bool) {
	sum := float64(x*x) + float64(y*y) + float64(z*z) + float64(w*w)
	if !(sum > 0 && sum <= math.MaxFloat64) {
		if [4]float64{x, y, z, w} != [4]float64{} {
			return 0, false
		}
		w = 1
		sum = 1
	}
	norm := math.Sqrt(sum)
	unit := [4]float64{x / norm, y / norm, z / norm, w / norm}

	// Magnitudes order as their bits do, and integers compare without branches.
	var largest, magnitude uint64
	for i := range uint64(4) {
		if m := math.Float64bits(unit[i]) << 1; m > magnitude {
			largest = i
			magnitude = m
		}
	}
	sign := math.Copysign(1, unit[largest&3])
	rest, n := &others[largest&3], r.Bits&31
	a := r.grid.Code(float64(sign * unit[rest[0]&3]))
	b := r.grid.Code(float64(sign * unit[rest[1]&3]))
	c := r.grid.Code(float64(sign * unit[rest[2]&3]))
	return largest | (a|(b|c<<n)<<n)<<2, true
}

// Value sets q to the rotation that code stands for, if there is one. It ignores
// any bits above those of a code.
func (r *Rotation) Value(code uint64, q *[4]float64) bool {
	x, y, z, w, ok := r.ValueOf(code)
	if ok {
		q[0], q[1], q[2], q[3] = x, y, z, w
	}
	return ok
}

// ValueOf is Value with the components as results.
func (r *Rotation) ValueOf(code uint64) (x, y, z, w float64, ok bool) {
	i, j, k := r.split(code)
	var a, b, c float64
	switch count := uint64(len(r.values)); {
	case i < count && j < count && k < count:
		a, b, c = r.values[i], r.values[j], r.values[k]
	case max(i, j, k) <= r.grid.Steps:
		a, b, c = r.grid.Value(i), r.grid.Value(j), r.grid.Value(k)
	default:
		return 0, 0, 0, 0, false
	}
	sum := float64(a*a) + float64(b*b) + float64(c*c)
	if sum > 1 {
		return 0, 0, 0, 0, false
	}

	xBits, yBits, zBits, wBits := arrange(code&3, math.Float64bits(math.Sqrt(1-sum)), math.Float64bits(a), math.Float64bits(b), math.Float64bits(c))
	return math.Float64frombits(xBits), math.Float64frombits(yBits), math.Float64frombits(zBits), math.Float64frombits(wBits), true
}

// SinglesOf estimates the largest component. While that is a quarter or more, the estimate is
// off by under 100 units of a float64's last place, of which a float32's last place has 2^29.
const (
	leastEstimated = 0.25
	singleUnit     = 1 << 29
	singleDoubt    = 1 << 10 // an estimate that is this near to a tie is worked out exactly
)

// SinglesOf is ValueOf with each component rounded to a float32. It needs no division:
// for every code of every width, a product rounds to the same float32 as the grid's value.
func (r *Rotation) SinglesOf(code uint64) (x, y, z, w float32, ok bool) {
	i, j, k := r.split(code)
	zero := int64(r.grid.zero)
	a, b, c := float64(int64(i)-zero)*r.step, float64(int64(j)-zero)*r.step, float64(int64(k)-zero)*r.step
	square := 1 - a*a - (b*b + c*c)
	lead := math.Sqrt(square)

	fromTie := (math.Float64bits(lead) + singleUnit/2 + singleDoubt) % singleUnit
	if max(i, j, k) > r.grid.Steps || square < leastEstimated*leastEstimated || fromTie < 2*singleDoubt {
		x, y, z, w, ok := r.ValueOf(code)
		return float32(x), float32(y), float32(z), float32(w), ok
	}
	bitsOf := func(v float64) uint64 { return uint64(math.Float32bits(float32(v))) }
	single := func(bits uint64) float32 { return math.Float32frombits(uint32(bits)) }
	xBits, yBits, zBits, wBits := arrange(code&3, bitsOf(lead), bitsOf(a), bitsOf(b), bitsOf(c))
	return single(xBits), single(yBits), single(zBits), single(wBits), true
}

// split returns the codes of the three components that are sent.
func (r *Rotation) split(code uint64) (i, j, k uint64) {
	n, mask := r.Bits&31, r.radix-1
	return code >> 2 & mask, code >> 2 >> n & mask, code >> 2 >> n >> n & mask
}

// arrange puts lead at the index largest, and the others around it. That index is hard to
// predict, even for a load after a store by index, so each step compiles to conditional moves.
func arrange(largest, lead, first, second, third uint64) (x, y, z, w uint64) {
	x, y, z, w = first, second, third, lead
	if largest < 3 {
		z, w = lead, third
	}
	if largest < 2 {
		y, z = lead, second
	}
	if largest < 1 {
		x, y = lead, first
	}
	return x, y, z, w
}

// choose compiles to a conditional move.
func choose(condition bool, ifSo, ifNot uint64) uint64 {
	if condition {
		ifNot = ifSo
	}
	return ifNot
}
