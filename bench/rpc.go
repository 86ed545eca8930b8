package main

import (
	"context"
	"io"
	"net"
	"net/rpc"
	"net/rpc/jsonrpc"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding"

	"github.com/pkwire/pk/bench/pb"
	"github.com/pkwire/pk/pkrpc"
)

func init() { encoding.RegisterCodec(pkrpc.Codec{}) }

// A service echoes Snapshots on loopback.
type service struct {
	name  string
	call  func(i int) // sends one of the pool, and checks the reply
	bytes *atomic.Int64
	stop  func()
}

// A meter counts a socket's bytes in both directions.
type meter struct {
	net.Conn
	bytes *atomic.Int64
}

func (m meter) Read(p []byte) (int, error) {
	n, err := m.Conn.Read(p)
	m.bytes.Add(int64(n))
	return n, err
}

func (m meter) Write(p []byte) (int, error) {
	m.bytes.Add(int64(len(p)))
	return m.Conn.Write(p)
}

// Mirror is the net/rpc service.
type Mirror struct{}

// Echo returns what it is given.
func (Mirror) Echo(in, out *Snapshot) error {
	*out = *in
	return nil
}

func verify(ok bool) {
	if !ok {
		check(errBad)
	}
}

func netRPC(name string, values []Snapshot, serve func(*rpc.Server, io.ReadWriteCloser), dial func(io.ReadWriteCloser) *rpc.Client) service {
	listener, server, bytes := must(net.Listen("tcp", "127.0.0.1:0")), rpc.NewServer(), new(atomic.Int64)
	defer listener.Close()
	check(server.Register(Mirror{}))
	client := dial(meter{must(net.Dial("tcp", listener.Addr().String())), bytes})
	go serve(server, must(listener.Accept()))
	return service{name, func(i int) {
		var reply Snapshot
		check(client.Call("Mirror.Echo", &values[i], &reply))
		verify(reply.Tick == values[i].Tick && len(reply.Entities) == len(values[i].Entities))
	}, bytes, func() { check(client.Close()) }}
}

func gRPC[T any](name, subtype string, values []T, same func(a, b *T) bool) service {
	listener, server, bytes := must(net.Listen("tcp", "127.0.0.1:0")), grpc.NewServer(), new(atomic.Int64)
	server.RegisterService(&grpc.ServiceDesc{ServiceName: "Mirror", Methods: []grpc.MethodDesc{{
		MethodName: "Echo",
		Handler: func(_ any, _ context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
			in := new(T)
			return in, decode(in)
		},
	}}}, nil)
	go func() { check(server.Serve(listener)) }()
	conn := must(grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) {
			socket, err := net.Dial("tcp", listener.Addr().String())
			return meter{socket, bytes}, err
		})))
	return service{name, func(i int) {
		reply := new(T)
		check(conn.Invoke(context.Background(), "/Mirror/Echo", &values[i], reply, grpc.CallContentSubtype(subtype)))
		verify(same(reply, &values[i]))
	}, bytes, func() {
		check(conn.Close())
		server.Stop()
	}}
}

func services(values []Snapshot) []service {
	return []service{
		netRPC("net/rpc, pk", values,
			func(s *rpc.Server, conn io.ReadWriteCloser) { s.ServeCodec(pkrpc.NewServerCodec(conn)) },
			func(conn io.ReadWriteCloser) *rpc.Client { return pkrpc.NewClient(conn) }),
		netRPC("net/rpc, gob", values, (*rpc.Server).ServeConn, rpc.NewClient),
		netRPC("net/rpc, JSON", values,
			func(s *rpc.Server, conn io.ReadWriteCloser) { s.ServeCodec(jsonrpc.NewServerCodec(conn)) }, jsonrpc.NewClient),
		gRPC("gRPC, pk", "pk", values, func(a, b *Snapshot) bool { return a.Tick == b.Tick && len(a.Entities) == len(b.Entities) }),
		gRPC("gRPC, protobuf", "proto", convert[pb.Snapshot](values), func(a, b *pb.Snapshot) bool {
			return a.GetTick() == b.GetTick() && len(a.GetEntities()) == len(b.GetEntities())
		}),
	}
}

func (b *bench) rpc() {
	values := pool(largePool, newSnapshot)
	all := services(values)
	works, bytes := make([]work, len(all)), make([]float64, len(all))
	for i, s := range all {
		defer s.stop()
		works[i] = cycle(len(values), func(from, to int) {
			for j := from; j < to; j++ {
				s.call(j)
			}
		})
		works[i](1) // gob sends its types once, and gRPC its settings
		s.bytes.Store(0)
		works[i](len(values))
		bytes[i] = float64(s.bytes.Load()) / float64(len(values))
	}
	t := table{{"Layer and codec", "Calls a second", "Bytes a call", "Allocations"}}
	for i, c := range race(b.rounds, works...) {
		t.add("%s|%.0f|%.0f|%.0f", all[i].name, 1e9/c.ns, bytes[i], c.allocs)
	}
	t.print(b.out, "A Snapshot there and back, one caller")
}
