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
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pkrpc"
	"github.com/pkwire/pk/pkrt"
	"github.com/pkwire/pk/replica"
	"github.com/pkwire/pk/savefile"
)

// These count the calls of puts and gets that did not decline.
var puts, gets atomic.Int64

// A variable is set before any init function runs, so this code is found ahead of the file's own.
var _ = []bool{
	register(reflect.TypeFor[Move](), pkrt.Message(counted(pkPutMoveV2, pkGetMoveV2))),
	register(protocol.TableOf(Game).WithCode(3).Type, pkrt.Message(counted(pkPutCallRequestMoveV2, pkGetCallRequestMoveV2))),
	register(reflect.TypeFor[Login](), pkrt.Message(counted(pkPutLogin, pkGetLogin))),
	register(reflect.TypeFor[Trade](), countedTradePieces()...),
}

// This is compiled before the file's init function, as a program's codecs are.
var moveCodec = pk.MustCompile[Move]()

func register(t reflect.Type, pieces ...pkrt.Piece) bool {
	b, err := bindtest.Bind(t, pk.WithRegistry(Registry))
	if err != nil {
		panic(err)
	}
	pkrt.Register(generated.Signature(b.Root.Only()), pieces...)
	return true
}

func counted[T any](filePut pkrt.Put[T], fileGet pkrt.Get[T]) (pkrt.Put[T], pkrt.Get[T]) {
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
	return put, get
}

// countedTradePieces returns the file's pieces for a Trade, with the first one counted.
func countedTradePieces() []pkrt.Piece {
	put, get := counted(pkPutTradeRun0, pkGetTradeRun0)
	return []pkrt.Piece{
		pkrt.Run(0, 0, 2, put, get, pkHeaderTradeRun0),
		pkrt.Run(0, 4, 1, pkPutTradeRun4, pkGetTradeRun4, pkHeaderTradeRun4),
		pkrt.Record(4, 0, pkPutUint8Record, pkGetUint8Record),
		pkrt.Record(9, 0, pkPutPairUint8Uint8Value, pkGetPairUint8Uint8Value),
	}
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
	"stream": throughStream[Move],
	"part":   asPart[Move],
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
	"world": func(t *testing.T, sent Move) Move { return throughWorld(t, sent.ID, sent) },
}

func throughStream[T any](t *testing.T, sent T) (got T) {
	var stream bytes.Buffer
	require.NoError(t, pk.NewEncoder(&stream, pk.WithRegistry(Registry)).Encode(&sent))
	require.NoError(t, pk.NewDecoder(&stream, pk.WithRegistry(Registry)).Decode(&got))
	return got
}

// asPart sends a value as a translator would, with bits after it that share its last flag byte.
func asPart[T any](t *testing.T, sent T) T {
	w := pk.NewWriter(nil, pk.WithRegistry(Registry))
	pk.Write(w, uint8(9))
	pk.Write(w, sent)
	w.WriteBits(0b101, 3)
	require.NoError(t, w.Err())

	r := pk.NewReader(w.Bytes(), pk.WithRegistry(Registry))
	require.EqualValues(t, 9, pk.Read[uint8](r))
	got := pk.Read[T](r)
	require.EqualValues(t, 0b101, r.ReadBits(3))
	require.NoError(t, r.Finish())
	return got
}

func throughWorld[K comparable, T any](t *testing.T, key K, sent T) T {
	world, err := replica.NewWorld[K, T]()
	require.NoError(t, err)
	sender, err := world.NewSender()
	require.NoError(t, err)
	receiver, err := replica.NewReceiver[K, T](1)
	require.NoError(t, err)
	require.NoError(t, world.Commit([]T{sent}))
	packet, err := sender.Next([]replica.Interest[K]{{Key: key, Priority: 1}}, 500)
	require.NoError(t, err)

	// The world decodes each entity too, which must not pass for the receiver's work.
	gets.Store(0)
	_, err = receiver.Receive(packet)
	require.NoError(t, err)
	return *receiver.Get(key)
}

func requireGenerated[T any](t *testing.T, sent T, trip func(*testing.T, T) T) {
	t.Helper()
	puts.Store(0)
	gets.Store(0)
	require.Equal(t, sent, trip(t, sent))
	require.NotZero(t, puts.Load(), "puts")
	require.NotZero(t, gets.Load(), "gets")
}

func TestEveryLayerUsesGeneratedCode(t *testing.T) {
	for name, trip := range trips {
		t.Run(name, func(t *testing.T) { requireGenerated(t, Move{ID: 7, Name: "Ada", Health: 90, Shield: 3}, trip) })
	}
}

var login = Login{Badge{"gold"}, "north", 12, []Badge{{"tin"}, {"lead"}}}

func TestMarshaledAndTranslatedFieldsKeepNoLayerFromGeneratedCode(t *testing.T) {
	requireGenerated(t, login, throughStream)
	requireGenerated(t, login, asPart)
	requireGenerated(t, login, func(t *testing.T, sent Login) Login { return throughWorld(t, sent.Level, sent) })

	trade := Trade{IsGift: true, Buyer: "Ada", Price: Coins{3}}
	requireGenerated(t, trade, throughStream)
	requireGenerated(t, trade, asPart)
}

func TestAStreamThatIsCutAnywhereCallsEachMethodOnce(t *testing.T) {
	message := bindtest.Marshal(t, login)
	for cut := range message {
		BadgeCalls = 0
		var got Login
		require.NoError(t, pk.NewDecoder(testutil.CutAt(message, cut)).Decode(&got))
		require.Equal(t, login, got, "cut at %d", cut)
		require.Equal(t, 3, BadgeCalls, "cut at %d", cut)
	}
}

func TestAStreamThatIsCutAnywhereLeavesSkippedFields(t *testing.T) {
	message, err := Registry.Marshal(Match{Route: []stop{{Place: 1}, {Place: 2}}, Cells: []byte{0}})
	require.NoError(t, err)
	for cut := range message {
		got := Match{Route: []stop{{Visits: 7}, {Visits: 8}}}
		require.NoError(t, pk.NewDecoder(testutil.CutAt(message, cut), pk.WithRegistry(Registry)).Decode(&got))
		require.Equal(t, []stop{{1, 7}, {2, 8}}, got.Route, "cut at %d", cut)
	}
}
