package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestRun(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(&out, 20, time.Millisecond))
	// Each of 8 bots has 4 handshake packets and a welcome, sends 22 messages and gets 8 × 22.
	require.Regexp(t, `unbuffered +1624 packets`, out.String())
}
