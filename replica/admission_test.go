package replica

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/entries"
)

func TestAnArrivalNeedsAKeyOfItsOwnAndRoom(t *testing.T) {
	registry := pk.NewRegistry()
	require.NoError(t, pk.RegisterUnionIn[any](registry, pk.Case[dot](1)))
	receiver, err := NewReceiver[uint8, any](2, pk.WithRegistry(registry))
	require.NoError(t, err)
	a := admission[uint8, any]{
		coder: &receiver.coder, maxEntities: 2,
		byKey: map[uint8]*heldEntity[uint8, any]{9: {}}, added: map[uint8]bool{},
	}
	arrive := func(entity any) error {
		return a.accept(&entries.Entry[heldEntity[uint8, any]]{Value: &entity}, 0)
	}
	require.ErrorContains(t, arrive(nil), "is nil")
	require.ErrorContains(t, arrive(dot{ID: 9}), "the key of another")
	require.NoError(t, arrive(dot{ID: 1}))
	require.NoError(t, arrive(dot{ID: 2}))
	require.ErrorIs(t, arrive(dot{ID: 3}), pk.ErrLimit)
}
