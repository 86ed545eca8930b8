package delta_test

import (
	"bytes"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
)

func TestAFieldThatIsLeftOutMayHaveANegativeCount(t *testing.T) {
	type nullable struct {
		Len  int16
		Data *[]byte `pk:"count=Len"`
	}
	codec := pk.MustCompile[nullable]()
	null, message := nullable{Len: -1}, []byte{0, 0xff, 0xff}
	written, err := codec.Append(nil, &null)
	require.NoError(t, err)
	require.Equal(t, message, written)

	var whole, slowly, patched nullable
	require.NoError(t, codec.Unmarshal(message, &whole))
	require.NoError(t, pk.NewDecoder(iotest.OneByteReader(bytes.NewReader(message))).Decode(&slowly))
	require.NoError(t, codec.UnmarshalDelta([]byte{0}, &whole, &patched))
	require.Equal(t, []nullable{null, null, null}, []nullable{whole, slowly, patched})

	_, err = codec.Append(nil, &nullable{-1, new([]byte)})
	require.ErrorIs(t, err, pk.ErrRange)
	require.ErrorIs(t, codec.Unmarshal([]byte{1, 0xff, 0xff}, &whole), pk.ErrInvalid)
}

// A meteredLeaf counts how often it is encoded.
type meteredLeaf struct {
	value     byte
	encodings *int
}

func (l *meteredLeaf) MarshalBinary() ([]byte, error) {
	if l.encodings != nil {
		*l.encodings++
	}
	return []byte{l.value}, nil
}

func (l *meteredLeaf) UnmarshalBinary(data []byte) error {
	l.value = data[0]
	return nil
}

type countedTree struct {
	N    uint8
	Kids []countedTree `pk:"count=N"`
	Leaf meteredLeaf   `pk:"if=!N"`
}

type endedTree struct {
	N    uint8
	Kids []endedTree `pk:"end=255"`
	Leaf meteredLeaf `pk:"if=!N"`
}

func TestNestedCountsAndEndsEncodeTheirContentsOnce(t *testing.T) {
	requireFewEncodings(t, func(leaf meteredLeaf) countedTree { return countedTree{Leaf: leaf} },
		func(kid countedTree) countedTree { return countedTree{N: 1, Kids: []countedTree{kid}} })
	requireFewEncodings(t, func(leaf meteredLeaf) endedTree { return endedTree{Leaf: leaf} },
		func(kid endedTree) endedTree { return endedTree{N: 1, Kids: []endedTree{kid}} })
}

func requireFewEncodings[T any](t *testing.T, bottom func(meteredLeaf) T, above func(T) T) {
	t.Helper()
	var encodings int
	chain := func(value byte) *T {
		tree := bottom(meteredLeaf{value, &encodings})
		for range 300 {
			tree = above(tree)
		}
		return &tree
	}
	codec := pk.MustCompile[T]()
	delta, err := codec.AppendDelta(nil, chain(0), chain(1))
	require.NoError(t, err)
	require.NoError(t, codec.UnmarshalDelta(delta, chain(0), new(T)))
	require.Less(t, encodings, 10)
}

// requireRefusedByBothSides takes a delta from Loose, which has no check but the
// same patches as Checked, and expects Checked neither to write nor to apply it.
func requireRefusedByBothSides[Checked, Loose any](t *testing.T, base, next Checked, looseBase, looseNext Loose) {
	t.Helper()
	_, err := pk.MustCompile[Checked]().AppendDelta(nil, &base, &next)
	require.ErrorIs(t, err, pk.ErrRange)

	forged, err := pk.MustCompile[Loose]().AppendDelta(nil, &looseBase, &looseNext)
	require.NoError(t, err)
	require.Equal(t, byte(0b01), forged[0]&0b11, "it is a patch")
	err = pk.MustCompile[Checked]().UnmarshalDelta(forged, &base, new(Checked))
	require.ErrorIs(t, err, pk.ErrInvalid)
	require.ErrorContains(t, err, "could not have been sent")
}

func TestAPatchKeepsToCountsAndEnds(t *testing.T) {
	type loose struct {
		N     uint8
		Items []uint32
	}
	two, three := []uint32{1, 2}, []uint32{1, 2, 3}

	type counted struct {
		N     uint8
		Items []uint32 `pk:"count=N"`
	}
	requireRefusedByBothSides(t, counted{2, two}, counted{3, two}, loose{2, two}, loose{3, two})
	requireRefusedByBothSides(t, counted{3, three}, counted{3, two}, loose{3, three}, loose{3, two})

	type fixed struct {
		N     uint8
		Items []uint32 `pk:"count=3"`
	}
	requireRefusedByBothSides(t, fixed{0, three}, fixed{0, two}, loose{0, three}, loose{0, two})

	type ended struct {
		N     uint8
		Items []uint32 `pk:"end=4"`
	}
	ending := []uint32{1, 2, 0x104}
	requireRefusedByBothSides(t, ended{0, three}, ended{0, ending}, loose{0, three}, loose{0, ending})

	type nibbles struct {
		_         struct{} `pk:"layout=be"`
		High, Low uint8    `pk:"bits=4"`
		Rest      uint64
	}
	type endedNibbles struct {
		Items []nibbles `pk:"end=0x12"`
	}
	before, after := []nibbles{{High: 1, Low: 1}}, []nibbles{{High: 1, Low: 2}}
	requireRefusedByBothSides(t, endedNibbles{before}, endedNibbles{after}, struct{ Items []nibbles }{before}, struct{ Items []nibbles }{after})
}
