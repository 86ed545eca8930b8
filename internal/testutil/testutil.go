// Package testutil holds what the tests of several packages share.
package testutil

import (
	"bytes"
	"encoding/hex"
	"io"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Hex returns the bytes that text spells, with any spaces.
func Hex(text string) []byte {
	data, err := hex.DecodeString(strings.Join(strings.Fields(text), ""))
	if err != nil {
		panic(err)
	}
	return data
}

// CutAt returns a stream on which data arrives in two reads, the first of cut bytes.
func CutAt(data []byte, cut int) io.Reader {
	return io.MultiReader(bytes.NewReader(data[:cut]), bytes.NewReader(data[cut:]))
}

// SkipIfInstrumented skips a test that counts memory, in builds that allocate
// on their own account: under the race detector, a pool drops values at random.
func SkipIfInstrumented(t *testing.T) {
	t.Helper()
	if info, ok := debug.ReadBuildInfo(); ok && slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool {
		return s.Key == "-race" || s.Key == "-gcflags"
	}) {
		t.Skip("the race detector and checkptr change what is allocated")
	}
}

// RequireAllocs checks that f allocates want times, once it is warm.
func RequireAllocs(t *testing.T, want float64, f func()) {
	t.Helper()
	SkipIfInstrumented(t)
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a collection empties pools
	require.Equal(t, want, testing.AllocsPerRun(100, f), "allocations")
}

// Allocated returns the number of bytes that are allocated while f runs.
func Allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}
