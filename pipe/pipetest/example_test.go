package pipetest_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/pipetest"
)

var (
	Chat = pipe.Define[string]("chat", 1)
	Game = pipe.MustProtocol(pipe.List(Chat))
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx := context.Background()
	mobile := pipetest.Conditions{Delay: 40 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.02, Rate: 50_000}
	link := pipetest.NewLink(1, mobile)
	defer link.Close()
	client, server, err := link.Connect(ctx, Game, pipe.Config{})
	check(err)

	link.Set(pipetest.Conditions{Outage: true}) // into a tunnel
	check(Chat.SendNow(client, "still there?"))
	link.Set(mobile)

	mux := pipe.NewMux[*pipe.Conn](Game)
	pipe.On(mux, Chat, func(from *pipe.Conn, line string) error {
		fmt.Println(line)
		return from.Close()
	})
	check(mux.Serve(ctx, server, server))
	// Output: still there?
}

func ExampleLink_Relay() {
	link := pipetest.NewLink(1, pipetest.Conditions{Delay: 75 * time.Millisecond, Loss: 0.05})
	defer link.Close()

	address, err := link.Relay("127.0.0.1:8081", "127.0.0.1:8080")
	check(err)
	fmt.Printf("play at http://%s\n", address)
}

func ExampleLane() {
	lane := pipetest.NewLane[string](1, pipetest.Conditions{Delay: 30 * time.Millisecond, Rate: 10_000})
	var start time.Time
	lane.Send(start, "first", 72) // 100 bytes with its headers
	lane.Send(start, "second", 72)

	for now, ok := lane.Next(); ok; now, ok = lane.Next() {
		if value, arrived := lane.Receive(now); arrived {
			fmt.Println(value, now.Sub(start))
		}
	}
	// Output:
	// first 40ms
	// second 50ms
}
