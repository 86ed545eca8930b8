package pipe

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/testutil"
)

func TestAMessageIsTooLargeOnlyIfBytesPastItsLimitHaveArrived(t *testing.T) {
	mux := NewMux[int](stillProtocol())
	require.ErrorIs(t, mux.Dispatch(0, testutil.Hex("02 04 616263")), pk.ErrTruncated)
	require.ErrorIs(t, mux.Dispatch(0, testutil.Hex("02 04 61626364")), ErrTooLarge)
}

// checked returns a decoder that has checked a packet, and what it found.
func checked(t *testing.T, packet string, limits pk.Limits) (in *decoder, holdsAll bool, err error) {
	t.Helper()
	view, err := stillProtocol(pk.WithLimits(limits)).table().Newest()
	require.NoError(t, err)
	in = newDecoder(view, admission{maxMessage: 2000})
	t.Cleanup(in.release)
	holdsAll, err = in.check(testutil.Hex(packet))
	return in, holdsAll, err
}

const aCount = " 01 0700000000000000"

func TestMessagesThatAreHeldTogetherMayUseAllOfTheMemory(t *testing.T) {
	const sumOfOne, sumOfTwo = " 04 03 01 01 07", " 04 04 01 02 07 07"
	for packet, want := range map[string]bool{
		strings.Repeat(aCount, 3): true, // The first is free.
		strings.Repeat(aCount, 4): false,
		sumOfTwo:                  true,
		sumOfTwo + sumOfOne:       false,
	} {
		_, holdsAll, err := checked(t, packet, pk.Limits{Memory: 16, MemoryPerByte: -1})
		require.NoError(t, err, packet)
		require.Equal(t, want, holdsAll, packet)
	}
}

func TestAMessageBorrowsNoMemoryFromTheBytesThatFollowIt(t *testing.T) {
	// The list takes 4 bytes on the wire and 16 in memory. Too many others follow to hold them all.
	packet := "03 02 07 07" + strings.Repeat(" 03 00", 10)
	for memory, want := range map[int]error{12: nil, 11: pk.ErrLimit} {
		_, holdsAll, err := checked(t, packet, pk.Limits{Memory: memory, MemoryPerByte: 1})
		require.False(t, holdsAll)
		require.ErrorIs(t, err, want, memory)
	}
}

func TestABadHeaderOfACallSpoilsItsPacket(t *testing.T) {
	for packet, want := range map[string]error{
		"04 02 01 00": nil,
		"04 03 01 00": pk.ErrTruncated,
		"04 02 00 00": pk.ErrInvalid, // The ID is 0.
		"05 01 01":    pk.ErrInvalid, // The reply has no code.
		"04 cd 0f":    pk.ErrTruncated,
	} {
		_, _, err := checked(t, packet, pk.Limits{})
		require.ErrorIs(t, err, want, packet)
	}
	_, _, err := checked(t, "04 ce 0f", pk.Limits{})
	require.ErrorIs(t, err, ErrTooLarge)
	require.ErrorContains(t, err, "longer than the 2000 bytes that Config.MaxPacket allows")
}

func TestTheTextOfAFailureHasItsOwnLengthOfUpTo1024Bytes(t *testing.T) {
	for reply, isAnswer := range map[string]bool{
		"05 04 01 01 01 61": true,
		"05 04 01 01 00 61": false,
		"05 04 01 01 02 61": false,
		"05 02 01 01":       false,
		"05 8408 01 01 8008" + strings.Repeat("61", 1024): true,
		"05 8508 01 01 8108" + strings.Repeat("61", 1025): false,
	} {
		in, _, err := checked(t, reply, pk.Limits{})
		require.NoError(t, err)
		if outcome := in.messages[0].call.err; isAnswer {
			require.ErrorAs(t, outcome, new(*CallError))
		} else {
			require.ErrorIs(t, outcome, pk.ErrInvalid)
		}
	}
}
