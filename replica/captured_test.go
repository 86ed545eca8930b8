package replica

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/protocol"
	"github.com/pkwire/pk/pipe"
)

func TestFreshStartsAre256TicksApartAndWaitForAModel(t *testing.T) {
	world, err := NewWorld[uint8, dot]()
	require.NoError(t, err)
	sender, err := world.NewSender()
	require.NoError(t, err)
	s := ConnSender[uint8, dot]{sender: sender, conn: new(pipe.Conn), hasModels: true}

	var starts []uint64
	for tick := uint64(1); tick <= 700; tick++ {
		protocol.SpeechOf(s.conn).CaptureGap.Add(1)
		s.awaited = 500 <= tick && tick < 600
		sender.ledger.seq = tick
		require.NoError(t, s.serveCapture())
		if sender.ledger.uncaptured == tick {
			starts = append(starts, tick)
		}
	}
	require.Equal(t, []uint64{1, 257, 600}, starts)
}
