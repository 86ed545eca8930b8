package udp

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var epoch = time.Unix(1e9, 0)

func TestAQueueKeepsToItsLimit(t *testing.T) {
	var q Queue
	require.True(t, q.Push(epoch, []byte("long"), 1))
	require.False(t, q.Push(epoch, []byte("ab"), 4+64+1))
	require.True(t, q.Push(epoch.Add(1), []byte("ab"), 4+64+2))
	q.Pop()
	datagram, arrived, _ := q.Pop()
	require.Equal(t, "ab", string(datagram))
	require.Equal(t, epoch.Add(1), arrived)
	require.Zero(t, q.bytes)
}

func TestDismissalsAreBoundedInNumberAndTime(t *testing.T) {
	for _, capacity := range []int{1, 8} {
		d := Dismissals{Capacity: capacity, Lifetime: time.Second}
		for port := range uint16(50) {
			address := netip.AddrPortFrom(netip.IPv6Loopback(), port)
			d.Add(epoch, address, []byte("bye"))
			require.LessOrEqual(t, len(d.byAddress), capacity)
			require.NotNil(t, d.Find(epoch.Add(time.Second-1), address))
			require.Nil(t, d.Find(epoch.Add(time.Second), address))
		}
	}
}
