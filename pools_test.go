package pk_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
)

// retainedAfter returns the bytes that stay live after one use of the given size,
// and then steady small uses, which keep a pool from being emptied.
func retainedAfter(size int, use func(size int)) int64 {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := live()
	use(size)
	for range 3 {
		use(1)
		runtime.GC()
	}
	use(1)
	return live() - before
}

func deltaBothWays[T any](t *testing.T, base, next T) {
	t.Helper()
	codec := pk.MustCompile[T]()
	delta, err := codec.AppendDelta(nil, &base, &next)
	require.NoError(t, err)
	require.NoError(t, codec.UnmarshalDelta(delta, &base, &base))
}

func TestPoolsLetGoOfOneHugeMessage(t *testing.T) {
	type keyed struct {
		ID uint32 `pk:"key"`
	}
	for name, use := range map[string]func(size int){
		"map": func(size int) {
			m := map[uint32]uint64{}
			for i := range uint32(size) {
				m[i] = 1
			}
			_, err := pk.Marshal(m)
			require.NoError(t, err)
		},
		"keys": func(size int) {
			list := make([]keyed, 2*size)
			for i := range list {
				list[i].ID = uint32(i)
			}
			deltaBothWays(t, list, list[1:])
		},
		"marshaled": func(size int) {
			name := &shoutedName{text: strings.Repeat("a", 40*size)}
			deltaBothWays(t, name, name)
		},
	} {
		require.Less(t, retainedAfter(100_000, use), int64(2<<20), name)
	}
}
