package engine_test

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/testutil"
)

type chain struct{ Next *chain }

func chainOf(pointers int) *chain {
	c := &chain{}
	for range pointers {
		c = &chain{c}
	}
	return c
}

func TestDepthLimit(t *testing.T) {
	require.NoError(t, pk.Unmarshal(bindtest.Marshal(t, chainOf(1000)), new(chain)))

	_, err := pk.Marshal(chainOf(1001))
	require.ErrorIs(t, err, pk.ErrLimit)
	require.ErrorContains(t, err, "raise Limits.Depth")
	require.Less(t, len(err.Error()), 400, "the path is shortened")

	deeper := pk.MustCompile[chain](pk.WithLimits(pk.Limits{Depth: 1001}))
	data, err := deeper.Append(nil, chainOf(1001))
	require.NoError(t, err)
	require.NoError(t, deeper.Unmarshal(data, new(chain)))
	require.ErrorIs(t, pk.Unmarshal(data, new(chain)), pk.ErrLimit)
}

func TestCyclesAreStopped(t *testing.T) {
	type loop map[int]loop
	pointer, group, mapping := &chain{}, make(Group, 1), loop{}
	pointer.Next, group[0], mapping[0] = pointer, group, mapping
	for _, v := range []any{pointer, group, mapping} {
		_, err := pk.Marshal(v)
		require.ErrorIs(t, err, pk.ErrLimit)
	}
}

// page is 64 KiB of memory for one bit of input.
type page struct {
	Cells [64 << 10]byte `pk:"omitzero"`
}

func TestMemoryLimit(t *testing.T) {
	fits, tooMany := bindtest.Marshal(t, make([]page, 64)), bindtest.Marshal(t, make([]page, 65))
	require.NoError(t, pk.Unmarshal(fits, new([]page)))

	var err error
	require.Less(t, testutil.Allocated(func() { err = pk.Unmarshal(tooMany, new([]page)) }), uint64(64<<10))
	require.ErrorIs(t, err, pk.ErrLimit)
	require.ErrorContains(t, err, "raise Limits.Memory")

	reused := make([]page, 65)
	require.ErrorIs(t, pk.Unmarshal(tooMany, &reused), pk.ErrLimit, "reused memory counts too")

	r := pk.NewRegistry()
	codec := pk.MustCompile[[]page](pk.WithRegistry(r))
	r.SetLimits(pk.Limits{Memory: 5 << 20})
	require.NoError(t, codec.Unmarshal(tooMany, &reused))
	require.NoError(t, r.Unmarshal(tooMany, &reused))

	flat := pk.MustCompile[string](pk.WithLimits(pk.Limits{Memory: 2, MemoryPerByte: -1}))
	require.NoError(t, flat.Unmarshal(testutil.Hex("02 61 62"), new(string)))
	require.ErrorIs(t, flat.Unmarshal(testutil.Hex("03 61 62 63"), new(string)), pk.ErrLimit)
}

func TestForgedPacketsStayWithinTheLimit(t *testing.T) {
	testutil.SkipIfInstrumented(t)
	type tree struct{ Children []tree }
	type pages []page
	const size, limit = 525, 4<<20 + 256*525
	fill := func(start []byte, pattern ...byte) []byte {
		return append(start, bytes.Repeat(pattern, size)...)[:size]
	}
	r := bindtest.RegistryWith[pages](t, bindtest.Funcs[pages]{From: func(r *pk.Reader) (p pages) {
		for r.ReadBool() {
			_ = pk.Read[page](r)
		}
		return p
	}})
	for name, tc := range map[string]struct {
		into any
		data []byte
	}{
		"nested counts":   {new([][][]uint64), fill(nil, 0x80, 0x02)},
		"recursion":       {new(tree), fill(nil, 0x7f)},
		"pointers":        {new([]*page), fill(binary.AppendUvarint(nil, 2000), 0x55)},
		"maps":            {new([]map[bool]page), fill([]byte{200}, 0x01)},
		"unions":          {new(Group), fill(nil, 0x02)},
		"translator loop": {new(pages), fill(nil, 0x55)},
	} {
		var err error
		used := testutil.Allocated(func() { err = r.Unmarshal(tc.data, tc.into) })
		require.Error(t, err, name)
		require.Less(t, used, uint64(limit+limit/8), name) // the allocator rounds sizes up
	}
}
