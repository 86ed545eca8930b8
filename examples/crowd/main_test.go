package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestRun(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(&out, 4, 80, 20*time.Millisecond))
	require.Regexp(t, `largest packet has (4\d\d|500) bytes`, out.String())
}
