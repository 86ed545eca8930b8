package replica_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/replica"
)

func TestAnEntityAtRestSavesUpNoPriority(t *testing.T) {
	r := newRig(t)
	units := unitsFrom(0, 20)
	r.sync(units...)
	resting, moving := &units[0], units[1:]
	visible := seeing(units)
	visible[0].Priority = 0.5
	tickWithLittleRoom := func() {
		for i := range moving {
			moving[i].X++
		}
		require.NoError(t, r.world.Commit(units))
		r.apply(must(r.sender.Next(visible, replica.MinBudget+8)))
		r.sender.Ack(r.receiver.Ack())
		require.Positive(t, r.sender.Stats().Waiting)
	}
	for range 100 {
		tickWithLittleRoom()
	}
	resting.X = 1
	tickWithLittleRoom()
	require.Zero(t, r.receiver.Get(resting.ID).X, "it went before entities that have waited")
}
