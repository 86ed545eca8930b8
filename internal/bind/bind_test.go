package bind_test

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/engine"
)

type grown struct {
	A uint8
	B uint8 `pk:"since=3"`
}

func TestWhichRecordedVersionsCanBeRead(t *testing.T) {
	own, err := bind.Resolve[pk.Option](nil).Bind(reflect.TypeFor[grown](), bind.Numbered)
	require.NoError(t, err)
	require.Equal(t, 3, own.Version)
	for _, tc := range []struct {
		version uint64
		same    bool
		want    bind.Verdict
	}{{1, true, bind.Readable}, {1, false, bind.Changed}, {9, true, bind.Readable}, {9, false, bind.Newer}} {
		b, verdict, err := own.Recorded(tc.version, func(uint64) bool { return tc.same })
		require.NoError(t, err)
		require.Equal(t, []any{tc.want, min(int(tc.version), 3)}, []any{verdict, b.Version})
	}
}

func TestEachLimitComesFromTheFirstPlaceThatSetsIt(t *testing.T) {
	r := pk.NewRegistry()
	b := bindtest.Of[grown](t, pk.WithRegistry(r))
	r.SetLimits(pk.Limits{Depth: 7, Memory: 8})
	require.True(t, b.Stale())
	b = bindtest.Of[grown](t, pk.WithRegistry(r), pk.WithLimits(pk.Limits{Memory: -1}))
	require.Equal(t, engine.Limits{Depth: 7, MemoryPerByte: 256}, b.Limits)
}

func TestATableKeepsTheFirstValueAsItGrows(t *testing.T) {
	var table bind.Table[uintptr]
	for id := range uintptr(1000) {
		table.Add(id, nil, id)
		require.Equal(t, id/2, table.Add(id/2, nil, 0))
	}
	_, ok := table.Get(1000)
	require.False(t, ok)
}
