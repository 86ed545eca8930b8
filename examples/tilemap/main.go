// Tilemap packs a tile map, unpacks it, verifies it, and prints its size beside
// that of compressed pk, fixed-width binary and JSON.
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
	"github.com/pkwire/pk/internal/mapfile"
)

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
	var unpacked []mapfile.Tile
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

	compressed, err := compressedSize(tiles)
	if err != nil {
		return err
	}

	fmt.Fprintf(out, "%d tiles packed, unpacked and verified\n", len(tiles))
	report := func(name string, size int) {
		fmt.Fprintf(out, "%-12s %9d bytes %6.2f a tile\n", name, size, float64(size)/float64(len(tiles)))
	}
	report("pk", len(packet))
	report("pk, deflated", compressed)
	report("fixed-width", binary.Size(tiles))
	report("JSON", len(text))
	return nil
}

// compressedSize returns the bytes that the tiles take as compressed maps of 100 × 100.
func compressedSize(tiles []mapfile.Tile) (size int, err error) {
	for one := range slices.Chunk(tiles, 100*100) {
		packed, err := mapfile.Pack(mapfile.Level{Tiles: one})
		if err != nil {
			return 0, err
		}
		size += len(packed)
	}
	return size, nil
}

func load(args []string) (tiles []mapfile.Tile, err error) {
	rows, err := gamedata.LoadTiles(args)
	for _, t := range rows {
		tiles = append(tiles, mapfile.Tile{
			Blocked: t.Blocked, Trigger: int8(t.Trigger),
			Ground: uint16(t.Ground), Overlay: uint16(t.Overlay), Object: uint16(t.Object), Roof: uint16(t.Roof),
		})
	}
	return tiles, err
}
