package engine_test

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/conformance"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/shapes"
	"github.com/pkwire/pk/internal/testutil"
)

// encodeOnBothPaths returns the error of encoding v, on which the two paths must agree.
func encodeOnBothPaths(t *testing.T, v any, opts ...pk.Option) error {
	t.Helper()
	_, want := bindtest.For(t, v, append(opts, conformance.General())...).Append(nil, v)
	_, err := bindtest.For(t, v, opts...).Append(nil, v)
	require.Equal(t, want, err)
	return err
}

// decodeOnBothPaths is the same for decoding into a value of the type of like.
func decodeOnBothPaths(t *testing.T, bytes string, like any, opts ...pk.Option) error {
	t.Helper()
	want := bindtest.For(t, like, append(opts, conformance.General())...).Unmarshal(testutil.Hex(bytes), bindtest.Fresh(like))
	err := bindtest.For(t, like, opts...).Unmarshal(testutil.Hex(bytes), bindtest.Fresh(like))
	require.Equal(t, want, err)
	return err
}

func TestTheKeysOfAMapAreChecked(t *testing.T) {
	type point struct {
		X uint8 `pk:"uint8,min=0,max=9,check"`
	}
	require.NoError(t, encodeOnBothPaths(t, map[point]uint8{{9}: 1}))
	bindtest.RequireError(t, encodeOnBothPaths(t, map[point]uint8{{9}: 1, {10}: 1}), pk.ErrRange, "[key].X")
	bindtest.RequireError(t, decodeOnBothPaths(t, "01 0a 01", map[point]uint8{}), pk.ErrInvalid, "[key].X")

	// Keys that differ only in what is not sent would decode to one entry.
	type noted struct {
		X    uint8
		Note uint8 `pk:"-"`
	}
	alike := map[noted]uint8{{1, 1}: 1, {1, 2}: 2}
	for _, path := range bothPaths {
		_, err := bindtest.For(t, alike, path).Append(nil, alike) // which may name either key
		require.ErrorContains(t, err, "two keys have the same encoding")
	}

	// A translator can put anything in an interface.
	type anyKey struct{ held any }
	r := bindtest.RegistryWith[anyKey](t, bindtest.Funcs[anyKey]{From: func(r *pk.Reader) anyKey {
		if r.ReadBool() {
			return anyKey{[]int{}}
		}
		return anyKey{1}
	}})
	require.NoError(t, decodeOnBothPaths(t, "01 00 07", map[anyKey]uint8{}, pk.WithRegistry(r)))
	require.ErrorContains(t, decodeOnBothPaths(t, "01 01 07", map[anyKey]uint8{}, pk.WithRegistry(r)), "the key cannot be compared")
}

func TestAKeyThatFailsWhenItIsWritten(t *testing.T) {
	// A translated key is encoded once to be sorted, and then again in its place.
	type flaky uint8
	calls := 0
	r := bindtest.RegistryWith[flaky](t, bindtest.Funcs[flaky]{To: func(w *pk.Writer, _ flaky) {
		calls++
		w.WriteBits(uint64(calls), 1)
	}})
	_, err := r.Marshal(map[flaky]uint8{5: 1})
	require.ErrorIs(t, err, pk.ErrRange)
	require.Equal(t, 2, calls)
}

func TestEachElementAndEntryTakesABit(t *testing.T) {
	type silent struct{ hidden uint8 }
	r := pk.WithRegistry(bindtest.RegistryWith[silent](t, bindtest.Funcs[silent]{
		To:   func(*pk.Writer, silent) {},
		From: func(*pk.Reader) silent { return silent{} },
	}))
	for _, v := range []any{[]silent{{}}, map[silent]silent{{1}: {}}} {
		require.ErrorContains(t, encodeOnBothPaths(t, v, r), "took no bits")
		require.ErrorContains(t, decodeOnBothPaths(t, "01 00", v, r), "took no bits")
	}
}

func TestATranslatorIsNotCalledPastTheDepthLimit(t *testing.T) {
	calls := 0
	r := bindtest.RegistryWith[toggle](t, bindtest.Funcs[toggle]{
		To: func(w *pk.Writer, v toggle) {
			calls++
			pk.Write(w, v)
		},
		From: func(r *pk.Reader) toggle {
			calls++
			return pk.Read[toggle](r)
		},
	})
	r.SetLimits(pk.Limits{Depth: 3})
	_, err := r.Marshal(toggle{})
	require.ErrorIs(t, err, pk.ErrLimit)
	require.Equal(t, 3, calls)
	require.ErrorIs(t, r.Unmarshal([]byte{0}, new(toggle)), pk.ErrLimit)
	require.Equal(t, 6, calls)
}

func TestATranslatorCannotResetWhatItIsLent(t *testing.T) {
	r := bindtest.RegistryWith[toggle](t, bindtest.Funcs[toggle]{
		To: func(w *pk.Writer, _ toggle) {
			w.Reset()
			w.WriteUint64(0)
		},
		From: func(r *pk.Reader) toggle {
			r.Reset([]byte{1})
			return toggle{r.ReadBool()}
		},
	})
	_, err := r.Marshal(toggle{})
	require.ErrorContains(t, err, "called Reset")
	require.ErrorContains(t, r.Unmarshal([]byte{0}, new(toggle)), "called Reset")
}

// twoBits is a translator that promises to write two bits at most.
type twoBits struct{ bindtest.Funcs[uint8] }

func (twoBits) MaxBits() int { return 2 }

func TestATranslatorMayWriteJustItsMaxBits(t *testing.T) {
	r := bindtest.RegistryWith[uint8](t, twoBits{bindtest.Funcs[uint8]{To: func(w *pk.Writer, width uint8) { w.WriteBits(0, int(width)) }}})
	_, err := r.Marshal(uint8(2))
	require.NoError(t, err)
	_, err = r.Marshal(uint8(3))
	require.ErrorIs(t, err, pk.ErrRange)
}

func TestAReaderKeepsToItsLimits(t *testing.T) {
	tight := pk.WithLimits(pk.Limits{Memory: 16, MemoryPerByte: -1})
	for name, tc := range map[string]struct {
		read              func(r *pk.Reader)
		allowed, tooLarge string
	}{
		"ReadString":  {func(r *pk.Reader) { r.ReadString() }, "10" + strings.Repeat("61", 16), "11" + strings.Repeat("61", 17)},
		"ReadCString": {func(r *pk.Reader) { r.ReadCString() }, strings.Repeat("61", 16) + "00", strings.Repeat("61", 17) + "00"},
		"ReadCount":   {func(r *pk.Reader) { pk.ReadCount[uint64](r) }, "02 00", "03 00"},
	} {
		r := pk.NewReader(testutil.Hex(tc.allowed), tight)
		tc.read(r)
		require.NoError(t, r.Err(), name)
		r.Reset(testutil.Hex(tc.tooLarge))
		tc.read(r)
		require.ErrorIs(t, r.Err(), pk.ErrLimit, name)
	}

	// Each Read is charged for its value, which is zero once the memory is spent.
	r := pk.NewReader([]byte{1, 1, 1}, tight)
	type varint struct {
		N uint64 `pk:"uvarint"`
	}
	require.Equal(t, []varint{{1}, {1}, {0}}, []varint{pk.Read[varint](r), pk.Read[varint](r), pk.Read[varint](r)})
	require.ErrorIs(t, r.Err(), pk.ErrLimit)
}

func TestAChargeCannotOverflow(t *testing.T) {
	type huge [1 << 20]byte
	type sparse struct {
		Cells []struct {
			V huge `pk:"omitzero"`
		}
	}
	bindtest.RequireError(t, decodeOnBothPaths(t, "05 00", sparse{}), pk.ErrLimit, "sparse.Cells")

	// This count times the 64 bits of an element wraps to zero.
	count := hex.EncodeToString(binary.AppendUvarint(nil, 1<<58))
	require.ErrorIs(t, decodeOnBothPaths(t, count, []uint64{}), pk.ErrTruncated)
	require.ErrorIs(t, decodeOnBothPaths(t, count, map[uint32]uint32{}), pk.ErrTruncated)
}

func TestNestedCountsShareTheInput(t *testing.T) {
	// The second list needs a byte for its count, so the first can have just one element.
	require.NoError(t, decodeOnBothPaths(t, "02 01 07 07 00", [][]uint16{}))
	bindtest.RequireError(t, decodeOnBothPaths(t, "02 02 07 07 07 07", [][]uint16{}), pk.ErrTruncated, "[0]")
	bindtest.RequireError(t, decodeOnBothPaths(t, "02 09 02 07 07 07 07 00", map[uint8][]uint16{}), pk.ErrTruncated, "[9]")
}

func TestOnlyAPointerToTheTypeIsATarget(t *testing.T) {
	type (
		tilePointer *Tile
		movePointer *MoveChar
	)
	for _, path := range bothPaths {
		b := bindtest.Of[Tile](t, path)
		var got Tile
		require.NoError(t, b.Unmarshal([]byte{0}, tilePointer(&got)))
		require.Equal(t, Tile{Light: -1, CanSeePast: true}, got)
		for _, wrong := range []any{nil, []Tile{{}}, new(MoveChar), movePointer(new(MoveChar)), (*Tile)(nil), tilePointer(nil)} {
			require.ErrorIs(t, b.Unmarshal([]byte{0}, wrong), pk.ErrType, "%T", wrong)
			_, err := b.Append(make([]byte, 0, 64), wrong)
			require.ErrorIs(t, err, pk.ErrType, "%T", wrong)
			_, err = b.Marshal(wrong)
			require.ErrorIs(t, err, pk.ErrType, "%T", wrong)
			_, err = b.Consume([]byte{0}, wrong, new(engine.Account))
			require.ErrorIs(t, err, pk.ErrType, "%T", wrong)
		}
	}
}

func TestAWordHoldsJustItsWidth(t *testing.T) {
	for bits, fits32 := range map[string]bool{"bits=32": true, "bits=33": false} {
		_, err := pk.Pack32(bindtest.Tagged(bits, uint64(1)))
		require.Equal(t, fits32, err == nil, bits)
	}
	type full struct{ A, B uint32 }
	type overfull struct {
		Full full
		C, D bool
	}
	word, err := pk.Pack64(full{1, math.MaxUint32})
	require.NoError(t, err)
	require.NoError(t, pk.Unpack64(word, new(full)))
	_, err = pk.Pack64(overfull{})
	bindtest.RequireError(t, err, pk.ErrType, "overfull.C")

	require.NoError(t, pk.Unpack32(1<<7-1, bindtest.Fresh(bindtest.Tagged("bits=7", uint8(0)))))
	require.ErrorIs(t, pk.Unpack32(1<<7, bindtest.Fresh(bindtest.Tagged("bits=7", uint8(0)))), pk.ErrInvalid)
}

func TestAnEndByteIsRefusedAnywhereInAString(t *testing.T) {
	for _, text := range []string{"\x00", "\x00a", "a\x00"} {
		for _, tag := range []string{"cstring", "count=4"} {
			bindtest.RequireError(t, encodeOnBothPaths(t, bindtest.Tagged(tag, text)), pk.ErrRange, "V")
		}
	}
}

func TestAlignChecksTheFlagByteOnBothSides(t *testing.T) {
	type aligned struct {
		Before bool
		Inner  flagPair `pk:"align"`
	}
	require.NoError(t, decodeOnBothPaths(t, "01 03", aligned{}))
	for bytes, offset := range map[string]int{"03 03": 0, "01 07": 1} {
		err := decodeOnBothPaths(t, bytes, aligned{})
		bindtest.RequireError(t, err, pk.ErrInvalid, "aligned.Inner")
		require.Equal(t, offset, bindtest.Offset(t, err))
	}
}

func TestEachCutOfAMessageNamesItsField(t *testing.T) {
	type parts struct {
		Number  uint16
		At      time.Time
		Magic   [2]byte `pk:"const=PK"`
		Version uint16  `pk:"const=7"`
		_       [2]byte `pk:"pad"`
		Name    string  `pk:"cstring"`
		Path    []int8  `pk:"end=0"`
		Addr    netip.Addr
		Shape   Shape
	}
	type outer struct {
		Padding uint8
		Parts   parts
	}
	message := bindtest.Marshal(t, outer{Parts: parts{At: time.Unix(300, 1), Name: "ab", Path: []int8{1}, Addr: netip.IPv4Unspecified(), Shape: &Box{}}})
	want := slices.Concat(
		slices.Repeat([]string{"Number"}, 2), slices.Repeat([]string{"At"}, 1+2+4), slices.Repeat([]string{"Magic"}, 2),
		slices.Repeat([]string{"Version"}, 2), slices.Repeat([]string{"_"}, 2), slices.Repeat([]string{"Name"}, 3),
		slices.Repeat([]string{"Path"}, 2), slices.Repeat([]string{"Addr"}, 1+4), slices.Repeat([]string{"Shape"}, 2),
		slices.Repeat([]string{"Shape.(Box).Side"}, 2),
	)
	require.Len(t, message, 1+len(want))
	for i, field := range want {
		err := decodeOnBothPaths(t, hex.EncodeToString(message[:1+i]), outer{})
		bindtest.RequireError(t, err, pk.ErrTruncated, "outer.Parts."+field)
	}
}

func TestCodeZeroIsNilOnlyInAUnionWithNoType(t *testing.T) {
	require.NoError(t, decodeOnBothPaths(t, "00", bindtest.Tagged[Shape]("", nil)))
	bindtest.RequireError(t, decodeOnBothPaths(t, "00", bindtest.Tagged[Shape]("uint16", nil)), pk.ErrTruncated, "V")
	bindtest.RequireError(t, decodeOnBothPaths(t, "00 00", bindtest.Tagged[Shape]("uint16", nil)), pk.ErrInvalid, "V")
}

func TestAReadOfPlainMemoryIsNotCharged(t *testing.T) {
	r := pk.NewReader(make([]byte, 8), pk.WithLimits(pk.Limits{Memory: -1, MemoryPerByte: -1}))
	pk.Read[[8]byte](r)
	require.NoError(t, r.Finish())
}

func TestATraceRefusesWhatUnmarshalDoes(t *testing.T) {
	for bytes, kind := range map[string]error{"20": pk.ErrInvalid, "01": pk.ErrTruncated} {
		_, err := bindtest.Of[Tile](t).Trace(testutil.Hex(bytes), "", func(engine.Part) {})
		require.ErrorIs(t, err, kind)
	}
}

func TestATraceHasEachBitOnce(t *testing.T) {
	for _, subject := range conformance.Nested(3000, 60) {
		v := subject.Shape.Value(shapes.NewDice(1))
		message := bindtest.Marshal(t, v.Interface())
		seen := make([]byte, len(message))
		_, err := bindtest.For(t, v.Elem().Interface()).Trace(message, "", func(part engine.Part) {
			for _, piece := range part.Pieces {
				for i := piece.Index; i < piece.Index+piece.Len; i++ {
					require.Zero(t, seen[i]&piece.Mask, subject.Name)
					seen[i] |= piece.Mask
				}
			}
		})
		require.NoError(t, err)
		require.Equal(t, slices.Repeat([]byte{0xff}, len(message)), seen, subject.Name)
	}
}
