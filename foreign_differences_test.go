package pk_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
)

// These are the differences from restruct that docs/foreign.md lists.
func TestDifferencesFromRestruct(t *testing.T) {
	type lowFirst struct {
		_    struct{} `pk:"layout=le"`
		A, B uint8    `pk:"bits=4"`
	}
	type highFirst struct {
		_ struct{} `pk:"layout=be"`
		A uint8    `pk:"bits=4"`
		B uint8    `pk:"bits=8"`
		C uint8    `pk:"bits=4"`
	}
	type header struct {
		_      struct{} `pk:"layout=le"`
		Low    lowFirst
		High   highFirst
		Length uint16
		Name   string
		On     bool
	}
	data, err := pk.Marshal(header{Low: lowFirst{A: 1, B: 2}, High: highFirst{A: 1, B: 0x23, C: 4}, Length: 1, Name: "a", On: true})
	require.NoError(t, err)
	require.Equal(t, []byte{0x21, 0x12, 0x34, 1, 0, 1, 'a', 1}, data)
	data[len(data)-1] = 2
	require.ErrorIs(t, pk.Unmarshal(data, new(header)), pk.ErrInvalid)
}
