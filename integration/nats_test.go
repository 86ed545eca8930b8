package integration_test

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"
	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pkrpc"
)

// startNATS starts a server of a cluster, joined to the given ones.
func startNATS(others ...*server.Server) *server.Server {
	opts := &server.Options{
		Host: "127.0.0.1", Port: -1, NoSigs: true,
		Cluster: server.ClusterOpts{Name: "game", Host: "127.0.0.1", Port: -1, NoAdvertise: true},
	}
	for _, other := range others {
		opts.Routes = append(opts.Routes, &url.URL{Scheme: "nats", Host: other.ClusterAddr().String()})
	}
	s := must(server.NewServer(opts))
	if s.Start(); !s.ReadyForConnections(patience) {
		panic("NATS did not start")
	}
	return s
}

// reach waits until s knows that there is a subscriber somewhere.
func reach(s *server.Server, subject string) {
	for deadline := time.Now().Add(patience); !s.GlobalAccount().SubscriptionInterest(subject); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			panic("nobody subscribes to " + subject)
		}
	}
}

// endpoint adapts a function to NATS. It always replies, or its caller would time out.
func endpoint[In, Out any](codec pkrpc.Codec, f func(context.Context, *In) (*Out, error)) micro.HandlerFunc {
	handle := func(data []byte) ([]byte, error) {
		in := new(In)
		if err := codec.Unmarshal(data, in); err != nil {
			return nil, err
		}
		out, err := f(context.Background(), in)
		if err != nil {
			return nil, err
		}
		return codec.Marshal(out)
	}
	return func(r micro.Request) {
		reply, err := handle(r.Data())
		if err == nil {
			err = r.Respond(reply)
		}
		if err != nil {
			_ = r.Error("500", err.Error(), nil)
		}
	}
}

// request calls an endpoint, whose errors come as replies with a header.
func request(nc *nats.Conn, codec pkrpc.Codec, subject string, in, out any) error {
	body, err := codec.Marshal(in)
	if err != nil {
		return err
	}
	reply, err := nc.Request(subject, body, 5*time.Second)
	if err != nil {
		return err
	}
	if text := reply.Header.Get(micro.ErrorHeader); text != "" {
		return errors.New(text)
	}
	return codec.Unmarshal(reply.Data, out)
}

func Example_natsRequest() {
	s := startNATS()
	defer s.Shutdown()
	nc := must(nats.Connect(s.ClientURL()))
	defer nc.Close()

	shop := must(micro.AddService(nc, micro.Config{Name: "shop", Version: "1.0.0"}))
	check(shop.AddEndpoint("buy", endpoint(pkrpc.Codec{}, buy)))

	var receipt Receipt
	check(request(nc, pkrpc.Codec{}, "buy", &Order{"potion", 3}, &receipt))

	fmt.Println(receipt.Gold, request(nc, pkrpc.Codec{}, "buy", &Order{"sword", 1}, &receipt))
	// Output: 60 out of stock
}

func natsService(t *testing.T) string {
	t.Helper()
	s := startNATS()
	nc := must(nats.Connect(s.ClientURL()))
	t.Cleanup(s.Shutdown)
	t.Cleanup(nc.Close)
	service := must(micro.AddService(nc, micro.Config{Name: "test", Version: "1.0.0"}))
	check(errors.Join(service.AddEndpoint("echo", endpoint(pkrpc.NewCodec(pkrpc.With(registry)), echo)), nc.Flush()))
	return s.Addr().String()
}

func natsCaller(t *testing.T, address string) caller {
	nc, codec := must(nats.Connect(address, nats.NoReconnect())), pkrpc.NewCodec(pkrpc.With(registry))
	t.Cleanup(nc.Close)
	return func(in any) (out Probe, err error) {
		err = request(nc, codec, "echo", in, &out)
		return out, err
	}
}

type Moved struct {
	Player uint16
	At     pk.Vector2
}

var zones = pipe.MustProtocol([]pipe.Declaration{pipe.Declare[Moved]("moved", 1)})

func Example_natsPackets() {
	east := startNATS()
	west := startNATS(east)
	defer east.Shutdown()
	defer west.Shutdown()
	publisher, subscriber := must(nats.Connect(east.ClientURL())), must(nats.Connect(west.ClientURL()))
	defer publisher.Close()
	defer subscriber.Close()
	seen := make(chan string)

	// On each game server that borders zone 7:
	mux := pipe.NewMux[string](zones)
	check(pipe.Handle(mux, "moved", func(subject string, m Moved) error {
		seen <- fmt.Sprint(subject, m)
		return nil
	}))
	must(subscriber.Subscribe("v1.zone.7", func(m *nats.Msg) { check(mux.Dispatch(m.Subject, m.Data)) }))

	reach(east, "v1.zone.7")

	// On the game server that runs zone 7:
	buffer := pipe.NewBuffer(16<<10, func(packet []byte) error { return publisher.Publish("v1.zone.7", packet) })
	check(buffer.Add(must(pipe.Append(nil, zones, "moved", Moved{42, pk.Vector2{X: 1}}))))
	check(buffer.Flush()) // at the end of each tick

	fmt.Println(<-seen)
	// Output: v1.zone.7{42 {1 0}}
}

func TestPacketsFromOneGameServerToSeveralAcrossACluster(t *testing.T) {
	const messages = 1000
	east := startNATS()
	west := startNATS(east)
	defer east.Shutdown()
	defer west.Shutdown()

	mux := pipe.NewMux[chan Moved](zones)
	require.NoError(t, pipe.Handle(mux, "moved", func(to chan Moved, m Moved) error {
		to <- m
		return nil
	}))
	var inboxes []chan Moved
	for _, s := range []*server.Server{west, west, east} {
		nc, inbox := must(nats.Connect(s.ClientURL())), make(chan Moved, messages)
		defer nc.Close()
		must(nc.Subscribe("zone", func(m *nats.Msg) { check(mux.Dispatch(inbox, m.Data)) }))
		require.NoError(t, nc.Flush())
		reach(east, "zone")
		inboxes = append(inboxes, inbox)
	}

	publisher := must(nats.Connect(east.ClientURL()))
	defer publisher.Close()
	buffer := pipe.NewBuffer(pipe.DefaultSize, func(packet []byte) error { return publisher.Publish("zone", packet) })
	for i := range uint16(messages) {
		require.NoError(t, buffer.Add(must(pipe.Append(nil, zones, "moved", Moved{Player: i}))))
	}
	require.NoError(t, buffer.Flush())
	for _, inbox := range inboxes {
		for i := range uint16(messages) {
			require.Equal(t, Moved{Player: i}, receive(t, inbox))
		}
	}
	require.EqualValues(t, 22, publisher.Stats().OutMsgs, "47 messages of 11 bytes fit in a packet")
}
