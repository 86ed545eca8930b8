package integration_test

import (
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// promoted lists the methods that exported types get from what they embed. Such a method is
// in no documentation, and is easily exported by accident, after which it can never be removed.
var promoted = map[string][]string{
	"pk.Reader": {"Ascend", "Env", "Fault", "In", "Open"},
	"pk.Writer": {"Ascend", "Env", "Fault", "In", "Open"},
}

func TestNoMethodIsExportedByAccident(t *testing.T) {
	list := exec.Command("go", "list", "-export", "-f", "{{.Name}} {{.ImportPath}} {{.Export}}", "./...")
	list.Dir = ".."
	output, err := list.Output()
	require.NoError(t, err)

	exportFiles := map[string]string{}
	for _, line := range strings.Split(strings.TrimSpace(string(output)), "\n") {
		columns := strings.SplitN(line, " ", 3)
		if columns[0] != "main" && !strings.Contains(columns[1], "/internal/") {
			exportFiles[columns[1]] = columns[2]
		}
	}
	packages := importer.ForCompiler(token.NewFileSet(), runtime.Compiler, func(path string) (io.ReadCloser, error) {
		return os.Open(exportFiles[path])
	})

	found := map[string][]string{}
	for path := range exportFiles {
		public, err := packages.Import(path)
		require.NoError(t, err)
		for _, name := range public.Scope().Names() {
			declared, isType := public.Scope().Lookup(name).(*types.TypeName)
			if !isType || !declared.Exported() {
				continue
			}
			methods := types.NewMethodSet(types.NewPointer(declared.Type()))
			for i := range methods.Len() {
				method := methods.At(i)
				isOwn := len(method.Index()) == 1 && !strings.Contains(method.Obj().Pkg().Path(), "/internal/")
				if method.Obj().Exported() && !isOwn {
					key := public.Name() + "." + name
					found[key] = append(found[key], method.Obj().Name())
				}
			}
		}
	}
	require.Equal(t, promoted, found)
}
