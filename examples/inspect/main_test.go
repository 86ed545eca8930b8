package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRun(t *testing.T) {
	var out strings.Builder
	picture := filepath.Join(t.TempDir(), "tile.svg")
	require.NoError(t, run(nil, picture, &out))
	require.Regexp(t, `(?s)LAYOUT.*<Graphic1\?>.*DUMP.*Stopped: .*PROFILE.*10000 samples.*SUGGESTED.*varint,default=0.*WARNING`, out.String())
	require.FileExists(t, picture)
}
