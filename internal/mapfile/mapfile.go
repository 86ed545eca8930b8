// Package mapfile is the recipe of docs/bulk.md: pk under DEFLATE, for data that repeats itself.
package mapfile

import (
	"bytes"
	"compress/flate"
	"errors"
	"io"

	"github.com/pkwire/pk"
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

// A Level starts each tile on a byte of its own, so equal tiles have equal bytes.
type Level struct {
	Tiles []Tile `pk:"align,maxlen=65536"`
}

// Pack returns the compressed bytes of a level.
func Pack(level Level) ([]byte, error) {
	message, err := pk.Marshal(level)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	compressor, _ := flate.NewWriter(&packed, flate.BestCompression) // fails only for a bad level
	_, err = compressor.Write(message)
	err = errors.Join(err, compressor.Close())
	return packed.Bytes(), err
}

// maxMessage is more than the longest Level, which takes 9 bytes a tile.
const maxMessage = 1 << 20

// Unpack is the reverse of Pack. A few bytes can inflate to very many, so it stops at a limit.
func Unpack(packed []byte) (level Level, err error) {
	inflated := io.LimitReader(flate.NewReader(bytes.NewReader(packed)), maxMessage+1)
	message, err := io.ReadAll(inflated)
	if err != nil {
		return level, err
	}
	if len(message) > maxMessage {
		return level, errors.New("the level is too large")
	}
	err = pk.Unmarshal(message, &level)
	return level, err
}
