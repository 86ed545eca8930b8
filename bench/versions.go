package main

import "github.com/pkwire/pk"

// These are Tile and Snapshot after a version 2 has added fields to them.
type (
	grownTile struct {
		Graphic1   int16 `pk:"int16,default=0"`
		Graphic2   int16 `pk:"int16,default=0"`
		Light      int32 `pk:"int32,default=-1"`
		CanWalkOn  bool  `pk:"bool,flag"`
		CanSeePast bool  `pk:"bool,flag,default=true"`
		Height     uint8 `pk:"since=2,default=1"`
	}
	grownSnapshot struct {
		Tick     uint32
		Entities []struct {
			ID                       uint32
			Position                 Vector
			Yaw                      float32
			Health, Weapon           uint8
			Alive, Crouching, Firing bool
			Name                     string `pk:"omitzero"`
			Speed                    uint8  `pk:"since=2,default=5"`
			Clan                     string `pk:"since=2"`
		}
	}
)

func inVersion1[T any](values []T) work {
	codec, buffer, got := pk.MustCompile[T](pk.Version(1)), make([]byte, 0, 1<<16), new(T)
	return cycle(len(values), func(from, to int) {
		for i := from; i < to; i++ {
			check(codec.Unmarshal(must(codec.Append(buffer, &values[i])), got))
		}
	})
}

func (b *bench) versions() {
	tiles, snapshots := pool(smallPool, newTile), pool(largePool, newSnapshot)
	c := race(b.rounds, inVersion1(tiles), inVersion1(convert[grownTile](tiles)), inVersion1(snapshots), inVersion1(convert[grownSnapshot](snapshots)))
	t := table{{"Encode plus decode in version 1", "Its own struct, ns", "Version 2's struct, ns", "Ratio"}}
	for i, name := range []string{"Tile", "Snapshot"} {
		t.add("%s|%.0f|%.0f|%.2f", name, c[2*i].ns, c[2*i+1].ns, c[2*i+1].ns/c[2*i].ns)
	}
	t.print(b.out, "Old versions")
}
