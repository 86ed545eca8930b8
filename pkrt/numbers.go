package pkrt

import (
	"math"
	"math/bits"

	"github.com/pkwire/pk/internal/generated"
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

// The bits of some float32 values, as they relate to float16.
const (
	leastHalf    = 0x38800000 // 2^-14, the least that is normal
	greatestHalf = 0x477fe000 // 65504
	exponentGap  = 0x38000000 // the difference of the two exponent biases
	droppedBits  = 13         // of the fraction
)

// Half returns the float16 that is nearest to v, if that is zero or normal.
func Half(v float32) (code uint64, ok bool) {
	single := uint64(math.Float32bits(v))
	size := single & 0x7fffffff

	// The sum rounds to the nearest, and a tie to the even one.
	code = (max(size, exponentGap) - exponentGap + 0xfff + size>>droppedBits&1) >> droppedBits
	return code | single>>16&0x8000, size-1 >= leastHalf-1 && size <= greatestHalf
}

// Single returns the value of a float16, if that is finite.
func Single(code uint64) (v float32, ok bool) {
	// The bits move to their places in a float32, and the product makes up for its larger bias.
	unscaled := math.Float32frombits(uint32(int16(code)) << droppedBits & 0x8fffe000)
	return unscaled * 0x1p112, code&0x7c00 != 0x7c00
}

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
