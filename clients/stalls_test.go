package clients_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pkgen"
)

// Each language has its own way to say "no time limit", and a stalled link must not hoard datagrams.
func TestStalledLinks(t *testing.T) {
	w := newWorkshop(t, "ts/stalls.ts", "cs/Stalls.cs")
	api := pkgen.API{Protocol: pipe.MustProtocol(pipe.List(pipe.Define[[]byte]("part", 1)))}
	require.NoError(t, pkgen.Write(api, pkgen.TypeScript(w.path("stalls.pk.ts")), pkgen.CSharp(w.path("Stalls.pk.cs"), "Corpus")))
	t.Run("ts", func(t *testing.T) {
		w := workshop{t, w.dir}
		w.run("node", w.bundle("stalls"))
		w.checkTypeScript()
	})
	t.Run("cs", func(t *testing.T) {
		w := workshop{t, w.dir}
		// Three strikes, and tries after 60, 120, 240, 480, 960 and then every 1,200 reports.
		// A path that has mended misses only the first 60. A window is 125 ms of its link, within its bounds.
		require.Equal(t, "Connecting\n12 7140\n20480 62500 1048576\n", w.run("dotnet", w.compile()))
	})
}
