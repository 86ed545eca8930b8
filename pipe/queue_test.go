package pipe

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAWaitEndsIfTheQueueIsDiscardedBeforeItsWriterRuns(t *testing.T) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	c := &Conn{err: ErrClosed, queue: queue{queued: 1, isWriting: true}}
	c.mu.Lock()
	defer c.mu.Unlock()
	go c.write() // It gets the lock once the wait has begun.
	require.ErrorIs(t, c.awaitWritten(ctx), ErrClosed)
	require.NoError(t, ctx.Err())
}
