package main

import (
	"math"
	"math/rand/v2"
	"runtime"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/bench/pb"
)

// roundTrips returns work that encodes and decodes v with pk.
func roundTrips[T any](v T) work {
	return roundTripsWith(v,
		func(b []byte, v *T) ([]byte, error) { return pk.Append(b, v) },
		func(b []byte, v *T) error { return pk.Unmarshal(b, v) })
}

// roundTripsWith reuses its buffer and the value that it decodes into.
func roundTripsWith[T any](v T, encode func([]byte, *T) ([]byte, error), decode func([]byte, *T) error) work {
	buffer, got := []byte(nil), new(T)
	return repeat(func() {
		buffer = must(encode(buffer[:0], &v))
		check(decode(buffer, got))
	})
}

func copies(size int) work {
	a, b, c := make([]byte, size), make([]byte, size), make([]byte, size)
	return repeat(func() {
		copy(b, a)
		copy(c, b)
	})
}

// together shares n operations among one work for each goroutine.
func together(goroutines int, newWork func() work) work {
	works := make([]work, goroutines)
	for i := range works {
		works[i] = newWork()
	}
	return func(n int) {
		var wg sync.WaitGroup
		for _, w := range works {
			wg.Go(func() { w(n * batch / goroutines) })
		}
		wg.Wait()
	}
}

// batch makes starting the goroutines a small part of a slice of time.
const batch = 4096

func (b *bench) bulk() {
	const count = 10_000
	cpus := runtime.GOMAXPROCS(0)
	nameless := pool(1, newSnapshot)[0]
	for i := range nameless.Entities {
		nameless.Entities[i].Name = ""
	}
	snapshots := func() work { return roundTrips(nameless) }
	// Hand-written code shares nothing, so it shows how far the machine itself scales.
	byHand := func() work { return roundTripsWith(nameless, appendSnapshot, readSnapshot) }
	c := race(b.rounds,
		roundTrips(make([]pk.Vector3, count)), copies(12*count),
		roundTrips(pool(count, func(r *rand.Rand) bool { return percent(r, 50) })), copies(count),
		together(1, snapshots), together(cpus, snapshots),
		together(1, byHand), together(cpus, byHand))
	t := table{{"Encode plus decode", "ns", "Baseline", "Baseline ns", "Ratio"}}
	t.add("10,000 Vector3|%.0f|two copies of the memory|%.0f|%.2f", c[0].ns, c[1].ns, c[0].ns/c[1].ns)
	t.add("10,000 bools|%.0f|two copies of the memory|%.0f|%.2f", c[2].ns, c[3].ns, c[2].ns/c[3].ns)
	t.add("Snapshot, %d goroutines|%.0f|one goroutine|%.0f|%.2f", cpus, c[5].ns/batch, c[4].ns/batch, c[5].ns/c[4].ns)
	t.add("The same, hand-written|%.0f|one goroutine|%.0f|%.2f", c[7].ns/batch, c[6].ns/batch, c[7].ns/c[6].ns)
	t.print(b.out, "Slices and goroutines")
}

// shooter is an entity with every field tagged.
type shooter struct {
	ID                uint32        `pk:"bits=10"`
	Position          pk.Vector3    `pk:"min=-500|-500|0,max=500|500|100,step=0.02"`
	Velocity          pk.Vector3    `pk:"min=-20,max=20,bits=9"`
	Rotation          pk.Quaternion `pk:"quat32"`
	Health            float32       `pk:"min=0,max=100,step=1,default=100"`
	Weapon            uint8         `pk:"bits=3"`
	Crouching, Firing bool
}

func newShooter(r *rand.Rand) shooter {
	at, speed := newVector(r), func() float32 { return r.Float32()*40 - 20 }
	return shooter{
		r.Uint32N(1024), pk.Vector3{X: at.X, Y: at.Y, Z: at.Z}, pk.Vector3{X: speed(), Y: speed(), Z: speed()}, newRotation(r),
		float32(math.Min(100, r.Float64()*200)), uint8(r.IntN(8)), percent(r, 20), percent(r, 30),
	}
}

func (b *bench) shooter() {
	values := pool(1000, newShooter)
	protos, tagged, plain := convert[pb.Shooter](values), 0, 0
	for i := range values {
		tagged, plain = tagged+len(must(pk.Marshal(values[i]))), plain+proto.Size(&protos[i])
	}
	t := table{{"Serializer", "Bytes", "Ratio"}}
	t.add("pk, every field tagged|%.1f|%.2f", float64(tagged)/1000, float64(tagged)/float64(plain))
	t.add("protobuf|%.1f|1.00", float64(plain)/1000)
	t.print(b.out, "A shooter's entity")
}
