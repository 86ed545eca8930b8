package quant

import (
	"math"

	"github.com/x448/float16"
)

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// narrowest returns the lesser of the Go type's width and the format's.
func (n *Number) narrowest() uint { return min(n.Format.Width, uint(n.Go.Size)*8) }

func (n *Number) ieeeCode(raw uint64) (uint64, bool) {
	v := n.Go.Float(raw)
	inRange := v >= n.Min && v <= n.Max // which is false for a NaN
	if n.Bounded && !inRange && !n.isRoundedEnd(v) {
		if !n.Clamp || math.IsNaN(v) {
			return 0, false
		}
		v = min(max(v, n.Min), n.Max)
		raw = n.Go.Raw(v)
	}
	width := n.Format.Width
	code := convert(raw, uint(n.Go.Size)*8, width)
	// A finite value must not overflow the format. Another may be sent, unless the tag says finite.
	if isFinite(widen(code, width)) || !n.Finite && !isFinite(v) {
		return code, true
	}
	if !n.Clamp || math.IsNaN(v) {
		return 0, false
	}
	return convert(math.Float64bits(math.Copysign(n.Largest(), v)), 64, width), true
}

// isRoundedEnd reports whether v is what an end of the range decodes to. That
// may lie outside the range, and must be allowed so that it can be sent on.
func (n *Number) isRoundedEnd(v float64) bool {
	return isFinite(v) && (v == round(n.Min, n.Format.Width) || v == round(n.Max, n.Format.Width))
}

// Largest returns the greatest finite float that both the Go type and the format hold.
func (n *Number) Largest() float64 {
	switch n.narrowest() {
	case 16:
		return 65504
	case 32:
		return math.MaxFloat32
	default:
		return math.MaxFloat64
	}
}

func (n *Number) ieeeValue(code uint64) (uint64, bool) {
	width := n.Format.Width
	raw := convert(code, width, uint(n.Go.Size)*8)
	v := n.Go.Float(raw)
	// A finite code that gives an infinite value has overflowed the Go type.
	mustBeFinite := n.Finite || n.Bounded
	if !isFinite(v) && (mustBeFinite || isFinite(widen(code, width))) {
		return 0, false
	}
	if n.Bounded && !(v >= n.Min && v <= n.Max) {
		// Rounding may have carried a value past an end, but no further than
		// it carries the end itself.
		return raw, v >= round(n.Min, width) && v <= round(n.Max, width)
	}
	return raw, true
}

// Widened reports whether the format has codes that the Go type cannot tell
// apart, as a float64 on the wire has for a float32.
func (n *Number) Widened() bool { return n.Mode == IEEE && n.Format.Width > n.narrowest() }

// StableCode is Code, changed so that a value and what it decodes to have the
// same code. Plain Code falls short of that for a widened NaN, which loses its
// payload when it is decoded.
func (n *Number) StableCode(raw uint64) (uint64, bool) {
	if n.Widened() && math.IsNaN(n.Go.Float(raw)) {
		raw = quietNaN32
	}
	return n.Code(raw)
}

const (
	quietNaN16 = 0x7e00
	quietNaN32 = 0x7fc00000
)

// convert changes the bits of an IEEE float from one width to another. NaNs
// are built by hand, because CPUs disagree about their payloads.
func convert(bits uint64, from, to uint) uint64 {
	if from == to {
		return bits
	}
	if from == 16 {
		return convert(uint64(math.Float32bits(float16.Frombits(uint16(bits)).Float32())), 32, to)
	}
	v := widen(bits, from)
	switch nan := math.IsNaN(v); {
	case nan && to == 16:
		return quietNaN16
	case nan && to == 32:
		return quietNaN32
	case nan:
		return bits>>31<<63 | 0x7ff8<<48 | bits&(1<<23-1)<<29
	case to == 16:
		return uint64(float16.Fromfloat32(float32(v)).Bits())
	case to == 32:
		return uint64(math.Float32bits(float32(v)))
	default:
		return math.Float64bits(v)
	}
}

// widen returns the value of an IEEE float of the given width.
func widen(bits uint64, width uint) float64 {
	switch width {
	case 16:
		return float64(float16.Frombits(uint16(bits)).Float32())
	case 32:
		return float64(math.Float32frombits(uint32(bits)))
	default:
		return math.Float64frombits(bits)
	}
}

func round(v float64, width uint) float64 {
	return widen(convert(math.Float64bits(v), 64, width), width)
}
