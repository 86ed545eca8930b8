package clients_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/clients/corpus"
	"github.com/pkwire/pk/pkgen"
)

// A release promises that the clients it generated play against every later server,
// and that programs written against them compile with every later generator's output.
// Both are tested by running the release's own tests and game on today's library.
func TestReleasedClients(t *testing.T) {
	for commit := range strings.FieldsSeq(string(must(os.ReadFile("../.ci/releases")))) {
		listing := workshop{t, must(filepath.Abs(".."))}.run("git", "ls-tree", "--name-only", commit, "clients")
		if listing == "" {
			continue // this release had no generator
		}
		t.Run(commit, func(t *testing.T) {
			tree := checkOutRelease(t, commit)
			today := must(filepath.Abs(".."))

			// The release's generator writes the clients of its tests, which are kept.
			tree.runReleasedTests(tree.dir, "record", "Live")

			t.Run("old-clients", func(t *testing.T) {
				workshop{t, tree.dir}.runReleasedTests(today, "replay", "Live|Game")
			})
			t.Run("old-programs", func(t *testing.T) {
				w := workshop{t, tree.dir}
				w.useLibrary(today)
				w.run("env", "PK_GEN=write", "go", "test", "-count=1", "./examples/game/protocol")
				w.run("tsc", "--project", "clients")
				w.runReleasedTests(today, "generate", "Live|Game|Engines")
				w.requireReleasedNames()
			})
			t.Run("old-translators", func(t *testing.T) {
				compileTranslators(t, tree.path("clients"))
			})
		})
	}
}

// checkOutRelease returns the tree of a release, with its tests made ready to run on another library.
func checkOutRelease(t *testing.T, commit string) workshop {
	w := newWorkshop(t)
	w.run("git", "-C", must(filepath.Abs("..")), "archive", "--output", w.path("release.tar"), commit)
	w.run("tar", "-xf", "release.tar")
	check(os.Symlink(must(filepath.Abs("node_modules")), w.path("clients/node_modules")))
	w.write("clients/write_clients_test.go", string(must(os.ReadFile("testdata/write_clients_test.go"))))

	// Internal packages may change in any way, so the tests get the release's own.
	check(os.CopyFS(w.path("clients/internal"), os.DirFS(w.path("internal"))))
	edits := strings.NewReplacer(
		`"github.com/pkwire/pk/internal/`, `"github.com/pkwire/pk/clients/internal/`,
		"pkgen.Write(", "writeClients(t, ",
		"\tw.analyze()\n", "", // the analyzers judge style, and are slow
	)
	check(filepath.WalkDir(w.path("clients"), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		source := string(must(os.ReadFile(path)))
		if strings.Contains(source, `"github.com/pkwire/pk/clients/corpus"`) {
			// The corpus reaches into the library, and so builds only with its own release.
			return os.Remove(path)
		}
		return os.WriteFile(path, []byte(edits.Replace(source)), 0o666)
	}))
	return w
}

// useLibrary makes the release's tests and game build with the library in a folder.
func (w workshop) useLibrary(folder string) {
	check(os.RemoveAll(w.path("go.work")))
	w.run("go", "work", "init", folder, "clients", "examples/game")
}

// runReleasedTests runs the tests that match a pattern. testdata/write_clients_test.go explains the modes.
func (w workshop) runReleasedTests(library, mode, pattern string) {
	w.Helper()
	w.useLibrary(library)
	output := w.run("go", "test", "-C", "clients", "-count=1", "-vet=off", "-timeout=30m", "-v", "-run", pattern, ".", "-clients", mode)
	require.Contains(w, output, "=== RUN", "the release has no test that matches %s", pattern)
}

var (
	typeScriptExport = regexp.MustCompile(`(?m)^export (?:async )?\w+ (\w+)`)
	cSharpPublic     = regexp.MustCompile(`(?m)^ +public [^=;{\n]*?(\w+)(?:\(|<\w[^ ]*(?: :|$)| [=:{]|;|$)`)
)

// requireReleasedNames checks the public names that no program of the release happens to use.
func (w workshop) requireReleasedNames() {
	recorded := must(filepath.Glob(w.path("clients/recorded/*/*")))
	require.NotEmpty(w, recorded)
	for _, path := range recorded {
		declaration := cSharpPublic
		if filepath.Ext(path) == ".ts" {
			declaration = typeScriptExport
		}
		namesIn := func(path string) (names []string) {
			for _, match := range declaration.FindAllStringSubmatch(string(must(os.ReadFile(path))), -1) {
				names = append(names, match[1])
			}
			require.NotEmpty(w, names, path)
			return names
		}
		todaysPath := w.path(filepath.Join("clients/out", filepath.Base(filepath.Dir(path)), filepath.Base(path)))
		assert.Subset(w, namesIn(todaysPath), namesIn(path), path)
	}
}

// compileTranslators compiles the translators of a release's folder of clients.
func compileTranslators(t *testing.T, folder string) {
	w := newWorkshop(t, filepath.Join(folder, "ts/translators.ts"), filepath.Join(folder, "cs/Translators.cs"))
	api := pkgen.API{Types: []any{corpus.Omitted{}, corpus.Medley{}}, Options: []pk.Option{pk.WithRegistry(corpus.NewRegistry())}}
	require.NoError(t, pkgen.Write(api, pkgen.TypeScript(w.path("corpus.pk.ts")), pkgen.CSharp(w.path("Corpus.pk.cs"), "Corpus")))
	w.checkTypeScript()
	w.compile("-target:library")
}
