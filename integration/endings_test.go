package integration_test

import (
	"testing"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
)

func TestACutIsNoCloseOnAnyTransport(t *testing.T) {
	for _, byServer := range []bool{false, true} {
		forPairings(t, pipe.Config{}, func(x *trial) {
			cutter, other := x.client, x.server
			if byServer {
				cutter, other = other, cutter
			}
			for notes.Send(cutter.Conn, Note{Text: make([]byte, 900_000)}) == nil {
				continue
			}
			require.ErrorIs(x, receive(x.T, cutter.ended), pipe.ErrSlowPeer)
			require.ErrorIs(x, receive(x.T, other.ended), pipe.ErrLost)
			require.ErrorIs(x, cutter.Close(), pipe.ErrLost)
		})
	}
}

func TestTheIdleTimeoutOfQUICIsErrIdle(t *testing.T) {
	clientTLS, serverTLS := testutil.TLS(t)
	silent := pipe.Config{PingInterval: time.Hour, IdleTimeout: 10 * time.Hour, Timeout: time.Second}
	server := must(pipe.NewServer(protocol, silent))
	defer server.Close()
	session := must(quic.DialAddr(t.Context(), listenQUIC(t, server, serverTLS, nil), clientTLS, &quic.Config{MaxIdleTimeout: time.Second}))
	client := serveSide(t.Context(), must(pipe.DialQUIC(t.Context(), session, protocol, silent)))
	require.ErrorIs(t, receive(t, client.ended), pipe.ErrIdle)
}
