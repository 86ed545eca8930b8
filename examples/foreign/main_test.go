package main

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestList(t *testing.T) {
	in, err := input(nil)
	require.NoError(t, err)
	file, _ := io.ReadAll(in)
	var out strings.Builder
	require.NoError(t, list(&out, bytes.NewReader(file)))
	require.Regexp(t, `(?s)8  "IHDR" +13 bytes: 40 × 30, 8 bits.*33  "IDAT".*"IEND" +0 bytes`, out.String())

	for problem, damaged := range map[string][]byte{
		"not a PNG":                     file[1:],
		"at byte 33: pk: Chunk.Data":    file[:45],
		`at byte 8: "IHDR" does not ma`: slices.Concat(file[:17], []byte{9}, file[18:]),
		"ends before IEND":              file[:33],
		"goes on after IEND":            append(slices.Clone(file), 0),
	} {
		require.ErrorContains(t, list(io.Discard, bytes.NewReader(damaged)), problem)
	}
}
