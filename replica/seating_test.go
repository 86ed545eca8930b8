package replica

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnArrivalNeedsAVacancyOrACertainRemoval(t *testing.T) {
	full := seating{}
	require.False(t, full.after(firstArrival).isSafe())
	require.True(t, seating{vacancies: 1}.after(firstArrival).isSafe())
	require.True(t, full.after(possibleRemoval).after(firstArrival).isSafe())

	overfull := seating{vacancies: -5}
	require.True(t, overfull.after(change).isSafe())
	require.False(t, overfull.after(possibleRemoval).after(repeatedArrival).isSafe())
	require.True(t, overfull.after(certainRemoval).after(repeatedArrival).isSafe())
}

func TestRemovalsAreRepeatedOnlyIfAllOfThemFit(t *testing.T) {
	// Each takes a bit for its gap, and two for its lead.
	for room, want := range map[int]int{3: 8, 2: 0} {
		p := packer[uint8, struct{}]{removalsInFlight: []int32{0, 1, 2, 3, 4, 5, 6, 7}}
		require.Equal(t, want-8, p.repeatRemovals(seating{vacancies: -8}, room).vacancies)
		require.Len(t, p.entries, want)
	}
}

func TestARankingGoesByUrgencyAndThenBySlot(t *testing.T) {
	inOrder := []ranked{{urgency: 2, index: 1}, {urgency: 2, index: 2}, {urgency: 1, index: 0}}
	for i, first := range inOrder {
		for _, later := range inOrder[i+1:] {
			require.Negative(t, compareRanked(first, later))
			require.Positive(t, compareRanked(later, first))
		}
	}
}
