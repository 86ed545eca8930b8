package pkgen_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/shapes"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pkgen"
	"github.com/pkwire/pk/replica"
)

// The module in clients/ compiles and runs what is generated. These tests need only Go.

// A Hue is a colour. */ alert(1) /* </summary>
type Hue uint8

// The hues.
const (
	HueRed Hue = iota + 1 // is warm
	hueBlue
)

type Player struct {
	// Name is shown to all.
	Name  string `pk:"default=\"</script>\u2028."`
	Hue   Hue
	Gold  int
	Level uint8 `pk:"since=2"`
}

func generate(t *testing.T, api pkgen.API) (typeScript, cSharp string) {
	t.Helper()
	a, b := filepath.Join(t.TempDir(), "new", "game.ts"), filepath.Join(t.TempDir(), "Game.cs")
	require.NoError(t, pkgen.Write(api, pkgen.TypeScript(a), pkgen.CSharp(b, "Game")))
	return read(t, a), read(t, b)
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestCommentsAndConstantsAreKeptAsText(t *testing.T) {
	ts, cs := generate(t, pkgen.API{Types: []any{Player{}}})
	for _, want := range []string{`/** A Hue is a colour. *\/ alert(1) /* </summary> */`, "/** is warm */\n  Red: 1,\n  Blue: 2,", "/** Name is shown to all. */\n  name: string;"} {
		require.Contains(t, ts, want)
	}
	for _, want := range []string{"/* &lt;/summary&gt;</summary>", "public enum Hue : byte", "Blue = 2,", "public long Gold;"} {
		require.Contains(t, cs, want)
	}
	for _, text := range []string{ts, cs} {
		require.Contains(t, text, `"\"\u003c/script>\u2028."`)
	}
}

func TestWithoutTheGoCommandOnlyNotesAreLost(t *testing.T) {
	t.Setenv("PATH", "")
	ts, _ := generate(t, pkgen.API{Types: []any{new(Player)}})
	require.Contains(t, ts, "  name: string;\n  hue: number;")
}

func TestAClientHasOneVersion(t *testing.T) {
	pipes := pipe.List(pipe.Define[Player]("player", 1), pipe.Define[bool]("later", 2).Since(2))
	newest, _ := generate(t, pkgen.API{Protocol: pipe.MustProtocol(pipes)})
	require.Regexp(t, `(?s)level: number.*"later": boolean.*version: 2,`, newest)
	first, _ := generate(t, pkgen.API{Protocol: pipe.MustProtocol(pipes, pk.Version(1)), Types: []any{Player{}}})
	require.NotRegexp(t, `level: number|"later"`, first)
}

func TestCheck(t *testing.T) {
	path := filepath.Join(t.TempDir(), "game.ts")
	api, target := pkgen.API{Types: []any{Player{}, pk.Vector3{}}}, pkgen.TypeScript(path)
	require.ErrorIs(t, pkgen.Check(api, target), os.ErrNotExist)
	t.Setenv("PK_GEN", "write")
	require.NoError(t, pkgen.Check(api, target))
	t.Setenv("PK_GEN", "")
	require.NoError(t, pkgen.Check(api, target))
	require.NoError(t, os.WriteFile(path, []byte("\ufeff"+strings.ReplaceAll(read(t, path), "\n", "\r\n")), 0o600))
	require.NoError(t, pkgen.Check(api, target), "as an editor on Windows saves it")
	require.ErrorContains(t, pkgen.Check(api, target.WithBigInts()), "game.ts is stale; run with PK_GEN=write")
}

type nameless struct{ hidden uint8 }

type namelessTranslator struct{}

func (namelessTranslator) ToBytes(w *pk.Writer, v nameless) error { w.WriteUint8(v.hidden); return nil }

func (namelessTranslator) FromBytes(r *pk.Reader) (nameless, error) {
	return nameless{r.ReadUint8()}, nil
}

func TestWhatNoClientCanSpeakIsRefusedByName(t *testing.T) {
	type (
		Plain struct {
			_ struct{} `pk:"layout=be"`
			N uint16
		}
		Ended struct {
			List []uint8 `pk:"end=255"`
		}
		Twins  struct{ ID, Id uint8 }
		Nested []Nested
		Disc   struct{ Other shapes.Disc }
		Placed struct {
			At [2]uint8 `pk:"key"`
		}
	)
	registry := pk.NewRegistry()
	require.NoError(t, pk.RegisterIn[nameless](registry, namelessTranslator{}))
	path := filepath.Join(t.TempDir(), "game.ts")
	for want, v := range map[string]any{
		"Plain: clients have no plain layouts":                     Plain{},
		"Ended.List: clients have no end=":                         Ended{},
		"Twins.ID and pkgen_test.Twins.Id would both be called id": Twins{},
		"holds itself": Nested{},
		"would both be called Disc; give one another name": Disc{},
		"needs a WireID":                      nameless{},
		"whose key is an integer or a string": replica.Packet[Placed]{},
		"has no name":                         struct{ N int }{},
		"a type or a call is nil":             nil,
		"chan":                                make(chan int),
	} {
		err := pkgen.Write(pkgen.API{Types: []any{v}, Options: []pk.Option{pk.WithRegistry(registry)}}, pkgen.TypeScript(path))
		require.ErrorContains(t, err, want)
	}
	require.NoFileExists(t, path)

	ts, _ := generate(t, pkgen.API{Types: []any{Twins{}, Disc{}}, Names: map[string]string{"pkgen_test.Twins.Id": "Other", "shapes.Disc": "Plate"}})
	require.Contains(t, ts, "  id: number;\n  other: number;")
	require.Contains(t, ts, "other: Plate;")
}

func TestMisuse(t *testing.T) {
	api, path := pkgen.API{Types: []any{pk.Vector2{}}}, filepath.Join(t.TempDir(), "game")
	for want, err := range map[string]error{
		"no target":               pkgen.Write(api),
		"zero Target":             pkgen.Write(api, pkgen.TypeScript(path), pkgen.Target{}),
		"no protocol, type":       pkgen.Write(pkgen.API{}, pkgen.TypeScript(path)),
		"a namespace must be":     pkgen.Write(api, pkgen.CSharp(path, "Game { }")),
		"TypeScript alone":        pkgen.Write(api, pkgen.CSharp(path, "Game").WithBigInts()),
		"C# alone":                pkgen.Write(api, pkgen.TypeScript(path).WithVectors(pkgen.Godot)),
		"not the path of a call":  pkgen.Write(pkgen.API{Calls: []pkgen.Call{pkgen.Unary[int, int]("Buy")}}, pkgen.TypeScript(path)),
		"no type or field of the": pkgen.Write(pkgen.API{Types: api.Types, Names: map[string]string{"game.Gone": "Other"}}, pkgen.TypeScript(path)),
	} {
		require.ErrorContains(t, err, want)
	}
	require.NoFileExists(t, path)
}
