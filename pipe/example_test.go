package pipe_test

import (
	"context"
	"fmt"
	"net"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

var (
	Chats = pipe.Define[string]("chat", 1)
	Moves = pipe.Define[Move]("move", 2).Unreliable()
	Game  = pipe.MustProtocol(pipe.List(Chats, Moves), pk.Strict())
)

func Example() {
	ctx := context.Background()

	server, err := pipe.NewServer(Game, pipe.Config{})
	check(err)
	address, err := server.ListenTCP("127.0.0.1:0", nil) // or with a *tls.Config
	check(err)

	defer server.Close()
	go func() {
		conn, err := pipe.DialTCP(ctx, address.String(), nil, Game, pipe.Config{})
		check(err)
		check(Chats.Send(conn, "hello"))
		check(conn.Close()) // flushes
	}()

	mux := pipe.NewMux[string](Game)
	pipe.On(mux, Chats, func(player string, text string) error {
		fmt.Println(player, "says", text)
		return nil
	})

	conn, err := server.Accept(ctx)
	check(err)
	check(mux.Serve(ctx, conn, "Ada")) // in a goroutine for each connection
	// Output: Ada says hello
}

func ExampleListen() {
	ctx := context.Background()
	protocol := pipe.MustProtocol([]pipe.Declaration{pipe.Declare[string]("chat", 2)})
	mux := pipe.NewMux[*pipe.Conn](protocol)
	check(pipe.Handle(mux, "chat", func(from *pipe.Conn, text string) error {
		fmt.Println(text)
		return from.Close()
	}))

	socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(err)
	listener, err := pipe.Listen(socket, protocol, pipe.Config{})
	check(err)
	defer listener.Close()

	dialled, err := net.Dial("udp", listener.Addr().String())
	check(err)
	client, err := pipe.Open(ctx, pipe.Datagram(dialled), protocol, pipe.Config{})
	check(err)
	defer client.Close()
	check(pipe.Get[string](client, "chat").SendNow("hello"))

	conn, err := listener.Accept(ctx)
	check(err)
	check(mux.Serve(ctx, conn, conn))
	// Output: hello
}

func ExampleBuffer() {
	protocol := pipe.MustProtocol([]pipe.Declaration{pipe.Declare[uint8]("move", 1)})
	buffer := pipe.NewBuffer(4, func(packet []byte) error {
		fmt.Printf("% x\n", packet) // or write it to a socket, and Dispatch it there
		return nil
	})
	for direction := range uint8(3) {
		message, err := pipe.Append(nil, protocol, "move", direction)
		check(err)
		check(buffer.Add(message))
	}
	check(buffer.Flush())
	// Output:
	// 01 00 01 01
	// 01 02
}
