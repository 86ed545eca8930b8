package datagram

import (
	"bytes"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var (
	epoch = time.Unix(1e9, 0)
	home  = netip.MustParseAddrPort("192.0.2.1:1")
	away  = netip.MustParseAddrPort("192.0.2.2:2")
)

func TestAChallengeIsPaidForAndSpacedOut(t *testing.T) {
	challenges := func(a *Address, after time.Duration, payloadSize int) bool {
		challenge, _ := a.See(epoch.Add(after), Sighting{From: home, Payload: make([]byte, payloadSize), IsNewest: true})
		return challenge != nil
	}
	require.False(t, challenges(new(Address), 0, 7))
	a := new(Address)
	require.True(t, challenges(a, 0, 8))
	require.False(t, challenges(a, 50*time.Millisecond-1, 8))
	require.True(t, challenges(a, 50*time.Millisecond, 0))
}

func TestOnlyTheRightAnswerFromTheRightAddressMoves(t *testing.T) {
	var a Address
	probe := Sighting{From: home, Kind: Probe, Payload: make([]byte, 8), IsNewest: true}
	challenge, _ := a.See(epoch, probe)
	challenge = bytes.Clone(challenge)
	for _, wrong := range []Sighting{
		{From: away, Kind: Answer, Payload: challenge},
		{From: home, Kind: Packet, Payload: challenge},
		{From: home, Kind: Answer, Payload: make([]byte, 8)},
	} {
		next, hasMoved := a.See(epoch, wrong)
		require.False(t, hasMoved)
		require.Nil(t, next, "an old datagram starts nothing")
	}
	_, hasMoved := a.See(epoch, Sighting{From: home, Kind: Answer, Payload: challenge})
	require.True(t, hasMoved)
	next, _ := a.See(epoch.Add(time.Second), probe)
	require.Nil(t, next)
}
