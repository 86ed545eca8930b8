package pkrt_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/generated"
	"github.com/pkwire/pk/pkrt"
)

func TestAPeekHasZerosPastTheEnd(t *testing.T) {
	data := []byte{0xff}
	require.EqualValues(t, 0xff<<2|1, pkrt.In{Pos: 0, Free: 2, Held: 1}.PeekByte(data))
	require.EqualValues(t, 1, pkrt.In{Pos: 1, Free: 2, Held: 1}.PeekByte(data))
}

func TestAWordNeedsEightBytesAndOneThatIsUnread(t *testing.T) {
	const refused = uint64(math.MaxUint64)
	data := []byte{1, 2, 3, 4, 5, 6, 7, 8}
	require.Equal(t, uint64(0x0807060504030201), pkrt.In{}.Word(data))
	require.Equal(t, uint64(8), pkrt.In{Pos: 7}.Word(data))
	require.Equal(t, refused, pkrt.In{Pos: 8}.Word(data))
	require.Equal(t, refused, pkrt.In{}.Word(data[:7]))
}

func TestBoolsAreWrittenOnlyWithEightBytesOfRoom(t *testing.T) {
	bools := []bool{true, false, true}
	require.EqualValues(t, generated.NoRoom, pkrt.PutBools(make([]byte, 8), pkrt.Out{Pos: 1}, bools).Pos)
	buffer := make([]byte, 9)
	require.Equal(t, pkrt.Out{Pos: 2, Flag: 1, Free: 5}, pkrt.PutBools(buffer, pkrt.Out{Pos: 1}, bools))
	require.Equal(t, []byte{0, 0b101}, buffer[:2])
}

func TestBoolsMayFillTheInputAndNoMore(t *testing.T) {
	for _, size := range []int{1, 7, 8, 20} {
		data := make([]byte, size)
		data[size-1] = 0x80
		bools := make([]bool, 8*size)
		require.Equal(t, size, pkrt.GetBools(data, pkrt.In{}, bools).Pos)
		require.Equal(t, append(make([]bool, 8*size-1), true), bools)
		require.EqualValues(t, generated.Declined, pkrt.GetBools(data, pkrt.In{}, make([]bool, 8*size+1)).Pos)
	}
}
