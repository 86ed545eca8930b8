package steps_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/conformance"
	"github.com/pkwire/pk/internal/mem"
)

func TestNothingIsStoredPastAnyCapacity(t *testing.T) {
	type entity struct {
		Alive bool
		ID    uint64
		Names [4]string
		Level uint8 `pk:"bits=3"`
	}
	long := strings.Repeat("a", mem.MaxMove) // the longest string that the tight loops copy
	names := [4]string{long, long, long, long}
	for _, v := range []any{
		[]entity{{Names: names}, {}, {Names: names}},
		struct{ A, B string }{long, long + long},
		bindtest.Tagged("cstring", []string{long, long}),
		bindtest.Tagged("end=0", slices.Repeat([]uint16{1}, 70)),
		[][]bool{make([]bool, 999), {true}},
	} {
		want, err := bindtest.For(t, v, conformance.General()).Append(nil, v)
		require.NoError(t, err)
		beyond := bytes.Repeat([]byte{0xa5}, 512)
		for capacity := range len(want) + 200 {
			buffer := append(make([]byte, capacity), beyond...)
			got, err := pk.Append(buffer[:0:capacity], v)
			require.NoError(t, err)
			require.Equal(t, want, got)
			require.Equal(t, beyond, buffer[capacity:], "%T with room for %d bytes", v, capacity)
		}
	}
}
