package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOnRealSockets(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(&out, 2, connectByRelay, []stage{{name: "brief", duration: 1500 * time.Millisecond}}))
	require.Regexp(t, `2 bots verified \d+ events`, out.String())
}
