//go:build go1.25

package pipetest

import (
	"io"
	"os"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/pipe"
)

func TestConnectionsInMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		states := pipe.Define[int32]("state", 1).Unreliable().FromServer()
		protocol := pipe.MustProtocol(pipe.List(states))
		link := NewLink(1, Conditions{Delay: 40 * ms})
		defer link.Close()
		client, server, err := link.Connect(t.Context(), protocol, pipe.Config{})
		require.NoError(t, err)
		var received atomic.Int32
		mux := pipe.NewMux[int](protocol)
		pipe.On(mux, states, func(int, int32) error { received.Add(1); return nil })
		ended := make(chan error)
		go func() { ended <- mux.Serve(t.Context(), client, 0) }()

		time.Sleep(time.Second)
		require.True(t, server.Stats().Datagrams)
		link.SetDown(Conditions{Delay: 40 * ms, Loss: 0.25})
		for i := range int32(2000) {
			require.NoError(t, states.SendNow(server, i))
			time.Sleep(20 * ms)
		}
		require.InDelta(t, 1500, received.Load(), 100)
		require.Equal(t, 80*ms, server.Stats().RoundTrip)

		link.Cut()
		require.ErrorIs(t, <-ended, errReset)
		<-server.Done()
	})
}

func TestAFailedHandshake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		link := NewLink(1, Conditions{Outage: true})
		defer link.Close()
		_, _, err := link.Connect(t.Context(), pipe.MustProtocol(pipe.List(pipe.Define[int32]("n", 1))), pipe.Config{})
		require.ErrorContains(t, err, "handshake")
		time.Sleep(time.Minute) // for the ends to stop lingering
	})
}

func TestBackpressureAndEndings(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		link := NewLink(1, Conditions{Delay: 10 * ms})
		defer link.Close()
		client, server := link.newStream()
		_, err := client.Write(make([]byte, streamWindow))
		require.NoError(t, err)
		var wrote atomic.Bool
		go func() {
			_, _ = client.Write([]byte{1})
			wrote.Store(true)
			_ = client.CloseWrite()
		}()
		time.Sleep(time.Hour)
		require.False(t, wrote.Load(), "the window is full")
		all, err := io.ReadAll(server)
		require.NoError(t, err)
		require.Len(t, all, streamWindow+1)

		require.NoError(t, client.SetReadDeadline(time.Now().Add(time.Second)))
		_, err = client.Read(all)
		require.ErrorIs(t, err, os.ErrDeadlineExceeded)
		require.NoError(t, client.Close())
		// The close arrives in the instant that frees the first window, so a second may still be taken.
		_, err = server.Write(make([]byte, 3*streamWindow))
		require.ErrorIs(t, err, io.ErrClosedPipe)
	})
}
