package datagram

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestADatagramHasAWholeHeader(t *testing.T) {
	datagram := []byte{1, 2, 0, 0, 3}
	header, payload, ok := Parse(datagram)
	require.True(t, ok)
	require.Equal(t, Header{Number: 0x0201, Kind: Answer}, header)
	require.Empty(t, payload)
	for size := range datagram {
		_, _, ok := Parse(datagram[:size])
		require.False(t, ok, size)
	}
}

func TestOnlyAPacketCountsAsALargeDatagram(t *testing.T) {
	var p Path
	p.Sent(time.Time{}, Probe, MaxSealed)
	require.Zero(t, p.sentLarge)
	p.Sent(time.Time{}, Packet, MaxSealed)
	require.EqualValues(t, 1, p.sentLarge)
}

func TestLossesMatchTheLargeDatagramsFromThreeQuartersOn(t *testing.T) {
	for lost, wantStrikes := range map[uint64]int{74: 0, 75: 1} {
		var s sizeSearch
		s.infer(interval{lost: lost, sentLarge: 100, hasArrival: true})
		require.Equal(t, wantStrikes, s.strikes, lost)
	}
}
