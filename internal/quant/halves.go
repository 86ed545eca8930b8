package quant

import "math"

// This file has the quick conversions of a float16, which accelerators inline.
// They give what convert gives, and take no branch on a finite value.

const (
	halfSign     = 0x8000
	halfExponent = 0x7c00 // all of these bits are set in an infinity and a NaN
	droppedBits  = 13     // of a float32's fraction, which a float16 lacks
)

// The bits of some float32 values.
const (
	leastOverflow = 0x477ff000 // 65520, which is rounded to an infinite float16
	infinity32    = 0x7f800000
)

// A halfRounder serves the float32 values that have one sign and one exponent.
//
// Its addend is the power of two whose last place is the step between the float16 values there.
// So adding it rounds a value to whole steps, and leaves their number in the low bits of the sum.
type halfRounder struct {
	addend float32
	offset uint32 // turns the bits of that sum into the float16
}

// halfRounders has the rounder for each value of a float32's top 9 bits.
var halfRounders = makeHalfRounders()

func makeHalfRounders() (rounders [512]halfRounder) {
	const leastPower, greatestPower = -14, 15 // of a normal float16
	for top := range rounders {
		sign := uint32(top >> 8)
		power := min(max(top&0xff-127, leastPower), greatestPower)
		addend := sign<<31 | uint32(power+droppedBits+127)<<23

		// The steps of a normal value include its hidden bit, which adds 1 to this exponent.
		noSteps := sign*halfSign | uint32(power-leastPower)<<10
		rounders[top] = halfRounder{math.Float32frombits(addend), noSteps - addend}
	}
	return rounders
}

// Half returns the float16 that is nearest to v, if that is finite.
func Half(v float32) (code uint64, ok bool) {
	single := math.Float32bits(v)
	rounder := &halfRounders[single>>23]
	return uint64(math.Float32bits(v+rounder.addend) + rounder.offset), single<<1 < leastOverflow<<1
}

// Single returns the value of a float16, if that is finite.
func Single(code uint64) (v float32, ok bool) {
	// The bits move to their places in a float32, and the product makes up for its larger bias.
	unscaled := math.Float32frombits(uint32(int16(code)) << droppedBits & 0x8fffe000)
	return unscaled * 0x1p112, ^code&halfExponent != 0
}

// NonFiniteHalf is Half for an infinity or a NaN. It refuses any other v.
func NonFiniteHalf(v float32) (code uint64, ok bool) {
	single := math.Float32bits(v)
	if single<<1 > infinity32<<1 {
		return quietNaN16, true
	}
	return uint64(single>>16&halfSign | halfExponent), single<<1 == infinity32<<1
}

// NonFiniteSingle is Single for the codes that Single refuses.
func NonFiniteSingle(code uint64) float32 {
	single := uint32(int16(code))<<droppedBits | infinity32
	if single<<1 > infinity32<<1 {
		single |= quietNaN32
	}
	return math.Float32frombits(single)
}
