package schemalock_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/schemalock"
)

// grown returns a message that gains a byte in each version.
func grown(versions int) []any {
	fields := make([]reflect.StructField, versions)
	for i := range fields {
		fields[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: reflect.TypeFor[uint8](), Tag: reflect.StructTag(fmt.Sprintf(`pk:"since=%d"`, i+1))}
	}
	return []any{reflect.New(reflect.StructOf([]reflect.StructField{{Name: "Inner", Type: reflect.StructOf(fields)}})).Interface()}
}

func TestALockGrowsWithWhatChanges(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	linesFor := func(versions int) int {
		require.NoError(t, schemalock.Write(path, grown(versions)))
		require.NoError(t, schemalock.Check(path, grown(versions)))
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		return strings.Count(string(text), "\n")
	}
	// A version adds an empty line, its heading, a reference and its new field.
	require.Equal(t, linesFor(30)+4*30, linesFor(60))
}

func TestAReferenceStandsForItsLines(t *testing.T) {
	type wide struct{ A, B uint16 }
	const lock = `locked up to version 3
in versions 1 to 1
  wide: struct
    .A: uint8
in versions 2 to 3
  (lines %d to %d of the block before)
    .B: uint16
`
	path := filepath.Join(t.TempDir(), "lock")
	for lines, want := range map[[2]int]string{
		{1, 2}: "wide.A: was uint8, is uint16; version 1 to 3",
		{1, 3}: "does not belong there",
		{0, 2}: "does not belong there",
		{2, 1}: "does not belong there",
	} {
		require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, lock, lines[0], lines[1]), 0o666))
		require.ErrorContains(t, schemalock.Check(path, []any{wide{}}), want)
	}
}
