package clients_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/gamedata"
	"github.com/pkwire/pk/internal/mapfile"
	"github.com/pkwire/pk/pkgen"
)

func TestACompressedLevelOpensInEachClient(t *testing.T) {
	var level mapfile.Level
	var want strings.Builder
	for _, tile := range gamedata.GenerateTiles() {
		level.Tiles = append(level.Tiles, mapfile.Tile{
			Blocked: tile.Blocked, Trigger: int8(tile.Trigger),
			Ground: uint16(tile.Ground), Overlay: uint16(tile.Overlay), Object: uint16(tile.Object), Roof: uint16(tile.Roof),
		})
		blocked := 0
		if tile.Blocked {
			blocked = 1
		}
		fmt.Fprintln(&want, blocked, tile.Ground, tile.Overlay, tile.Object, tile.Roof, tile.Trigger)
	}

	w := newWorkshop(t, "ts/bulk.ts", "cs/Bulk.cs")
	w.write("level.bin", string(must(mapfile.Pack(level))))
	api := pkgen.API{Types: []any{mapfile.Level{}}}
	require.NoError(t, pkgen.Write(api, pkgen.TypeScript(w.path("level.pk.ts")), pkgen.CSharp(w.path("Level.pk.cs"), "Bulk")))

	w.checkTypeScript()
	w.run("esbuild", "--bundle", "--format=esm", "--outfile=page.js", "bulk.ts")
	url := serveIsolated(t, w.dir)
	inEachBrowser(t, func(t *testing.T, b *browser) {
		b.visit(url)
		require.Equal(t, want.String(), b.runModule())
	})

	program := w.compile()
	for _, runtime := range runtimes {
		require.Equal(t, want.String(), w.run(runtime, program))
	}
	w.analyze()
}
