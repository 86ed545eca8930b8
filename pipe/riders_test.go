//go:build go1.25

package pipe_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/pipetest"
)

var (
	receipts = pipe.Define[uint8]("receipt", 1).Riding()
	nudges   = pipe.Define[uint8]("nudge", 2).Unreliable()
	remarks  = pipe.Define[uint8]("remark", 3)
	riding   = pipe.MustProtocol(pipe.List(receipts, nudges, remarks))
)

// A ride is a client on a link with no delay, and the receipts that its server has had.
type ride struct {
	*testing.T
	client *pipe.Conn

	mu      sync.Mutex
	arrived []uint8
}

func runRide(t *testing.T, name string, config pipe.Config, conditions pipetest.Conditions, run func(*ride)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			link := pipetest.NewLink(1, conditions)
			defer func() { cancel(); link.Close(); time.Sleep(time.Minute) }()
			client, server, err := link.Connect(ctx, riding, config)
			require.NoError(t, err)
			r := &ride{T: t, client: client}
			mux := pipe.NewMux[int](riding)
			pipe.On(mux, receipts, func(_ int, n uint8) error {
				r.mu.Lock()
				defer r.mu.Unlock()
				r.arrived = append(r.arrived, n)
				return nil
			})
			for _, conn := range []*pipe.Conn{client, server} {
				go func() { _ = mux.Serve(ctx, conn, 0) }()
			}
			time.Sleep(2 * time.Second) // to find out whether datagrams work
			require.NoError(t, receipts.SendNow(client, 1))
			require.NoError(t, receipts.SendNow(client, 2))
			run(r)
		})
	})
}

// after returns the receipts that have arrived after a while.
func (r *ride) after(wait time.Duration) []uint8 {
	time.Sleep(wait)
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.arrived)
}

func TestRidingMessages(t *testing.T) {
	both, perfect, noDatagrams := []uint8{1, 2}, pipetest.Conditions{}, pipetest.Conditions{Loss: 1}
	runRide(t, "wait for 60 ms", pipe.Config{}, perfect, func(r *ride) {
		require.Empty(r, r.after(59*time.Millisecond))
		require.Equal(r, both, r.after(time.Millisecond))
		require.NoError(r, receipts.Send(r.client, 3))
		require.Equal(r, both, r.after(59*time.Millisecond))
		require.Equal(r, []uint8{1, 2, 3}, r.after(time.Millisecond))
	})
	runRide(t, "share the packet of an unreliable message", pipe.Config{}, perfect, func(r *ride) {
		require.NoError(r, remarks.SendNow(r.client, 0))
		require.Empty(r, r.after(time.Millisecond), "the stream is another way")
		before := r.client.Stats().Sent.Packets
		require.NoError(r, nudges.SendNow(r.client, 0))
		require.Equal(r, both, r.after(time.Millisecond))
		require.Equal(r, before+1, r.client.Stats().Sent.Packets)
	})
	runRide(t, "go with a reliable message if all goes by the stream", pipe.Config{}, noDatagrams, func(r *ride) {
		require.NoError(r, remarks.SendNow(r.client, 0))
		require.Equal(r, both, r.after(time.Millisecond))
	})
	runRide(t, "need a flush by hand if all messages do", pipe.Config{MaxDelay: -1}, perfect, func(r *ride) {
		require.Empty(r, r.after(time.Second))
		require.NoError(r, r.client.Flush())
		require.Equal(r, both, r.after(time.Millisecond))
	})
	runRide(t, "do not wait once they fill a packet", pipe.Config{PacketSize: 100}, perfect, func(r *ride) {
		for range 47 {
			require.NoError(r, receipts.SendNow(r.client, 0))
		}
		require.Empty(r, r.after(time.Millisecond))
		require.NoError(r, receipts.SendNow(r.client, 0))
		require.Len(r, r.after(time.Millisecond), 50)
	})
	runRide(t, "leave before a close", pipe.Config{}, noDatagrams, func(r *ride) {
		require.NoError(r, r.client.Close())
		require.Equal(r, both, r.after(0))
	})
}
