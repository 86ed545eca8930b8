package pk_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
)

func TestAWriterAndAReaderKeepToMaxBytes(t *testing.T) {
	w := pk.NewWriter([]byte("before"), pk.MaxBytes(3))
	w.WriteString("ab")
	require.NoError(t, w.Err())
	require.Equal(t, []byte("before\x02ab"), w.Bytes())
	w.WriteBool(true)
	require.ErrorIs(t, w.Err(), pk.ErrLimit)
	require.Equal(t, []byte("before"), w.Bytes())
	w.Reset()
	require.NoError(t, w.Err())

	r := pk.NewReader([]byte("\x02ab"), pk.MaxBytes(3))
	require.Equal(t, "ab", r.ReadString())
	r.Reset([]byte("\x03abc"))
	require.Empty(t, r.ReadString())
	require.ErrorIs(t, r.Err(), pk.ErrLimit)
}

// A meddler calls the methods that a Writer and a Reader have by accident.
type meddler struct{ Next *meddler }

func (meddler) ToBytes(w *pk.Writer, v meddler) error {
	w.Env().Limits.Depth = 0
	w.Ascend()
	w.In(".Nowhere")
	_, refusal := w.Open(nil, nil)
	w.WriteBool(refusal != nil && w.Fault() == nil)
	pk.Write(w, v.Next)
	return nil
}

func (meddler) FromBytes(r *pk.Reader) (meddler, error) {
	r.Env().Limits.Depth = 0
	r.Ascend()
	r.In(".Nowhere")
	r.ReadBool()
	next := pk.Read[*meddler](r)
	if failure := r.Fault(); failure != nil {
		failure.In(".Nowhere").Err = nil
	}
	return meddler{next}, nil
}

func TestThePromotedMethodsHarmNothing(t *testing.T) {
	registry := pk.NewRegistry()
	require.NoError(t, pk.RegisterIn[meddler](registry, meddler{}))
	codec := pk.MustCompile[meddler](pk.WithRegistry(registry), pk.WithLimits(pk.Limits{Depth: 3}))
	for range 2 {
		data, err := codec.Append(nil, &meddler{&meddler{}})
		require.NoError(t, err)
		require.Equal(t, []byte{0b0111}, data)
		require.NoError(t, codec.Unmarshal(data, new(meddler)))
	}
	_, err := codec.Append(nil, &meddler{&meddler{&meddler{}}})
	require.ErrorIs(t, err, pk.ErrLimit)
	err = codec.Unmarshal([]byte{0b011111}, new(meddler))
	require.ErrorIs(t, err, pk.ErrLimit)
	require.NotContains(t, err.Error(), "Nowhere")
}

type serial struct{ number uint32 }

type serialTranslator struct{}

func (serialTranslator) MaxBits() int { return 32 }

func (serialTranslator) ToBytes(w *pk.Writer, v serial) error {
	pk.Write(w, v.number)
	return w.Err()
}

func (serialTranslator) FromBytes(r *pk.Reader) (serial, error) {
	return serial{pk.Read[uint32](r)}, nil
}

func TestMaxBytesLetsATranslatorWriteADeltaThatIsAByteLonger(t *testing.T) {
	registry := pk.NewRegistry()
	require.NoError(t, pk.RegisterIn[serial](registry, serialTranslator{}))
	codec := pk.MustCompile[serial](pk.WithRegistry(registry), pk.MaxBytes(4))
	delta, err := codec.AppendDelta(nil, &serial{1}, &serial{2})
	require.NoError(t, err)
	require.Len(t, delta, 5)

	w := pk.NewWriter(nil, pk.WithRegistry(registry), pk.MaxBytes(3))
	pk.Write(w, serial{1})
	require.ErrorIs(t, w.Err(), pk.ErrLimit)
}
