package pkrt

import (
	"slices"

	"github.com/pkwire/pk/internal/generated"
)

// Extend returns s with a greater length. The new elements are zero.
func Extend[S ~[]E, E any](s S, length int) S {
	clear(s[len(s):min(length, cap(s))])
	return slices.Grow(s, length-len(s))[:length]
}

// IsPlain reports whether the memory of an E is its encoding on this CPU. E must be
// made of little-endian numbers that are sent as they are, in size bytes.
func IsPlain[E any](s []E, size uint64) bool { return ElemSize(s) == size && generated.LittleEndian }

// PutPlain writes elements that IsPlain has accepted.
func PutPlain[E any](b []byte, pos int, s []E) int {
	return generated.PutMemory(b, pos, generated.Memory(s))
}

// GetPlain fills s with what PutPlain wrote.
func GetPlain[E any](b []byte, pos int, s []E) int {
	return generated.GetMemory(b, pos, generated.Memory(s))
}

// PutBools writes a bit for each of s.
func PutBools[E ~bool](b []byte, at Out, s []E) Out { return putBools(b, at, generated.Memory(s)) }

// GetBools fills s with what PutBools wrote.
func GetBools[E ~bool](b []byte, at In, s []E) In { return getBools(b, at, generated.Memory(s)) }

func putBools(b []byte, at Out, bools []byte) Out {
	for len(bools) > 0 {
		if len(b)-at.Pos < 8 {
			return at.NoRoom()
		}
		count := min(len(bools), generated.MaxBools)
		at.StoreBits(b, generated.PackBools(bools[:count]))
		at = at.Pass(uint(count))
		bools = bools[count:]
	}
	return at
}

func getBools(b []byte, at In, bools []byte) In {
	for len(bools) > 0 {
		count := min(len(bools), generated.MaxBools)
		bits := at.Peek(b)
		at = at.Pass(bits, uint(count))
		if at.Pos > len(b) {
			return at.Decline()
		}
		generated.UnpackBools(bools[:count], bits)
		bools = bools[count:]
	}
	return at
}
