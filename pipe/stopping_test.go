package pipe

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/frame"
	"github.com/pkwire/pk/internal/udp"
)

func TestAPacketThatIsReadAfterTheEndIsNotCounted(t *testing.T) {
	stream := &scripted{}
	c := stillConn(t, stream, Config{})
	stream.read = func() ([]byte, error) {
		c.abort(ErrClosed)
		return []byte{2, 0}, nil
	}
	s := serving[int]{mux: NewMux[int](stillProtocol()), conn: c}
	require.ErrorIs(t, s.nextPacket(), ErrClosed)
	require.Zero(t, c.Stats().Received)
}

func TestNothingIsQueuedOnceTheTransportIsShut(t *testing.T) {
	c := stillConn(t, &scripted{}, Config{})
	c.abort(ErrIdle)
	require.ErrorIs(t, c.enqueue(nil, []byte{1}), ErrIdle)
	require.Zero(t, c.queue.queued)
}

func TestAFailedWriteLeavesAStreamOpenOnlyWhileItMayBeServed(t *testing.T) {
	for _, c := range []struct {
		mode                 Mode
		hasStopped, wantShut bool
	}{{Frames, false, false}, {Frames, true, true}, {Datagrams, false, true}} {
		conn := stillConn(t, &scripted{mode: c.mode}, Config{})
		conn.stopsServing.Store(c.hasStopped)
		conn.writeFailed(io.ErrClosedPipe)
		require.Equal(t, c.wantShut, conn.ending.isShut, c)
	}
}

func TestAFailedReadIsALossOnlyOnAStream(t *testing.T) {
	for mode, isLoss := range map[Mode]bool{Frames: true, Bytes: true, Datagrams: false} {
		err := stillConn(t, &scripted{mode: mode}, Config{}).readFailed(io.ErrClosedPipe)
		require.ErrorIs(t, err, io.ErrClosedPipe)
		require.Equal(t, isLoss, errors.Is(err, ErrLost), mode)
	}
}

// A failingListener gives the error of its function for each Accept.
type failingListener struct {
	net.Listener
	fail func() error
}

func (l failingListener) Accept() (net.Conn, error) { return nil, l.fail() }

func TestAServerGivesUpOnAListenerOnlyOnceThatIsClosed(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	accepts := 0
	server := Server{ctx: ctx}
	server.acceptStreams(failingListener{fail: func() error {
		accepts++
		if accepts == 1 {
			return io.ErrNoProgress
		}
		if accepts > 2 {
			cancel() // or the test would never end
		}
		return net.ErrClosed
	}}, nil)
	require.Equal(t, 2, accepts)
}

func TestAReplyThatCameBeforeTheEndIsNeverLost(t *testing.T) {
	c := stillConn(t, &scripted{}, Config{})
	c.abort(ErrIdle)
	for range 200 { // since a select takes any of its ready cases
		call := waitingCall{outcome: make(chan error, 1)}
		call.outcome <- nil
		require.NoError(t, c.awaitReply(context.Background(), &call))
	}
}

func TestAStreamThatFailsInsideAMessageIsNoFaultOfThePeers(t *testing.T) {
	stream := &scripted{mode: Bytes}
	c := stillConn(t, stream, Config{})
	stream.read = func() ([]byte, error) {
		stream.read = func() ([]byte, error) { return nil, io.ErrClosedPipe }
		return []byte{1, 7}, nil
	}
	s := serving[int]{conn: c, feed: &frame.Feed{R: &chunks{conn: c}, Limit: 100}}
	err := s.nextUnframed()
	require.ErrorIs(t, err, ErrLost)
	require.NotErrorAs(t, err, new(*PacketError))
}

func TestAListenerTakesBackOnlyAPeerThatWasIdle(t *testing.T) {
	loopback := func() *net.UDPConn {
		socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
		require.NoError(t, err)
		t.Cleanup(func() { _ = socket.Close() })
		return socket
	}
	l, err := Listen(loopback(), stillProtocol(), Config{IdleTimeout: time.Hour})
	require.NoError(t, err)
	defer l.Close()
	arrival := udp.Arrival{From: loopback().LocalAddr().(*net.UDPAddr).AddrPort(), Data: l.view.Stamp}
	_, err = l.admit(arrival)
	require.ErrorIs(t, err, errEmpty)

	arrival.Data = slices.Concat(l.view.Stamp, []byte{2, 0})
	for _, cause := range []error{ErrIdle, ErrClosed} {
		p, err := l.admit(arrival)
		require.NoError(t, err)
		p.conn.abort(cause)
		<-p.conn.Done()
	}
	_, err = l.admit(arrival)
	require.ErrorIs(t, err, errDismissed)
}
