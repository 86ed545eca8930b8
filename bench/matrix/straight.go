package matrix

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
)

// This file is straight-line code for the rows whose time is mostly arithmetic.
// It writes the bytes that pk does, with the same checks.

var errBad = errors.New("bad value or input")

// A straight writes and reads one struct. get returns what follows it.
type straight[T any] struct {
	put func(dst []byte, v *T) ([]byte, error)
	get func(data []byte, v *T) ([]byte, error)
}

// listOf returns the code for a slice of structs that end on a whole byte.
func listOf[L ~[]T, T any](one straight[T]) straight[L] {
	return straight[L]{
		func(dst []byte, list *L) (_ []byte, err error) {
			dst = binary.AppendUvarint(dst, uint64(len(*list)))
			for i := 0; i < len(*list) && err == nil; i++ {
				dst, err = one.put(dst, &(*list)[i])
			}
			return dst, err
		},
		func(data []byte, list *L) (_ []byte, err error) {
			count, size := binary.Uvarint(data)
			if size <= 0 || count > uint64(len(data)) {
				return nil, errBad
			}
			data, *list = data[size:], append((*list)[:0], make(L, count)...)
			for i := 0; i < len(*list) && err == nil; i++ {
				data, err = one.get(data, &(*list)[i])
			}
			return data, err
		},
	}
}

const reach = 0.7071067811865476

// turnCode returns the code of q, with n bits a component.
func turnCode(q *Quat, n uint) (code uint64, ok bool) {
	c := [4]float64{float64(q.X), float64(q.Y), float64(q.Z), float64(q.W)}
	norm := math.Sqrt(float64(c[0]*c[0]) + float64(c[1]*c[1]) + float64(c[2]*c[2]) + float64(c[3]*c[3]))
	c = [4]float64{c[0] / norm, c[1] / norm, c[2] / norm, c[3] / norm}
	var largest, magnitude uint64
	for i := range uint64(4) {
		if m := math.Float64bits(c[i]) << 1; m > magnitude {
			largest, magnitude = i, m
		}
	}
	sign, steps := math.Copysign(1, c[largest&3]), int64(1)<<(n&63)-2
	scale := float64(steps) / (2 * reach)
	for i := uint64(3); i > 0; i-- {
		other := i - (i-1-largest)>>63 // i, or the one before if that has not passed the largest
		code = code<<(n&63) | uint64(min(max(int64(float64((sign*c[other&3]+reach)*scale)+0.5), 0), steps))
	}
	return code<<2 | largest, norm > 0 && norm <= math.MaxFloat64
}

// setTurn undoes turnCode.
func setTurn(q *Quat, code uint64, n uint) (ok bool) {
	var c [4]float64
	var sum float64
	largest, mask := code&3, uint64(1)<<(n&63)-1
	code >>= 2
	for i := range uint64(3) {
		part, steps := float64(int64(code&mask)), float64(int64(mask-1))
		if part > steps {
			return false
		}
		v := (float64(-reach*(steps-part)) + float64(reach*part)) / steps
		c[(i+1-(i-largest)>>63)&3], sum, code = v, sum+float64(v*v), code>>(n&63)
	}
	c[largest] = math.Sqrt(1 - sum)
	*q = Quat{float32(c[0]), float32(c[1]), float32(c[2]), float32(c[3])}
	return sum <= 1
}

var straightQuat32 = straight[Quat32]{
	func(dst []byte, v *Quat32) ([]byte, error) {
		for _, q := range [...]*Quat{&v.A, &v.B, &v.C, &v.D, &v.E, &v.F, &v.G, &v.H} {
			code, ok := turnCode(q, 10)
			if !ok {
				return dst, errBad
			}
			dst = binary.LittleEndian.AppendUint32(dst, uint32(code))
		}
		return dst, nil
	},
	func(data []byte, v *Quat32) ([]byte, error) {
		for _, q := range [...]*Quat{&v.A, &v.B, &v.C, &v.D, &v.E, &v.F, &v.G, &v.H} {
			if len(data) < 4 || !setTurn(q, uint64(binary.LittleEndian.Uint32(data)), 10) {
				return nil, errBad
			}
			data = data[4:]
		}
		return data, nil
	},
}

// Eight codes of 62 bits take 62 bytes. Each starts 2 bits earlier in its word than the last.
var straightQuat64 = straight[Quat64]{
	func(dst []byte, v *Quat64) ([]byte, error) {
		var word uint64
		for i, q := range [...]*Quat{&v.A, &v.B, &v.C, &v.D, &v.E, &v.F, &v.G, &v.H} {
			code, ok := turnCode(q, 20)
			if !ok {
				return dst, errBad
			}
			if i > 0 {
				dst = binary.LittleEndian.AppendUint64(dst, word|code<<((64-2*i)&63))
			}
			word = code >> (2 * i & 63)
		}
		return binary.LittleEndian.AppendUint64(dst, word)[:len(dst)+6], nil
	},
	func(data []byte, v *Quat64) ([]byte, error) {
		var padded [64]byte
		if copy(padded[:], data) < 62 {
			return nil, errBad
		}
		var before uint64
		for i, q := range [...]*Quat{&v.A, &v.B, &v.C, &v.D, &v.E, &v.F, &v.G, &v.H} {
			word := binary.LittleEndian.Uint64(padded[8*i:])
			if !setTurn(q, word<<(2*i&63)|before>>1>>((63-2*i)&63), 20) {
				return nil, errBad
			}
			before = word
		}
		return data[62:], nil
	},
}

const (
	leastHalf  = 0x38800000 // the bits of the least normal float16, as a float32
	beyondHalf = 0x477ff000 // and of the least float32 that rounds past the greatest
)

// straightVarFloat16 takes no infinity and no NaN, which the rows do not have.
var straightVarFloat16 = straight[VarFloat16]{
	func(dst []byte, v *VarFloat16) ([]byte, error) {
		start, flags := len(dst), byte(0)
		dst = append(dst, 0)
		for i, f := range [...]float32{v.A, v.B, v.C, v.D, v.E, v.F, v.G, v.H} {
			single := math.Float32bits(f)
			magnitude := single &^ (1 << 31)
			half := (magnitude - 0x38000000 + 0xfff + magnitude>>13&1) >> 13
			if magnitude < leastHalf {
				half = uint32(math.RoundToEven(math.Abs(float64(f)) * 0x1p24))
			} else if magnitude >= beyondHalf {
				return dst, errBad
			}
			if dst = append(dst, byte(half>>8|single>>24&0x80)); byte(half) != 0 {
				dst, flags = append(dst, byte(half)), flags|1<<i
			}
		}
		dst[start] = flags
		return dst, nil
	},
	func(data []byte, v *VarFloat16) ([]byte, error) {
		if len(data) == 0 || len(data) < 9+bits.OnesCount8(data[0]) {
			return nil, errBad
		}
		flags, at := data[0], 1
		for i, f := range [...]*float32{&v.A, &v.B, &v.C, &v.D, &v.E, &v.F, &v.G, &v.H} {
			half := uint32(data[at]) << 8
			if at++; flags>>i&1 != 0 {
				half, at = half|uint32(data[at]), at+1
			}
			single := half&0x7fff<<13 + 0x38000000
			if single < leastHalf {
				single = math.Float32bits(float32(half&0x7fff) * 0x1p-24)
			} else if single >= beyondHalf {
				return nil, errBad
			}
			*f = math.Float32frombits(single | half&0x8000<<16)
		}
		return data[at:], nil
	},
}
