package replica

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/learn"
)

// waitingAfter packs a whole entity of 8 bytes for each of some slots, and returns how many must wait.
func waitingAfter(t *testing.T, room int, numbers ...int32) int {
	t.Helper()
	var p packer[uint8, dot]
	for _, number := range numbers {
		p.entries = append(p.entries, entry{body: &body{data: make([]byte, 8), lead: learn.Whole}, slot: number})
	}
	slots := slotTable[uint8, dot]{slots: make([]slot[dot], 1000), watches: make([]watch[uint8, dot], 1000)}
	waiting, errs := p.pack(&slots, nil, seating{}, space{alone: 100, shared: room, allowance: room})
	require.Empty(t, errs)
	return waiting
}

func TestEntriesMayTakeTheLastByteOfAPacket(t *testing.T) {
	// The count 2 takes 3 bits. Each entry takes 1 for its gap, 2 for its lead and 64 for its body.
	require.Equal(t, 1, waitingAfter(t, 18, 0, 1, 2))
	require.Equal(t, 2, waitingAfter(t, 17, 0, 1, 2))
	require.Equal(t, 2, waitingAfter(t, 1, 0, 1, 2), "the first need only fit alone")

	// The count 4 takes 5 bits and the long gap 19, which makes 291 in all. A guess at the gaps would give more.
	require.Zero(t, waitingAfter(t, 37, 0, 1, 2, 999))
	require.Equal(t, 1, waitingAfter(t, 36, 0, 1, 2, 999))
}

func TestNewEntitiesWaitOnceTooManyRemovalsAreUnacknowledged(t *testing.T) {
	for leaving, want := range map[int]int{1024 + 2: 1, 1024 + 3: 0} {
		world, err := NewWorld[uint8, dot]()
		require.NoError(t, err)
		require.NoError(t, world.Commit([]dot{{}}))
		sender, err := world.NewSender()
		require.NoError(t, err)
		sender.slots.leaving = leaving
		require.Empty(t, sender.slots.markVisible([]Interest[uint8]{{}}, world.tracks[0].entities))
		require.Equal(t, want, sender.Slots(), leaving)
	}
}

func TestAPacketBuildsOnAnAcknowledgementForAWholeWindow(t *testing.T) {
	for distance, want := range map[uint64]uint8{window: window, window + 1: 0} {
		l := ledger[uint8, dot]{acked: 1, seq: 1 + distance}
		require.Equal(t, want, l.back())
	}
}

func TestOnePackerServesSendersThatTakeTurns(t *testing.T) {
	var track track[uint8, dot]
	p := track.borrowPacker()
	track.returnPacker(p)
	require.Same(t, p, track.borrowPacker())
	require.NotSame(t, p, track.borrowPacker())
}
