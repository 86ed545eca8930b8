package session

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAWindowShutsAtSixteenFlushesOfAnyNumberOfFrames(t *testing.T) {
	for _, frames := range []uint64{1, 7} {
		var w Window
		for flush := range uint64(16) {
			require.True(t, w.IsOpen())
			for range frames {
				w.spend(flush+1, 500)
			}
		}
		require.False(t, w.IsOpen())
		require.False(t, w.Repay(16*frames+1))
		require.True(t, w.Repay(frames-1))
		require.False(t, w.IsOpen())
		require.True(t, w.Repay(frames))
		require.True(t, w.IsOpen())
	}
}

func TestCreditsThatAreNeverConfirmedLeaveTheWindowOpen(t *testing.T) {
	require.Equal(t, []uint64{1, 2}, []uint64{CreditOf(4095), CreditOf(4096)})
	var w Window
	var r Receipts
	for frame := 1; frame <= 23; frame++ {
		w.spend(1, 4000)
		consumed, isDue := r.Consume(1)
		require.Equal(t, frame%4 == 0, isDue)
		if isDue {
			require.True(t, w.Repay(consumed))
		}
	}
	require.True(t, w.IsOpen())
}

func TestTheLastCreditsOfAHeavyFlushDoNotShutTheWindow(t *testing.T) {
	var w Window
	for range 23 {
		w.spend(1, 4000)
	}
	require.True(t, w.Repay(7))
	require.False(t, w.IsOpen())
	require.True(t, w.Repay(8))
	require.True(t, w.IsOpen())
}
