package pkrt

import (
	"math"
	"math/bits"

	"github.com/pkwire/pk/internal/generated"
	"github.com/pkwire/pk/internal/quant"
)

// Clamp returns the number from least to most that is nearest to v.
func Clamp[T generated.Integer](v, least, most T) T { return min(max(v, least), most) }

// Product returns a × b, or the greatest uint64 if that overflows.
func Product(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	if high != 0 {
		return math.MaxUint64
	}
	return low
}

// Half returns the float16 that is nearest to v, if that is finite.
func Half(v float32) (code uint64, ok bool) { return quant.Half(v) }

// Single returns the value of a float16, if that is finite.
func Single(code uint64) (v float32, ok bool) { return quant.Single(code) }

// NonFiniteHalf is Half for an infinity or a NaN. It refuses any other v.
func NonFiniteHalf(v float32) (code uint64, ok bool) { return quant.NonFiniteHalf(v) }

// NonFiniteSingle is Single for the codes that Single refuses.
func NonFiniteSingle(code uint64) float32 { return quant.NonFiniteSingle(code) }

// An Encoding is pk's own way to code one number or rotation. [Fill] makes it ready.
//
// The raw form of a float is its bits. That of an integer is itself, extended by its sign.
type Encoding struct{ own generated.Encoding }

// Code returns the code of a raw number, if it has one.
func (e *Encoding) Code(raw uint64) (code uint64, ok bool) { return e.own.Number.Code(raw) }

// Value returns the raw number that a code stands for, if there is one.
func (e *Encoding) Value(code uint64) (raw uint64, ok bool) { return e.own.Number.Value(code) }

// Decoded returns what a raw number decodes to, or the number itself if it has no code.
func (e *Encoding) Decoded(raw uint64) uint64 {
	if code, ok := e.Code(raw); ok {
		raw, _ = e.Value(code)
	}
	return raw
}

// RotationCode is Code for a rotation.
func (e *Encoding) RotationCode(x, y, z, w float64) (code uint64, ok bool) {
	return e.own.Rotation.CodeOf(x, y, z, w)
}

// Rotation is Value for a rotation.
func (e *Encoding) Rotation(code uint64) (x, y, z, w float64, ok bool) {
	return e.own.Rotation.ValueOf(code)
}

// Rotation32 is Rotation for components of type float32.
func (e *Encoding) Rotation32(code uint64) (x, y, z, w float32, ok bool) {
	return e.own.Rotation.SinglesOf(code)
}
