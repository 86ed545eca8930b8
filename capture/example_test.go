package capture_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pkwire/pk/capture"
	"github.com/pkwire/pk/pipe"
)

var (
	Chats = pipe.Define[string]("chat", 1)
	Game  = pipe.MustProtocol(pipe.List(Chats))
)

// record writes a capture of a server, to which one client says hello.
func record(path string) {
	recorder, err := capture.Create(path, 100<<20) // 100 MiB at most
	check(err)
	server, err := pipe.NewServer(Game, pipe.Config{Tap: recorder})
	check(err)

	ctx := context.Background()
	address := must(server.ListenTCP("127.0.0.1:0", nil))
	client := must(pipe.DialTCP(ctx, address.String(), nil, Game, pipe.Config{}))
	check(Chats.Send(client, "hello"))
	check(client.Close())
	check(pipe.NewMux[string](Game).Serve(ctx, must(server.Accept(ctx)), "Ada"))

	check(server.Close())
	check(recorder.Close()) // says whether anything was left out
}

func Example() {
	folder := must(os.MkdirTemp("", "capture"))
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "game.pkcap")
	record(path)

	file, err := capture.Open(path)
	check(err)
	defer file.Close()
	for record, err := range capture.Read(file, Game) {
		check(err)
		fmt.Printf("%d %v %q\n", record.Conn.ID, record.Kind, record.Packet)
	}
	// Output:
	// 1 began ""
	// 1 received "\x01\x05hello"
	// 1 ended ""
}

func ExampleReplay() {
	folder := must(os.MkdirTemp("", "capture"))
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "game.pkcap")
	record(path)
	file := must(capture.Open(path))
	defer file.Close()

	mux := pipe.NewMux[string](Game)
	pipe.On(mux, Chats, func(player string, text string) error {
		fmt.Println(player, "says", text)
		return nil
	})

	join := func(_ *pipe.Conn, began capture.Record) (string, error) {
		return fmt.Sprint("player ", began.Conn.ID), nil
	}
	for _, err := range capture.Replay(file, Game, mux, join) {
		check(err) // To play at the original speed, sleep here by the record's Time.
	}
	// Output: player 1 says hello
}
