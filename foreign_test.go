package pk_test

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/testutil"
)

func TestWriterMethodsForForeignFormats(t *testing.T) {
	var w pk.Writer
	w.WriteRawBytes([]byte("ab"))
	w.WriteInt16BE(-2)
	w.WriteInt32BE(3)
	w.WriteInt64BE(4)
	w.WriteFloat32BE(1)
	w.WriteFloat64BE(1)
	w.WriteCString("c")
	w.WriteRangedFloat(10, 0, 4095, 12)
	require.Equal(t, testutil.Hex("6162 fffe 00000003 0000000000000004 3f800000 3ff0000000000000 6300 0a00"), w.Bytes())

	r := pk.NewReader(w.Bytes())
	require.Equal(t, []any{[]byte("ab"), int16(-2), int32(3), int64(4), float32(1), 1.0, "c", float32(10), nil}, []any{
		r.ReadRawBytes(2), r.ReadInt16BE(), r.ReadInt32BE(), r.ReadInt64BE(), r.ReadFloat32BE(), r.ReadFloat64BE(), r.ReadCString(), r.ReadRangedFloat(0, 4095, 12), r.Finish(),
	})
	for n, kind := range map[int]error{-1: pk.ErrInvalid, 1 << 30: pk.ErrTruncated} {
		r.Reset([]byte{1})
		require.Nil(t, r.ReadRawBytes(n))
		require.ErrorIs(t, r.Err(), kind)
	}
}

func TestStreams(t *testing.T) {
	var file bytes.Buffer
	encoder := pk.NewEncoder(&file, pk.MaxBytes(9))
	require.NoError(t, errors.Join(encoder.Encode(true), encoder.Encode(bindtest.Ptr(false)), encoder.Encode("hi")))
	require.ErrorIs(t, encoder.Encode("past the limit"), pk.ErrLimit)
	require.ErrorIs(t, encoder.Encode(struct{}{}), pk.ErrType)
	require.ErrorIs(t, encoder.Encode(bindtest.Tagged("count=rest", "a")), pk.ErrType)
	require.Equal(t, []byte("\x01\x00\x02hi"), file.Bytes())

	decoder, text := pk.NewDecoder(iotest.TimeoutReader(iotest.OneByteReader(strings.NewReader("\x02hi\x05ab")))), ""
	require.ErrorIs(t, decoder.Decode(&text), iotest.ErrTimeout)
	require.NoError(t, decoder.Decode(&text), "the message is still there")
	require.Equal(t, "hi", text)
	err := decoder.Decode(&text)
	require.ErrorIs(t, err, pk.ErrTruncated)
	require.NotErrorIs(t, err, io.EOF)
	require.ErrorIs(t, pk.NewDecoder(strings.NewReader("\x05hello"), pk.MaxBytes(5)).Decode(&text), pk.ErrLimit)
}

func TestADecoderGivesBackWhatItReadAhead(t *testing.T) {
	source := strings.NewReader("\x02hi and the rest")
	decoder := pk.NewDecoder(source)
	var greeting string
	require.NoError(t, decoder.Decode(&greeting))
	rest, err := io.ReadAll(io.MultiReader(decoder.Buffered(), source))
	require.NoError(t, err)
	require.Equal(t, []string{"hi", " and the rest"}, []string{greeting, string(rest)})
}

func TestAStreamsCostFollowsWhatArrives(t *testing.T) {
	var lists [][]uint16
	forged := pk.NewDecoder(bytes.NewReader(testutil.Hex("80 80 80 02 00")))
	require.Less(t, testutil.Allocated(func() { require.ErrorIs(t, forged.Decode(&lists), pk.ErrTruncated) }), uint64(1<<20))

	testutil.SkipIfInstrumented(t)
	slow := pk.NewDecoder(iotest.OneByteReader(bytes.NewReader(bindtest.Marshal(t, make([][]uint16, 200_000)))))
	require.Less(t, testutil.Allocated(func() { require.NoError(t, slow.Decode(&lists)) }), uint64(8<<20))
	require.Len(t, lists, 200_000)
}
