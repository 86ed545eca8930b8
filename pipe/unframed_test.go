package pipe_test

import (
	"errors"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
)

// These are two of vbGORE's messages.
type (
	CommTalk struct {
		Text   string `pk:"len=uint8"`
		Colour uint8
	}
	MoveChar struct {
		Index   int16
		X, Y    uint8
		Heading uint8 `pk:"bits=7"`
		Running bool  `pk:"bits=1"`
	}
)

var vbGORE = pipe.MustProtocol([]pipe.Declaration{pipe.Declare[CommTalk]("talk", 1), pipe.Declare[MoveChar]("move", 9)})

const vbGOREStream = "01 02 6869 04  09 0700 0a 14 83  01 00 05"

func vbGOREMux(t *testing.T) *pipe.Mux[chan any] {
	t.Helper()
	mux := muxOf[CommTalk](t, vbGORE, "talk")
	collect[MoveChar](t, mux, "move")
	return mux
}

// choppedConn ends a read at each of the given offsets.
type choppedConn struct {
	net.Conn
	read int
	cut  func(offset int) bool
}

func (c *choppedConn) Read(p []byte) (int, error) {
	size := 1
	for size < len(p) && !c.cut(c.read+size) {
		size++
	}
	n, err := c.Conn.Read(p[:size])
	c.read += n
	return n, err
}

func TestUnframedStreamCutAnywhere(t *testing.T) {
	for at := range len(unhex(vbGOREStream)) { // 0 cuts at every byte
		socket, peer := testutil.TCPPair(t)
		write(t, peer, vbGOREStream)
		require.NoError(t, peer.Close())
		chopped := &choppedConn{Conn: socket, cut: func(offset int) bool { return at == 0 || offset == at }}
		messages, ended := serve(vbGOREMux(t), open(t, pipe.Unframed(chopped), vbGORE, manual))
		require.NoError(t, receive(t, ended))
		requireMessages(t, messages, CommTalk{"hi", 4}, MoveChar{7, 10, 20, 3, true}, CommTalk{"", 5})
	}
}

func TestUnframedStreamIsNothingButMessages(t *testing.T) {
	socket, peer := testutil.TCPPair(t)
	c := open(t, pipe.Unframed(socket), vbGORE, manual)
	talk := pipe.Get[CommTalk](c, "talk")
	require.NoError(t, errors.Join(talk.Send(CommTalk{"hi", 4}), pipe.Get[MoveChar](c, "move").Send(MoveChar{7, 10, 20, 3, true}),
		talk.Send(CommTalk{"", 5}), c.Close()))
	got, err := io.ReadAll(peer)
	require.NoError(t, err)
	require.Equal(t, unhex(vbGOREStream), got)
}

func TestUnframedFaults(t *testing.T) {
	for input, want := range map[string]error{
		"01 00 05  02":    pk.ErrInvalid,
		"01 00 05  09 07": pk.ErrTruncated,
		"01 00 05  01 ff" + strings.Repeat("61", 100): pipe.ErrTooLarge,
	} {
		socket, peer := testutil.TCPPair(t)
		write(t, peer, input)
		require.NoError(t, peer.Close())
		messages, ended := serve(vbGOREMux(t), open(t, pipe.Unframed(socket), vbGORE, pipe.Config{MaxPacket: 64}))
		require.ErrorIs(t, receive(t, ended), want)
		requireMessages(t, messages, CommTalk{"", 5})
	}
}
