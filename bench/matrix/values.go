package matrix

import (
	"encoding/binary"
	"math/rand/v2"
	"time"
)

type integer interface {
	int | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

func coin(r *rand.Rand) bool                   { return r.IntN(2) == 0 }
func whole[T integer](r *rand.Rand) T          { return T(r.Uint64()) }
func spread[T integer](r *rand.Rand) T         { return T(r.Uint32N(1 << (1 + r.IntN(20)))) }
func unit[T float32 | float64](r *rand.Rand) T { return T(r.Float32()) }
func seven(*rand.Rand) uint16                  { return 7 }
func blob(r *rand.Rand) []byte                 { return []byte(word(r)) }
func instant(r *rand.Rand) time.Time           { return time.Unix(r.Int64N(2e9), r.Int64N(1e9)) }
func vector(r *rand.Rand) Vec                  { return Vec{r.Float32(), r.Float32(), r.Float32()} }
func inner(r *rand.Rand) Inner                 { return Inner{whole[uint16](r), coin(r), int8(r.IntN(3))} }
func quartet(r *rand.Rand) [4]int16            { return [4]int16(several(r, 4, whole[int16])) }
func pairOf(r *rand.Rand) []int16              { return several(r, 2, whole[int16]) }
func weapon(r *rand.Rand) string               { return []string{"axe", "bow", "sword", "halberd"}[r.IntN(4)] }
func either(r *rand.Rand) any                  { return []any{r.Int64(), r.Float64(), word(r)}[r.IntN(3)] }
func mark(r *rand.Rand) Mark                   { return Mark{r.Uint32()} }
func label(r *rand.Rand) Label                 { return Label{word(r)} }

func word(r *rand.Rand) string {
	return []string{"oak", "iron", "torch", "arrow", "lantern", "compass", "waterskin", "breastplate", "underworld"}[r.IntN(9)]
}

func rotation(r *rand.Rand) Quat {
	return Quat{r.Float32() - 0.5, r.Float32() - 0.5, r.Float32() - 0.5, r.Float32() - 0.5}
}

func below[T integer](n int) func(*rand.Rand) T {
	return func(r *rand.Rand) T { return T(r.IntN(n)) }
}

func mostlyZero[T any](one func(*rand.Rand) T) func(*rand.Rand) T {
	return func(r *rand.Rand) (v T) {
		if r.IntN(4) == 0 {
			v = one(r)
		}
		return v
	}
}

func pointer[T any](one func(*rand.Rand) T) func(*rand.Rand) *T {
	return func(r *rand.Rand) *T {
		if r.IntN(4) == 0 {
			return nil
		}
		return new(one(r))
	}
}

func several[T any](r *rand.Rand, n int, one func(*rand.Rand) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = one(r)
	}
	return values
}

func slice[T any](one func(*rand.Rand) T) func(*rand.Rand) []T {
	return func(r *rand.Rand) []T { return several(r, r.IntN(8), one) }
}

func table(r *rand.Rand) map[string]int32 {
	m := map[string]int32{}
	for range r.IntN(8) {
		m[word(r)] = whole[int32](r)
	}
	return m
}

// A Mark has its own binary form.
type Mark struct{ n uint32 }

// MarshalBinary returns four bytes.
func (m Mark) MarshalBinary() ([]byte, error) { return binary.BigEndian.AppendUint32(nil, m.n), nil }

// UnmarshalBinary undoes MarshalBinary.
func (m *Mark) UnmarshalBinary(data []byte) error {
	_, err := binary.Decode(data, binary.BigEndian, &m.n)
	return err
}

// A Label has its own text form.
type Label struct{ text string }

// MarshalText returns the text.
func (l Label) MarshalText() ([]byte, error) { return []byte(l.text), nil }

// UnmarshalText undoes MarshalText.
func (l *Label) UnmarshalText(text []byte) error {
	l.text = string(text)
	return nil
}
