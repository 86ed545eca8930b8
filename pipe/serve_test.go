package pipe_test

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
)

// stallHandlers returns once a handler is running. That handler returns what is sent on the channel.
func (s stranger) stallHandlers(t *testing.T) chan<- error {
	began := make(chan struct{})
	result := make(chan error)
	require.NoError(t, wishes.Attach(s.conn, func(string) error {
		close(began)
		return <-result
	}))
	s.send(unhex("00 0100"))
	receive(t, began)
	return result
}

func TestPongsWaitForHandlersThatAreBehind(t *testing.T) {
	const mayWait = 8<<10 - 64 // A packet counts 64 bytes more than it has.
	for _, c := range []struct{ unhandled, pings, wantPongs int }{
		{mayWait, 1, 1},
		{mayWait + 1, 1, 0},
		{mayWait + 1, 64, 0},
		{mayWait + 1, 65, 65},
	} {
		s := meetStranger(t, pipe.Config{})
		echo := s.await(3)
		result := s.stallHandlers(t)
		s.send(append([]byte{0}, blob(c.unhandled)...))
		for range c.pings {
			s.send(unhex("03 01"))
		}
		// Once the server has this pong, it has read the pings too.
		s.send(append([]byte{4, 0}, echo...))
		eventually(t, func() bool { return s.conn.Stats().RoundTrip > 0 })

		require.NoError(t, grants.SendNow(s.conn, "after the pongs"))
		pongs := 0
		for frame := s.frame(); frame[0] != 0; frame = s.frame() {
			if frame[0] == 4 {
				pongs++
			}
		}
		require.Equal(t, c.wantPongs, pongs, c)

		result <- nil
		for range c.pings - pongs {
			s.await(4)
		}
	}
}

func TestServeReturnsTheFirstFailure(t *testing.T) {
	failure := errors.New("the handler failed")

	cut := meetStranger(t, pipe.Config{})
	result := cut.stallHandlers(t)
	require.NoError(t, cut.Close())
	eventually(t, func() bool { return cut.conn.Err() != nil })
	result <- failure
	require.ErrorIs(t, receive(t, cut.ended), pipe.ErrLost)

	closed := meetStranger(t, pipe.Config{})
	result = closed.stallHandlers(t)
	closed.send([]byte{5})
	eventually(t, func() bool { return closed.conn.Err() != nil })
	result <- failure
	require.NoError(t, closed.Close())
	require.ErrorIs(t, receive(t, closed.ended), failure, "an orderly close is no failure")
}

// A heedless transport gives its packets whatever the limit is, as a user's own may.
type heedless struct {
	mode    pipe.Mode
	packets [][]byte
}

func (h *heedless) Mode() pipe.Mode        { return h.mode }
func (*heedless) WritePacket([]byte) error { return nil }
func (*heedless) Close() error             { return nil }

func (h *heedless) ReadPacket(int) ([]byte, error) {
	if len(h.packets) == 0 {
		return nil, io.EOF
	}
	packet := h.packets[0]
	h.packets = h.packets[1:]
	return packet, nil
}

func TestMaxPacketHoldsOnAnyTransport(t *testing.T) {
	const ping = 255 // a message of one byte
	for mode, want := range map[pipe.Mode]error{pipe.Frames: pipe.ErrTooLarge, pipe.Datagrams: nil} {
		transport := &heedless{mode, [][]byte{bytes.Repeat([]byte{ping}, 10), bytes.Repeat([]byte{ping}, 11)}}
		messages, ended := serve(gameMux(t), open(t, transport, game, pipe.Config{NoCheck: true, MaxPacket: 10}))
		require.ErrorIs(t, receive(t, ended), want)
		require.Len(t, messages, 10)
	}
}

func TestARefusalNamesTheLimitThatWasPassed(t *testing.T) {
	c := open(t, &heedless{}, guarded, pipe.Config{NoCheck: true, MaxPacket: 10})
	require.ErrorContains(t, wishes.Send(c, strings.Repeat("a", 8)), "its MaxBytes is 4")
	require.ErrorContains(t, wishes.Send(c, strings.Repeat("a", 9)), "Config.MaxPacket leaves room for 10")
}

func TestTheFirstPipeOfARosterCannotMoveEither(t *testing.T) {
	a, b := testutil.TCPPair(t)
	ours := pipe.MustProtocol(pipe.List(pipe.Define[Move]("run", 2)))
	theirs := pipe.MustProtocol(pipe.List(pipe.Define[Move]("run", 1), pipe.Define[Move]("walk", 2)))
	here, _ := openBoth(t, a, b, ours, theirs, manual, manual)
	require.ErrorContains(t, here.err, `"run" has code 2 here, and 1 at the peer`)
}
