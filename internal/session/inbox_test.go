package session

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var epoch = time.Unix(1e9, 0)

func TestQuickHandlersGetPacketsAsTheyArrived(t *testing.T) {
	var in Inbox
	for i := range byte(90) {
		require.False(t, in.Add(Parcel{Number: uint64(i % 3), IsDatagram: i%3 == 2}, []byte{i}))
	}
	require.Equal(t, []int{60 * 65, 30 * 65}, []int{in.StreamBytes(), in.ReliableBytes()})
	for i := range byte(90) {
		p, _ := in.Take(epoch)
		require.Equal(t, []byte{i}, p.Packet())
	}
	_, ok := in.Take(epoch)
	require.False(t, ok)
	require.Zero(t, in.StreamBytes())
}

func TestTheSixtyFifthDatagramReplacesTheFirst(t *testing.T) {
	var in Inbox
	for i := range byte(65) {
		require.Equal(t, i == 64, in.Add(Parcel{Number: 1, IsDatagram: true}, []byte{i}))
	}
	p, _ := in.Take(epoch)
	require.Equal(t, []byte{1}, p.Packet())
}

func TestSlowHandlersAreSharedByTime(t *testing.T) {
	for _, cost := range [][2]time.Duration{{50, 1}, {1, 50}, {2, 2}} {
		var in Inbox
		for range 20_000 {
			in.Add(Parcel{}, nil)
		}
		var spent [2]time.Duration
		for spent[0]+spent[1] < 10*time.Second {
			in.Add(Parcel{Number: 1, IsDatagram: true}, nil)
			p, _ := in.Take(epoch.Add(spent[0] + spent[1]))
			spent[p.Number] += cost[p.Number] * time.Millisecond
		}
		require.InDelta(t, spent[0].Seconds(), spent[1].Seconds(), 0.06)
	}
}

func TestALaneMayLeadByAWholeTurn(t *testing.T) {
	for lead, want := range map[time.Duration]bool{turn: true, turn + 1: false} {
		in := Inbox{lead: lead}
		in.stream.parcels = []Parcel{{serial: 1}}
		in.datagrams.parcels = []Parcel{{serial: 2}}
		require.Equal(t, want, in.isStreamsTurn(), lead)
	}
}
