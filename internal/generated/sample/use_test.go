//go:build !nopkgen

package sample

import (
	"bytes"
	"context"
	"net"
	"net/rpc"
	"reflect"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/generated"
	"github.com/pkwire/pk/internal/protocol"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pkrpc"
	"github.com/pkwire/pk/pkrt"
	"github.com/pkwire/pk/replica"
	"github.com/pkwire/pk/savefile"
)

// These count the calls of Move's code that did not decline.
var puts, gets atomic.Int64

// A variable is set before any init function runs, so this code is found ahead of the file's own.
var _ = []bool{
	registerCounted(reflect.TypeFor[Move](), pkPutMoveV2, pkGetMoveV2),
	registerCounted(protocol.TableOf(Game).WithCode(3).Type, pkPutCallRequestMoveV2, pkGetCallRequestMoveV2),
}

// This is compiled before the file's init function, as a program's codecs are.
var moveCodec = pk.MustCompile[Move]()

func registerCounted[T any](t reflect.Type, filePut pkrt.Put[T], fileGet pkrt.Get[T]) bool {
	b, err := bindtest.Bind(t)
	if err != nil {
		panic(err)
	}
	put := func(w *pkrt.Writer, b []byte, at pkrt.Out, v *T, depth int) pkrt.Out {
		at = filePut(w, b, at, v, depth)
		puts.Add(int64(pkrt.Bit(at.Pos >= 0)))
		return at
	}
	get := func(r *pkrt.Reader, b []byte, at pkrt.In, v *T, depth int) pkrt.In {
		at = fileGet(r, b, at, v, depth)
		gets.Add(int64(pkrt.Bit(at.Pos >= 0)))
		return at
	}
	pkrt.Register(generated.Signature(b.Root.Only()), pkrt.Message(put, get))
	return true
}

// Mirror is a service of net/rpc.
type Mirror struct{}

func (Mirror) Echo(request, reply *Move) error {
	*reply = *request
	return nil
}

// connect returns both ends of a connection, with the server's served by mux.
func connect(t *testing.T, mux *pipe.Mux[int]) *pipe.Conn {
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(cancel)
	near, far := net.Pipe()
	go func() {
		if server, err := pipe.Open(ctx, pipe.Stream(far), Game, pipe.Config{AsServer: true}); err == nil {
			_ = mux.Serve(ctx, server, 0)
		}
	}()
	client, err := pipe.Open(ctx, pipe.Stream(near), Game, pipe.Config{})
	require.NoError(t, err)
	go func() { _ = pipe.NewMux[int](Game).Serve(ctx, client, 0) }()
	return client
}

// trips has each way to send a Move and receive it.
var trips = map[string]func(t *testing.T, sent Move) (got Move){
	"Marshal": func(t *testing.T, sent Move) (got Move) {
		require.NoError(t, pk.Unmarshal(bindtest.Marshal(t, sent), &got))
		return got
	},
	"codec": func(t *testing.T, sent Move) (got Move) {
		message, err := moveCodec.Append(nil, &sent)
		require.NoError(t, err)
		require.NoError(t, moveCodec.Unmarshal(message, &got))
		return got
	},
	"stream": func(t *testing.T, sent Move) (got Move) {
		var stream bytes.Buffer
		require.NoError(t, pk.NewEncoder(&stream).Encode(&sent))
		require.NoError(t, pk.NewDecoder(&stream).Decode(&got))
		return got
	},
	"save": func(t *testing.T, sent Move) (got Move) {
		var file bytes.Buffer
		require.NoError(t, savefile.Write(&file, &sent))
		_, err := savefile.Read(&file, &got)
		require.NoError(t, err)
		return got
	},
	"pipe": func(t *testing.T, sent Move) Move {
		mux, arrived := pipe.NewMux[int](Game), make(chan Move, 1)
		pipe.On(mux, Moves, func(_ int, m Move) error {
			arrived <- m
			return nil
		})
		require.NoError(t, Moves.SendNow(connect(t, mux), sent))
		return <-arrived
	},
	"call": func(t *testing.T, sent Move) Move {
		mux := pipe.NewMux[int](Game)
		pipe.OnCall(mux, Echo, func(_ context.Context, _ int, m Move) (Move, error) { return m, nil })
		got, err := Echo.Call(context.Background(), connect(t, mux), sent)
		require.NoError(t, err)
		return got
	},
	"net/rpc": func(t *testing.T, sent Move) (got Move) {
		server := rpc.NewServer()
		require.NoError(t, server.Register(Mirror{}))
		near, far := net.Pipe()
		go server.ServeCodec(pkrpc.NewServerCodec(far))
		client := pkrpc.NewClient(near)
		defer client.Close()
		require.NoError(t, client.Call("Mirror.Echo", &sent, &got))
		return got
	},
	"the codec of gRPC": func(t *testing.T, sent Move) (got Move) {
		message, err := pkrpc.NewCodec().Marshal(&sent)
		require.NoError(t, err)
		require.NoError(t, pkrpc.NewCodec().Unmarshal(message, &got))
		return got
	},
	"world": func(t *testing.T, sent Move) Move {
		world, err := replica.NewWorld[uint16, Move]()
		require.NoError(t, err)
		sender, err := world.NewSender()
		require.NoError(t, err)
		receiver, err := replica.NewReceiver[uint16, Move](1)
		require.NoError(t, err)
		require.NoError(t, world.Commit([]Move{sent}))
		packet, err := sender.Next([]replica.Interest[uint16]{{Key: sent.ID, Priority: 1}}, 500)
		require.NoError(t, err)
		_, err = receiver.Receive(packet)
		require.NoError(t, err)
		return *receiver.Get(sent.ID)
	},
}

func TestEveryLayerUsesGeneratedCode(t *testing.T) {
	sent := Move{ID: 7, Name: "Ada", Health: 90, Shield: 3}
	for name, trip := range trips {
		t.Run(name, func(t *testing.T) {
			puts.Store(0)
			gets.Store(0)
			require.Equal(t, sent, trip(t, sent))
			require.NotZero(t, puts.Load(), "puts")
			require.NotZero(t, gets.Load(), "gets")
		})
	}
}
