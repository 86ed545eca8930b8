package pipe

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/protocol"
)

func TestALossIsNeverAnOrderlyEnd(t *testing.T) {
	for _, cause := range []error{nil, ErrClosed} {
		err := lost("unsent", cause)
		require.EqualError(t, err, ErrLost.Error()+": unsent")
		require.NotErrorIs(t, err, ErrClosed)
	}
	require.ErrorIs(t, streamFailure(io.ErrUnexpectedEOF), ErrLost)
	require.NotErrorIs(t, streamFailure(pk.ErrInvalid), ErrLost)
}

func TestAPeerIsToldOnlyThisPackagesOwnText(t *testing.T) {
	const general = "pipe: a packet is malformed"
	require.Equal(t, general, reasonFor(errors.New("a translator's secret")))

	ofLength := func(n int) error {
		return fmt.Errorf("%w%s", ErrTooLarge, strings.Repeat(".", n-len(ErrTooLarge.Error())))
	}
	require.Len(t, reasonFor(ofLength(1024)), 1024)
	require.Equal(t, general, reasonFor(ofLength(1025)))

	var s serving[int]
	require.Len(t, s.reasonToGive(&CloseError{strings.Repeat(".", 1024)}), 1024)
	require.Empty(t, s.reasonToGive(&CloseError{strings.Repeat(".", 1025)}))
}

func TestAMisuseNamesItsKindOnce(t *testing.T) {
	require.EqualError(t, misuse(pk.ErrType), "pipe: "+pk.ErrType.Error())
	require.ErrorIs(t, misuse(io.EOF), pk.ErrType)
}

func TestAHandlersErrorHasThePacketIfItIsOfAKindThatDecodingGives(t *testing.T) {
	for cause, want := range map[error]bool{pk.ErrInvalid: true, pk.ErrTruncated: true, pk.ErrLimit: true, pk.ErrRange: false} {
		err := handlerFailure([]byte{1}, new(protocol.View), cause)
		require.Equal(t, want, errors.As(err, new(*PacketError)), cause)
	}
}
