package shapes

import (
	"math"
	"math/rand/v2"
	"reflect"
	"time"

	"pgregory.net/rapid"
)

// This file is integers, durations and times that are sent as a count of steps.

func steppedShape(t *rapid.T) Shape {
	const milli = time.Millisecond
	return pick(t,
		steppedInteger[int16]("min=-50,max=250,step=25", -50, 250, 25),
		steppedInteger[int16]("min=3,max=93,step=10,default=13,clamp", 3, 93, 10),
		steppedInteger[uint8]("step=4", 0, 252, 4),
		steppedInteger[int32]("step=7,default=-14", -7000, 7000, 7),
		steppedInteger[int]("int8,step=100", -12800, 12700, 100),
		steppedInteger[uint32]("uint16,be,min=10,max=5000,step=5,check", 10, 5000, 5),
		steppedInteger[int64]("step=1000", math.MinInt64/2000*1000, math.MaxInt64/4000*1000, 1000),
		steppedInteger("min=0s,max=1m,step=100ms,default=5s", 0, time.Minute, 100*milli),
		steppedInteger("step=1ms", -time.Hour, time.Hour, milli),
		steppedTime("step=1s", time.Second, -1e10, 1e10),
		steppedTime("step=1ms", milli, -1e10, 1e10),
		steppedTime("step=1m", time.Minute, -1e10, 1e10),
		steppedTime("uint32,be,step=1s", time.Second, 0, math.MaxUint32),
	)
}

// steppedInteger has values from low to high, which both lie on a step.
func steppedInteger[T ~int | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint32](tag string, low, high, step T) Shape {
	s := valueShape(tag, func(r *rand.Rand) T {
		anywhere := low + T(r.Int64N(int64(high-low)))
		return anyOf(r, low, high, low+step, low+step/2, low+step/2-1, anywhere, anywhere)
	})
	s.Agrees = func(sent, got reflect.Value) bool {
		exact := func(v reflect.Value) int64 { return v.Convert(typeOf[int64]()).Int() }
		steps := (exact(sent) - int64(low) + int64(step)/2) / int64(step)
		return exact(got) == int64(low)+steps*int64(step)
	}
	return s
}

// steppedTime has values whose Unix seconds are from low to high.
func steppedTime(tag string, step time.Duration, low, high int64) Shape {
	s := valueShape(tag, func(r *rand.Rand) time.Time {
		seconds := anyOf(r, low, high, max(low, -1), r.Int64N(3), low+r.Int64N(high-low))
		return time.Unix(seconds, anyOf(r, 0, 999_999_999, r.Int64N(1e9))).UTC()
	})
	s.Agrees = func(sent, got reflect.Value) bool {
		moment, _ := sent.Interface().(time.Time)
		return Identical(reflect.ValueOf(moment.Truncate(step)), got)
	}
	return s
}
