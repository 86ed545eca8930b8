package pkgen_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pkgen"
)

// Write makes the clients, and Check notices when the protocol has moved on without them.
func Example() {
	folder, err := os.MkdirTemp("", "clients")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	clients := []pkgen.Target{
		pkgen.TypeScript(filepath.Join(folder, "game.pk.ts")),
		pkgen.CSharp(filepath.Join(folder, "Game.pk.cs"), "Game.Net"),
	}

	chat := pipe.Define[string]("chat", 1)
	launch := pkgen.API{Protocol: pipe.MustProtocol(pipe.List(chat))}
	fmt.Println("written:", pkgen.Write(launch, clients...))
	fmt.Println("stale:", pkgen.Check(launch, clients...) != nil)

	score := pipe.Define[uint16]("score", 2)
	update := pkgen.API{Protocol: pipe.MustProtocol(pipe.List(chat, score))}
	fmt.Println("stale:", pkgen.Check(update, clients...) != nil)
	// Output:
	// written: <nil>
	// stale: false
	// stale: true
}
