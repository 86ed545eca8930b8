package released_test

import (
	"encoding/hex"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var newRelease = flag.String("write", "", "write the corpus of this checkout to testdata/`name`, which must be new")

// A release is the folder of what one release wrote.
type release struct {
	*testing.T
	folder  string
	writing bool
}

// forReleases runs check on each release from since on. Folders sort by age.
func forReleases(t *testing.T, since string, check func(release)) {
	t.Helper()
	if *newRelease != "" {
		folder := filepath.Join("testdata", *newRelease)
		require.NoError(t, os.MkdirAll(folder, 0o777))
		check(release{t, folder, true})
		return
	}
	folders, err := filepath.Glob(filepath.Join("testdata", "*"))
	require.NoError(t, err)
	require.Contains(t, folders, filepath.Join("testdata", since))
	for _, folder := range folders {
		if name := filepath.Base(folder); name >= since {
			t.Run(name, func(t *testing.T) { check(release{t, folder, false}) })
		}
	}
}

// file returns a file of the release, which write makes if the release is new.
func (r release) file(name string, write func() []byte) []byte {
	path := filepath.Join(r.folder, name)
	if r.writing {
		require.NoFileExists(r, path, "a corpus is never written twice")
		require.NoError(r, os.WriteFile(path, write(), 0o666))
	}
	data, err := os.ReadFile(path)
	require.NoError(r, err)
	return data
}

// series checks a file with a line for each of written: the bytes that the
// release wrote, and the value that it opened them to. Opening them in order
// must give those values, and today's bytes must be the same.
func (r release) series(name string, written [][]byte, open func(data []byte) (any, error)) {
	opened := func(data []byte) string {
		v, err := open(data)
		require.NoError(r, err, name)
		return show(reflect.ValueOf(v))
	}
	file := r.file(name+".txt", func() (file []byte) {
		for _, data := range written {
			file = fmt.Appendf(file, "%x %s\n", data, opened(data))
		}
		return file
	})
	if r.writing {
		return
	}
	lines := strings.Split(strings.TrimSuffix(string(file), "\n"), "\n")
	require.Len(r, lines, len(written), name)
	for i, line := range lines {
		data, want, _ := strings.Cut(line, " ")
		require.Equal(r, want, opened(must(hex.DecodeString(data))), "%s, line %d", name, i+1)
		require.Equal(r, data, hex.EncodeToString(written[i]), "%s, line %d", name, i+1)
	}
}

func each[T any](values []T, write func(v *T) []byte) (written [][]byte) {
	for i := range values {
		written = append(written, write(&values[i]))
	}
	return written
}
