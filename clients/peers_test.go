package clients_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pkgen"
	"github.com/pkwire/pk/snapshot"
)

// This file is the clients' benchmarks. As tests, they check only that each peer
// gives back what it was given; -v -run Peers -round 100 prints figures that mean something.

var round = flag.String("round", "1", "the milliseconds of each round of a benchmark")

type (
	Entity struct {
		ID                       uint16     `pk:"bits=12,key"`
		At                       pk.Vector3 `pk:"min=-512,max=512,step=0.01"`
		Yaw                      float32    `pk:"min=0,max=360,bits=9,wrap"`
		Health                   uint8      `pk:"min=0,max=100"`
		Weapon                   uint8      `pk:"bits=4"`
		Alive, Crouching, Firing bool
	}
	Snapshot struct {
		Tick     uint32
		Entities []Entity `pk:"maxlen=255"`
	}
)

var peersAPI = pkgen.API{Types: []any{Snapshot{}, snapshot.Update[Snapshot]{}}}

func snapshotMessage() []byte {
	r, s := rand.New(rand.NewPCG(1, 2)), Snapshot{Tick: 123456}
	place := func() float32 { return 1000*r.Float32() - 500 }
	for id := range uint16(64) {
		s.Entities = append(s.Entities, Entity{id, pk.Vector3{X: place(), Y: place(), Z: place()}, 360 * r.Float32(), uint8(r.IntN(101)), uint8(r.IntN(16)), r.IntN(8) > 0, r.IntN(4) == 0, r.IntN(4) == 0})
	}
	return must(pk.Marshal(&s))
}

func TestTypeScriptPeers(t *testing.T) {
	w := newWorkshop(t, "ts/peers.ts", "ts/peers.proto")
	require.NoError(t, pkgen.Write(peersAPI, pkgen.TypeScript(w.path("peers.pk.ts"))))
	w.run("pbjs", "--target", "static-module", "--wrap", "es6", "--out", "static.js", "peers.proto")
	w.run("buf", "generate", "peers.proto", "--template", `{"version": "v2", "plugins": [{"local": "../../node_modules/.bin/protoc-gen-es", "out": ".", "opt": "target=ts"}]}`)
	message := strings.ReplaceAll(fmt.Sprintf("%d", snapshotMessage()), " ", ",")
	w.write("node.ts", `import { run } from "./peers.js"; console.log(run(`+message+`, `+*round+`));`)
	t.Log("Node\n" + w.run("node", w.bundle("node")))
	w.run("esbuild", "--bundle", "--format=esm", "--outfile=page.js", "peers.ts")
	b := chromium.launch(t)
	b.visit(startLive(t, w.dir).web)
	t.Log("Chromium\n" + b.runModule(json.RawMessage(message), json.RawMessage(*round)))
}

func TestBundleOfSnapshotsIsSmall(t *testing.T) {
	w := newWorkshop(t)
	require.NoError(t, pkgen.Write(peersAPI, pkgen.TypeScript(w.path("peers.pk.ts"))))
	for _, names := range []string{"decodeSnapshot", "decodeSnapshot, snapshotSnapshots"} {
		w.write("entry.ts", `export { `+names+` } from "./peers.pk.js";`)
		var packed bytes.Buffer
		z := must(gzip.NewWriterLevel(&packed, gzip.BestCompression))
		must(z.Write(must(os.ReadFile(w.path(w.bundle("entry", "--minify"))))))
		check(z.Close())
		t.Logf("%s: %d bytes", names, packed.Len())
		require.LessOrEqual(t, packed.Len(), 5<<10)
	}
}

func TestCSharpPeers(t *testing.T) {
	w := newWorkshop(t, "cs/Peers.cs")
	require.NoError(t, pkgen.Write(peersAPI, pkgen.CSharp(w.path("Peers.pk.cs"), "Peers")))
	w.write("snapshot.bin", string(snapshotMessage()))
	w.project("net8.0", "<OutputType>Exe</OutputType>")
	w.run("dotnet", "build", "--disable-build-servers", "-clp:ErrorsOnly", "-c", "Release", "-o", "bin")
	w.run("dotnet", "format", "--no-restore", "--verify-no-changes")
	t.Log("\n" + w.run("dotnet", "bin/program.dll", "snapshot.bin", *round))
}
