package integration_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pkrpc"
)

var codec = connect.WithOptions(
	connect.WithCodec(pkrpc.NewCodec(pkrpc.With(pk.WithLimits(pk.Limits{Memory: 1 << 20, MemoryPerByte: -1})))),
	connect.WithReadMaxBytes(256<<10))

func TestConnectRecipeBoundsWhatGzipExpandsTo(t *testing.T) {
	type sparse []struct {
		Blocks [100]uint8 `pk:"omitzero"`
	}
	server := httptest.NewServer(connect.NewUnaryHandlerSimple("/Test/Count", func(_ context.Context, s *sparse) (*int, error) { return new(len(*s)), nil }, codec))
	defer server.Close()
	client := connect.NewClient[sparse, int](server.Client(), server.URL+"/Test/Count", codec, connect.WithSendGzip())
	require.Equal(t, 5000, *must(client.CallUnary(t.Context(), connect.NewRequest(new(make(sparse, 5000))))).Msg)

	var err error
	bomb := connect.NewRequest(new(make(sparse, 900_000)))
	require.Less(t, testutil.Allocated(func() { _, err = client.CallUnary(t.Context(), bomb) }), uint64(16<<20))
	require.ErrorContains(t, err, pk.ErrLimit.Error())
}

func Example_connectStream() {
	ctx, mux := context.Background(), http.NewServeMux()
	server := httptest.NewServer(mux)
	defer server.Close()

	mux.Handle("/Shop/Prices", connect.NewServerStreamHandlerSimple("/Shop/Prices",
		func(_ context.Context, order *Order, stream *connect.ServerStream[Receipt]) error {
			return stream.Send(&Receipt{Gold: 20 * order.Count})
		}, codec))

	client := connect.NewClient[Order, Receipt](server.Client(), server.URL+"/Shop/Prices", codec)
	stream := must(client.CallServerStream(ctx, connect.NewRequest(&Order{"potion", 3})))
	for stream.Receive() {
		fmt.Println(stream.Msg().Gold)
	}
	check(stream.Err())
	// Output: 60
}

func Example_connect() {
	ctx, mux := context.Background(), http.NewServeMux()
	server := httptest.NewServer(mux)
	defer server.Close()

	mux.Handle("/Shop/Buy", connect.NewUnaryHandlerSimple("/Shop/Buy", buy, codec))

	client := connect.NewClient[Order, Receipt](server.Client(), server.URL+"/Shop/Buy", codec)
	reply := must(client.CallUnary(ctx, connect.NewRequest(&Order{"potion", 3})))

	fmt.Println(reply.Msg.Gold)
	// Output: 60
}

var connectOptions = connect.WithOptions(
	connect.WithCodec(pkrpc.NewCodec(pkrpc.With(registry))), connect.WithReadMaxBytes(sizeCap),
	connect.WithIdempotency(connect.IdempotencyNoSideEffects))

// cleartext is HTTP/2 without TLS, which gRPC needs.
func cleartext() *http.Protocols {
	var p http.Protocols
	p.SetUnencryptedHTTP2(true)
	return &p
}

// A sighting is what the server saw of a request.
type sighting struct {
	Method, Protocol string
	Got              Defaults
}

func startConnect(t *testing.T) string {
	t.Helper()
	mux := http.NewServeMux()
	mux.Handle("/Test/Echo", connect.NewUnaryHandlerSimple("/Test/Echo", echo, connectOptions))
	mux.Handle("/Test/See", connect.NewUnaryHandler("/Test/See",
		func(_ context.Context, r *connect.Request[Defaults]) (*connect.Response[sighting], error) {
			return connect.NewResponse(&sighting{r.HTTPMethod(), r.Peer().Protocol, *r.Msg}), nil
		}, connectOptions))
	mux.Handle("/Test/Defaults", connect.NewUnaryHandlerSimple("/Test/Defaults",
		func(context.Context, *struct{}) (*Defaults, error) { return &Defaults{3, "guest", true}, nil }, connectOptions))
	server := httptest.NewUnstartedServer(mux)
	server.Config.Protocols = cleartext()
	server.Start()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func connectClient[In, Out any](t *testing.T, address, method string, opts ...connect.ClientOption) func(*In) (Out, error) {
	transport := &http.Transport{Protocols: cleartext()}
	t.Cleanup(transport.CloseIdleConnections)
	client := connect.NewClient[In, Out](&http.Client{Transport: transport}, "http://"+address+method, append(opts, connectOptions)...)
	return func(in *In) (out Out, _ error) {
		reply, err := client.CallUnary(t.Context(), connect.NewRequest(in))
		if err != nil {
			return out, err
		}
		return *reply.Msg, nil
	}
}

func connectCaller(opts ...connect.ClientOption) func(*testing.T, string) caller {
	return func(t *testing.T, address string) caller {
		probes := connectClient[Probe, Probe](t, address, "/Test/Echo", opts...)
		orders := connectClient[Order, Probe](t, address, "/Test/Echo", opts...)
		return func(in any) (Probe, error) {
			if order, ok := in.(*Order); ok {
				return orders(order)
			}
			return probes(in.(*Probe))
		}
	}
}

func TestConnectCarriesAMessageOfDefaults(t *testing.T) {
	address, defaults := startConnect(t), Defaults{3, "guest", true}
	for want, option := range map[sighting]connect.ClientOption{
		{"POST", connect.ProtocolConnect, defaults}: connect.WithClientOptions(),
		{"GET", connect.ProtocolConnect, defaults}:  connect.WithHTTPGet(),
		{"POST", connect.ProtocolGRPC, defaults}:    connect.WithGRPC(),
		{"POST", connect.ProtocolGRPCWeb, defaults}: connect.WithGRPCWeb(),
	} {
		seen, err := connectClient[Defaults, sighting](t, address, "/Test/See", option)(&defaults)
		require.NoError(t, err)
		require.Equal(t, want, seen)

		got, err := connectClient[struct{}, Defaults](t, address, "/Test/Defaults", option)(&struct{}{})
		require.NoError(t, err)
		require.Equal(t, defaults, got)

		// Over gRPC an empty body would pass without being decoded, or checked.
		_, err = connectClient[struct{}, sighting](t, address, "/Test/See", option)(&struct{}{})
		require.ErrorContains(t, err, pkrpc.ErrMismatch.Error())
	}
}
