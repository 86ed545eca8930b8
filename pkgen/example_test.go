package pkgen_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing/fstest"

	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pkgen"
)

// Write makes the clients, and Check notices when the protocol has moved on without them.
func Example() {
	folder, err := os.MkdirTemp("", "clients")
	if err != nil {
		panic(err)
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

// A program calls Check from a test in the package of its messages. This makes a package to stand for that.
func ExampleGo() {
	folder, err := os.MkdirTemp("", "game")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	source := fstest.MapFS{"go.mod": {Data: []byte("module game")}, "game.go": {Data: []byte("package game")}}
	fmt.Println("package:", os.CopyFS(folder, source))
	file := pkgen.Go(filepath.Join(folder, "pk_gen.go"))

	launch := pkgen.API{Types: []any{map[string]uint16{}}}
	fmt.Println("written:", pkgen.Write(launch, file))
	fmt.Println("stale:", pkgen.Check(launch, file) != nil)

	update := pkgen.API{Types: []any{map[string]uint32{}}}
	fmt.Println("stale:", pkgen.Check(update, file) != nil)
	// Output:
	// package: <nil>
	// written: <nil>
	// stale: false
	// stale: true
}
