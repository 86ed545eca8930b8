package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRun(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(nil, &out))
	require.Regexp(t, `deltas, 0% loss.* 1800 states verified\ndeltas, 20% loss.* 1\d\d\d states verified`, out.String())
	require.ErrorIs(t, run([]string{filepath.Join(t.TempDir(), "none.csv")}, io.Discard), os.ErrNotExist)
}
