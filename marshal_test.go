package pk_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/testutil"
)

func TestErrorNamesPathAndOffset(t *testing.T) {
	type Entity struct {
		ID     uint16
		Health int `pk:"uint8"`
	}
	type Snapshot struct{ Entities []Entity }
	_, err := pk.Append([]byte("before"), Snapshot{[]Entity{{}, {}, {}, {Health: 256}}})
	require.EqualError(t, err, "pk: Snapshot.Entities[3].Health at byte 12: value out of range: 256 is not within 0 to 255")
}

func TestNilArguments(t *testing.T) {
	codec := pk.MustCompile[Tile]()
	_, untyped := pk.Marshal(nil)
	_, typed := pk.Marshal((*Tile)(nil))
	_, byCodec := codec.Append(nil, nil)
	_, consumed := codec.Consume([]byte{0}, nil)
	_, delta := codec.AppendDelta(nil, nil, &Tile{})
	_, zeroCodec := new(pk.Codec[Tile]).Append(nil, &Tile{})
	for _, err := range []error{
		untyped, typed, byCodec, consumed, delta, zeroCodec,
		pk.Unmarshal([]byte{0}, nil), pk.Unmarshal([]byte{0}, Tile{}), pk.Unmarshal([]byte{0}, (*Tile)(nil)),
		codec.Unmarshal([]byte{0}, nil), codec.UnmarshalDelta([]byte{0}, &Tile{}, nil),
	} {
		require.ErrorIs(t, err, pk.ErrType)
	}
}

func TestOnlyOnePointerIsRemoved(t *testing.T) {
	require.Equal(t, testutil.Hex("01 07"), bindtest.Marshal(t, bindtest.Ptr(bindtest.Ptr[uint8](7))))
}

func TestAppendFillsAnExactBufferInPlace(t *testing.T) {
	buffer := make([]byte, 10)
	got, err := pk.Append(buffer[:0:9], &Tile{1, 2, 3, true, false})
	require.NoError(t, err)
	require.Same(t, &buffer[0], &got[0])
	require.Zero(t, buffer[9])
}

func TestConsume(t *testing.T) {
	var tile Tile
	rest, err := pk.MustCompile[Tile]().Consume(testutil.Hex("09 08 00 aa"), &tile)
	require.NoError(t, err)
	require.Equal(t, testutil.Hex("aa"), rest)
	require.Equal(t, int16(8), tile.Graphic1)

	var text string
	rest, err = pk.MustCompile[string]().Consume(testutil.Hex("02 61"), &text)
	require.ErrorIs(t, err, pk.ErrTruncated)
	require.Equal(t, testutil.Hex("02 61"), rest)
}

func requireNoAllocs[T any](t *testing.T, v T) {
	t.Helper()
	codec, buffer, got := pk.MustCompile[T](), []byte(nil), new(T)
	testutil.RequireAllocs(t, 0, func() {
		buffer, _ = codec.Append(buffer[:0], &v)
		_ = codec.Unmarshal(buffer, got)
		buffer, _ = pk.Append(buffer[:0], &v)
		_ = pk.Unmarshal(buffer, got)
	})
	bindtest.RequireSame(t, v, *got)
	testutil.RequireAllocs(t, 1, func() { buffer, _ = pk.Marshal(&v) })
}

func TestAllocations(t *testing.T) {
	requireNoAllocs(t, Tile{1, 2, 3, true, false})
	requireNoAllocs(t, PhysicsState{Spin: pk.Vector3{X: 1}})
	requireNoAllocs(t, struct {
		Tiles    []Tile
		Name     string // kept, since it has the right value already
		Data     []byte
		Next     *MoveChar
		At       time.Time
		Shape    Shape
		Rotation pk.Quaternion `pk:"quat32"`
	}{make([]Tile, 20), "name", []byte{1}, &MoveChar{}, time.Unix(5, 5), &Box{}, pk.Quaternion{W: 1}})

	shapes, buffer := []Shape{Circle{1}}, []byte(nil)
	testutil.RequireAllocs(t, 0, func() { buffer, _ = pk.Append(buffer[:0], &shapes) })
}

func TestStringsShareAllocations(t *testing.T) {
	type Names struct {
		First, Last string
		Others      []string
	}
	want := Names{"first", "last", slices.Repeat([]string{"0123456789"}, 45)}
	data, got := bindtest.Marshal(t, want), bindtest.RoundTrip(t, want)
	testutil.RequireAllocs(t, 0, func() { // the mean is rounded down, so this is less than one
		got.First, got.Last = "", ""
		clear(got.Others)
		_ = pk.Unmarshal(data, &got)
	})
	require.Equal(t, want, got)
}
