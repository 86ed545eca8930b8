package session

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/datagram"
)

func TestATransferWaitsForAPongOnlyIfItIsOverByMoreThanThatPongConfirms(t *testing.T) {
	const pinged, rate = 1000, 1000
	for excess, want := range map[int]time.Duration{0: 0, 1: time.Millisecond, pinged: time.Second, pinged + 1: UntilPong} {
		f := Flight{rate: rate}
		f.Add(pinged)
		f.Ping(datagram.Mark{At: epoch}, false)
		f.Add(minFlight - pinged + excess)
		require.Equal(t, want, f.waitForRoom(epoch).Round(time.Microsecond), excess)
	}
}

func TestAPingIsDueAfterHalfOfTheLeastFlight(t *testing.T) {
	var f Flight
	f.Add(minFlight/2 - 1)
	require.False(t, f.NeedsPing())
	f.Add(1)
	require.True(t, f.NeedsPing())
}

func TestTheLeastRoundTripIsBelievedForTenSeconds(t *testing.T) {
	for age, want := range map[time.Duration]time.Duration{10 * time.Second: time.Second, 10*time.Second + 1: 2 * time.Second} {
		var f Flight
		f.Pong(epoch, f.Ping(datagram.Mark{At: epoch.Add(-time.Second)}, true))
		now := epoch.Add(age)
		f.Pong(now, f.Ping(datagram.Mark{At: now.Add(-2 * time.Second)}, true))
		_, least := f.RoundTrips()
		require.Equal(t, want, least, age)
	}
}
