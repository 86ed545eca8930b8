package replica_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/entries"
	"github.com/pkwire/pk/internal/learn"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/replica"
)

func TestAClosedSenderTakesNoModel(t *testing.T) {
	r := newRig(t)
	r.sender.Close()
	require.ErrorIs(t, r.sender.Use(randomModel[Unit](t, 1)), pipe.ErrClosed)
}

func TestTheSlotsOfALearnedPacketHave24Bits(t *testing.T) {
	const two = "011"
	longestGap := strings.Repeat("0", 23) + strings.Repeat("1", 24) // to slot 2²⁴ − 2
	const removals = "100 100"                                      // in the worked model
	for gap, want := range map[string]error{"1": nil, "010": pk.ErrInvalid} {
		data := slices.Concat(workedPacket(1).Data[:4], packBits(two+longestGap+gap+removals))
		_, err := workedReceiver(t, 0).Receive(replica.Packet[Ship]{Sender: 1, Seq: 1, Coding: 2, Data: data})
		require.ErrorIs(t, err, want, gap)
	}
}

func TestOnePacketCannotAddAKeyTwice(t *testing.T) {
	r := newRig(t)
	p := r.tick(Unit{ID: 0x7777}, Unit{ID: 0x9999})
	p.Data = bytes.Replace(p.Data, []byte{0x99, 0x99}, []byte{0x77, 0x77}, 1)
	_, err := r.receiver.Receive(p)
	require.ErrorContains(t, err, "takes the slot or the key of another")
	require.Zero(t, r.receiver.Len())
}

func TestAnUnusedBitOfABodyMustBeZeroWhetherOrNotItIsLent(t *testing.T) {
	const bodySize = 4 // a flag byte, ID and X
	var refusals string
	for count := 1; count <= 8; count++ {
		r := newRig(t)
		p := r.tick(unitsFrom(0, count)...)
		p.Data[len(p.Data)-bodySize] |= 0x80
		_, err := r.receiver.Receive(p)
		require.ErrorIs(t, err, pk.ErrInvalid, count)
		refusals += err.Error()
	}
	require.Contains(t, refusals, "something is left over")
	require.Contains(t, refusals, "unused bits are set")
}

func TestAFormWithNoRulesGetsOrdinaryPatches(t *testing.T) {
	r := newRig(t)
	spec := learn.Spec{Leads: []byte{0x22, 0x22}, Forms: make([]learn.FormSpec, 1)}
	r.use(modelWith[Unit](must(spec.Marshal())))
	r.sync(Unit{ID: 1, X: 1})
	require.Equal(t, "~1:2", r.sync(Unit{ID: 1, X: 2}))
}

func TestAPacketThatIsBasedOnNoOtherTakesOverNoModel(t *testing.T) {
	for back, want := range map[uint8]error{entries.Window: nil, 0: pk.ErrInvalid} {
		receiver := workedReceiver(t, 0)
		noEntries := slices.Concat(workedPacket(1).Data[:4], packBits("1"))
		must(receiver.Receive(replica.Packet[Ship]{Sender: 1, Seq: 1, Coding: entries.NamedModel, Data: noEntries}))
		_, err := receiver.Receive(replica.Packet[Ship]{Sender: 1, Seq: 1 + entries.Window, Back: back, Coding: entries.SameModel, Data: packBits("0 1")})
		require.ErrorIs(t, err, want, back)
	}
}

// The receiver still has that state, for the guesses of learned patches.
func TestAPatchCannotGoBackToAnEarlierBase(t *testing.T) {
	for back, want := range map[uint8]error{2: nil, 3: pk.ErrInvalid} {
		r := newRig(t)
		r.sync(Unit{ID: 1, X: 1})
		r.sync(Unit{ID: 1, X: 2})
		r.sync(Unit{ID: 1, X: 3})
		p := r.tick(Unit{ID: 1, X: 4})
		p.Back = back
		_, err := r.receiver.Receive(p)
		require.ErrorIs(t, err, want, back)
	}
}
