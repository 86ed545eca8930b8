package pipe

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/session"
)

func TestAControlFrameIsFreeOnlyIfItIsShortAndConfirmsMore(t *testing.T) {
	pong := func(serial byte, echoSize int) []byte {
		return append([]byte{byte(session.Pong), 0, serial}, make([]byte, echoSize-1)...)
	}
	for name, c := range map[string]struct {
		frame []byte
		want  error
	}{
		"the longest echo":    {pong(1, 32), nil},
		"a longer echo":       {pong(1, 33), ErrRateLimit},
		"the echo of no ping": {pong(2, 1), ErrRateLimit},
		"no more credit":      {[]byte{byte(session.Consumed), 0}, ErrRateLimit},
	} {
		s := stillSession(t, Config{MaxByteRate: 1, RateBurst: time.Second})
		require.NoError(t, counts.SendNow(s.conn, 1))
		s.ping(false)
		require.ErrorIs(t, s.receive(c.frame), c.want, name)
	}
}

func TestPongsWaitOnlyWhileMoreThan8KiBAreUnhandled(t *testing.T) {
	for unhandled, wantPongs := range map[int]uint64{8 << 10: 1, 8<<10 + 1: 0} {
		s := stillSession(t, Config{})
		s.conn.isServed.Store(true)
		s.post(session.Parcel{}, []byte{1})
		s.post(session.Parcel{}, make([]byte, unhandled-session.ParcelOverhead))
		s.receivePing(nil)
		require.Zero(t, s.conn.queue.queued)

		first, _ := s.take()
		first.Release()
		require.Equal(t, wantPongs, s.conn.queue.queued, "the pong that was held")
		s.receivePing(nil)
		require.Equal(t, 2*wantPongs, s.conn.queue.queued, "a later pong")
	}
}

func TestNoMoreThan64PongsAreHeld(t *testing.T) {
	s := stillSession(t, Config{})
	s.conn.isServed.Store(true)
	s.post(session.Parcel{}, make([]byte, 9<<10))
	for range 64 {
		s.receivePing(nil)
	}
	require.Zero(t, s.conn.queue.queued)
	s.receivePing(nil)
	require.EqualValues(t, 65, s.conn.queue.queued)
}

func TestTheReaderWaitsOnlyPastMaxQueueAndWhilePacketsAreTaken(t *testing.T) {
	const parcelSize = 1 + session.ParcelOverhead
	s := stillSession(t, Config{MaxQueue: parcelSize})
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	s.postFromStream(session.Parcel{}, []byte{1})
	s.postFromStream(session.Parcel{}, []byte{2})
	s.closing.isMute = true
	s.postFromStream(session.Parcel{}, []byte{3})
	require.Equal(t, 2*parcelSize, s.inbox.StreamBytes())
}
