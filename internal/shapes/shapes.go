// Package shapes makes random types, with tags, and random values of them, for
// property tests and for the corpus that generated clients are tried on.
//
// Invariants: every type compiles, once Register has been called. Every value
// can be encoded. The same draws give the same types and values.
package shapes

import (
	"bytes"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"

	"pgregory.net/rapid"
)

// Dice decide a value. The same seed gives the same value, but each part of it
// is rolled anew with a chance of drift, which gives related values for deltas.
type Dice struct {
	seed  uint64
	drift float64
	other *rand.Rand
}

// Roll returns the numbers for one part of a value.
func (d Dice) Roll() *rand.Rand {
	if d.drift > 0 && d.other.Float64() < d.drift {
		return d.other
	}
	return rand.New(rand.NewPCG(d.seed, 0))
}

// Part returns the dice of the i-th part.
func (d Dice) Part(i int) Dice {
	d.seed = rand.New(rand.NewPCG(d.seed, uint64(i)+1)).Uint64()
	return d
}

// A Shape is a type with a tag.
type Shape struct {
	Type   reflect.Type
	tag    []string
	lens   int // slices, maps and strings that the tag passes through
	fill   func(d Dice, v reflect.Value)
	Agrees func(sent, got reflect.Value) bool // got is what sent should decode to
}

// Identical is deep equality, with floats by their bits, and nil as empty. The
// state of a lock, or of another type of package sync, is no part of a value.
func Identical(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.Float32, reflect.Float64:
		return math.Float64bits(a.Float()) == math.Float64bits(b.Float())
	case reflect.Pointer, reflect.Interface:
		if a.IsNil() || b.IsNil() {
			return a.IsNil() == b.IsNil()
		}
		return a.Elem().Type() == b.Elem().Type() && Identical(a.Elem(), b.Elem())
	case reflect.Slice, reflect.Array, reflect.Map:
		isBytes := a.Kind() != reflect.Map && a.Type().Elem().Kind() == reflect.Uint8
		if isBytes && a.CanAddr() && b.CanAddr() {
			return bytes.Equal(a.Bytes(), b.Bytes()) // which is far quicker
		}
		return pairwise(a, b, Identical)
	case reflect.Struct:
		if a.Type().PkgPath() == "sync" {
			return true
		}
		for i := range a.NumField() {
			if !Identical(a.Field(i), b.Field(i)) {
				return false
			}
		}
		return true
	default:
		return a.Equal(b)
	}
}

func pairwise(a, b reflect.Value, agree func(a, b reflect.Value) bool) bool {
	if a.Len() != b.Len() {
		return false
	}
	if a.Kind() == reflect.Map {
		return !slices.ContainsFunc(a.MapKeys(), func(k reflect.Value) bool {
			return !b.MapIndex(k).IsValid() || !agree(a.MapIndex(k), b.MapIndex(k))
		})
	}
	for i := range a.Len() {
		if !agree(a.Index(i), b.Index(i)) {
			return false
		}
	}
	return true
}

func pick[T any](t *rapid.T, choices ...T) T { return rapid.SampledFrom(choices).Draw(t, "choice") }
func between(t *rapid.T, lo, hi int) int     { return rapid.IntRange(lo, hi).Draw(t, "number") }
func oneIn(t *rapid.T, n int) bool           { return between(t, 1, n) == n }
func anyOf[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func typeOf[T any]() reflect.Type { return reflect.TypeFor[T]() }

// Value returns a pointer to a new value.
func (s Shape) Value(d Dice) reflect.Value {
	p := reflect.New(s.Type)
	s.fill(d, p.Elem())
	return p
}

// DrawDice returns dice that do not drift.
func DrawDice(t *rapid.T) Dice { return Dice{seed: rapid.Uint64().Draw(t, "seed")} }

// Drifting returns d with the given chance that a part is rolled anew, from other.
func (d Dice) Drifting(chance float64, other *rand.Rand) Dice {
	d.drift, d.other = chance, other
	return d
}

// Damage returns a copy of data, which is not empty, with a bit flipped, and
// perhaps cut short or made longer.
func Damage(r *rand.Rand, data []byte) []byte {
	data = slices.Clone(data)
	data[r.IntN(len(data))] ^= 1 << r.IntN(8)
	return anyOf(r, data, data, data[:r.IntN(len(data))], append(data, byte(r.Uint32())))
}

func pointerTo[T any](v T) *T { return &v }

// Of returns the shape of a declared type, whose values come from random and
// must decode to themselves.
func Of[T any](random func(*rand.Rand) T) Shape { return valueShape("", random) }

// NewDice returns dice that do not drift.
func NewDice(seed uint64) Dice { return Dice{seed: seed} }

// WithBallast returns a struct of s and a large field that never changes, so
// that a patch is shorter than the whole value.
func WithBallast(s Shape) Shape {
	return record(named("V", s), unsent[[1024]byte]("_", "pad"))
}

// Only returns the shape whose values are all shallow copies of v.
func Only(v reflect.Value) Shape {
	return Shape{Type: v.Type(), fill: func(_ Dice, to reflect.Value) { to.Set(v) }, Agrees: Identical}
}
