// Tile is the README's first example.
package main

import (
	"fmt"
	"log"

	"github.com/pkwire/pk"
)

// A Tile mostly holds its defaults, which cost one bit each.
type Tile struct {
	Graphic1   int16 `pk:"int16,default=0"`
	Graphic2   int16 `pk:"int16,default=0"`
	Light      int32 `pk:"int32,default=-1"`
	CanWalkOn  bool  `pk:"bool,flag"`
	CanSeePast bool  `pk:"bool,flag,default=true"`
}

func main() {
	data, err := pk.Marshal(Tile{Graphic1: 8, Light: -1, CanWalkOn: true, CanSeePast: true})
	if err != nil {
		log.Fatal(err)
	}
	var tile Tile
	err = pk.Unmarshal(data, &tile)
	fmt.Printf("% x %v %v\n", data, tile, err) // 09 08 00 {8 0 -1 true true} <nil>
}
