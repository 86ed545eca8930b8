package integration_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pkrpc"
)

func init() { encoding.RegisterCodec(pkrpc.NewCodec(pkrpc.With(registry))) }

// unary adapts a function to gRPC, in place of generated code.
func unary[In, Out any](service, method string, f func(context.Context, *In) (*Out, error)) grpc.MethodDesc {
	info := &grpc.UnaryServerInfo{FullMethod: "/" + service + "/" + method}
	call := func(ctx context.Context, in any) (any, error) { return f(ctx, in.(*In)) }
	return grpc.MethodDesc{MethodName: method, Handler: func(_ any, ctx context.Context, decode func(any) error, intercept grpc.UnaryServerInterceptor) (any, error) {
		in := new(In)
		if err := decode(in); err != nil {
			return nil, err
		}
		if intercept != nil {
			return intercept(ctx, in, info, call)
		}
		return call(ctx, in)
	}}
}

func Example_grpc() {
	ctx, listener := context.Background(), listen()

	server := grpc.NewServer()
	server.RegisterService(&grpc.ServiceDesc{ServiceName: "Shop", Methods: []grpc.MethodDesc{unary("Shop", "Buy", buy)}}, nil)
	go func() { check(server.Serve(listener)) }()
	defer server.Stop()

	conn := must(grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials())))
	defer conn.Close()
	var receipt Receipt
	check(conn.Invoke(ctx, "/Shop/Buy", &Order{"potion", 3}, &receipt, grpc.CallContentSubtype("pk")))

	fmt.Println(receipt.Gold)
	// Output: 60
}

// streaming is unary for a method that streams in either direction, or both.
func streaming[In, Out any](method string, f func(grpc.BidiStreamingServer[In, Out]) error) grpc.StreamDesc {
	return grpc.StreamDesc{StreamName: method, ClientStreams: true, ServerStreams: true, Handler: func(_ any, stream grpc.ServerStream) error {
		return f(&grpc.GenericServerStream[In, Out]{ServerStream: stream})
	}}
}

func prices(stream grpc.BidiStreamingServer[Order, Receipt]) error {
	order, err := stream.Recv()
	for n := 1; err == nil && n <= order.Count; n++ {
		err = stream.Send(&Receipt{Gold: 20 * n})
	}
	return err
}

func hasDeadline(ctx context.Context, _ *Order) (*bool, error) {
	_, has := ctx.Deadline()
	return &has, nil
}

func TestGRPCRecipesKeepTheContextAndStream(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	conn, has := dialGRPC(t, startGRPC(t)), false
	require.NoError(t, conn.Invoke(ctx, "/Test/Deadline", &Order{Count: 1}, &has, usePK))
	require.True(t, has)

	raw := must(conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, "/Test/Prices", grpc.CallContentSubtype("pk")))
	stream := grpc.GenericClientStream[Order, Receipt]{ClientStream: raw}
	check(stream.Send(&Order{"potion", 2}))

	require.Equal(t, []int{20, 40}, []int{must(stream.Recv()).Gold, must(stream.Recv()).Gold})
	_, err := stream.Recv()
	require.ErrorIs(t, err, io.EOF)
}

var chatStream = grpc.StreamDesc{
	StreamName: "Chat", ClientStreams: true, ServerStreams: true,
	Handler: func(_ any, stream grpc.ServerStream) error {
		var all []string // kept, though gRPC frees each input
		for {
			var line string
			if err := stream.RecvMsg(&line); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			all = append(all, line)
			if err := stream.SendMsg(all); err != nil {
				return err
			}
		}
	},
}

func startGRPC(t *testing.T) string {
	t.Helper()
	listener, server := listen(), grpc.NewServer(grpc.MaxRecvMsgSize(sizeCap))
	server.RegisterService(&grpc.ServiceDesc{
		ServiceName: "Test", Streams: []grpc.StreamDesc{chatStream, streaming("Prices", prices)},
		Methods: []grpc.MethodDesc{unary("Test", "Echo", echo), unary("Test", "Nil", func(context.Context, *Order) (*Receipt, error) { return nil, nil }), //nolint:nilnil // the trap under test
			unary("Test", "Deadline", hasDeadline)},
	}, nil)
	grpc_health_v1.RegisterHealthServer(server, health.NewServer())
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func dialGRPC(t *testing.T, address string) *grpc.ClientConn {
	t.Helper()
	conn := must(grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials())))
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

var usePK = grpc.CallContentSubtype("pk")

func grpcCaller(t *testing.T, address string) caller {
	conn := dialGRPC(t, address)
	return func(in any) (out Probe, err error) {
		err = conn.Invoke(t.Context(), "/Test/Echo", in, &out, usePK)
		return out, err
	}
}

func TestGRPCStreamBesideTheHealthService(t *testing.T) {
	conn := dialGRPC(t, startGRPC(t))
	stream, err := conn.NewStream(t.Context(), &chatStream, "/Test/Chat", usePK)
	require.NoError(t, err)
	var want, got []string
	for i := range 20 {
		want = append(want, fmt.Sprintf("%0*d", 100*i, i))
		require.NoError(t, errors.Join(stream.SendMsg(want[i]), stream.RecvMsg(&got)))
		require.Equal(t, want, got)

		status, err := grpc_health_v1.NewHealthClient(conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{})
		require.NoError(t, err)
		require.Equal(t, grpc_health_v1.HealthCheckResponse_SERVING, status.GetStatus())
	}
	require.NoError(t, stream.CloseSend())
	require.ErrorIs(t, stream.RecvMsg(&got), io.EOF)
}

func TestGRPCTypedNils(t *testing.T) {
	conn := dialGRPC(t, startGRPC(t))
	require.ErrorContains(t, conn.Invoke(t.Context(), "/Test/Nil", &Order{Count: 1}, new(Receipt), usePK), "Receipt is nil")
	require.ErrorContains(t, conn.Invoke(t.Context(), "/Test/Nil", (*Order)(nil), new(Receipt), usePK), pk.ErrType.Error())
}
