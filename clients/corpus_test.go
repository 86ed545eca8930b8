package clients_test

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/clients/corpus"
	"github.com/pkwire/pk/internal/gen/cs"
	"github.com/pkwire/pk/internal/gen/ts"
)

var (
	seed  = flag.Int("seed", 1, "of the random types")
	count = flag.Int("types", 200, "how many random types each corpus has")
)

func TestTypeScriptCorpus(t *testing.T) {
	for i, bigInts := range []bool{true, false} {
		t.Run(fmt.Sprint("bigints-", bigInts), func(t *testing.T) {
			w := newWorkshop(t, "ts/corpus.ts", "ts/corpus-node.ts", "ts/corpus-page.ts", "ts/compare.ts", "ts/translators.ts")
			model, cases := corpus.New(*seed+i, *count, bigInts)
			w.write("corpus.pk.ts", must(ts.Print(model, bigInts)))
			w.write("corpus.txt", cases)
			t.Log(w.run("node", w.bundle("corpus-node"), "corpus.txt"))
			w.checkTypeScript()

			w.run("esbuild", "--bundle", "--format=esm", "--outfile=page.js", "corpus-page.ts")
			url := serveIsolated(t, w.dir)
			inEachBrowser(t, func(t *testing.T, b *browser) {
				b.visit(url)
				t.Log(b.runModule())
			})
		})
	}
}

// serveIsolated serves a folder with the headers that let a page have a SharedArrayBuffer.
func serveIsolated(t *testing.T, dir string) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
		w.Header().Set("Cross-Origin-Embedder-Policy", "require-corp")
		http.FileServer(http.Dir(dir)).ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestCSharpCorpus(t *testing.T) {
	for i, vectors := range []cs.Vectors{0, cs.SystemNumerics, cs.Godot} {
		t.Run(fmt.Sprint("vectors-", vectors), func(t *testing.T) {
			w := newWorkshop(t, "cs/Check.cs", "cs/Corpus.cs", "cs/Tokens.cs", "cs/Translators.cs", "cs/Engines.cs")
			model, cases := corpus.New(*seed+i, *count, true)
			source := must(cs.Print(model, cs.Options{Namespace: "Corpus", Vectors: vectors}))
			require.NotRegexp(t, `System\.Reflection|\bunsafe\b|typeof\(`, source)
			w.write("Corpus.pk.cs", source)
			w.write("corpus.txt", cases)
			program := w.compile("-define:GODOT4;GODOT_REAL_T_IS_DOUBLE")
			for _, runtime := range runtimes {
				t.Log(runtime, w.run(runtime, program, "corpus.txt"))
			}
		})
	}
}

func TestTypeScriptCorpusOfVersions(t *testing.T) {
	w := newWorkshop(t, "ts/corpus.ts", "ts/corpus-node.ts", "ts/compare.ts", "ts/translators.ts")
	model, cases := corpus.NewVersioned(*seed, *count/4, false)
	w.write("corpus.pk.ts", must(ts.Print(model, false)))
	w.write("corpus.txt", cases)
	t.Log(w.run("node", w.bundle("corpus-node"), "corpus.txt"))
	w.checkTypeScript()
}

func TestCSharpCorpusOfVersions(t *testing.T) {
	w := newWorkshop(t, "cs/Check.cs", "cs/Corpus.cs", "cs/Tokens.cs", "cs/Translators.cs")
	model, cases := corpus.NewVersioned(*seed+1, *count/4, true)
	w.write("Corpus.pk.cs", must(cs.Print(model, cs.Options{Namespace: "Corpus"})))
	w.write("corpus.txt", cases)
	program := w.compile()
	for _, runtime := range runtimes {
		t.Log(runtime, w.run(runtime, program, "corpus.txt"))
	}
}

func TestCSharpCorpusIsClean(t *testing.T) {
	w := newWorkshop(t, "cs/Check.cs", "cs/Corpus.cs", "cs/Tokens.cs", "cs/Translators.cs")
	model, _ := corpus.New(*seed, 20, true)
	w.write("Corpus.pk.cs", must(cs.Print(model, cs.Options{Namespace: "Corpus"})))
	w.analyze()
}
