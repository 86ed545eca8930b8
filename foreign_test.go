package pk_test

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/shapes"
	"github.com/pkwire/pk/internal/testutil"
)

type (
	mover struct {
		AtRest   bool
		Velocity int16 `pk:"if=!AtRest"`
		Boost    uint8 `pk:"if=!AtRest,default=3"`
	}
	grid struct {
		W, H  int8
		Cells []uint16 `pk:"count=W*H"`
	}
	hugeGrid struct {
		W, H  uint64
		Cells [][64]byte `pk:"count=W*H"`
	}
	bigEndianRecord struct {
		_         struct{} `pk:"layout=be"`
		_         [2]byte  `pk:"const=PK"`
		High, Low uint8    `pk:"bits=4"`
		On        bool
		_         uint16
		Size      *uint16
		Mask      flagPair `pk:"align"`
	}
)

func TestBytesOfForeignTags(t *testing.T) {
	for want, v := range map[string]any{
		"01":                         mover{AtRest: true, Boost: 3},
		"02 05 00 09":                mover{Velocity: 5, Boost: 9},
		"01 02 07 00 08 00":          grid{1, 2, []uint16{7, 8}},
		"61 62 00 00":                tagged("count=4", "ab"),
		"61 62":                      tagged("count=rest", []byte("ab")),
		"01 00 02 00 ff":             tagged("end=255", []uint16{1, 2}),
		"00 07":                      tagged("uint16,be,const=7", 7),
		"64 00":                      tagged("uint16,min=1,max=100,check", 100),
		"00 09":                      tagged[shapes.Signal]("uint8", shapes.Disc{Radius: 9}),
		"50 4b 12 01 00 00 03 04 02": bigEndianRecord{High: 1, Low: 2, On: true, Size: ptr[uint16](0x304), Mask: flagPair{B: true}},
	} {
		require.Equal(t, unhex(want), marshal(t, v))
		got := fresh(v)
		require.NoError(t, pk.Unmarshal(unhex(want), got))
		requireSame(t, v, deref(got))
	}
}

func TestValuesThatForeignTagsRefuse(t *testing.T) {
	for _, tc := range []struct {
		path string
		v    any
	}{
		{"grid.Cells", grid{2, 2, []uint16{1}}}, {"grid.Cells", grid{-1, 0, nil}}, {"V", tagged("count=2", "abc")}, {"V", tagged("count=4", "a\x00")},
		{"V[1]", tagged("end=255", []uint16{1, 255})}, {"V", tagged[shapes.Signal]("uint8", nil)}, {"bigEndianRecord.Size", bigEndianRecord{}},
		{"V", tagged("uint16,min=1,max=100,check", 0)},
	} {
		_, err := pk.Marshal(tc.v)
		requireError(t, err, pk.ErrRange, tc.path)
	}
}

func TestInputThatForeignTagsRefuse(t *testing.T) {
	requireError(t, pk.Unmarshal(unhex("ff 01"), new(grid)), pk.ErrInvalid, "grid.Cells")
	requireError(t, pk.Unmarshal(unhex("50 4c"), new(bigEndianRecord)), pk.ErrInvalid, "bigEndianRecord._")
	requireError(t, pk.Unmarshal(unhex("50 4b 12 02"), new(bigEndianRecord)), pk.ErrInvalid, "bigEndianRecord.On")
	_ = pk.Unmarshal(nil, new(hugeGrid)) // compiles the type
	for input, kind := range map[string]error{"0000000001000000 0000000001000000": pk.ErrInvalid, "0000100000000000 0100000000000000": pk.ErrTruncated} {
		require.Less(t, testutil.Allocated(func() { requireError(t, pk.Unmarshal(unhex(input), new(hugeGrid)), kind, "hugeGrid.Cells") }), uint64(1<<16))
	}
}

func TestMistakesInForeignTags(t *testing.T) {
	field := func(name, tag string, v any) reflect.StructField {
		return reflect.StructField{Name: name, Type: reflect.TypeOf(v), Tag: shapes.Tag([]string{tag})}
	}
	plain := reflect.StructField{Name: "_", PkgPath: "test", Type: reflect.TypeFor[struct{}](), Tag: `pk:"layout=le"`}
	for advice, fields := range map[string][]reflect.StructField{
		"declare it earlier":   {field("A", "if=B", 1), field("B", "", true)},
		"name an earlier one":  {field("A", "count=N", "")},
		"case-sensitive":       {field("N", "", 1), field("A", "count=n", "")},
		"same since and until": {field("N", "until=2", 1), field("A", "if=N", 1)},
		"must be last":         {field("A", "count=rest", ""), field("B", "", 1)},
		"a whole byte":         {field("A", "end=0", []Tile{})},
		"fill whole bytes":     {plain, field("A", "bits=3", 1)},
		"no header":            {plain, field("A", "default=1", uint8(1))},
		"give it a TYPE":       {plain, field("A", "", 1)},
		"case with code 0":     {{Name: "A", Type: reflect.TypeFor[shapes.Signal]()}},
	} {
		_, err := pk.Bind(reflect.StructOf(fields))
		require.ErrorIs(t, err, pk.ErrType)
		require.ErrorContains(t, err, advice)
	}
	_, err := pk.Pack32(mover{})
	requireError(t, err, pk.ErrType, "mover.Velocity")
}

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
	require.Equal(t, unhex("6162 fffe 00000003 0000000000000004 3f800000 3ff0000000000000 6300 0a00"), w.Bytes())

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
	require.NoError(t, errors.Join(encoder.Encode(true), encoder.Encode(ptr(false)), encoder.Encode("hi")))
	require.ErrorIs(t, encoder.Encode("past the limit"), pk.ErrLimit)
	require.ErrorIs(t, encoder.Encode(struct{}{}), pk.ErrType)
	require.ErrorIs(t, encoder.Encode(tagged("count=rest", "a")), pk.ErrType)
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
	forged := pk.NewDecoder(bytes.NewReader(unhex("80 80 80 02 00")))
	require.Less(t, testutil.Allocated(func() { require.ErrorIs(t, forged.Decode(&lists), pk.ErrTruncated) }), uint64(1<<20))

	testutil.SkipIfInstrumented(t)
	slow := pk.NewDecoder(iotest.OneByteReader(bytes.NewReader(marshal(t, make([][]uint16, 200_000)))))
	require.Less(t, testutil.Allocated(func() { require.NoError(t, slow.Decode(&lists)) }), uint64(8<<20))
	require.Len(t, lists, 200_000)
}
