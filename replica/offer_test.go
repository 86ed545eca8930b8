package replica

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAModelIsOfferedOnlyOnceTheReceiverHasAnswered(t *testing.T) {
	type dot struct {
		ID uint8 `pk:"key"`
		X  uint8
	}
	learner, err := NewLearner[uint8, dot]()
	require.NoError(t, err)
	for x := range uint8(3) {
		require.NoError(t, learner.Observe([]dot{{X: x}}))
	}
	model, err := learner.Model()
	require.NoError(t, err)
	require.NoError(t, learner.world.Use(model))
	sender, err := learner.world.NewSender()
	require.NoError(t, err)

	p, err := sender.Next(nil, 100)
	require.NoError(t, err)
	require.Nil(t, sender.modelToOffer())
	sender.Ack(Ack{Sender: p.Sender, Seq: p.Seq})
	require.NotNil(t, sender.modelToOffer())
}
