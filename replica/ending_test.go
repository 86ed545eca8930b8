//go:build go1.25

package replica_test

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
)

func TestASendAfterTheEndReturnsTheConnectionsOwnError(t *testing.T) {
	inMatch(t, true, nil, func(m *match) {
		require.NoError(m, m.server.Close())
		<-m.server.Done()
		synctest.Wait() // for the sender to be closed too
		require.Error(m, m.server.Err())
		require.Equal(m, m.server.Err(), m.sender.Send(nil, 100))
	})
}
