//go:build go1.25

package snapshot_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/pipetest"
	"github.com/pkwire/pk/snapshot"
)

func TestTheLastStateIsSentThoughItWasSkipped(t *testing.T) {
	type level struct {
		N       int32 `pk:"min=0,max=9999"`
		Ballast [400]byte
	}
	levels := snapshot.Define[level]("level", 1, 2).FromServer()
	protocol := pipe.MustProtocol(pipe.List(levels))
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		link := pipetest.NewLink(1, pipetest.Conditions{Delay: 20 * time.Millisecond, Rate: 8000, Buffer: 1 << 20})
		defer func() { cancel(); link.Close(); time.Sleep(time.Minute) }()
		client, server, err := link.Connect(ctx, protocol, pipe.Config{MaxDelay: 5 * time.Millisecond})
		require.NoError(t, err)
		sender, err := levels.Sender(server)
		require.NoError(t, err)
		var shown atomic.Int32
		require.NoError(t, levels.Receive(client, func(l *level) error { shown.Store(l.N); return nil }))
		for _, conn := range []*pipe.Conn{client, server} {
			go func() { _ = pipe.NewMux[int](protocol).Serve(ctx, conn, 0) }()
		}

		var state level
		for wasSkipped := false; state.N < 300 || !wasSkipped; {
			require.Less(t, state.N, int32(1000))
			time.Sleep(time.Second / 60)
			state.N++
			for i := range state.Ballast {
				state.Ballast[i] = byte(state.N)
			}
			before := sender.Stats().Skipped
			require.NoError(t, sender.Send(&state))
			wasSkipped = sender.Stats().Skipped > before
		}
		require.Less(t, state.N-shown.Load(), int32(60))
		require.ErrorIs(t, sender.Send(&level{N: -1}), pk.ErrRange)
		time.Sleep(2 * time.Second)
		require.Equal(t, state.N, shown.Load())
	})
}

// So no update of an earlier sender can reach a receiver on a connection.
func TestAConnectionHasOneSenderOfAStream(t *testing.T) {
	levels := snapshot.Define[uint8]("level", 1, 2).FromServer()
	synctest.Test(t, func(t *testing.T) {
		link := pipetest.NewLink(1, pipetest.Conditions{})
		defer func() { link.Close(); time.Sleep(time.Minute) }()
		_, server, err := link.Connect(t.Context(), pipe.MustProtocol(pipe.List(levels)), pipe.Config{})
		require.NoError(t, err)
		_, err = levels.Sender(server)
		require.NoError(t, err)
		_, err = levels.Sender(server)
		require.ErrorContains(t, err, "already")
	})
}
