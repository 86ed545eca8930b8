package replica_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/replica"
)

func TestACaseThatOneVersionLacksIsNoFaultOfOtherKeys(t *testing.T) {
	type relic struct {
		ID uint16 `pk:"key"`
	}
	registry := pk.NewRegistry()
	require.NoError(t, pk.RegisterUnionIn[any](registry, pk.Case[Unit](1), pk.Case[rock](2).Since(2), pk.Case[relic](3).Until(2)))
	world := must(replica.NewWorld[uint16, any](pk.WithRegistry(registry)))
	old := must(world.NewSender(pk.Version(1)))

	// The rock moves the others out of their places in the old version. The relic has no key in the new one.
	require.ErrorIs(t, world.Commit([]any{rock{ID: 1}, Unit{ID: 2}, relic{ID: 3}}), pk.ErrRange)
	_, err := old.Next([]replica.Interest[uint16]{{Key: 0}, {Key: 2}}, 100)
	require.NoError(t, err)
}
