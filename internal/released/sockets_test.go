package released_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/rpc"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pkrpc"
)

var protocol = pipe.MustProtocol([]pipe.Declaration{
	pipe.Declare[Header]("header", 0),
	pipe.Declare[Unit]("unit", 1),
	pipe.Declare[string]("chat", 255).Since(2),
})

// A tap keeps what is written to a socket.
type tap struct {
	net.Conn
	written bytes.Buffer
}

func (t *tap) Write(data []byte) (int, error) {
	t.written.Write(data)
	return t.Conn.Write(data)
}

var script = []any{Header{7, true}, Unit{3, pk.Vector2{X: 1.5}, 100}, "hello"}

func sendScript(r release, conn *pipe.Conn) {
	require.NoError(r, errors.Join(
		pipe.Get[Header](conn, "header").Send(script[0].(Header)),
		pipe.Get[Unit](conn, "unit").Send(script[1].(Unit)),
		pipe.Get[string](conn, "chat").SendNow(script[2].(string))))
}

func collect[T any](mux *pipe.Mux[chan any], name string) {
	must(0, pipe.Handle(mux, name, func(to chan any, v T) error {
		to <- v
		return nil
	}))
}

// requireScript serves conn until the script has arrived.
func requireScript(r release, protocol *pipe.Protocol, conn *pipe.Conn) (ended chan error) {
	mux, got, ended := pipe.NewMux[chan any](protocol), make(chan any, len(script)), make(chan error, 1)
	collect[Header](mux, "header")
	collect[Unit](mux, "unit")
	collect[string](mux, "chat")
	go func() { ended <- mux.Serve(context.Background(), conn, got) }()
	for _, want := range script {
		require.Equal(r, want, <-got)
	}
	return ended
}

func open(transport pipe.Transport) *pipe.Conn {
	return must(pipe.Open(context.Background(), transport, protocol, pipe.Config{MaxDelay: -1}))
}

func TestStreams(t *testing.T) {
	forReleases(t, first, func(r release) {
		recorded := r.file("stream.bin", func() []byte {
			a, b := testutil.TCPPair(r)
			socket, peer := &tap{Conn: a}, make(chan *pipe.Conn)
			go func() { peer <- open(pipe.Stream(b)) }()
			conn := open(pipe.Stream(socket))
			sendScript(r, conn)
			ended := requireScript(r, protocol, <-peer)
			require.NoError(r, errors.Join(conn.Close(), <-ended))
			return socket.written.Bytes()
		})
		ours, theirs := testutil.TCPPair(r)
		must(theirs.Write(recorded))
		require.NoError(r, theirs.(*net.TCPConn).CloseWrite())
		require.NoError(r, <-requireScript(r, protocol, open(pipe.Stream(ours))))
	})
}

func TestDatagrams(t *testing.T) {
	forReleases(t, first, func(r release) {
		socket := must(net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}))
		listener := must(pipe.Listen(socket, protocol, pipe.Config{MaxDelay: -1}))
		defer listener.Close()
		client := must(net.Dial("udp", listener.Addr().String()))
		defer client.Close()

		recorded := r.file("datagram.bin", func() []byte {
			a, _ := testutil.TCPPair(r)
			socket := &tap{Conn: a}
			conn := open(pipe.Datagram(socket))
			sendScript(r, conn)
			require.NoError(r, conn.Close())
			return socket.written.Bytes()
		})
		must(client.Write(recorded))
		conn := must(listener.Accept(context.Background()))
		requireScript(r, protocol, conn)
		sendScript(r, conn)
		reply := make([]byte, 2000)
		require.Equal(r, recorded, reply[:must(client.Read(reply))])
	})
}

type Echo struct{}

func (Echo) Unit(in Unit, out *Unit) error {
	if *out = in; in.Life == 0 {
		return errors.New("dead")
	}
	return nil
}

func TestRPCFrames(t *testing.T) {
	server := rpc.NewServer()
	require.NoError(t, server.Register(Echo{}))
	forReleases(t, first, func(r release) {
		for name, unit := range map[string]Unit{"reply": {3, pk.Vector2{X: 1.5}, 100}, "error": {}} {
			a, b := testutil.TCPPair(r)
			socket := &tap{Conn: a}
			client := pkrpc.NewClient(socket, pkrpc.With(pk.Version(1)))
			call := client.Go("Echo.Unit", unit, new(Unit), nil)
			request := r.file("rpc-"+name+"-request.bin", socket.written.Bytes)
			require.Equal(r, request, socket.written.Bytes())

			c, d := testutil.TCPPair(r)
			go server.ServeCodec(pkrpc.NewServerCodec(d))
			must(c.Write(request))
			require.NoError(r, c.(*net.TCPConn).CloseWrite())
			answered := must(io.ReadAll(c))
			response := r.file("rpc-"+name+"-response.bin", func() []byte { return answered })
			require.Equal(r, response, answered)

			must(b.Write(response))
			if <-call.Done; unit.Life == 0 {
				require.EqualError(r, call.Error, "dead")
			} else {
				require.NoError(r, call.Error)
				require.Equal(r, show(reflect.ValueOf(&unit)), show(reflect.ValueOf(call.Reply)))
			}
			require.NoError(r, client.Close())
		}
	})
}
