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

func Example() {
	ctx := context.Background()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	defer listener.Close()

	protocol := pipe.MustProtocol([]pipe.Declaration{
		pipe.Declare[pk.Vector3]("position", 1),
		pipe.Declare[string]("chat", 2),
	})

	go func() { // the client
		socket, err := net.Dial("tcp", listener.Addr().String())
		check(err)
		conn, err := pipe.Open(ctx, pipe.Stream(socket), protocol, pipe.Config{})
		check(err)
		check(pipe.Get[pk.Vector3](conn, "position").Send(pk.Vector3{X: 1, Y: 2}))
		check(conn.Close()) // flushes
	}()

	mux := pipe.NewMux[string](protocol)
	check(pipe.Handle(mux, "position", func(player string, v pk.Vector3) error {
		fmt.Println(player, "is at", v)
		return nil
	}))
	socket, err := listener.Accept()
	check(err)
	conn, err := pipe.Open(ctx, pipe.Stream(socket), protocol, pipe.Config{})
	check(err)
	check(mux.Serve(ctx, conn, "Ada"))
	// Output: Ada is at {1 2 0}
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
