package integration_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"net"
	"net/rpc"
	"sync"
	"testing"
	"time"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pkrpc"
)

const (
	sizeCap  = 1 << 20          // of every server here, as it is of NATS
	patience = 30 * time.Second // only keeps a broken test from hanging
)

func receive[T any](t *testing.T, from <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-from:
	case <-time.After(patience):
		t.Fatal("nothing arrived")
	}
	return v
}

// A caller sends a *Probe, or else an *Order, to a service that echoes Probes.
type caller func(in any) (Probe, error)

type Test struct{}

func (Test) Echo(in, out *Probe) error {
	*out = *must(echo(context.Background(), in))
	return nil
}

func acceptAll(t *testing.T, serve func(net.Conn)) string {
	t.Helper()
	listener := testutil.Listen(t)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go serve(conn)
		}
	}()
	return listener.Addr().String()
}

func startNetRPC(t *testing.T) string {
	t.Helper()
	server := rpc.NewServer()
	require.NoError(t, server.Register(Test{}))
	return acceptAll(t, func(conn net.Conn) {
		server.ServeCodec(pkrpc.NewServerCodec(conn, pkrpc.With(registry), pkrpc.MaxFrame(sizeCap)))
	})
}

func netRPCCaller(t *testing.T, address string) caller {
	client := must(pkrpc.Dial("tcp", address, pkrpc.With(registry)))
	t.Cleanup(func() { _ = client.Close() })
	return func(in any) (out Probe, err error) {
		err = client.Call("Test.Echo", in, &out)
		return out, err
	}
}

// cutAfter returns the address of a proxy that cuts each connection once the
// server has sent so many bytes.
func cutAfter(t *testing.T, address string, size int64) string {
	t.Helper()
	return acceptAll(t, func(client net.Conn) {
		defer client.Close()
		if server, err := net.Dial("tcp", address); err == nil {
			defer server.Close()
			go func() { _, _ = io.Copy(server, client) }()
			_, _ = io.CopyN(client, server, size)
		}
	})
}

func TestEveryLayer(t *testing.T) {
	for name, layer := range map[string]struct {
		start    func(*testing.T) string
		dial     func(*testing.T, string) caller
		tooLarge string
	}{
		"net/rpc":             {startNetRPC, netRPCCaller, "MaxFrame"},
		"gRPC":                {startGRPC, grpcCaller, "larger than max"},
		"Connect":             {startConnect, connectCaller(), "larger than configured max"},
		"Connect as gRPC":     {startConnect, connectCaller(connect.WithGRPC()), "larger than configured max"},
		"Connect as gRPC-Web": {startConnect, connectCaller(connect.WithGRPCWeb()), "larger than configured max"},
		"gRPC to Connect":     {startConnect, grpcCaller, "larger than configured max"},
		"NATS":                {natsService, natsCaller, "maximum payload exceeded"},
	} {
		t.Run(name, func(t *testing.T) {
			address := layer.start(t)
			call := layer.dial(t, address)

			_, err := call(&Order{Count: 1})
			require.True(t, pkrpc.IsMismatch(err), "%v", err)
			_, err = call(&Probe{Level: 101})
			require.ErrorContains(t, err, "Probe.Level", "a request that cannot be encoded")
			require.False(t, pkrpc.IsMismatch(err))
			_, err = call(&Probe{Level: 100, Add: 1})
			require.ErrorContains(t, err, "Probe.Level", "a reply that cannot be encoded")
			_, err = call(&Probe{Payload: make([]byte, sizeCap)})
			require.ErrorContains(t, err, layer.tooLarge)

			noise := make([]byte, 200_000) // so that no layer compresses it
			_, _ = rand.Read(noise)
			_, err = layer.dial(t, cutAfter(t, address, 100_000))(&Probe{Payload: noise})
			require.Error(t, err, "a reply cut in mid-frame")

			requireConcurrentEchoes(t, call) // on the connection that saw the failures
		})
	}
}

func requireConcurrentEchoes(t *testing.T, call caller) {
	t.Helper()
	var wg sync.WaitGroup
	for n := range 64 {
		wg.Go(func() {
			for range 10 {
				in := Probe{n, 1, square{int64(n / 8), int64(n % 8)}, bytes.Repeat([]byte{byte(n)}, 1+50*n)}
				out, err := call(&in)
				in.Level++
				assert.NoError(t, err)
				assert.Equal(t, in, out)
			}
		})
	}
	wg.Wait()
}
