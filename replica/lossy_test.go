package replica_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/replica"
)

// A dial of 100 or more decodes to a value that has another encoding.
type dial uint8

type dialTranslator struct{}

func (dialTranslator) ToBytes(w *pk.Writer, v dial) error {
	pk.Write(w, uint8(v))
	return nil
}

func (dialTranslator) FromBytes(r *pk.Reader) (dial, error) {
	return dial(pk.Read[uint8](r) % 100), nil
}

func TestNothingIsLearnedFromAStateThatCannotBePatched(t *testing.T) {
	type gauge struct {
		ID   uint8 `pk:"key"`
		X    uint8
		Dial dial
	}
	registry := pk.NewRegistry()
	require.NoError(t, pk.RegisterIn[dial](registry, dialTranslator{}))
	for _, c := range []struct {
		dials []dial // by tick
		want  error
	}{
		{[]dial{1, 1, 1}, nil},
		{[]dial{1, 101}, pk.ErrRange},
		{[]dial{101, 1, 1}, pk.ErrRange},
	} {
		learner := must(replica.NewLearner[uint8, gauge](pk.WithRegistry(registry)))
		for tick, dial := range c.dials {
			gauges := make([]gauge, 50)
			for i := range gauges {
				gauges[i] = gauge{uint8(i), uint8(tick), dial}
			}
			require.NoError(t, learner.Observe(gauges))
		}
		_, err := learner.Model()
		require.ErrorIs(t, err, c.want, c.dials)
	}
}
