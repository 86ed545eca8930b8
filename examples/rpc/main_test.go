package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRun(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(&out))
	require.Regexp(t, `^{potion 3}: 60 gold\n{shield 1}: no shield in stock\n{sword 99}: pk: Order.Count.*\n{sword 1}: 150 gold\n$`, out.String())
}
