package pk_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
)

// A shoutedName is sent by its own methods, and works its upper case out once.
type shoutedName struct {
	text  string
	once  sync.Once
	upper string
}

func (n *shoutedName) MarshalBinary() ([]byte, error) { return []byte(n.text), nil }

func (n *shoutedName) UnmarshalBinary(data []byte) error {
	n.text = string(data)
	return nil
}

func (n *shoutedName) shout() string {
	n.once.Do(func() { n.upper = strings.ToUpper(n.text) })
	return n.upper
}

func TestAMarshaledValueGetsANewOnce(t *testing.T) {
	type player struct{ Name shoutedName }
	codec := pk.MustCompile[player]()
	var held player
	require.NoError(t, codec.Unmarshal([]byte("\x02al"), &held))
	require.Equal(t, "AL", held.Name.shout())

	require.NoError(t, codec.Unmarshal([]byte("\x02bo"), &held))
	require.Equal(t, "BO", held.Name.shout())

	require.NoError(t, codec.UnmarshalDelta([]byte{0}, &held, &held))
	require.Equal(t, "BO", held.Name.shout())
}

func TestASpentOnceLeavesAValueZero(t *testing.T) {
	var v struct {
		Name shoutedName `pk:"omitzero"`
	}
	v.Name.shout()
	data, err := pk.Marshal(&v)
	require.NoError(t, err)
	require.Equal(t, []byte{0}, data)
}

func TestADeltaInPlaceCarriesASkippedOnce(t *testing.T) {
	type unit struct {
		Health uint8
		once   sync.Once
	}
	type army struct {
		Leader *unit
		Units  []unit
	}
	held := army{new(unit), make([]unit, 1)}
	runs := 0
	for range 2 {
		held.Leader.once.Do(func() { runs++ })
		held.Units[0].once.Do(func() { runs++ })
		require.NoError(t, pk.MustCompile[army]().UnmarshalDelta([]byte{0}, &held, &held))
	}
	require.Equal(t, 2, runs)
}

// A fadingValue loses one from its level each time that it is decoded.
type fadingValue struct {
	mu    sync.Mutex
	level uint8
}

func (v *fadingValue) MarshalBinary() ([]byte, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	return []byte{v.level}, nil
}

func (v *fadingValue) UnmarshalBinary(data []byte) error {
	v.level = data[0] - 1
	return nil
}

func TestALossyValueWithALockIsNotDecodedTwice(t *testing.T) {
	codec := pk.MustCompile[fadingValue]()
	sent, held := fadingValue{level: 9}, fadingValue{level: 8}
	delta, err := codec.AppendDelta(nil, &sent, &sent)
	require.NoError(t, err)
	require.NoError(t, codec.UnmarshalDelta(delta, &held, &held))
	require.Equal(t, uint8(8), held.level)
}
