package pipe_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
)

// A server that faces strangers says which side sends on each pipe, how long a message
// may be, and how much each peer may send.
func ExampleServer() {
	var (
		said    = pipe.Define[string]("said", 1).FromClient().MaxBytes(200)
		notices = pipe.Define[string]("notices", 2).FromServer()
		lobby   = pipe.MustProtocol(pipe.List(said, notices), pk.Strict())
	)
	server, err := pipe.NewServer(lobby, pipe.Config{
		MaxPeers:       500,
		MaxPacket:      16 << 10,
		MaxMessageRate: 200,
		MaxByteRate:    20_000,
		IdleTimeout:    15 * time.Second,
	})

	check(err)
	defer server.Close()
	address, err := server.ListenTCP("127.0.0.1:0", nil)
	check(err)

	// This client has been built without the limit, as a cheat would be.
	ctx := context.Background()
	unlimited := pipe.Define[string]("said", 1)
	cheat, err := pipe.DialTCP(ctx, address.String(), nil, pipe.MustProtocol(pipe.List(unlimited, notices)), pipe.Config{})
	check(err)
	defer cheat.Close()
	check(unlimited.SendNow(cheat, strings.Repeat("spam ", 100)))

	conn, err := server.Accept(ctx)
	check(err)
	err = pipe.NewMux[string](lobby).Serve(ctx, conn, "a stranger")
	fmt.Println(errors.Is(err, pipe.ErrTooLarge))
	// Output: true
}

// A server sends a player to another server. The reason arrives after every reliable
// message that was sent before it.
func ExampleConn_CloseWithReason() {
	ctx := context.Background()
	server, err := pipe.NewServer(Game, pipe.Config{})
	check(err)
	defer server.Close()
	address, err := server.ListenTCP("127.0.0.1:0", nil)
	check(err)
	go func() {
		conn, err := server.Accept(ctx)
		check(err)

		check(Chats.Send(conn, "the gate opens"))
		check(conn.CloseWithReason("go to north.example.com:4000"))
	}()

	conn, err := pipe.DialTCP(ctx, address.String(), nil, Game, pipe.Config{})
	check(err)
	mux := pipe.NewMux[string](Game)
	pipe.On(mux, Chats, func(_ string, text string) error {
		fmt.Println(text)
		return nil
	})
	var closed *pipe.CloseError
	if errors.As(mux.Serve(ctx, conn, "the server"), &closed) {
		fmt.Println(closed.Reason)
	}
	// Output:
	// the gate opens
	// go to north.example.com:4000
}
