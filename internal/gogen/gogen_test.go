package gogen

import (
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/generated/sample"
	"github.com/pkwire/pk/internal/shapes"
)

// The tests of package generated compile and run what is printed.

type inTest struct{ A uint8 }

func TestEachObstacleIsReported(t *testing.T) {
	type inFunction struct{ A uint8 }
	type address = netip.Addr
	for _, c := range []struct {
		value  any
		note   string
		pieces string
	}{
		{struct{ V map[[2]uint8]bool }{}, ".V: its keys are neither integers nor strings.", ""},
		{struct{ V inTest }{}, "inTest cannot be named here, since it needs a type that is declared in a function or a test.", ""},
		{struct{ V inFunction }{}, "inFunction cannot be named here", ""},
		{struct{ V sample.Pair[inFunction, bool] }{}, "cannot be named here", ""},
		{struct{ V shapes.Hero }{}, ".V: it embeds stats, which is not exported.", ""},
		{struct{ V map[uint8]lockedCount }{}, ".V: it holds a lock by value", ""},
		{struct{ V map[uint8]address }{}, ".V[]: it is marshaled, and", "pkrt.Record("},
		{struct {
			A uint8
			V address `pk:"omitzero"`
		}{}, ".V: it is tagged omitzero", "pkrt.Run("},
		{struct {
			A uint8
			V address `pk:"binary,len=uint8"`
		}{}, ".V: it is a marshaled value with a len, count or end.", "pkrt.Run("},
	} {
		file, err := NewFile("pk_gen.go")
		require.NoError(t, err)
		file.Add(bindtest.For(t, c.value).Plan, 0)
		source, err := file.Source()
		require.NoError(t, err)
		require.Contains(t, source, c.note)
		require.Contains(t, source, c.pieces)
		require.Equal(t, c.pieces != "", strings.Contains(source, "pkrt.Register("), source)
	}
}

type lockedCount = struct {
	Lock  sync.Mutex `pk:"-"`
	Count uint8
}

func TestAFileNeedsAPackageThatLeavesGoItsNames(t *testing.T) {
	_, err := NewFile("pk_gen.ts")
	require.ErrorContains(t, err, "must end with .go")

	folder := t.TempDir()
	path := filepath.Join(folder, "pk_gen.go")
	require.NoError(t, os.WriteFile(filepath.Join(folder, "go.mod"), []byte("module game\n"), 0o666))
	_, err = NewFile(path)
	require.ErrorContains(t, err, "belongs in the folder of a Go package")

	require.NoError(t, os.WriteFile(filepath.Join(folder, "game.go"), []byte("package game\n\nvar len int\n"), 0o666))
	file, err := NewFile(path)
	require.NoError(t, err)
	file.Add(bindtest.For(t, []uint16{}).Plan, 0)
	_, err = file.Source()
	require.ErrorContains(t, err, "package game declares len")
}
