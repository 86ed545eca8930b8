package weave_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/weave"
	"github.com/pkwire/pk/internal/wire"
)

func TestTheLongestCount(t *testing.T) {
	// These are 23 zeros and 24 ones, and then 24 zeros and a one.
	longest := weave.Reader{Data: []byte{0, 0, 0x80, 0xff, 0xff, 0x7f}}
	count, ok := longest.Count()
	require.True(t, ok)
	require.Equal(t, 1<<24-2, count)

	tooLong := weave.Reader{Data: []byte{0, 0, 0, 1, 0, 0, 0}}
	_, ok = tooLong.Count()
	require.False(t, ok)
}

func TestABodyLendsItsBitsWhileSixteenAtMostAreSpare(t *testing.T) {
	for third, isLent := range map[uint]bool{2: true, 3: false} {
		r := weave.Reader{Data: make([]byte, 4)}
		for _, free := range []uint{7, 7, third} {
			require.True(t, r.PassBody(wire.Reader{Pos: 1, Free: free}))
		}
		require.Equal(t, isLent, r.PassBody(wire.Reader{Pos: 1, Free: 1, Held: 1}), "a bit that is not lent must be zero")
	}
}

func TestABodyOfAnySizeIsCopiedWholeIntoAnyRoom(t *testing.T) {
	for size := range 11 {
		body := []byte("abcdefghijk")[:size]
		for room := range 12 {
			w := weave.Writer{Data: append(make([]byte, 0, 1+room), '>')}
			w.Body(body, 0, 0)
			require.Equal(t, ">"+string(body), string(w.Data))
		}
	}
}
