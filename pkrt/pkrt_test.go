package pkrt_test

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/x448/float16"

	"github.com/pkwire/pk/pkrt"
)

func TestVarintsOfEveryWidthAreThoseOfPackageBinary(t *testing.T) {
	for width := range 57 {
		for _, v := range []uint64{1<<width - 1, 1 << width >> 1, 0x5a5a5a5a5a5a5a & (1<<width - 1)} {
			want := binary.AppendUvarint(nil, v)
			word, size := pkrt.Spread(v)
			require.Equal(t, want, binary.LittleEndian.AppendUint64(nil, word)[:size])

			got, gotSize := pkrt.Gather(word | math.MaxUint64<<(8*size))
			require.Equal(t, v, got)
			require.Equal(t, size, gotSize)

			// Another byte, which is zero or is past the word, makes it no shortest form.
			_, gotSize = pkrt.Gather(word | 0x80<<(8*size-8))
			require.Zero(t, gotSize)
		}
	}
}

func TestEveryFloat16AgreesWithPackageFloat16(t *testing.T) {
	for code := range uint64(1 << 16) {
		half := float16.Frombits(uint16(code))
		v, ok := pkrt.Single(code)
		if ok != half.IsFinite() || ok && math.Float32bits(v) != math.Float32bits(half.Float32()) {
			t.Fatalf("Single(%#x) = %v, %v", code, v, ok)
		}
		// These are the value itself, and both sides of the tie with the next.
		for _, above := range []uint32{0, 0xfff, 0x1000, 0x1001} {
			near := math.Float32frombits(math.Float32bits(half.Float32()) + above)
			got, ok := pkrt.Half(near)
			if ok && got != uint64(float16.Fromfloat32(near).Bits()) || !ok && above == 0 && half.IsNormal() {
				t.Fatalf("Half(%v) = %#x, %v", near, got, ok)
			}
		}
	}
}
