package main

import (
	"bytes"
	"compress/flate"
	"path/filepath"
	"slices"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/proto"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/bench/pb"
	"github.com/pkwire/pk/internal/gamedata"
	"github.com/pkwire/pk/internal/mapfile"
)

// wholeMaps measures the bytes of real maps, each of which is compressed by itself.
func (b *bench) wholeMaps() {
	if b.data == "" {
		return
	}
	const tilesInAMap = 100 * 100
	tiles := must(gamedata.ReadTiles(filepath.Join(b.data, "tiles.csv.gz")))
	squeezer := must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBestCompression)))

	t := table{{"Bytes a tile", "Alone", "DEFLATE", "zstd"}}
	measure := func(name string, encode func([]mapfile.Tile) ([]byte, error)) {
		var alone, deflated, squeezed int
		for one := range slices.Chunk(convert[mapfile.Tile](tiles), tilesInAMap) {
			message := must(encode(one))
			alone += len(message)
			deflated += len(deflate(message))
			squeezed += len(squeezer.EncodeAll(message, nil))
		}
		each := func(size int) float64 { return float64(size) / float64(len(tiles)) }
		t.add("%s|%.2f|%.3f|%.3f", name, each(alone), each(deflated), each(squeezed))
	}
	measure("pk", func(one []mapfile.Tile) ([]byte, error) { return pk.Marshal(one) })
	measure("pk with `align`", func(one []mapfile.Tile) ([]byte, error) { return pk.Marshal(mapfile.Level{Tiles: one}) })
	measure("protobuf", func(one []mapfile.Tile) ([]byte, error) {
		return proto.Marshal(&convert[pb.MapRow]([]mapfile.Level{{Tiles: one}})[0])
	})
	t.print(b.out, "Whole maps, with each compressor at its best level")
}

func deflate(message []byte) []byte {
	var deflated bytes.Buffer
	compressor := must(flate.NewWriter(&deflated, flate.BestCompression))
	must(compressor.Write(message))
	check(compressor.Close())
	return deflated.Bytes()
}
