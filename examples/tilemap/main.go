// Tilemap packs a tile map, unpacks it, verifies it, and prints its size beside
// that of fixed-width binary and JSON.
//
//	go run ./examples/tilemap [tiles.csv[.gz]]
//
// With no argument it makes a map up. A file needs a header row with the
// columns blocked, grh1, grh2, grh3, grh4 and trigger.
package main

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/gamedata"
)

// A Tile nearly always has ground and nothing else, so the rest costs a bit each.
type Tile struct {
	Blocked bool
	Ground  uint16 `pk:"bits=15"`
	Overlay uint16 `pk:"bits=15,default=0"`
	Object  uint16 `pk:"bits=15,default=0"`
	Roof    uint16 `pk:"bits=15,default=0"`
	Trigger int8   `pk:"min=-1,max=7,default=0"`
}

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "tilemap:", err)
		os.Exit(1)
	}
}

func run(args []string, out io.Writer) error {
	tiles, err := load(args)
	if err != nil {
		return err
	}
	packet, err := pk.Marshal(tiles)
	if err != nil {
		return err
	}
	var unpacked []Tile
	if err := pk.Unmarshal(packet, &unpacked); err != nil {
		return err
	}
	if !slices.Equal(tiles, unpacked) {
		return errors.New("the unpacked map differs from the original")
	}
	text, err := json.Marshal(tiles)
	if err != nil {
		return err
	}

	fmt.Fprintf(out, "%d tiles packed, unpacked and verified\n", len(tiles))
	report := func(name string, size int) {
		fmt.Fprintf(out, "%-12s %9d bytes %6.2f a tile\n", name, size, float64(size)/float64(len(tiles)))
	}
	report("pk", len(packet))
	report("fixed-width", binary.Size(tiles))
	report("JSON", len(text))
	return nil
}

func load(args []string) (tiles []Tile, err error) {
	rows, err := gamedata.LoadTiles(args)
	for _, t := range rows {
		tiles = append(tiles, Tile{t.Blocked, uint16(t.Ground), uint16(t.Overlay), uint16(t.Object), uint16(t.Roof), int8(t.Trigger)})
	}
	return tiles, err
}
