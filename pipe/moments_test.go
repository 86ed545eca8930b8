//go:build go1.25

package pipe

import (
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
)

func TestASessionMayBeSilentForAllOfIdleTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := stillSession(t, Config{IdleTimeout: time.Second})
		s.conn.timesOutSession = true
		time.Sleep(time.Second)
		s.tick()
		require.NoError(t, s.conn.Err())
		time.Sleep(time.Nanosecond)
		s.tick()
		require.ErrorIs(t, s.conn.Err(), ErrIdle)
	})
}

func TestAPeerWithNoSessionKeepsItsPlaceForAllOfIdleTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := Config{IdleTimeout: time.Second, MaxPeers: 1}
		c := stillConn(t, &scripted{}, config)
		c.waitingSince.Set(time.Now())
		server := Server{config: config, conns: map[*Conn]*place{c: {}}}
		time.Sleep(time.Second)
		require.ErrorIs(t, server.makeRoom(), errFull)
		time.Sleep(time.Nanosecond)
		require.NoError(t, server.makeRoom())
		require.ErrorIs(t, c.Err(), ErrIdle)
	})
}

func TestATransportIsClosedOnlyOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stream := &scripted{}
		c := stillConn(t, stream, Config{})
		c.abort(io.ErrUnexpectedEOF)
		require.NoError(t, c.Close())
		synctest.Wait()
		require.EqualValues(t, 1, stream.closes.Load())
	})
}

func TestAPacketIsSentOnceItsValuesPassHalfOfTheMemoryLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, delay := range []time.Duration{-1, time.Second} {
			c := stillConn(t, &scripted{}, Config{MaxDelay: delay}, pk.WithLimits(pk.Limits{Memory: 16}))
			require.NoError(t, counts.Send(c, 1))
			require.Zero(t, c.Stats().Sent.Packets)
			require.NoError(t, counts.Send(c, 2))
			require.EqualValues(t, 1, c.Stats().Sent.Packets)
		}
	})
}
