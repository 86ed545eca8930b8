package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRun(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(&out))
	require.Contains(t, out.String(), "49 bytes: white true, at {5 2}, velocity {0 2 0}") // 7 bits and 12 floats
	require.Contains(t, out.String(), "off the board: pk: Piece.At at byte 1: value out of range")
}
