package wire

import (
	"bytes"
	"encoding/binary"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAVarintAtEachChangeOfSize(t *testing.T) {
	values := []uint64{0, math.MaxUint64}
	for shift := 7; shift < 64; shift += 7 {
		values = append(values, 1<<shift-1, 1<<shift)
	}
	for _, v := range values {
		want := binary.AppendUvarint(nil, v)
		require.Equal(t, 8*uint64(len(want)), Count.Size(v))
		for _, room := range []int{0, len(want), 64} {
			w := Writer{Buf: make([]byte, 0, room)}
			w.Uvarint(v)
			require.Equal(t, want, w.Buf)
		}

		got, status := (&Reader{Data: want}).Uvarint()
		require.Equal(t, OK, status)
		require.Equal(t, v, got)
		_, status = (&Reader{Data: want[:len(want)-1]}).Uvarint()
		require.Equal(t, Short, status)

		// The same number with a byte of zeros on top is not in its shortest form.
		longer := append(bytes.Clone(want), 0)
		longer[len(want)-1] |= 0x80
		_, status = (&Reader{Data: longer}).Uvarint()
		require.Equal(t, BadVarint, status)
	}
}

func TestBitsOfEachWidthAtEachOffset(t *testing.T) {
	const pattern = 0xf0e1_d2c3_b4a5_9687
	for before := range uint(8) {
		for width := uint(1); width <= 64; width++ {
			v := pattern&Mask(width) | 1<<(width-1)
			want := make([]byte, (before+width+7)/8)
			for i := range width {
				want[(before+i)/8] |= byte(v>>i&1) << ((before + i) % 8)
			}
			var w Writer
			w.Bits(0, before)
			w.Bits(v, width)
			require.Equal(t, want, w.Buf)

			r := Reader{Data: want}
			r.Bits(before)
			require.True(t, r.HasBits(r.Left()))
			require.False(t, r.HasBits(r.Left()+1))
			require.Equal(t, v&Mask(PeekWidth), r.Peek()&Mask(PeekWidth))
			got, ok := r.Bits(width)
			require.True(t, ok)
			require.Equal(t, v, got)
			_, ok = r.Bits(uint(r.Left()) + 1)
			require.False(t, ok)
		}
	}
}

func TestAReaderStopsAtTheLengthOfItsData(t *testing.T) {
	data := bytes.Repeat([]byte{0xff}, 16)[:3] // the spare capacity is not input
	for name, read := range map[string]func(r *Reader, size int) bool{
		"HasBytes": func(r *Reader, size int) bool { return r.HasBytes(uint64(size)) },
		"Drop":     func(r *Reader, size int) bool { return r.Drop(r.Peek(), 8*uint(size)-7) },
		"Next": func(r *Reader, size int) bool {
			_, ok := r.Next(size)
			return ok
		},
		"Fixed": func(r *Reader, size int) bool {
			_, ok := r.Fixed(size)
			return ok
		},
		"Skip": func(r *Reader, size int) bool {
			_, ok := r.Skip(8*uint(size) - 7)
			return ok
		},
	} {
		require.True(t, read(&Reader{Data: data}, 3), name)
		r := Reader{Data: data}
		require.False(t, read(&r, 4), name)
		require.Zero(t, r.Pos, name)
	}
	require.Equal(t, uint64(0xffffff), (&Reader{Data: data}).Peek())
	require.False(t, (&Reader{Data: data}).HasBytes(math.MaxUint64))
}

func TestAlignRefusesEachUnusedBit(t *testing.T) {
	for bit := range 8 {
		r := Reader{Data: []byte{1 << bit}}
		r.Bits(3)
		require.Equal(t, bit < 3, r.Align(), "bit %d", bit)
	}
}

// A recorder is a Source that notes the most that it was asked for.
type recorder struct {
	data  []byte
	asked uint64
}

func (s *recorder) Upto(size uint64) []byte {
	s.asked = max(s.asked, size)
	return s.data[:min(size, uint64(len(s.data)))]
}

func (s *recorder) Arrived() []byte { return s.data }

func TestAReaderKeepsOnlyWhatItHasReadOfWhatItWasShown(t *testing.T) {
	for read, want := range map[int]int{0: 3, 3: 3, 4: 4} {
		source := &recorder{data: make([]byte, 9)}
		r := Reader{Source: source}
		require.True(t, r.HasBytes(3))
		awaited := r.ShowArrived()
		require.Len(t, r.Data, 9)
		r.Pos = read
		r.HideUnread(awaited)
		require.Len(t, r.Data, want)
	}
}

func TestAReaderAwaitsOnlyTheBytesThatItNeeds(t *testing.T) {
	for bits, want := range map[uint64]uint64{7: 1, 8: 2, 15: 2, 16: 3} {
		source := &recorder{data: make([]byte, 9)}
		r := Reader{Source: source}
		r.Bits(1)
		require.True(t, r.HasBits(bits))
		require.Equal(t, want, source.asked, "%d bits after the first", bits)
	}
}

func TestAWriterFillsAnExactBufferInPlace(t *testing.T) {
	buffer := bytes.Repeat([]byte{0xee}, 12)
	w := Writer{Buf: buffer[:0:7]}
	w.Fixed(0x04030201, 4)
	w.Uvarint(300)
	w.Bits(5, 3)
	require.Equal(t, []byte{1, 2, 3, 4, 0xac, 2, 5, 0xee}, buffer[:8])
}

func TestZigzagAtTheEnds(t *testing.T) {
	for v, want := range map[int64]uint64{0: 0, -1: 1, 1: 2, math.MaxInt64: math.MaxUint64 - 1, math.MinInt64: math.MaxUint64} {
		require.Equal(t, want, Zigzag(uint64(v)))
		require.Equal(t, v, int64(Unzigzag(want)))
	}
	require.Equal(t, int64(7), int64(SignExtend(7, 4)))
	require.Equal(t, int64(-8), int64(SignExtend(8, 4)))
}
