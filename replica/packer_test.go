package replica_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/replica"
)

// packBits returns the bytes of some bits, with the first as the lowest bit.
func packBits(text string) []byte {
	text = strings.ReplaceAll(text, " ", "")
	data := make([]byte, (len(text)+7)/8)
	for i := range len(text) {
		data[i/8] |= (text[i] - '0') << (i % 8)
	}
	return data
}

func TestSlotsHave24Bits(t *testing.T) {
	const two, removal = "010", "11"
	longestGap := strings.Repeat("0", 23) + strings.Repeat("1", 24) // to slot 2²⁴ − 2
	for data, want := range map[string]error{
		"011" + longestGap + removal + "1" + removal:                    nil,
		"011" + longestGap + removal + "010" + removal:                  pk.ErrInvalid,
		two + "0" + longestGap[:24] + strings.Repeat("0", 24) + removal: pk.ErrInvalid,
	} {
		_, err := newRig(t).receiver.Receive(replica.Packet[Unit]{Sender: 1, Seq: 1, Data: packBits(data)})
		require.ErrorIs(t, err, want, data)
	}
}

// The changes lie in slots with uneven gaps, at whose cost a sender can only guess.
func TestChangesWaitOnlyIfTheyDoNotAllFit(t *testing.T) {
	for seed := range uint64(12) {
		sizeWithin := func(budget int) (size, waiting int) {
			random := rand.New(rand.NewPCG(seed, 0))
			r := newRig(t)
			units := unitsFrom(0, 80)
			r.sync(units...)
			for i := range units {
				if i == len(units)-1 || random.IntN(1+i*int(seed)/20) == 0 {
					units[i].X = uint8(1 + random.IntN(255))
				}
			}
			require.NoError(t, r.world.Commit(units))
			p := must(r.sender.Next(seeing(units), budget))
			r.apply(p)
			return len(must(pk.Marshal(p))), r.sender.Stats().Waiting
		}
		whole, _ := sizeWithin(1000)
		for budget := replica.MinBudget; budget <= whole+1; budget++ {
			size, waiting := sizeWithin(budget)
			require.LessOrEqual(t, size, budget)
			// A length of 128 or more takes a second byte, for which a sender always leaves room.
			if budget != 10+128 {
				require.Equal(t, budget < whole, waiting > 0, "seed %d: %d bytes in a budget of %d", seed, whole, budget)
			}
		}
	}
}

func TestAnEntityGoesWholeIfItsPatchIsLonger(t *testing.T) {
	type noisy struct {
		ID      uint8 `pk:"key"`
		A, B, C uint8
	}
	world := must(replica.NewWorld[uint8, noisy]())
	sender := must(world.NewSender())
	receiver := must(replica.NewReceiver[uint8, noisy](1))
	for _, v := range []uint8{0, 128} {
		require.NoError(t, world.Commit([]noisy{{7, v, v, v}}))
		p := must(sender.Next([]replica.Interest[uint8]{{Key: 7}}, 100))
		require.Equal(t, append(packBits("010 1 10"), 7, v, v, v), p.Data)
		must(receiver.Receive(p))
		sender.Ack(receiver.Ack())
	}
}

func TestEqualPrioritiesKeepTheOrderOfTheirSlots(t *testing.T) {
	r := newRig(t)
	units := unitsFrom(0, 40)
	visible := seeing(units)
	visible[30].Priority = 2
	require.NoError(t, r.world.Commit(units))
	require.Regexp(t, `^\+0:0 \+1:0 (\+2:0 )?\+30:0$`, r.apply(must(r.sender.Next(visible, 28))))
}

func TestAClosedSenderHoldsAndSendsNothing(t *testing.T) {
	r := newRig(t)
	r.sync(Unit{ID: 1})
	require.ErrorIs(t, r.sender.SetWorld(nil), pk.ErrType)
	require.True(t, r.sender.Holds(1))
	r.sender.Close()
	require.False(t, r.sender.Holds(1))
	_, err := r.sender.Next(nil, 100)
	require.ErrorIs(t, err, pipe.ErrClosed)
}

func TestAWalkOfAllEntitiesCanStop(t *testing.T) {
	r := newRig(t)
	r.sync(unitsFrom(0, 3)...)
	walked := 0
	r.receiver.All()(func(uint16, *Unit) bool {
		walked++
		return false
	})
	require.Equal(t, 1, walked)
}
