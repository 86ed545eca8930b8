package quant

import (
	"math"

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
}

// NewRotation returns the rotation with n bits a component.
func NewRotation(n uint) *Rotation {
	const reach = 0.7071067811865476
	// No n in the allowed range makes a grid that NewGrid refuses.
	grid, _ := NewGrid(-reach, reach, StepsForBits(-reach, reach, n, false), false, 8)
	return &Rotation{Bits: n, grid: grid}
}

// Format returns how a code is written.
func (r *Rotation) Format() wire.Format { return wire.Format{Layout: wire.Bits, Width: 2 + 3*r.Bits} }

// others lists the components that are sent, by the index of the largest.
var others = [4][3]uint8{{1, 2, 3}, {0, 2, 3}, {0, 1, 3}, {0, 1, 2}}

// Code returns the code of q, unless q cannot be normalised.
func (r *Rotation) Code(q *[4]float64) (uint64, bool) {
	x, y, z, w := q[0], q[1], q[2], q[3]
	sum := float64(x*x) + float64(y*y) + float64(z*z) + float64(w*w)
	if !(sum > 0 && sum <= math.MaxFloat64) {
		if *q != [4]float64{} {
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
	n := r.Bits & 31
	mask := wire.Mask(n)
	i := code >> 2 & mask
	j := code >> 2 >> n & mask
	k := code >> 2 >> n >> n & mask
	if max(i, j, k) > r.grid.Steps {
		return false
	}
	a := r.grid.Value(i)
	b := r.grid.Value(j)
	c := r.grid.Value(k)
	sum := float64(a*a) + float64(b*b) + float64(c*c)
	if sum > 1 {
		return false
	}
	rest := &others[code&3]
	q[rest[0]&3], q[rest[1]&3], q[rest[2]&3], q[code&3] = a, b, c, math.Sqrt(1-sum)
	return true
}
