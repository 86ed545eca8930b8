// Inspect shows a type's layout, dumps a good packet and a bad one, profiles a
// tile map, and suggests tags for it.
//
//	go run ./examples/inspect [-svg picture.svg] [tiles.csv[.gz]]
//
// With no file it makes a map up. The tilemap example lists a file's columns.
package main

import (
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/inspect"
	"github.com/pkwire/pk/internal/gamedata"
)

// Tile is tagged. The map's own type, gamedata.Tile, is not.
type Tile struct {
	Graphic1   int16 `pk:"int16,default=0"`
	Graphic2   int16 `pk:"int16,default=0"`
	Light      int32 `pk:"int32,default=-1"`
	CanWalkOn  bool  `pk:"bool,flag"`
	CanSeePast bool  `pk:"bool,flag,default=true"`
}

func main() {
	picture := flag.String("svg", "", "draw the packet to this `file`")
	flag.Parse()
	if err := run(flag.Args(), *picture, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "inspect:", err)
		os.Exit(1)
	}
}

func run(args []string, picture string, out io.Writer) error {
	rows, err := gamedata.LoadTiles(args)
	if err != nil {
		return err
	}
	if err := showPacket(picture, out); err != nil {
		return err
	}

	tiles := make([]Tile, len(rows))
	for i, row := range rows {
		tiles[i] = Tile{int16(row.Ground), int16(row.Overlay), -1, !row.Blocked, row.Object == 0}
	}
	profile, err := inspect.ProfileOf(tiles)
	if err != nil {
		return err
	}
	advice, err := inspect.Suggest(rows)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "PROFILE\n%s\nSUGGESTED TAGS, for a struct that has none\n%s", profile, advice)
	return nil
}

func showPacket(picture string, out io.Writer) error {
	layout, err := inspect.LayoutOf[Tile]()
	if err != nil {
		return err
	}
	packet, err := pk.Marshal(Tile{Graphic1: 8, Light: -1, CanWalkOn: true, CanSeePast: true})
	if err != nil {
		return err
	}
	dump := inspect.Dump[Tile](packet)
	fmt.Fprintf(out, "LAYOUT\n%s\nDUMP\n%s\nDUMP, with the last byte lost\n%s\n", layout, dump, inspect.Dump[Tile](packet[:2]))
	if picture == "" {
		return nil
	}
	return os.WriteFile(picture, []byte(dump.SVG()), 0o666)
}
