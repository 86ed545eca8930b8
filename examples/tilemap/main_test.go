package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestGeneratedMap(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(nil, &out))
	require.Contains(t, out.String(), "10000 tiles packed, unpacked and verified")
}

func TestFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tiles.csv")
	require.ErrorIs(t, run([]string{path}, io.Discard), os.ErrNotExist)

	require.NoError(t, os.WriteFile(path, []byte("blocked,grh1,grh2,grh3,grh4,trigger\n1,7,0,0,0,0\n0,7,0,0,0,0\n"), 0o600))
	var out strings.Builder
	require.NoError(t, run([]string{path}, &out))
	require.Regexp(t, `pk +6 bytes`, out.String()) // a count, and 20 bits a tile
}
