package replica

import (
	"testing"

	"github.com/stretchr/testify/require"
)

type dot struct {
	ID uint8 `pk:"key"`
	X  uint8
}

func TestAModelIsOfferedOnlyOnceTheReceiverHasAnswered(t *testing.T) {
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

func TestALessonTakesEachCommitOnceAndNoMoreThanItWants(t *testing.T) {
	world, err := NewWorld[uint8, dot]()
	require.NoError(t, err)
	l := world.startLesson(2)
	require.NoError(t, world.Commit([]dot{{X: 0}}))
	require.NoError(t, world.Commit([]dot{{X: 1}}))
	require.Equal(t, 1, l.taken)
	require.False(t, l.take(world.tracks[0]))
	for _, x := range []uint8{2, 2, 3} {
		require.NoError(t, world.Commit([]dot{{X: x}}))
	}
	require.Equal(t, 2, l.taken)
}
