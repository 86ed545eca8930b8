package pipe_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
)

func fieldsOf(t *testing.T, err error) []any {
	t.Helper()
	require.ErrorIs(t, err, pipe.ErrMismatch)
	var m *pipe.MismatchError
	require.ErrorAs(t, err, &m)
	return []any{m.Reason, m.ClientOldest, m.ClientNewest, m.ServerOldest, m.ServerNewest, m.Pipe}
}

func TestMismatchHasTheSameFieldsOnBothSides(t *testing.T) {
	changed := pipe.MustProtocol(pipe.List(pipe.Declare[Chat]("player", 1)))
	for _, c := range []struct {
		client, server       *pipe.Protocol
		clientMin, serverMin int
		want                 []any
	}{
		{lastYear, thisYear, 0, 2, []any{pipe.ClientTooOld, 0, 1, 2, 3, ""}},
		{thisYear, lastYear, 2, 0, []any{pipe.ClientTooNew, 2, 3, 0, 1, ""}},
		{thisYear, changed, 1, 0, []any{pipe.LayoutDiffers, 1, 3, 0, 1, "player"}},
	} {
		a, b := testutil.TCPPair(t)
		client, server := openBoth(t, a, b, c.client, c.server, pipe.Config{MinVersion: c.clientMin}, pipe.Config{MinVersion: c.serverMin, AsServer: true})
		require.Equal(t, c.want, fieldsOf(t, client.err))
		require.Equal(t, c.want, fieldsOf(t, server.err))
	}
}

func TestMismatchWithAHugeVersion(t *testing.T) {
	socket, peer := testutil.TCPPair(t)
	write(t, peer, "0d 706b01 ffffffff0f ffffffff0f")
	_, err := pipe.Open(background, pipe.Stream(socket), lastYear, pipe.Config{AsServer: true})
	require.Equal(t, []any{pipe.ClientTooNew, math.MaxInt32, math.MaxInt32, 0, 1, ""}, fieldsOf(t, err))
}
