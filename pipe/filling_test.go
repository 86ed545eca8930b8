package pipe_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/pipe"
)

func TestAMessageThatJustFillsAPacketIsCountedInIt(t *testing.T) {
	c := open(t, &heedless{}, game, pipe.Config{NoCheck: true, MaxDelay: -1, PacketSize: 256})
	for range 128 {
		require.NoError(t, pipe.Get[Move](c, "move").Send(Move{}))
	}
	require.NoError(t, c.Flush())
	require.EqualValues(t, 1, c.Stats().Sent.Packets)
	require.EqualValues(t, 1, c.Stats().Pipes["move"].Sent.Packets)
}

func TestAMessageThatJustFillsTheNextPacketWaitsForAFlush(t *testing.T) {
	var sizes []int
	b := pipe.NewBuffer(4, func(packet []byte) error {
		sizes = append(sizes, len(packet))
		return nil
	})
	require.NoError(t, b.Add(make([]byte, 1)))
	require.NoError(t, b.Add(make([]byte, 4)))
	require.Equal(t, []int{1}, sizes)
	require.NoError(t, b.Flush())
	require.Equal(t, []int{1, 4}, sizes)
}
