package ring

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAgainstASlice(t *testing.T) {
	var q Queue[int]
	var model []int
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 3000 {
		if len(model) > 0 && r.IntN(5) < 2 {
			require.Equal(t, model[0], q.Pop())
			model = model[1:]
			continue
		}
		if r.IntN(10) == 0 {
			count, spare := r.IntN(40), r.IntN(3)
			first := q.Extend(count + spare)
			for j := range count {
				*q.At(first + j) = -j
				model = append(model, -j)
			}
			q.Truncate(first + count)
		}
		q.Push(i)
		model = append(model, i)
		place := r.IntN(len(model))
		require.Equal(t, model[place], *q.At(place))
		require.Equal(t, len(model), q.Len())
	}
	q.Clear()
	require.Zero(t, q.Len())
}
