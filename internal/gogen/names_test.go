package gogen

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/gogen/testdata/awkward"
	"github.com/pkwire/pk/internal/testutil"
)

func TestAFileCompilesAmongAwkwardNames(t *testing.T) {
	registry := pk.NewRegistry()
	require.NoError(t, pk.RegisterUnionIn[awkward.Shape](registry, pk.Case[uint8](1), pk.Case[string](200)))

	// The two files have code for the same types, so only their suffixes keep their names apart.
	sources := map[string]string{}
	for _, name := range []string{"pk_gen.go", "more.go"} {
		path, err := filepath.Abs("testdata/awkward/" + name)
		require.NoError(t, err)
		file, err := NewFile(path)
		require.NoError(t, err)
		file.Add(bindtest.For(t, awkward.Clashes{}, pk.WithRegistry(registry)).Plan, 0)
		file.Add(bindtest.For(t, []awkward.Secret{}).Plan, 0)
		source, err := file.Source()
		require.NoError(t, err)

		require.Contains(t, source, "func pkPutClashes")
		require.Contains(t, source, "the file that declares Secret is not in every build")
		require.Contains(t, source, `strings_2 "strings"`, "a build for browsers declares strings")
		require.NotRegexp(t, `(Address|Wrapped)\.AppendText`, source, "Go 1.23 lacks that method")
		sources[path] = source
	}
	testutil.VetOverlay(t, testutil.Overlay(t, sources), "./testdata/awkward")
}
