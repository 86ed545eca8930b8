package replica

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/congestion"
)

func TestAPacketThatWasGivenUpOnIsNotAcknowledged(t *testing.T) {
	for newer, want := range map[int]bool{1: true, 2: false, 3: false} {
		var l ledger[int, int]
		for range 4 {
			l.open(nil)
			l.note(1, nil, nil, nil)
		}
		l.settle(unknown, nil)
		l.settle(unknown, nil)
		_, ok := l.acknowledge(newer, 0, nil)
		require.Equal(t, want, ok, newer)
	}
}

func TestTheLastNumberCanBeAcknowledged(t *testing.T) {
	l := ledger[int, int]{seq: 1<<24 - 1}
	newer, ok := l.newerThan(Ack{Seq: 1<<24 - 1})
	require.True(t, ok)
	require.Zero(t, newer)
}

func TestHistoryIsKeptForTheSlowestSender(t *testing.T) {
	var states stateStore[int]
	for _, c := range []struct{ asked, want uint64 }{{63, 0}, {64, 64}, {200, 200}, {100, 200}, {256, 255}} {
		states.wantDepth(c.asked)
		require.Equal(t, c.want, states.wantedDepth.Load())
	}
}

func TestAnAcknowledgementMustBeNewerThanTheLastAndNotTooOld(t *testing.T) {
	l := ledger[int, int]{seq: 10 + congestion.MaxFlights}
	for _, c := range []struct {
		acked uint64
		seq   uint32
		want  bool
	}{{20, 20, false}, {20, 21, true}, {1, 10, false}, {1, 11, true}} {
		l.acked = c.acked
		_, ok := l.newerThan(Ack{Seq: c.seq})
		require.Equal(t, c.want, ok, c)
	}
}
