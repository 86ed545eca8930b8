package fault

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAPathIsGatheredFromTheInside(t *testing.T) {
	f := New(ErrTruncated, 3, "why").In(".Health").In(Index(2)).In(".Units")
	require.Equal(t, "Units[2].Health", f.Path())
	require.ErrorIs(t, f.Err, io.ErrUnexpectedEOF)
}

func TestLongTextIsShortenedWithAMark(t *testing.T) {
	require.Equal(t, `"\x1b`+strings.Repeat("a", 39)+`"…`, Quote("\x1b"+strings.Repeat("a", 99)))
	require.Equal(t, strings.Repeat("é", 80)+"…"+strings.Repeat("é", 80), Shorten(strings.Repeat("é", 500)))
}
