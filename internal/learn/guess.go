package learn

import "math/bits"

// MaxTicks is the greatest span, and the greatest gap.
const MaxTicks = 64

// A Step is what both ends know of a patch before its codes are read.
type Step struct {
	Older, Base []uint32 // codes, by mark

	// Span is the ticks from the base's packet to the patch's, and Gap is the ticks from
	// the older state's packet to the base's.
	Span, Gap int64

	// Misses has the miss of each code so far, and 0 for every other mark.
	Misses []int32
}

// Ticks returns the span or the gap between two packets, from their ticks.
func Ticks(earlier, later uint32) uint8 { return uint8(min(max(later-earlier, 1), MaxTicks)) }

// Wrap returns the low width bits of v, as a signed number.
func Wrap(v uint32, width uint) int32 {
	unused := (32 - width) & 31
	return int32(v<<unused) >> unused
}

// Unit is the input that stands for 1.
const Unit = 16

// maxInput keeps the product of an input and a weight exact in a float64.
const maxInput = 1 << 36

// Of returns the input, in sixteenths. The input's mark has the rule r, and a code of the given width.
func (in Input) Of(s *Step, r *Rule, width uint) int64 {
	var x int64
	switch in.Kind {
	case One:
		return Unit
	case Span:
		return Unit * s.Span
	case Value:
		return Unit * r.value(s.Base[in.Mark])
	case Miss:
		return Unit * int64(s.Misses[in.Mark])
	case ValueBySpan:
		x = Unit * r.value(s.Base[in.Mark]) * s.Span
	case Trend:
		x = Unit * int64(Wrap(s.Base[in.Mark]-s.Older[in.Mark], width)) * s.Span
		if s.Gap > 1 { // a division is slow, and most gaps are 1
			x /= s.Gap
		}
	}
	return min(max(x, -maxInput), maxInput)
}

func (r *Rule) value(code uint32) int64 { return int64(code^r.Flip) - int64(r.Zero) }

// GuessFrom returns the rule's guess at a change, modulo 2³², where x is its input.
func (r *Rule) GuessFrom(x int64) uint32 {
	shift := (r.Shift + 4) & 63
	return uint32((x*int64(r.Weight) + 1<<shift>>1) >> shift)
}

// TableFor returns the index of the table that a context of x picks.
func (r *Rule) TableFor(x int64) (table int) {
	magnitude := uint64(max(x, -x)) / Unit
	for _, cut := range r.Cuts {
		if magnitude >= uint64(cut) {
			table++
		}
	}
	return table
}

// MinMissWidth is the width of the narrowest code that has a miss. A marked code of one bit just flips.
const MinMissWidth = 2

// MissSymbols returns how many symbols the misses of a code have.
func MissSymbols(width uint) int { return 2 * int(width) }

// SplitMiss returns the symbol of a miss, which gives its sign and its bit length, and the
// bits of its magnitude below the top one.
func SplitMiss(miss int32) (symbol uint, low uint64, lowBits uint) {
	magnitude := uint64(max(int64(miss), -int64(miss)))
	length := uint(bits.Len64(magnitude))
	lowBits = max(length, 1) - 1
	return 2*length - uint(uint32(miss)>>31), magnitude &^ (1 << (lowBits & 63)), lowBits
}

// joinMiss undoes SplitMiss, where next starts with the low bits. It returns how many those are.
func joinMiss(symbol uint, next uint64) (miss uint32, lowBits uint) {
	if symbol == 0 {
		return 0, 0
	}
	lowBits = (symbol - 1) / 2
	top := uint32(1) << lowBits
	miss = top | uint32(next)&(top-1)
	if symbol%2 == 1 {
		miss = -miss
	}
	return miss, lowBits
}
