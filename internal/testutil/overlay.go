package testutil

import (
	"encoding/json"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

// Overlay returns the flag with which the go command finds each source at its path,
// though nothing is written there.
func Overlay(t testing.TB, sources map[string]string) (flag string) {
	write := func(content []byte) string {
		path := filepath.Join(t.TempDir(), "content")
		require.NoError(t, os.WriteFile(path, content, 0o666))
		return path
	}
	replacements := map[string]string{}
	for path, source := range sources {
		replacements[path] = write([]byte(source))
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replacements})
	require.NoError(t, err)
	return "-overlay=" + write(overlay)
}

// VetOverlay requires that a package compiles and passes go vet, with the flag from Overlay.
func VetOverlay(t testing.TB, flag, pkg string) {
	command := "vet"
	if version.Compare(runtime.Version(), "go1.26") < 0 {
		command = "build" // The vet of Go 1.23 cannot read an overlay.
	}
	output, err := exec.Command("go", command, flag, pkg).CombinedOutput()
	require.NoError(t, err, "%s", output)
}
