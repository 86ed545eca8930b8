package quant

import (
	"math"
	"math/rand/v2"
	"testing"
)

func requireExactCode(t *testing.T, r *Rotation, q [4]float64) {
	want, wantOK := r.exactCode(q[0], q[1], q[2], q[3])
	if got, ok := r.Code(&q); got != want || ok != wantOK {
		t.Helper()
		t.Fatalf("%x with %d bits: got %#x, %v; want %#x, %v", q, r.Bits, got, ok, want, wantOK)
	}
}

// nudged moves v by up to a few of the smallest steps that a float64 can take.
func nudged(random *rand.Rand, v float64) float64 {
	return math.Float64frombits(math.Float64bits(v) + random.Uint64N(9) - 4)
}

func TestTheEstimateOfARotationGivesTheExactCode(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	odd := []float64{0, math.Copysign(0, -1), 1, -1, 0.5, math.Sqrt2 / 2, 1e-50, 1e-160, 5e-324, 1e50, 1e160, math.Inf(1), math.NaN()}
	for n := uint(MinRotationBits); n <= MaxRotationBits; n++ {
		r := NewRotation(n)
		for range 4000 {
			var q, single, special [4]float64
			for i := range q {
				q[i] = random.NormFloat64()
				single[i] = float64(float32(q[i]))
				special[i] = odd[random.IntN(len(odd))]
			}
			requireExactCode(t, r, q)
			requireExactCode(t, r, single)
			requireExactCode(t, r, special)

			// Two components are as good as equal, and are the largest.
			i, j := random.IntN(4), random.IntN(4)
			q[i] = 5 + random.Float64()
			q[j] = -nudged(random, q[i])
			requireExactCode(t, r, q)

			// One component lies on the border of two codes.
			code := random.Uint64N(r.grid.Steps)
			border := (r.grid.Value(code) + r.grid.Value(code+1)) / 2
			q = [4]float64{}
			q[i] = math.Sqrt(1 - border*border)
			q[(i+1+j%3)%4] = nudged(random, border)
			requireExactCode(t, r, q)
		}
	}
}

func requireExactSingles(t *testing.T, r *Rotation, largest, i, j, k uint64) {
	code := largest | (i|(j|k<<r.Bits)<<r.Bits)<<2
	x, y, z, w, wantOK := r.ValueOf(code)
	gotX, gotY, gotZ, gotW, ok := r.SinglesOf(code)
	bits := math.Float32bits
	want := [4]uint32{bits(float32(x)), bits(float32(y)), bits(float32(z)), bits(float32(w))}
	if got := [4]uint32{bits(gotX), bits(gotY), bits(gotZ), bits(gotW)}; got != want || ok != wantOK {
		t.Helper()
		t.Fatalf("%#x with %d bits: got %x, %v; want %x, %v", code, r.Bits, got, ok, want, wantOK)
	}
}

// A product stands in for the grid's division only because this finds no code on which they differ.
func TestEveryComponentRoundsToTheExactFloat32(t *testing.T) {
	for n := uint(MinRotationBits); n <= MaxRotationBits; n++ {
		r := NewRotation(n)
		for code := range r.radix {
			requireExactSingles(t, r, code%4, code, r.grid.zero, r.grid.zero)
		}
	}
}

func TestTheEstimateOfTheLargestComponentRoundsToTheExactFloat32(t *testing.T) {
	// On amd64 this estimate lies on the other side of a tie than the exact value, as about one in a billion does.
	requireExactSingles(t, NewRotation(20), 3, 1043241, 420600, 194206)

	random := rand.New(rand.NewPCG(1, 2))
	for n := uint(MinRotationBits); n <= MaxRotationBits; n++ {
		r := NewRotation(n)
		for range 10000 {
			i, j := random.Uint64N(r.radix), random.Uint64N(r.radix)
			requireExactSingles(t, r, random.Uint64N(4), i, j, random.Uint64N(r.radix))

			// The third component leaves next to nothing for the largest, so an estimate would be far off.
			a, b := r.grid.Value(i), r.grid.Value(j)
			requireExactSingles(t, r, 3, i, j, r.grid.Code(math.Sqrt(max(0, 1-a*a-b*b))))
		}
	}
}
