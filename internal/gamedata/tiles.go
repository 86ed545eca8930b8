package gamedata

import (
	"errors"
	"math/rand/v2"
)

// A Tile is one cell of a map, with no tags.
type Tile struct {
	Blocked                       bool
	Ground, Overlay, Object, Roof int32 // graphics, 0 for none
	Trigger                       int32
}

// LoadTiles reads the file that a program's arguments name, or generates a map
// if they name none.
func LoadTiles(args []string) ([]Tile, error) {
	switch len(args) {
	case 0:
		return GenerateTiles(), nil
	case 1:
		return ReadTiles(args[0])
	default:
		return nil, errors.New("give one file of tiles, or none")
	}
}

// ReadTiles reads a file with one tile a row.
func ReadTiles(path string) (tiles []Tile, err error) {
	columns := []column{{"blocked", 0, 1}, {"grh1", 0, 32767}, {"grh2", 0, 32767}, {"grh3", 0, 32767}, {"grh4", 0, 32767}, {"trigger", -1, 7}}
	err = readIntegers(path, columns, func(n []int32) { tiles = append(tiles, Tile{n[0] == 1, n[1], n[2], n[3], n[4], n[5]}) })
	return tiles, err
}

// GenerateTiles returns the same made-up map of 100 × 100 tiles every time.
func GenerateTiles() []Tile {
	r := rand.New(rand.NewPCG(1, 2))
	sometimes := func(percent int, most int32) int32 {
		if r.IntN(100) < percent {
			return 1 + r.Int32N(most)
		}
		return 0
	}
	tiles := make([]Tile, 100*100)
	for i := range tiles {
		tiles[i] = Tile{r.IntN(4) == 0, 6000 + r.Int32N(64), sometimes(5, 32767), sometimes(6, 32767), sometimes(1, 32767), sometimes(4, 7)}
	}
	return tiles
}
