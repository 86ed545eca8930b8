package congestion

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func send(c *Controller, packets int) {
	for range packets {
		c.Allowance()
		c.Sent(100, false)
	}
}

func TestFatesAreCounted(t *testing.T) {
	var c Controller
	send(&c, 70)
	c.Acknowledge(70, 0) // of no packet
	require.Equal(t, Stats{Packets: 70, Unacknowledged: 70}, c.Stats())
	c.Acknowledge(2, 1<<62|1) // the oldest four are past the bits
	c.Acknowledge(2, 1)
	stats := c.Stats()
	require.Equal(t, []int{6, 2}, []int{int(stats.Lost), stats.Unacknowledged})
}

func TestASenderWithNoClockAndNoWayBackIsNotHeldBack(t *testing.T) {
	var c Controller
	send(&c, MaxFlights+1)
	require.Equal(t, Unlimited, c.Allowance())
	require.Equal(t, MaxFlights, c.Stats().Unacknowledged)
}

func TestASilentLinkGetsATrickle(t *testing.T) {
	var c Controller
	sent := 0
	for tick := range 60 * 60 {
		if !c.Skip(time.Time{}.Add(time.Duration(tick) * time.Second / 60)) {
			c.Sent(5000, false)
			if tick >= 30*60 {
				sent++
			}
		}
	}
	require.InDelta(t, 30, sent, 1, "one packet a second, however large")
}

func TestABurstIsNotSkipped(t *testing.T) {
	var c Controller
	for i := range 5000 {
		require.False(t, c.Skip(time.Time{}.Add(time.Duration(i)*time.Microsecond)))
		c.Sent(100, false)
		c.Acknowledge(500, 0)
	}
}
