package wspipe_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/wspipe"
)

// connect returns the transport of one end of a socket, and the other end.
func connect(t *testing.T) (transport pipe.Transport, peer *websocket.Conn) {
	accepted := make(chan *websocket.Conn, 1)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		socket, _ := websocket.Accept(w, r, nil) // An error fails the Dial too.
		accepted <- socket
	}))
	t.Cleanup(web.Close)
	peer, _, err := websocket.Dial(context.Background(), web.URL, nil) //nolint:bodyclose // the library closes it
	require.NoError(t, err)
	socket := <-accepted
	t.Cleanup(func() {
		_ = peer.CloseNow()
		_ = socket.CloseNow()
	})
	return wspipe.Transport(socket), peer
}

func TestAMessageMayFillTheLimit(t *testing.T) {
	for _, limit := range []int{1, 512, 1500} {
		transport, peer := connect(t)
		for _, size := range []int{limit, limit + 1} {
			require.NoError(t, peer.Write(context.Background(), websocket.MessageBinary, make([]byte, size)))
		}
		packet, err := transport.ReadPacket(limit)
		require.NoError(t, err)
		require.Len(t, packet, limit)
		_, err = transport.ReadPacket(limit)
		require.ErrorIs(t, err, pipe.ErrTooLarge)
	}
}

func TestATextMessageIsRefused(t *testing.T) {
	transport, peer := connect(t)
	require.NoError(t, peer.Write(context.Background(), websocket.MessageText, []byte("hello")))
	_, err := transport.ReadPacket(100)
	require.ErrorIs(t, err, pk.ErrInvalid)
}

func TestASocketThatIsCutIsNoOrderlyEnd(t *testing.T) {
	transport, peer := connect(t)
	require.NoError(t, peer.CloseNow())
	_, err := transport.ReadPacket(100)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	require.NotErrorIs(t, err, io.EOF)
}

func TestAWriteAfterThePeersCloseIsErrClosed(t *testing.T) {
	transport, peer := connect(t)
	closed := make(chan error, 1)
	go func() { closed <- peer.Close(websocket.StatusNormalClosure, "") }()
	_, err := transport.ReadPacket(100)
	require.Error(t, err)
	require.NoError(t, <-closed)
	require.ErrorIs(t, transport.WritePacket([]byte{1}), pipe.ErrClosed)
}
