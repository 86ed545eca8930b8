package pk_test

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
)

func TestAVersionedStructBesideAMarshaledField(t *testing.T) {
	type position struct {
		X uint8
		Z uint8 `pk:"until=2"`
		W uint8 `pk:"until=2,default=9"`
	}
	type hello struct {
		Before  [2]position
		Address netip.Addr
		After   position
	}
	got := hello{After: position{Z: 7}}
	require.NoError(t, pk.Unmarshal([]byte{1, 2, 0, 3}, &got))
	require.Equal(t, hello{Before: [2]position{{1, 0, 9}, {2, 0, 9}}, After: position{3, 0, 9}}, got)
}
