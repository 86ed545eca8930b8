package pipe

import (
	"context"
	"io"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAPeerThatGivesNoCountHasMissedWhatNeverLeft(t *testing.T) {
	s := sessionDriver{conn: new(Conn)}
	s.conn.queue.lastReliable = 2
	s.conn.queue.taken = 1
	require.ErrorIs(t, s.findUnheard(), ErrLost)
	s.conn.queue.taken = 2
	require.NoError(t, s.findUnheard())
	s.conn.out.buf = []byte{1}
	require.ErrorIs(t, s.findUnheard(), ErrLost)
}

func TestADrainOfAFailedConnectionFailsOnlyIfSomethingIsUnsent(t *testing.T) {
	c := &Conn{err: io.ErrUnexpectedEOF}
	require.NoError(t, c.awaitWritten(context.Background()))
	c.out.buf = []byte{1}
	require.ErrorIs(t, c.awaitWritten(context.Background()), io.ErrUnexpectedEOF)
}

func TestATimerThatFiresAfterItsRidersHaveLeftFlushesNothing(t *testing.T) {
	s := sessionDriver{conn: new(Conn)}
	s.conn.out.buf = []byte{1}
	s.endRideWait()
	require.True(t, s.conn.holdsReliable())
}
