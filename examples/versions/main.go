// Versions shows a version 1 client talking to a version 2 server, and a
// version 1 save being loaded by version 2.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/savefile"
)

// OldPlayer is the struct that last year's client was built with.
type OldPlayer struct {
	Name   string
	Level  uint8 `pk:"min=1,max=100"`
	Rested bool
}

// Player is this year's: one field is retired, and one is new.
type Player struct {
	Name   string
	Level  uint8 `pk:"min=1,max=100"`
	Rested bool  `pk:"until=2"`
	Speed  uint8 `pk:"since=2,default=5"`
}

var (
	client = pk.MustCompile[OldPlayer]()
	server = map[int]*pk.Codec[Player]{1: pk.MustCompile[Player](pk.Version(1)), 2: pk.MustCompile[Player](pk.Version(2))}
)

func main() {
	if err := errors.Join(talk(os.Stdout), load(os.Stdout)); err != nil {
		fmt.Fprintln(os.Stderr, "versions:", err)
		os.Exit(1)
	}
}

func talk(out io.Writer) error {
	// The client names its version and fingerprint once, when it connects.
	// Package pipe does this for you.
	codec := server[1]
	if codec.Fingerprint() != client.Fingerprint() {
		return errors.New("the two sides disagree about version 1")
	}

	old := OldPlayer{Name: "Ada", Level: 41, Rested: true}
	request, err := client.Append(nil, &old)
	if err != nil {
		return err
	}
	var player Player
	if err := codec.Unmarshal(request, &player); err != nil {
		return err
	}
	fmt.Fprintf(out, "the server reads % x as %+v\n", request, player)

	player.Level, player.Speed = 42, 9
	reply, err := codec.Append(nil, &player)
	if err != nil {
		return err
	}
	if err := client.Unmarshal(reply, &old); err != nil {
		return err
	}
	fmt.Fprintf(out, "the client reads % x as %+v\n", reply, old)
	return nil
}

func load(out io.Writer) error {
	var file bytes.Buffer
	if err := savefile.Write(&file, &OldPlayer{Name: "Bo", Level: 7}); err != nil {
		return err
	}
	var player Player
	version, err := savefile.Read(&file, &player)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "a version %d save opens as %+v\n", version, player)
	return nil
}
