package integration_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A game is a module outside the checkout, whose source is in testdata/stale.
type game struct {
	t      *testing.T
	folder string
}

func newGame(t *testing.T) game {
	g := game{t, t.TempDir()}
	own := strings.Replace(string(must(os.ReadFile("../go.mod"))), "github.com/pkwire/pk", "example.com/game", 1)
	g.write("go.mod", own+"require github.com/pkwire/pk v0.0.0\nreplace github.com/pkwire/pk => "+must(filepath.Abs(".."))+"\n")
	g.write("go.sum", string(must(os.ReadFile("../go.sum"))))
	g.write("main_test.go", string(must(os.ReadFile("testdata/stale/main_test.go.txt"))))
	return g
}

func (g game) write(name, text string) {
	require.NoError(g.t, os.WriteFile(filepath.Join(g.folder, name), []byte(text), 0o666))
}

// edit writes the game's source. It takes one side of each «old¦new», and then makes some replacements.
func (g game) edit(side string, replacements ...string) {
	source := regexp.MustCompile("«(?P<old>[^¦]*)¦(?P<new>[^»]*)»").ReplaceAllString(string(must(os.ReadFile("testdata/stale/main.go.txt"))), "${"+side+"}")
	g.write("main.go", strings.NewReplacer(replacements...).Replace(source))
}

func (g game) try(line string) (string, error) {
	command := exec.Command("env", strings.Fields(line)...)
	command.Dir = g.folder
	output, err := command.CombinedOutput()
	return string(output), err
}

func (g game) run(line string) string {
	output, err := g.try(line)
	require.NoError(g.t, err, "%s\n%s", line, output)
	return output
}

func TestAStaleGoFileChangesNoByte(t *testing.T) {
	const rewrite = "PK_GEN=write go test -tags nopkgen -count=1 ."
	g := newGame(t)
	g.edit("old")
	g.run(rewrite)
	g.run("go vet .")
	require.Contains(t, string(must(os.ReadFile("../docs/generated-go.md"))), rewrite)
	before := g.run("go run .")
	require.Equal(t, g.run("go run -tags nopkgen ."), before)
	require.Equal(t, "generated\n", g.run("go run . probe"), "a test wrote the file, and package main has another path in the program")

	g.edit("new")
	after := g.run("go run .")
	require.Equal(t, g.run("go run -tags nopkgen ."), after)
	failures, err := g.try("go test .")
	require.Error(t, err)
	for line := range strings.Lines(after) {
		name, _, _ := strings.Cut(line, " ")
		assert.NotContains(t, before, line, "this edit would not show a stale file in use")
		assert.Contains(t, failures, name+"_gen.go is stale; run with PK_GEN=write to write it, as in "+rewrite)
	}
	require.Equal(t, strings.Count(after, "\n"), strings.Count(failures, "is stale"))

	g.edit("new", "Life", "Health")
	output, err := g.try("go build -o game .")
	require.Error(t, err)
	require.Contains(t, output, "Life undefined")
	g.run(rewrite)
	g.run("go test .")
	require.Equal(t, strings.ReplaceAll(after, "Life", "Health"), g.run("go run ."))
}
