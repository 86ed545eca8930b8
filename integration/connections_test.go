package integration_test

import (
	"context"
	"errors"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/pipetest"
)

// This file is one suite of behaviour, which every pairing must pass.

type Note struct {
	N    int
	Text []byte
}

var (
	notes    = pipe.Define[Note]("note", 1)
	states   = pipe.Define[Note]("state", 2).Unreliable()
	protocol = pipe.MustProtocol(pipe.List(notes, states))
)

// A side is one end of a connection, with all that it has been given.
type side struct {
	*pipe.Conn
	ended chan error
	stall sync.Mutex // while it is locked, handlers wait

	mu            sync.Mutex
	notes, states []int
}

func serveSide(ctx context.Context, c *pipe.Conn) *side {
	s, mux := &side{Conn: c, ended: make(chan error, 1)}, pipe.NewMux[*side](protocol)
	for definition, list := range map[*pipe.Definition[Note]]*[]int{&notes: &s.notes, &states: &s.states} {
		pipe.On(mux, *definition, func(s *side, n Note) error {
			s.stall.Lock()
			defer s.stall.Unlock()
			s.mu.Lock()
			defer s.mu.Unlock()
			*list = append(*list, n.N)
			return nil
		})
	}
	go func() { s.ended <- mux.Serve(ctx, c, s) }()
	return s
}

func (s *side) got() (notes, states []int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.notes), slices.Clone(s.states)
}

// A trial is one connection through a relay.
type trial struct {
	*testing.T
	pairing
	relay          *pipetest.Link
	blocked        atomic.Bool
	address        string // of the server itself
	client, server *side
	sent           int
}

func (x *trial) eventually(condition func() bool) {
	x.Helper()
	require.Eventually(x, condition, patience, time.Millisecond)
}

func (x *trial) awaitDatagrams(want bool) {
	x.Helper()
	x.eventually(func() bool { return x.client.Stats().Datagrams == want && x.server.Stats().Datagrams == want })
}

// requireStatesFlow sends states both ways until a new one has arrived at each side.
func (x *trial) requireStatesFlow(size int) {
	x.Helper()
	start := x.sent
	x.eventually(func() bool {
		x.sent++
		flowing := true
		for _, s := range []*side{x.client, x.server} {
			check(states.SendNow(s.Conn, Note{x.sent, make([]byte, size)}))
			_, got := s.got()
			flowing = flowing && len(got) > 0 && got[len(got)-1] > start
		}
		return flowing
	})
}

func forPairings(t *testing.T, config pipe.Config, run func(*trial)) {
	config.PingInterval = 20 * time.Millisecond
	for name, p := range pairings {
		t.Run(name, func(t *testing.T) {
			before := goleak.IgnoreCurrent()
			t.Cleanup(func() { goleak.VerifyNone(t, before) })
			clientTLS, serverTLS := testutil.TLS(t)
			server, arrived := must(pipe.NewServer(protocol, config)), make(chan *pipe.Conn, 1)
			x := &trial{T: t, pairing: p}
			x.address = p.listen(t, server, serverTLS, func(c *pipe.Conn) { arrived <- c })
			x.relay = pipetest.NewLink(1, pipetest.Conditions{})
			front := must(x.relay.Relay("127.0.0.1:0", x.address))
			t.Cleanup(func() { _ = server.Close(); x.relay.Close() })
			go func() {
				if c, err := server.Accept(t.Context()); err == nil {
					arrived <- c
				}
			}()
			x.client = serveSide(t.Context(), must(p.dial(t.Context(), front.String(), dialing{clientTLS, config, &x.blocked})))
			x.server = serveSide(t.Context(), receive(t, arrived))
			x.awaitDatagrams(p.datagrams)
			run(x)
			for _, s := range []*side{x.client, x.server} {
				_, got := s.got()
				require.IsIncreasing(t, got, "no state is repeated, or comes after a newer one")
				_ = s.Close()
			}
		})
	}
}

func TestOrderUnderLoss(t *testing.T) {
	forPairings(t, pipe.Config{}, func(x *trial) {
		x.relay.Set(pipetest.Conditions{Loss: 0.2})
		var want []int
		for ; x.sent < 300; x.sent++ {
			want = append(want, x.sent)
			check(errors.Join(notes.Send(x.server.Conn, Note{N: x.sent}), states.SendNow(x.server.Conn, Note{x.sent, make([]byte, x.sent%50*20)})))
			time.Sleep(time.Millisecond)
		}
		x.eventually(func() bool { got, _ := x.client.got(); return slices.Equal(want, got) })
		x.requireStatesFlow(0)
		x.eventually(func() bool { stats := x.server.Stats(); return stats.RoundTrip > 0 && stats.Loss > 0 == x.datagrams })
		x.relay.Set(pipetest.Conditions{})
	})
}

func TestDatagramsAreBlockedAndThenOpen(t *testing.T) {
	forPairings(t, pipe.Config{}, func(x *trial) {
		if x.blocked.Store(true); !x.layered {
			x.relay.Set(pipetest.Conditions{Loss: 1})
		}
		x.awaitDatagrams(false)
		x.requireStatesFlow(0)
		x.blocked.Store(false)
		x.relay.Set(pipetest.Conditions{})
		x.awaitDatagrams(x.datagrams)
		x.requireStatesFlow(0)
	})
}

func TestAChangingPort(t *testing.T) {
	forPairings(t, pipe.Config{}, func(x *trial) {
		x.relay.Rebind()
		var arrived atomic.Bool
		x.relay.Tap(func(up bool, datagram []byte) {
			if !up && len(datagram) > 400 {
				arrived.Store(true)
			}
		})
		x.eventually(func() bool {
			x.requireStatesFlow(400)
			return !x.datagrams || arrived.Load()
		})
	})
}

func TestASilentPeer(t *testing.T) {
	forPairings(t, pipe.Config{IdleTimeout: time.Second, Timeout: 2 * time.Second}, func(x *trial) {
		x.relay.Set(pipetest.Conditions{Outage: true})
		defer x.relay.Set(pipetest.Conditions{})
		require.ErrorIs(x, receive(x.T, x.client.ended), pipe.ErrIdle)
		require.ErrorIs(x, receive(x.T, x.server.ended), pipe.ErrIdle)
	})
}

func TestAStalledReaderGetsNoBacklogAndStaysAlive(t *testing.T) {
	forPairings(t, pipe.Config{IdleTimeout: time.Second}, func(x *trial) {
		for _, size := range []int{10, 2000} { // by datagram if there are any, and by the stream
			_, before := x.client.got()
			x.client.stall.Lock()
			for range 600 {
				x.sent++
				check(states.SendNow(x.server.Conn, Note{x.sent, make([]byte, size)}))
				time.Sleep(time.Millisecond)
			}
			time.Sleep(500 * time.Millisecond)
			x.client.stall.Unlock()
			x.eventually(func() bool { _, got := x.client.got(); return slices.Contains(got, x.sent) })
			_, after := x.client.got()
			require.Less(x, len(after)-len(before), 100)
		}
		require.NotZero(x, x.server.Stats().Superseded)
		require.NoError(x, errors.Join(x.client.Err(), x.server.Err()))
	})
}

func TestAMessageLargerThanADatagram(t *testing.T) {
	forPairings(t, pipe.Config{PacketSize: pipe.SizeMTU1492}, func(x *trial) {
		for _, size := range []int{1100, 1400, 100_000} {
			x.requireStatesFlow(size)
		}
		require.ErrorIs(x, states.Send(x.client.Conn, Note{Text: make([]byte, 1<<20)}), pipe.ErrTooLarge)
	})
}

func TestClosingFromEitherSide(t *testing.T) {
	for _, byServer := range []bool{false, true} {
		forPairings(t, pipe.Config{}, func(x *trial) {
			closer, other := x.client, x.server
			if byServer {
				closer, other = other, closer
			}
			for n := range 900 {
				check(notes.Send(closer.Conn, Note{n, make([]byte, 1000)}))
			}
			require.NoError(x, errors.Join(closer.CloseWithReason("kicked\x1b"), receive(x.T, closer.ended)))
			err := receive(x.T, other.ended)
			require.Equal(x, &pipe.CloseError{Reason: "kicked\x1b"}, err)
			require.NotContains(x, err.Error(), "\x1b")
			got, _ := other.got()
			require.Len(x, got, 900)
		})
	}
	forPairings(t, pipe.Config{}, func(x *trial) {
		closed := make(chan error)
		go func() { closed <- x.server.Close() }()
		require.NoError(x, errors.Join(x.client.Close(), <-closed, receive(x.T, x.client.ended), receive(x.T, x.server.ended)))
	})
}

func TestForgedAndReplayedDatagrams(t *testing.T) {
	forPairings(t, pipe.Config{}, func(x *trial) {
		var captured []byte
		x.relay.Tap(func(up bool, datagram []byte) {
			if up {
				captured = slices.Clone(datagram)
			}
		})
		before, _ := x.relay.Stats()
		x.eventually(func() bool {
			x.requireStatesFlow(0)
			up, _ := x.relay.Stats()
			return !x.datagrams || up.Datagrams > before.Datagrams
		})
		x.relay.Tap(nil)
		stranger := must(net.Dial("udp", x.address))
		defer stranger.Close()
		x.requireStatesFlow(0)
		for i := range captured {
			forged := slices.Clone(captured)
			forged[i] ^= 0x40
			_, _ = stranger.Write(forged)
			_, _ = stranger.Write(captured)
		}
		if x.datagrams && !x.layered {
			x.eventually(func() bool { return x.server.Stats().Dropped >= uint64(len(captured)) })
			check(stranger.SetReadDeadline(time.Now().Add(50 * time.Millisecond)))
			_, err := stranger.Read(make([]byte, 2000))
			require.ErrorIs(x, err, os.ErrDeadlineExceeded, "a stranger gets no answer")
		}
		x.requireStatesFlow(0)
	})
}
