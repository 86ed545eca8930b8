package gamedata

import (
	"math"
	"math/rand/v2"
	"slices"
)

// A Frame is the state of a match of cars and a ball at one moment.
type Frame struct {
	Number uint32
	TimeMS uint32
	Bodies []Body `pk:"maxlen=1024"`
}

// A Body is a car or the ball, in the integers that its game sends.
type Body struct {
	Actor    uint16 `pk:"bits=10,key"`
	Kind     uint8  `pk:"bits=1"`
	Sleeping bool
	Position Vector `pk:"min=-1000000|-1000000|0,max=1000000|1000000|262143"`
	Rotation Rotation
	Velocity Vector `pk:"min=-524287,max=524287"`
	Spin     Vector `pk:"min=-65535,max=65535"`

	Throttle, Steer, Boost                uint8
	Handbrake, Boosting, Jumping, Dodging bool
}

// A Vector is three whole numbers.
type Vector struct{ X, Y, Z int32 }

// A Rotation is a quaternion as the index of its largest component, and the others.
type Rotation struct {
	Largest uint8  `pk:"bits=2"`
	A, B, C uint32 `pk:"bits=18"`
}

// ReadMatch reads a file with one row per body per frame.
func ReadMatch(path string) (frames []Frame, err error) {
	var columns []column
	add := func(lo, hi int32, names ...string) {
		for _, name := range names {
			columns = append(columns, column{name, lo, hi})
		}
	}
	add(0, math.MaxInt32, "frame", "time_ms")
	add(0, 1023, "actor")
	add(0, 1, "kind", "sleeping")
	add(-1_000_000, 1_000_000, "x", "y")
	add(0, 262_143, "z")
	add(0, 3, "q_largest")
	add(0, 262_143, "q_a", "q_b", "q_c")
	add(-524_287, 524_287, "vx", "vy", "vz")
	add(-65_535, 65_535, "wx", "wy", "wz")
	add(0, 255, "throttle", "steer", "boost_amount")
	add(0, 1, "handbrake", "boosting", "jumping", "dodging")
	err = readIntegers(path, columns, func(n []int32) {
		if len(frames) == 0 || frames[len(frames)-1].Number != uint32(n[0]) {
			frames = append(frames, Frame{Number: uint32(n[0]), TimeMS: uint32(n[1])})
		}
		frame := &frames[len(frames)-1]
		frame.Bodies = append(frame.Bodies, Body{
			uint16(n[2]), uint8(n[3]), n[4] == 1, Vector{n[5], n[6], n[7]},
			Rotation{uint8(n[8]), uint32(n[9]), uint32(n[10]), uint32(n[11])},
			Vector{n[12], n[13], n[14]}, Vector{n[15], n[16], n[17]},
			uint8(n[18]), uint8(n[19]), uint8(n[20]), n[21] == 1, n[22] == 1, n[23] == 1, n[24] == 1,
		})
	})
	return frames, err
}

// GenerateMatch returns the same made-up frames, 30 a second, every time.
func GenerateMatch(count int) []Frame {
	r := rand.New(rand.NewPCG(3, 4))
	nudge := func(v *int32, by, lo, hi int32) { *v = min(max(*v+r.Int32N(2*by+1)-by, lo), hi) }
	bodies := make([]Body, 7)
	for i := range bodies {
		bodies[i] = Body{Actor: uint16(i), Kind: uint8(min(i, 1)), Position: Vector{Z: 1700}, Rotation: Rotation{Largest: 3}}
	}
	frames := make([]Frame, count)
	for n := range frames {
		bodies = slices.Clone(bodies)
		if n%200 == 199 { // a car is destroyed, and comes back as a new actor
			bodies = append(slices.Delete(bodies, 1, 2), Body{Actor: uint16(7 + n/200%1000), Kind: 1})
		}
		for i := range bodies {
			if b := &bodies[i]; r.IntN(2) == 0 {
				nudge(&b.Velocity.X, 3000, -200_000, 200_000)
				nudge(&b.Velocity.Y, 3000, -200_000, 200_000)
				nudge(&b.Spin.Z, 100, -550, 550)
				b.Position.X = (b.Position.X + b.Velocity.X/15) % 1_000_000
				b.Position.Y = (b.Position.Y + b.Velocity.Y/15) % 1_000_000
				b.Rotation.C = uint32(int32(b.Rotation.C)+8*b.Spin.Z) % (1 << 18)
				b.Boosting = r.IntN(8) == 0
				b.Steer = uint8(128 + b.Spin.Z/5)
			}
		}
		frames[n] = Frame{uint32(n), uint32(n * 1000 / 30), bodies}
	}
	return frames
}
