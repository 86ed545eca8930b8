package pkrt_test

import (
	"encoding/binary"
	"math"
	"slices"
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

func TestSecondsTakeTheShortWayOnlyInFiveBytes(t *testing.T) {
	for _, v := range []uint64{0, 1<<28 - 1, 1 << 28, 0x5a5a5a5a5, 0x2a5a5a5a5, 1<<35 - 1, 1 << 35, 1<<36 | 1<<28, math.MaxUint64} {
		want := binary.AppendUvarint(nil, v)
		fits := len(want) == pkrt.SecondsSize
		word, ok := pkrt.SpreadSeconds(v)
		require.Equal(t, fits, ok, "%#x", v)

		// The bytes that follow a shorter one must not pass for its last.
		got, ok := pkrt.GatherSeconds(slices.Concat([]byte{0xff}, want, []byte{0x81, 0x81, 0x81, 1}), 1)
		require.Equal(t, fits, ok, "%#x", v)
		if fits {
			require.Equal(t, want, binary.LittleEndian.AppendUint64(nil, word)[:pkrt.SecondsSize])
			require.Equal(t, v, got)
		}
	}
	for input, want := range map[string]bool{"\x80\x80\x80\x80\x01": true, "\x80\x80\x80\x80\x00": false, "\x80\x80\x80\x80": false} {
		_, ok := pkrt.GatherSeconds([]byte(input), 0)
		require.Equal(t, want, ok, "%q", input)
	}
}

func TestEveryFloat16DecodesAsInPackageFloat16(t *testing.T) {
	for code := range uint64(1 << 16) {
		half := float16.Frombits(uint16(code))
		v, ok := pkrt.Single(code)
		if !ok {
			v = pkrt.NonFiniteSingle(code)
		}
		if ok != half.IsFinite() || math.Float32bits(v) != math.Float32bits(half.Float32()) {
			t.Fatalf("%#x gave %v, %v", code, v, ok)
		}
	}
}

func TestFloatsEncodeAsInPackageFloat16(t *testing.T) {
	// Each tie between two float16 values has 12 low bits that are zero, so these are all ties with their neighbours.
	for high := range uint32(1 << 20) {
		for _, single := range []uint32{high<<12 - 1, high << 12, high<<12 + 1} {
			v := math.Float32frombits(single)
			want := float16.Fromfloat32(v)
			if want.IsNaN() {
				want = 0x7e00 // the format has one NaN
			}
			code, ok := pkrt.Half(v)
			isFinite := ok
			if !ok {
				code, ok = pkrt.NonFiniteHalf(v)
			}
			overflows := want.IsInf(0) && !math.IsInf(float64(v), 0)
			if isFinite != want.IsFinite() || ok == overflows || ok && code != uint64(want) {
				t.Fatalf("%v gave %#x, %v", v, code, ok)
			}
		}
	}
}
