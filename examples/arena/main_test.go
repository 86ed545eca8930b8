package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestRun(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(&out, 90, 10*time.Millisecond))
	require.Contains(t, out.String(), "bot 0: joined 2 time(s)")
	require.Regexp(t, `bot 7: joined 1 time\(s\), verified +\d+ states and 9 lines`, out.String())
}
