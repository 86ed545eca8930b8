package wire

import (
	"bytes"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCodesOfEachLayout(t *testing.T) {
	for _, tc := range []struct {
		format Format
		code   uint64
		want   []byte
	}{
		{Count, 300, []byte{0xac, 0x02}},
		{Format{Varint, 64, false}, math.MaxUint64, []byte{1}},
		{Format{Bytes, 32, false}, 0x01020304, []byte{4, 3, 2, 1}},
		{Format{Bytes, 16, true}, 0x0102, []byte{1, 2}},
		{Format{Bits, 12, false}, 0xabc, []byte{0xbc, 0x0a}},
		{Format{HighBits, 12, false}, 0xabc, []byte{0xab, 0xc0}},
		{Format{VarHalf, 16, false}, 0x3c00, []byte{0, 0x3c}},
		{Format{VarHalf, 16, false}, 0x3c01, []byte{1, 0x3c, 1}},
	} {
		var w Writer
		w.Code(tc.format, tc.code)
		require.Equal(t, tc.want, w.Buf)
		require.Equal(t, tc.format.Size(tc.code), w.Mark().Bits())
		code, status := (&Reader{Data: tc.want}).Code(tc.format)
		require.Equal(t, []any{tc.code, OK}, []any{code, status})
		_, status = (&Reader{Data: tc.want[:len(tc.want)-1]}).Code(tc.format)
		require.Equal(t, Short, status)
	}
}

func TestAFlagByteStaysOpenPastBytes(t *testing.T) {
	var w Writer
	w.Bits(1, 1)
	w.Fixed(0x77, 1)
	mark := w.Mark()
	w.Bits(0x1ff, 9)
	require.Equal(t, []byte{0xff, 0x77, 0x03}, w.Buf)
	w.Rewind(mark)
	require.Equal(t, []byte{1, 0x77}, w.Buf)
}

func TestOnlyTheShortestVarintIsRead(t *testing.T) {
	for _, data := range [][]byte{{0x80, 0}, append(bytes.Repeat([]byte{0xff}, 9), 2)} {
		_, status := (&Reader{Data: data}).Uvarint()
		require.Equal(t, BadVarint, status)
	}
}
