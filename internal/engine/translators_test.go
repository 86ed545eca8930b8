package engine_test

import (
	"errors"
	"testing"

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

func TestTranslatorsShareTheFlagByte(t *testing.T) {
	requireBytesIn(t, bindtest.RegistryWith[toggle](t, toggles), struct {
		A    bool
		Off  toggle   `pk:"omitzero"`
		List []toggle `pk:"len=uint16,be"`
	}{A: true, List: []toggle{{false}, {true}}}, "09 00 02")
}

func TestTranslatedPointersAndBoolsHaveNoHeaderBit(t *testing.T) {
	type yes bool
	r := bindtest.RegistryWith[yes](t, bindtest.Funcs[yes]{
		To:   func(w *pk.Writer, v yes) { w.WriteString8(map[yes]string{true: "y"}[v]) },
		From: func(r *pk.Reader) yes { return r.ReadString8() == "y" },
	})
	require.NoError(t, pk.RegisterIn[*uint8](r, bindtest.Funcs[*uint8]{
		To:   func(w *pk.Writer, v *uint8) { w.WriteUint8(*v) },
		From: func(r *pk.Reader) *uint8 { return bindtest.Ptr(r.ReadUint8()) },
	}))
	requireBytesIn(t, r, struct {
		Y yes
		P *uint8
	}{true, bindtest.Ptr[uint8](5)}, "01 79 05")
}

var errRefused = errors.New("refused")

type refusing struct{}

func (refusing) ToBytes(*pk.Writer, toggle) error { return errRefused }

func (refusing) FromBytes(r *pk.Reader) (toggle, error) {
	r.ReadUint8()
	return toggle{}, errRefused
}

func TestTranslatorErrors(t *testing.T) {
	type V struct {
		N uint8
		T toggle
	}
	r := bindtest.RegistryWith[toggle](t, refusing{})
	_, err := r.Marshal(V{})
	bindtest.RequireError(t, err, errRefused, "V.T")
	require.Equal(t, 1, bindtest.Offset(t, err))
	bindtest.RequireError(t, r.Unmarshal(testutil.Hex("00 00"), new(V)), errRefused, "V.T")
	bindtest.RequireError(t, r.Unmarshal(testutil.Hex("00"), new(V)), pk.ErrTruncated, "V.T")
}

type overrunning struct{ bindtest.Funcs[toggle] }

func (overrunning) MaxBits() int { return 0 }

func TestMisbehavingTranslators(t *testing.T) {
	for name, tc := range map[string]struct {
		translator pk.Translator[toggle]
		kind       error
	}{
		"takes no bits": {bindtest.Funcs[toggle]{To: func(*pk.Writer, toggle) {}, From: func(*pk.Reader) toggle { return toggle{} }}, pk.ErrType},
		"calls itself":  {bindtest.Funcs[toggle]{To: pk.Write[toggle], From: pk.Read[toggle]}, pk.ErrLimit},
		"resets": {bindtest.Funcs[toggle]{
			To:   func(w *pk.Writer, _ toggle) { w.Reset() },
			From: func(r *pk.Reader) toggle { r.Reset(nil); return toggle{} },
		}, pk.ErrType},
	} {
		r := bindtest.RegistryWith(t, tc.translator)
		_, err := r.Marshal([]toggle{{}})
		require.ErrorIs(t, err, tc.kind, name)
		require.ErrorIs(t, r.Unmarshal(testutil.Hex("01 00"), new([]toggle)), tc.kind, name)
	}
	_, err := bindtest.RegistryWith[toggle](t, overrunning{toggles}).Marshal(toggle{})
	require.ErrorContains(t, err, "wrote 1 bits, but its MaxBits is 0")
}

func TestReadCount(t *testing.T) {
	r := pk.NewReader(testutil.Hex("08 ff"))
	require.Equal(t, 8, pk.ReadCount[uint64](r))

	r.Reset(testutil.Hex("09 ff"))
	require.Zero(t, pk.ReadCount[uint64](r))
	require.ErrorIs(t, r.Err(), pk.ErrTruncated)

	r.Reset(append([]byte{100}, make([]byte, 20)...))
	require.Zero(t, pk.ReadCount[page](r))
	require.ErrorIs(t, r.Err(), pk.ErrLimit)
}

func TestWriteAndReadDoNotAllocate(t *testing.T) {
	type state struct {
		at   pk.Vector3
		tile Tile
		on   toggle
	}
	r := bindtest.RegistryWith[toggle](t, toggles)
	require.NoError(t, pk.RegisterIn[state](r, bindtest.Funcs[state]{
		To:   func(w *pk.Writer, s state) { pk.Write(w, s.at); pk.Write(w, s.tile); pk.Write(w, s.on) },
		From: func(r *pk.Reader) state { return state{pk.Read[pk.Vector3](r), pk.Read[Tile](r), pk.Read[toggle](r)} },
	}))
	codec, buffer := pk.MustCompile[state](pk.WithRegistry(r)), []byte(nil)
	want, got := state{pk.Vector3{X: 1}, Tile{Light: 3}, toggle{true}}, state{}
	testutil.RequireAllocs(t, 0, func() {
		buffer, _ = codec.Append(buffer[:0], &want)
		_ = codec.Unmarshal(buffer, &got)
	})
	require.Equal(t, want, got)
}

func TestACopyOfAReaderHarmsNoString(t *testing.T) {
	r := pk.NewReader([]byte("\x01a\x03one\x03two"))
	first := r.ReadString()
	ahead := *r
	one := ahead.ReadString()
	r.ReadRawBytes(4)
	require.Equal(t, []string{"a", "one", "two"}, []string{first, one, r.ReadString()})
}

func TestAKeptReaderOrWriterHarmsNoOtherMessage(t *testing.T) {
	var keptReader *pk.Reader
	var keptWriter *pk.Writer
	r := bindtest.RegistryWith(t, bindtest.Funcs[Blob]{
		To: func(w *pk.Writer, _ Blob) {
			if keptWriter != nil {
				keptWriter.WriteUint64(9)
			}
			keptWriter = w
		},
		From: func(r *pk.Reader) Blob {
			if keptReader != nil {
				keptReader.Reset(make([]byte, 100))
				keptReader.ReadUint64()
			}
			keptReader = r
			return Blob{}
		},
	})
	type message struct {
		Blob Blob
		N    uint8
	}
	for range 3 {
		var got message
		data, err := r.Marshal(message{N: 5})
		require.NoError(t, err)
		require.NoError(t, r.Unmarshal(data, &got))
		require.Equal(t, []uint8{5, 5}, append(data, got.N))
	}
	require.ErrorIs(t, keptReader.Err(), pk.ErrType)
}
