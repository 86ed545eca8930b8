package clients_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

// A workshop is a folder under out/, where node_modules is in reach. It stays, to be looked at.
type workshop struct {
	testing.TB
	dir string
}

func newWorkshop(t testing.TB, sources ...string) workshop {
	w := workshop{t, must(filepath.Abs(filepath.Join("out", t.Name())))}
	check(os.RemoveAll(w.dir))
	check(os.MkdirAll(w.dir, 0o777))
	for _, source := range sources {
		w.write(filepath.Base(source), string(must(os.ReadFile(source))))
	}
	return w
}

func (w workshop) path(name string) string { return filepath.Join(w.dir, name) }

func (w workshop) has(name string) bool {
	_, err := os.Stat(w.path(name))
	return err == nil
}

func (w workshop) write(name, text string) { check(os.WriteFile(w.path(name), []byte(text), 0o666)) }

// command prefers a program that npm has installed.
func (w workshop) command(program string, args ...string) *exec.Cmd {
	if local, err := exec.LookPath(must(filepath.Abs("node_modules/.bin/" + program))); err == nil {
		program = local
	}
	cmd := exec.CommandContext(w.Context(), program, args...)
	cmd.Dir = w.dir
	cmd.Env = append(os.Environ(), "DOTNET_CLI_TELEMETRY_OPTOUT=1", "DOTNET_NOLOGO=1", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1")
	return cmd
}

func (w workshop) run(program string, args ...string) string {
	w.Helper()
	output, err := w.command(program, args...).CombinedOutput()
	require.NoError(w, err, "%s: %.12000s", program, output)
	return string(output)
}

// checkTypeScript runs the type checker and the linter on all that the folder holds.
func (w workshop) checkTypeScript() {
	w.Helper()
	w.typeCheck()
	w.run("oxlint", append([]string{"--deny-warnings", "--no-ignore"}, must(filepath.Glob(w.path("*.ts")))...)...)
}

func (w workshop) typeCheck() {
	w.Helper()
	w.write("tsconfig.json", `{"extends": "`+must(filepath.Abs("tsconfig.json"))+`", "compilerOptions": {"types": ["node"]}, "include": ["*.ts"]}`)
	w.run("tsc")

	// A generated module also serves a library for Node, which has no DOM and emits declarations.
	if len(must(filepath.Glob(w.path("*.pk.ts")))) > 0 && !w.has("translators.ts") {
		w.write("library.json", `{"extends": "./tsconfig.json", "include": ["*.pk.ts"], "compilerOptions":
			{"lib": ["es2020"], "declaration": true, "isolatedDeclarations": true, "isolatedModules": true, "skipLibCheck": true}}`)
		w.run("tsc", "--project", "library.json")
	}
}

// bundle returns the name of a script that is made of name.ts and all that it imports.
func (w workshop) bundle(name string, options ...string) string {
	w.Helper()
	w.run("esbuild", append(options, "--bundle", "--format=esm", "--platform=node", "--packages=external", "--outfile="+name+".js", name+".ts")...)
	return name + ".js"
}
