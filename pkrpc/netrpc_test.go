package pkrpc_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/rpc"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pkrpc"
)

type Score struct {
	Points int `pk:"min=0,max=100"`
}

type Game struct{}

func (Game) Double(in Score, out *Score) error {
	out.Points = 2 * in.Points
	return nil
}

func (Game) Train(in *Player, out *Player) error {
	*out = Player{in.Level + 1, in.Speed + 1}
	return nil
}

func (Game) Count(words []string, counts *map[string]int) error {
	for _, word := range words {
		(*counts)[word]++
	}
	return nil
}

func (Game) Repeat(n int, out *string) error {
	*out = strings.Repeat("a", n)
	return nil
}

func (Game) Fail(n int, _ *struct{}) error { return errors.New(strings.Repeat("no", n)) }

// serve returns a socket whose other end is served.
func serve(t *testing.T, opts ...pkrpc.Option) net.Conn {
	t.Helper()
	server := rpc.NewServer()
	require.NoError(t, server.Register(Game{}))
	near, far := testutil.TCPPair(t)
	go server.ServeCodec(pkrpc.NewServerCodec(far, opts...))
	return near
}

func requireAlive(t *testing.T, client *rpc.Client) {
	t.Helper()
	var score Score
	require.NoError(t, client.Call("Game.Double", Score{21}, &score))
	require.Equal(t, Score{42}, score)
}

func TestFrameBytes(t *testing.T) {
	socket := serve(t)
	_, err := socket.Write(unhex("13  09 02 0a 47616d652e547261696e" + checked + "07")) // call 9, version 1, Game.Train
	require.NoError(t, err)
	require.NoError(t, socket.(*net.TCPConn).CloseWrite())
	reply, err := io.ReadAll(socket)
	require.NoError(t, err)
	require.Equal(t, unhex("08  09 00"+checked+"08"), reply)
}

func TestKindsOfArguments(t *testing.T) {
	for _, opts := range [][]pkrpc.Option{nil, {pkrpc.NoCheck()}} {
		client := pkrpc.NewClient(serve(t, opts...), opts...)
		var counts map[string]int
		require.NoError(t, client.Call("Game.Count", []string{"a", "b", "a"}, &counts))
		require.Equal(t, map[string]int{"a": 2, "b": 1}, counts)
		var player Player
		require.NoError(t, client.Call("Game.Train", Player{1, 2}, &player))
		require.Equal(t, Player{2, 3}, player)
		require.NoError(t, client.Call("Game.Double", &Score{1}, nil))
		var long string
		require.NoError(t, client.Call("Game.Repeat", 1<<20, &long))
		require.Len(t, long, 1<<20)
		require.NoError(t, client.Close())
	}
}

func TestEachFailureReachesItsCallerAlone(t *testing.T) {
	client := pkrpc.NewClient(serve(t, pkrpc.MaxFrame(2000)), pkrpc.MaxFrame(5000))
	for _, c := range []struct {
		method string
		args   any
		want   string
	}{
		{"Game.Fail", 1, "no"},
		{"Game.Fail", 9000, "nono… (cut to fit MaxFrame)"},
		{"Game.Jump", 1, "can't find method Game.Jump"},
		{"Game.Double", Score{101}, "pk: Score.Points at byte 0: value out of range"},
		{"Game.Double", nil, "the value is nil"},
		{"Game.Double", (*Score)(nil), "is nil"},
		{"Game.Double", Score{51}, "the server cannot send its reply: pk: Score.Points"},
		{"Game.Double", OldPlayer{1}, "the two sides have different types"},
		{"Game.Count", make([]string, 3000), "longer than the 2000 that MaxFrame allows"},
		{"Game.Count", make([]string, 6000), "longer than the 5000 that MaxFrame allows"},
		{"Game.Repeat", 3000, "cannot send its reply: pkrpc: limit exceeded"},
	} {
		require.ErrorContains(t, client.Call(c.method, c.args, nil), c.want)
		requireAlive(t, client)
	}
}

func TestReplyPastTheClientsCap(t *testing.T) {
	client := pkrpc.NewClient(serve(t, pkrpc.MaxFrame(8<<20)))
	require.ErrorContains(t, client.Call("Game.Repeat", 4<<20, new(string)), "longer than the 4194304")
	requireAlive(t, client)
}

func TestReplyThatCannotBeDecoded(t *testing.T) {
	client := pkrpc.NewClient(serve(t))
	require.ErrorContains(t, client.Call("Game.Double", Score{1}, new(Player)), "the two sides have different types")
}

func TestOldClientIsAnsweredInItsVersion(t *testing.T) {
	client := pkrpc.NewClient(serve(t), pkrpc.With(pk.Version(1)))
	var player OldPlayer
	require.NoError(t, client.Call("Game.Train", OldPlayer{1}, &player))
	require.Equal(t, OldPlayer{2}, player)
}

func TestConcurrentCallers(t *testing.T) {
	client := pkrpc.NewClient(serve(t))
	var wg sync.WaitGroup
	for caller := range 64 {
		wg.Add(1)
		go func() {
			defer wg.Done()
			for range 20 {
				var score Score
				if err := client.Call("Game.Double", Score{caller}, &score); caller > 50 {
					assert.ErrorContains(t, err, fmt.Sprint(2*caller))
				} else if assert.NoError(t, err) {
					assert.Equal(t, 2*caller, score.Points)
				}
			}
		}()
	}
	wg.Wait()
}

func TestEndsOfInputAreTheBareErrors(t *testing.T) {
	for input, want := range map[string]error{
		"": io.EOF, "80": io.ErrUnexpectedEOF, "05 0000": io.ErrUnexpectedEOF,
		"80808002 00": io.ErrUnexpectedEOF, "8080808004 00000000000000000000 00": io.ErrUnexpectedEOF, // 4 MiB, and 1 GiB
	} {
		near, far := testutil.TCPPair(t)
		_, err := near.Write(unhex(input))
		require.NoError(t, errors.Join(err, near.Close()))
		codec := pkrpc.NewServerCodec(far)
		require.Less(t, testutil.Allocated(func() { err = codec.ReadRequestHeader(new(rpc.Request)) }), uint64(256<<10))
		require.Same(t, want, err, input)
		require.NoError(t, errors.Join(codec.Close(), codec.Close()))
	}
}

func TestNonsenseEndsTheConnection(t *testing.T) {
	for _, input := range []string{"ffffffff0f", "01 80", "00"} {
		socket := serve(t)
		_, err := socket.Write(unhex(input))
		require.NoError(t, err)
		_, err = socket.Read(make([]byte, 1))
		require.ErrorIs(t, err, io.EOF)
	}
}

func TestConnectionCutInMidReply(t *testing.T) {
	near, far := testutil.TCPPair(t)
	call := pkrpc.NewClient(near).Go("Game.Double", Score{}, new(Score), nil)
	_, err := far.Write(unhex("08 00 00 01"))
	require.NoError(t, errors.Join(err, far.(*net.TCPConn).CloseWrite()))
	require.ErrorIs(t, (<-call.Done).Error, io.ErrUnexpectedEOF)
}

func Example() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	defer listener.Close()

	_ = rpc.Register(Game{})
	go func() {
		if conn, err := listener.Accept(); err == nil {
			pkrpc.ServeConn(conn)
		}
	}()

	client, err := pkrpc.Dial("tcp", listener.Addr().String())
	if err != nil {
		panic(err)
	}
	defer client.Close()
	var score Score
	err = client.Call("Game.Double", Score{21}, &score)
	fmt.Println(score, err)
	// Output: {42} <nil>
}
