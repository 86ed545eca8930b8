package pipe_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/inspect"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/schemalock"
)

func TestInspectShowsTheValuesOfACall(t *testing.T) {
	packet := inspect.DumpPipe(unhex("07 02 01 03  08 06 01 00 1e 00 00 00  08 05 02 01 02 6e 6f"), Shop, 0)
	require.NoError(t, packet.Err)
	require.Regexp(t, `(?s)Value\.Count +3.*Value\.Gold +30.*Text +"no"`, packet.String())
}

func TestALockHoldsTheValuesOfACall(t *testing.T) {
	type narrowReceipt struct{ Gold uint16 }
	path := filepath.Join(t.TempDir(), "shop.lock")
	require.NoError(t, schemalock.Write(path, []any{Shop}))
	require.NoError(t, schemalock.Check(path, []any{Shop}))

	changed := pipe.MustProtocol(pipe.List(pipe.DefineCall[Order, narrowReceipt]("buy", 7, 8)))
	require.ErrorContains(t, schemalock.Check(path, []any{changed}), "Gold")
}
