package pipe

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestIDsWrapPastZeroAndPastWaitingCalls(t *testing.T) {
	var calls outgoingCalls
	require.EqualValues(t, 1, calls.add(new(waitingCall)))
	calls.lastID = math.MaxUint32 - 1
	require.Equal(t, uint32(math.MaxUint32), calls.add(new(waitingCall)))
	require.EqualValues(t, 2, calls.add(new(waitingCall)))
}
