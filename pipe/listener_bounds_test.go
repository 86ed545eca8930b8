package pipe_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/pipe"
)

func TestAListenerWithNoCheckSaysNoGoodbye(t *testing.T) {
	l := listen(t, game, unchecked)
	socket := dial(t, l)
	write(t, socket, "01 07")
	require.NoError(t, accept(t, l).Close())

	write(t, socket, "01 08")
	require.NoError(t, pipe.Get[Move](accept(t, l), "move").SendNow(Move{9}))
	requireBytes(t, socket, "01 09")
}

func TestADatagramPastMaxPacketIsDroppedBeforeItIsQueued(t *testing.T) {
	l := listen(t, game, pipe.Config{NoCheck: true, MaxPacket: 4})
	socket := dial(t, l)
	write(t, socket, "01 07 01 07")
	unserved := accept(t, l)
	write(t, socket, "01 07 01 07")
	write(t, socket, "01 07 01 07 ff")
	eventually(t, func() bool { return unserved.Stats().Dropped > 0 })
	require.ErrorIs(t, unserved.Stats().LastDrop, pipe.ErrTooLarge)
	require.ErrorContains(t, unserved.Stats().LastDrop, "a packet of 5 bytes")
	require.EqualValues(t, 1, unserved.Stats().Dropped)
}

func TestAStrangersDatagramMayFillMaxPacket(t *testing.T) {
	l := listen(t, game, pipe.Config{NoCheck: true, MaxPacket: 4})
	socket := dial(t, l)
	write(t, socket, "01 07 01 07 ff")
	write(t, socket, "01 08 01 09")
	messages, _ := serve(gameMux(t), accept(t, l))
	requireMessages(t, messages, Move{8}, Move{9})
	require.ErrorIs(t, l.Stats().LastDrop, pipe.ErrTooLarge)
}

func TestListenTCPFailsIfItsUDPPortIsTaken(t *testing.T) {
	taken := listen(t, game, manual).Addr().String()
	server, _ := startServer(t, manual)
	_, err := server.ListenTCP(taken, nil)
	require.Error(t, err)
}
