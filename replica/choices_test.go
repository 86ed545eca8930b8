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

func TestAChoiceMayTakeTheLastByteOfItsRoom(t *testing.T) {
	var p packer[uint8, struct{}]
	for slot := range 8 {
		p.entries = append(p.entries, entry{body: &noBody, slot: int32(slot), kind: certainRemoval})
		p.ranking = append(p.ranking, ranked{index: slot})
	}
	needed := (p.writer.headBits() + 8*3 + 7) / 8
	require.Equal(t, 8, p.choose(needed, 100))
	require.Less(t, p.choose(needed-1, 100), 8)
}

func TestAModelIsSetAsideOnlyForAnEntryThatMightFitWithout(t *testing.T) {
	p := packer[uint8, struct{}]{entries: []entry{{body: &noBody}}}
	size := p.writer.sizeAlone(p.entries[0])
	for lacking, want := range map[int]bool{0: false, 1: true, maxModelOverhead: true, maxModelOverhead + 1: false} {
		require.Equal(t, want, p.needsOrdinaryCoding(space{alone: size - lacking, shared: maxModelOverhead}), lacking)
	}
	require.True(t, p.needsOrdinaryCoding(space{alone: size, shared: maxModelOverhead - 1}))
}

func TestARepeatedRemovalDoesNotPutOffTheFreeingOfItsSlot(t *testing.T) {
	l := ledger[uint8, struct{}]{seq: 9}
	slots := slotTable[uint8, struct{}]{slots: []slot[struct{}]{{lastSeq: 5}}, watches: make([]watch[uint8, struct{}], 1)}
	l.note(1, nil, []entry{{body: &noBody, kind: repeatedRemoval}}, &slots)
	require.EqualValues(t, 5, slots.slots[0].lastSeq)
}

func TestARouteHasCodesOnlyIfBothOfItsStatesDo(t *testing.T) {
	with := &state[struct{}]{tick: 1, patchable: true, codes: []uint32{7}}
	without := &state[struct{}]{tick: 1, patchable: true}
	for ends, want := range map[[2]*state[struct{}]]bool{{with, with}: true, {without, with}: false, {with, without}: false} {
		var r route[struct{}]
		r.find(&slot[struct{}]{baseline: holding[struct{}]{ends[0], 1}}, ends[1], 2, false)
		require.Equal(t, want, r.hasCodes)
	}
}

func TestAnEntryThatJustFitsAloneIsRanked(t *testing.T) {
	p := packer[uint8, struct{}]{entries: []entry{{body: &noBody}}}
	slots := slotTable[uint8, struct{}]{slots: make([]slot[struct{}], 1), watches: make([]watch[uint8, struct{}], 1)}
	size := p.writer.sizeAlone(p.entries[0])
	require.Empty(t, p.rank(&slots, size))
	require.Len(t, p.rank(&slots, size-1), 1)
}
