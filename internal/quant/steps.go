package quant

import "time"

// This file is integers and times that are sent as a count of steps.

// nearestStep returns how many steps come closest to distance. A tie goes up.
func nearestStep(distance, step uint64) uint64 {
	steps, rest := distance/step, distance%step
	if rest >= step-rest {
		steps++
	}
	return steps
}

// A TimeStep is the resolution of a time. It divides a second, or is whole seconds.
type TimeStep time.Duration

// IsValid reports whether s divides a second, or is whole seconds.
func (s TimeStep) IsValid() bool {
	step := time.Duration(s)
	return step > 0 && (time.Second%step == 0 || step%time.Second == 0)
}

// Seconds returns the whole seconds in s.
func (s TimeStep) Seconds() int64 { return int64(time.Duration(s) / time.Second) }

// Count returns the whole steps from 1970 to a time, rounded towards the past, unless
// that is past the range of an int64.
func (s TimeStep) Count(seconds, nanos int64) (int64, bool) {
	if s.Seconds() > 0 {
		return floorDivide(seconds, s.Seconds()), true
	}
	perSecond := int64(time.Second) / int64(s)
	count := seconds*perSecond + nanos/int64(s)
	// A count that has wrapped around leads back to another second.
	return count, floorDivide(count, perSecond) == seconds
}

// Time undoes Count. The seconds must fit an int64.
func (s TimeStep) Time(count int64) (seconds, nanos int64) {
	if s.Seconds() > 0 {
		return count * s.Seconds(), 0
	}
	perSecond := int64(time.Second) / int64(s)
	seconds = floorDivide(count, perSecond)
	return seconds, (count - seconds*perSecond) * int64(s)
}

// floorDivide returns a / b rounded down, for a b above zero.
func floorDivide(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}
