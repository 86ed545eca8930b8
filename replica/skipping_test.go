//go:build go1.25

package replica_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe/pipetest"
	"github.com/pkwire/pk/replica"
)

func TestABudgetIsCheckedEvenInATickThatIsSkipped(t *testing.T) {
	inMatch(t, true, nil, func(m *match) {
		units := unitsFrom(0, 100)
		m.play(3, units, 100)
		m.link.Set(pipetest.Conditions{Outage: true})
		m.play(6, units, 100)
		require.NotZero(m, m.sender.Stats().Skipped)
		for range 10 {
			require.ErrorIs(m, m.sender.Send(nil, replica.MinBudget), pk.ErrRange)
		}
	})
}
