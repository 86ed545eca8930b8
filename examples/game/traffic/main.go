// Traffic prints which pipes and fields took the bytes of a capture of the game.
// With -list, it prints each message instead.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"

	"github.com/pkwire/pk/capture"
	"github.com/pkwire/pk/examples/game/protocol"
	"github.com/pkwire/pk/inspect"
)

func main() {
	log.SetFlags(0)
	lists := flag.Bool("list", false, "print each message")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: traffic [-list] FILE")
	}
	file, err := capture.Open(flag.Arg(0))
	if err != nil {
		log.Fatal(err)
	}
	if *lists {
		err = printMessages(file)
	} else {
		err = printProfile(file)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func printProfile(file io.Reader) error {
	profile, err := inspect.ProfileCapture(file, protocol.Game)
	fmt.Print(profile) // After an error, it has all that came before.
	return err
}

func printMessages(file io.Reader) error {
	for entry, err := range inspect.ListCapture(file, protocol.Game) {
		if err != nil {
			return err
		}
		fmt.Println(entry)
	}
	return nil
}
