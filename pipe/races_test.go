//go:build go1.25

package pipe_test

import (
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/pipetest"
)

// Whichever side closes, every message that Send accepted is handled, or someone is told.
func TestACloseThatRacesSends(t *testing.T) {
	for round := range 24 {
		conditions := pipetest.Conditions{Delay: time.Duration(round) * millisecond, Rate: 200_000}
		play(t, setup{conditions: conditions, hasDatagrams: round%2 == 0}, func(m match) {
			if round%8 >= 4 {
				m.client.slowDown(3 * millisecond)
			}
			var senders sync.WaitGroup
			for _, kind := range []string{"part", "part", "state"} {
				senders.Go(func() {
					for m.server.send(kind, 100) == nil {
						time.Sleep(millisecond)
					}
				})
			}
			time.Sleep(300 * millisecond)
			closer := m.server
			if round%4 >= 2 {
				closer = m.client
			}
			closed := closer.Close()
			senders.Wait()
			reports := errors.Join(closed, <-m.server.served, <-m.client.served, m.server.Close(), m.client.Close())

			sent, got := m.server.sent["part"], m.client.got["part"]
			require.Equal(m, sent[:len(got)], got)
			if len(got) < len(sent) {
				require.ErrorIs(m, reports, pipe.ErrLost, "round %d", round)
			} else {
				require.NoError(m, reports, "round %d", round)
			}
		})
	}
}
