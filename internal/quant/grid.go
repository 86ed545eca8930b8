package quant

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
)

// A Grid divides Min…Max into Steps equal steps.
//
// Every product here is wrapped in float64(), which forbids the compiler to
// fuse it with an addition. Without that, arm64 and s390x would round
// differently from amd64.
type Grid struct {
	Min, Max float64
	Steps    uint64
	Wrap     bool // the range is circular, and code Steps is code 0

	steps, scale float64
	zero         uint64 // the code whose value is so near to zero that it is +0, or else 0
}

// StepsForBits returns the number of steps that bits=n gives.
func StepsForBits(lo, hi float64, n uint, wrap bool) float64 {
	steps := float64(uint64(1) << n)
	switch {
	case wrap:
		return steps
	case lo == -hi:
		return steps - 2 // even, so that zero is exact
	default:
		return steps - 1
	}
}

// StepsForStep returns the number of steps that step=size gives.
func StepsForStep(lo, hi, size float64, wrap bool) float64 {
	steps := math.Ceil((hi-lo)/size - 1e-6)
	if !wrap && lo == -hi {
		steps += math.Mod(steps, 2)
	}
	return steps
}

// NewGrid returns a grid for a float of goSize bytes. It refuses one on which
// decoding and encoding again might change a code.
func NewGrid(lo, hi, steps float64, wrap bool, goSize uintptr) (Grid, error) {
	epsilon := 0x1p-48
	tiniest := 0x1p-1022
	largest := math.MaxFloat64
	if goSize == 4 {
		epsilon = 0x1p-23
		tiniest = 0x1p-126
		largest = math.MaxFloat32
	}
	reach := max(math.Abs(lo), math.Abs(hi))
	step := (hi - lo) / steps
	switch {
	case !(lo < hi):
		return Grid{}, errors.New("min must be less than max")
	case !(steps >= 1 && steps <= 1<<32):
		return Grid{}, fmt.Errorf("the range has %g steps; choose a step that gives 1 to 2^32", steps)
	case math.IsInf(2*reach*steps, 0) || step > largest || reach > largest:
		return Grid{}, errors.New("the range is too wide; narrow min and max")
	case step < tiniest || step <= reach*epsilon:
		return Grid{}, fmt.Errorf("a step of %g is finer than a float%d can hold in this range; use fewer bits or a larger step", step, goSize*8)
	}
	g := Grid{Min: lo, Max: hi, Steps: uint64(steps), Wrap: wrap, steps: steps, scale: steps / (hi - lo)}
	if code := g.Code(min(max(0, lo), hi)); math.Abs(g.Value(code)) <= 1e-6*step {
		g.zero = code
	}
	return g, nil
}

// Top returns the greatest code.
func (g *Grid) Top() uint64 {
	if g.Wrap {
		return g.Steps - 1
	}
	return g.Steps
}

// Width returns the number of bits in a code.
func (g *Grid) Width() uint { return uint(bits.Len64(g.Top())) }

// Code returns the code nearest to v, which is within the range or past it by
// no more than a rounding error.
func (g *Grid) Code(v float64) uint64 { return uint64(min(max(g.Nearest(v), 0), int64(g.Steps))) }

// Nearest is Code, but may go past either end.
func (g *Grid) Nearest(v float64) int64 {
	// Conversion rounds toward zero, which is the floor for all that is kept.
	return int64(float64((v-g.Min)*g.scale) + 0.5)
}

// WrappedCode is Code for a circular range and any finite v.
func (g *Grid) WrappedCode(v float64) uint64 {
	turn := g.Max - g.Min
	x := mod(mod(v, turn)-g.Min, turn)
	if x < 0 {
		x += turn
	}
	if code := uint64(int64(float64(x*g.scale) + 0.5)); code < g.Steps {
		return code
	}
	return 0
}

// mod is math.Mod, which is slow, with the usual case taken first.
func mod(x, turn float64) float64 {
	if x < turn && x > -turn {
		return x
	}
	return math.Mod(x, turn)
}

// Value returns what a code of at most Steps stands for.
func (g *Grid) Value(code uint64) float64 {
	if code == 0 {
		return g.Min
	}
	if code == g.Steps {
		return g.Max
	}
	if code == g.zero {
		return 0
	}
	c := float64(int64(code))
	return (float64(g.Min*(g.steps-c)) + float64(g.Max*c)) / g.steps
}

// Unwrapped returns the values of a circular range for which WrappedCode is
// Code, unless that gives Steps. They are those that Mod leaves as they are.
func (g *Grid) Unwrapped() (least, most float64) {
	within := math.Nextafter(g.Max-g.Min, 0)
	return max(g.Min, -within), min(g.Max, within)
}
