package pk_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/testutil"
)

// toggle is opaque, and takes one bit.
type toggle struct{ on bool }

var toggles = bindtest.Funcs[toggle]{
	To:   func(w *pk.Writer, v toggle) { w.WriteBool(v.on) },
	From: func(r *pk.Reader) toggle { return toggle{r.ReadBool()} },
}

func requireBytesIn(t *testing.T, r *pk.Registry, v any, bytes string) {
	t.Helper()
	data, err := r.Marshal(v)
	require.NoError(t, err)
	require.Equal(t, testutil.Hex(bytes), data)
	got := bindtest.Fresh(v)
	require.NoError(t, r.Unmarshal(data, got))
	bindtest.RequireSame(t, v, bindtest.Deref(got))
}

func TestVector3TranslatorIsTheBuiltInOne(t *testing.T) {
	const bytes = "00 00 80 3f 00 00 00 40 00 00 40 40"
	v := pk.Vector3{X: 1, Y: 2, Z: 3}
	requireBytesIn(t, pk.NewRegistry(), v, bytes)
	requireBytesIn(t, bindtest.RegistryWith[pk.Vector3](t, pk.Vector3Translator{}), v, bytes)
}

func TestTagComesBeforeTranslator(t *testing.T) {
	r := bindtest.RegistryWith[pk.Vector2](t, bindtest.Funcs[pk.Vector2]{To: (*pk.Writer).WriteVector2Float16, From: (*pk.Reader).ReadVector2Float16})
	v := pk.Vector2{X: 1}
	requireBytesIn(t, r, v, "00 3c 00 00")
	requireBytesIn(t, r, bindtest.Tagged("norm8", v), "ff 00")
	for _, check := range []string{"finite", "min=0,max=1"} {
		_, err := r.Marshal(bindtest.Tagged(check, []pk.Vector2{}))
		require.ErrorContains(t, err, "a check alone")
	}
	require.Len(t, bindtest.Marshal(t, v), 8, "the default registry is untouched")
}

func TestRegisteringOrderDoesNotMatter(t *testing.T) {
	r := pk.NewRegistry()
	codec, err := pk.Compile[[]toggle](pk.WithRegistry(r))
	require.NoError(t, err)
	w := pk.NewWriter(nil, pk.WithRegistry(r))
	_, err = codec.Append(nil, new([]toggle))
	bindtest.RequireError(t, err, pk.ErrType, "[]")
	_, err = r.Marshal(toggle{})
	require.ErrorIs(t, err, pk.ErrType)
	require.Zero(t, codec.Fingerprint())

	require.NoError(t, pk.RegisterIn[toggle](r, toggles))
	data, err := codec.Append(nil, &[]toggle{{true}})
	require.NoError(t, err)
	require.Equal(t, testutil.Hex("01 01"), data)
	requireBytesIn(t, r, toggle{true}, "01")
	pk.Write(w, toggle{true})
	require.Equal(t, testutil.Hex("01"), w.Bytes())

	require.ErrorContains(t, pk.RegisterIn[toggle](r, toggles), "has a translator already")
	require.ErrorIs(t, pk.RegisterIn[int](r, nil), pk.ErrType)
}

func TestReplacingABuiltInReachesUsedCodecs(t *testing.T) {
	r := pk.NewRegistry()
	codec, v := pk.MustCompile[time.Time](pk.WithRegistry(r)), time.Unix(3, 0)
	before, err := codec.Append(nil, &v)
	require.NoError(t, err)
	require.NoError(t, pk.RegisterIn[time.Time](r, bindtest.Funcs[time.Time]{To: func(w *pk.Writer, v time.Time) { w.WriteUint8(uint8(v.Unix())) }}))
	after, err := codec.Append(nil, &v)
	require.NoError(t, err)
	require.Equal(t, [][]byte{{0, 6}, {3}}, [][]byte{before, after})
}

// twin checks a Writer method and its Reader twin against the tag that they mirror.
func twin[T any](t *testing.T, tag string, v T, write func(*pk.Writer, T), read func(*pk.Reader) T) {
	t.Helper()
	var w pk.Writer
	write(&w, v)
	require.NoError(t, w.Err(), tag)
	require.Equal(t, bindtest.Marshal(t, bindtest.Tagged(tag, v)), w.Bytes(), tag)

	want := bindtest.Fresh(bindtest.Tagged(tag, v))
	require.NoError(t, pk.Unmarshal(w.Bytes(), want))
	r := pk.NewReader(w.Bytes())
	require.Equal(t, bindtest.Deref(want), bindtest.Tagged(tag, read(r)), tag)
	require.NoError(t, r.Finish(), tag)

	r.Reset(w.Bytes()[:len(w.Bytes())-1])
	read(r)
	require.ErrorIs(t, r.Err(), pk.ErrTruncated, tag)
	require.Zero(t, read(r), "%s after an error", tag)
}

func TestWriterMatchesTags(t *testing.T) {
	type W = pk.Writer
	type R = pk.Reader
	q := pk.Quaternion{X: 0.1, Y: -0.7, Z: 0.3, W: 0.64}
	twin(t, "flag", true, (*W).WriteBool, (*R).ReadBool)
	twin(t, "uint8", 200, (*W).WriteUint8, (*R).ReadUint8)
	twin(t, "uint16", 60000, (*W).WriteUint16, (*R).ReadUint16)
	twin(t, "uint32", 1<<31+5, (*W).WriteUint32, (*R).ReadUint32)
	twin(t, "uint64", 1<<63+5, (*W).WriteUint64, (*R).ReadUint64)
	twin(t, "int8", -5, (*W).WriteInt8, (*R).ReadInt8)
	twin(t, "int16", -5, (*W).WriteInt16, (*R).ReadInt16)
	twin(t, "int32", -5, (*W).WriteInt32, (*R).ReadInt32)
	twin(t, "int64", -5, (*W).WriteInt64, (*R).ReadInt64)
	twin(t, "uvarint", 1<<40, (*W).WriteVariableUint64, (*R).ReadVariableUint64)
	twin(t, "varint", -1<<40, (*W).WriteVariableInt64, (*R).ReadVariableInt64)
	twin(t, "float32", 0.1, (*W).WriteFloat32, (*R).ReadFloat32)
	twin(t, "float64", 0.1, (*W).WriteFloat64, (*R).ReadFloat64)
	twin(t, "float16", 0.1, (*W).WriteFloat16, (*R).ReadFloat16)
	twin(t, "varfloat16", 0.1, (*W).WriteVariableFloat16, (*R).ReadVariableFloat16)
	twin(t, "norm8", 0.1, (*W).WriteNormalizedFloat8, (*R).ReadNormalizedFloat8)
	twin(t, "quat32", q, (*W).WriteRotationQuaternion32, (*R).ReadRotationQuaternion32)
	twin(t, "quat64", q, (*W).WriteRotationQuaternion64, (*R).ReadRotationQuaternion64)
	twin(t, "float32", pk.Vector2{X: 1, Y: 2}, (*W).WriteVector2Float32, (*R).ReadVector2Float32)
	twin(t, "float16", pk.Vector2{X: 1, Y: 2}, (*W).WriteVector2Float16, (*R).ReadVector2Float16)
	twin(t, "float32", pk.Vector3{X: 1, Y: 2, Z: 3}, (*W).WriteVector3Float32, (*R).ReadVector3Float32)
	twin(t, "float16", pk.Vector3{X: 1, Y: 2, Z: 3}, (*W).WriteVector3Float16, (*R).ReadVector3Float16)
	twin(t, "string", "text", (*W).WriteString, (*R).ReadString)
	twin(t, "len=uint8", "text", (*W).WriteString8, (*R).ReadString8)
	twin(t, "len=uint16", "text", (*W).WriteString16, (*R).ReadString16)
	twin(t, "bytes", []byte("text"), (*W).WriteBytes, (*R).ReadBytes)
	twin(t, "bits=11", 1500, func(w *W, v uint64) { w.WriteBits(v, 11) }, func(r *R) uint64 { return r.ReadBits(11) })
	twin(t, "min=-9,max=900", -3,
		func(w *W, v int64) { w.WriteRangedInt(v, -9, 900) }, func(r *R) int64 { return r.ReadRangedInt(-9, 900) })
	twin(t, "min=-40,max=40,bits=8", 3.3,
		func(w *W, v float32) { w.WriteRangeLimitedFloat8(v, -40, 40) }, func(r *R) float32 { return r.ReadRangeLimitedFloat8(-40, 40) })
}

func TestWriterKeepsItsFirstError(t *testing.T) {
	for kind, writes := range map[error][]func(*pk.Writer){
		pk.ErrRange: {
			func(w *pk.Writer) { w.WriteBits(4, 2) },
			func(w *pk.Writer) { w.WriteRangedInt(0, 1, 2) },
			func(w *pk.Writer) { w.WriteFloat16(1e6) },
			func(w *pk.Writer) { w.WriteString8(strings.Repeat("x", 256)) },
			func(w *pk.Writer) { w.WriteCount(-1) },
			func(w *pk.Writer) { w.WriteRotationQuaternion32(pk.Quaternion{X: float32(math.NaN())}) },
			func(w *pk.Writer) { pk.Write(w, MoveChar{Heading: 200}) },
		},
		pk.ErrType: {
			func(w *pk.Writer) { w.WriteBits(0, 65) },
			func(w *pk.Writer) { w.WriteRangedInt(1, 1, 1) },
			func(w *pk.Writer) { w.WriteRangeLimitedFloat8(0, math.NaN(), 1) },
			func(w *pk.Writer) { pk.Write(w, make(chan int)) },
		},
	} {
		for _, write := range writes {
			w := pk.NewWriter([]byte{7})
			write(w)
			first := w.Err()
			require.ErrorIs(t, first, kind)
			w.WriteBits(9, 1)
			require.Equal(t, first, w.Err())
			require.Equal(t, []byte{7}, w.Bytes())

			w.Reset()
			w.WriteBool(true)
			w.Align()
			w.WriteBool(true)
			require.Equal(t, []byte{7, 1, 1}, w.Bytes())
		}
	}
}

func TestReaderFinishesOnlyAtTheEnd(t *testing.T) {
	for _, bytes := range []string{"03", "01 00"} {
		r := pk.NewReader(testutil.Hex(bytes))
		require.True(t, r.ReadBool())
		require.ErrorIs(t, r.Finish(), pk.ErrInvalid)
	}
	var zero pk.Reader
	require.Zero(t, pk.Read[Tile](&zero))
	bindtest.RequireError(t, zero.Err(), pk.ErrTruncated, "Tile")
}

func TestRegisterUnionRefusals(t *testing.T) {
	r := pk.NewRegistry()
	require.NoError(t, pk.RegisterUnionIn[Shape](r, pk.Case[Circle](1)))
	for says, c := range map[string]pk.UnionCase{
		"stands for nil":        pk.Case[Blob](0),
		"is taken by":           pk.Case[Blob](1),
		"already, with code 1":  pk.Case[Circle](2),
		"register *pk_test.Box": pk.Case[Box](2),
		"does not implement":    pk.Case[int](2),
		"is an interface":       pk.Case[Shape](2),
		"less than until":       pk.Case[Blob](2).Since(3).Until(3),
	} {
		require.ErrorContains(t, pk.RegisterUnionIn[Shape](r, pk.Case[Group](9), c), says)
	}
	require.ErrorContains(t, pk.RegisterUnionIn[Circle](r), "is not one")
	_, err := r.Marshal([]Shape{Group{}})
	require.ErrorIs(t, err, pk.ErrRange, "a refused call adds no case")
}
