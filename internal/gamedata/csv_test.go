package gamedata

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const header = "blocked,grh1,grh2,grh3,grh4,trigger\n"

func readTiles(t *testing.T, text string) ([]Tile, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "tiles.csv")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return ReadTiles(path)
}

func zipped(t *testing.T, text string) string {
	t.Helper()
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := w.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return b.String()
}

func TestFormsOfOneFile(t *testing.T) {
	plain := header + "1,2,3,4,5,-1\n"
	for name, text := range map[string]string{
		"plain":         plain,
		"gzip":          zipped(t, plain),
		"Windows":       "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"semicolons":    strings.ReplaceAll(plain, ",", ";"),
		"empty rows":    "\n" + plain + ",,,,,\n",
		"other columns": "Trigger, x, Blocked, grh1, grh2, grh3, grh4\n-1, far, 1, 2.0, 3, 4, 5",
	} {
		tiles, err := readTiles(t, text)
		require.NoError(t, err, name)
		require.Equal(t, []Tile{{true, 2, 3, 4, 5, -1}}, tiles, name)
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	for text, cause := range map[string]string{
		"":                            "no rows of data",
		"a,b\n1,2\n":                  `line 1: the header has no column "blocked"`,
		header + "1,2,3\n":            "line 2: 3 values for the 6 columns",
		header + "1,x,3,4,5,6\n":      `line 2: grh1 is "x"`,
		header + "1,40000,3,4,5,6\n":  "grh1 is 40000, which is not a whole number from 0 to 32767",
		"\xff\xfeb\x00":               "not UTF-8",
		zipped(t, header+header)[:20]: "damaged gzip",
	} {
		_, err := readTiles(t, text)
		require.ErrorContains(t, err, cause)
	}
}
