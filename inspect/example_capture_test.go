package inspect_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pkwire/pk/capture"
	"github.com/pkwire/pk/inspect"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/pipetest"
)

// capturedChat returns a capture in which a client says hello, and takes two steps.
func capturedChat(of *pipe.Protocol) io.Reader {
	var file bytes.Buffer
	recorder := must(capture.NewWriter(&file, 1<<20))
	link := pipetest.NewLink(1, pipetest.Conditions{})
	defer link.Close()
	client, _, err := link.Connect(context.Background(), of, pipe.Config{})
	check(err)
	client.SetTap(recorder)
	check(errors.Join(Chats.Send(client, "hello"), Moves.Send(client, Move{X: 7}), Moves.SendNow(client, Move{X: 8, Runs: true})))
	check(recorder.Close())
	return &file
}

type Move struct {
	X    uint16 `pk:"bits=12"`
	Runs bool
}

var (
	Chats = pipe.Define[string]("chat", 1)
	Moves = pipe.Define[Move]("move", 2)
	Game  = pipe.MustProtocol(pipe.List(Chats, Moves))
)

func ExampleListCapture() {
	file := capturedChat(Game) // or from capture.Open
	for entry, err := range inspect.ListCapture(file, Game) {
		check(err)
		if entry.Pipe != "" {
			_, withoutTime, _ := strings.Cut(entry.String(), " ")
			fmt.Println(withoutTime)
		}
	}
	// Output:
	// #1 sent chat 7B "hello"
	// #1 sent move 3B Runs=false X=7
	// #1 sent move 3B Runs=true X=8
}

func ExampleProfileCapture() {
	file := capturedChat(Game) // or from capture.Open
	profile, err := inspect.ProfileCapture(file, Game)
	check(err)
	for _, field := range profile.Fields[:2] {
		fmt.Println(field.Path, field.Bits)
	}
	// Output:
	// chat 48
	// move.X 24
}

// The error of a malformed packet has the packet's bytes.
func ExampleDumpPipe_refused() {
	err := pipe.NewMux[string](Game).Dispatch("Ada", []byte{1, 2, 'h', 'i', 9})

	var refusal *pipe.PacketError
	if errors.As(err, &refusal) {
		fmt.Print(inspect.DumpPipe(refusal.Packet, Game, refusal.Version))
	}
	// Output:
	// Byte  Data   Field  Value
	// 0     01     chat   code 1
	// 1     02     chat   length 2
	// 2     68 69  chat   "hi"
	// 4     09            not decoded
	// Stopped: pk: at byte 4: invalid input: no pipe has code 9 in version 1
}
