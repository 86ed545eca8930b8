package pk_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
)

// The files in testdata/released were worked out from docs/format.md. Every
// release must read and write them, so they are never edited, only added to.

type releasedWorld struct {
	Night   bool           // flag byte eb, bit 0
	Seed    *uint32        // bit 1; 01 00 00 00
	Motto   string         `pk:"omitzero"`            // bit 2
	Weather string         `pk:"oneof=sun|rain|snow"` // bits 3 and 4
	Heat    float32        `pk:"norm8"`               // bits 5 to 7; flag byte df, bits 0 to 4
	Gravity float32        `pk:"float16"`             // 00 c0
	Start   time.Time      // bit 5; 02
	Scores  map[string]int // 02, 01 61 01, 01 62 80 01
	Shape   Shape          // 01 09
	Facing  pk.Quaternion  `pk:"quat32"`            // bits 6 and 7; 511 three times, as ff fd f7 1f
	Tide    uint8          `pk:"since=2,default=3"` // not in version 1
}

func requireReleased[T any](t *testing.T, name string, want T) {
	t.Helper()
	file, err := os.ReadFile(filepath.Join("testdata", "released", name))
	require.NoError(t, err)
	codec := pk.MustCompile[T](pk.Version(1))
	var got T
	require.NoError(t, codec.Unmarshal(file, &got))
	bindtest.RequireSame(t, want, got)
	written, err := codec.Append(nil, &want)
	require.NoError(t, err)
	require.Equal(t, file, written)
}

func TestReleasedPackets(t *testing.T) {
	tile := Tile{Graphic1: 8, Light: -1, CanWalkOn: true, CanSeePast: true}
	requireReleased(t, "tiles.bin", []Tile{tile, tile})
	requireReleased(t, "move.bin", MoveChar{7, 10, 20, 3, true})
	requireReleased(t, "world.bin", releasedWorld{
		Night: true, Seed: bindtest.Ptr[uint32](1), Weather: "rain", Heat: 1, Gravity: -2, Start: time.Unix(1, 0).UTC(),
		Scores: map[string]int{"a": -1, "b": 64}, Shape: Circle{9}, Facing: pk.Quaternion{W: 1}, Tide: 3,
	})
}
