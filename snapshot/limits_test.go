package snapshot_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/snapshot"
)

func TestTheReceiversHistoryAtItsBound(t *testing.T) {
	for newest, want := range map[uint32]error{snapshot.History: nil, snapshot.History + 1: snapshot.ErrNoBase} {
		_, receiver := pair[uint8](t)
		for _, seq := range []uint32{1, newest} {
			_, err := receiver.Receive(snapshot.Update[uint8]{Seq: seq, Data: []byte{7}})
			require.NoError(t, err)
		}
		_, err := receiver.Receive(snapshot.Update[uint8]{Seq: newest + 1, Back: uint8(newest), Data: []byte{0}})
		require.ErrorIs(t, err, want)
	}
}

func TestHalfOfAllNumbersAreLate(t *testing.T) {
	for ahead, isNew := range map[uint32]bool{0: false, 1: true, 1<<23 - 1: true, 1 << 23: false} {
		_, receiver := pair[uint8](t)
		_, err := receiver.Receive(snapshot.Update[uint8]{Seq: 1, Data: []byte{7}})
		require.NoError(t, err)
		state, err := receiver.Receive(snapshot.Update[uint8]{Seq: 1 + ahead, Data: []byte{7}})
		require.NoError(t, err)
		require.Equal(t, isNew, state != nil)
	}
}

func TestAcknowledgementsAtTheirBounds(t *testing.T) {
	sender, _ := pair[uint8](t)
	for range snapshot.History + 1 {
		next(t, sender, 7)
	}
	sender.Ack(snapshot.Ack{Seq: 1<<24 + 3})
	require.Equal(t, snapshot.History+1, sender.Stats().Unacknowledged)
	sender.Ack(snapshot.Ack{Seq: 1}) // too late for a baseline, but it counts
	require.Zero(t, next(t, sender, 7).Back)
	sender.Ack(snapshot.Ack{Seq: 3})
	require.EqualValues(t, snapshot.History, next(t, sender, 7).Back)
	require.Equal(t, snapshot.Stats{Updates: 67, Lost: 1, Unacknowledged: 64}, sender.Stats())

	sender.Ack(snapshot.Ack{Seq: 68}) // of an earlier sender
	require.Equal(t, snapshot.Update[uint8]{Seq: 68 + snapshot.History + 1, Data: []byte{7}}, next(t, sender, 7))
}

func FuzzUpdate(f *testing.F) {
	f.Add(uint32(2), uint8(1), []byte{0xff})
	f.Add(uint32(9), uint8(3), []byte{0})
	f.Add(uint32(1), uint8(0), []byte{1})
	f.Fuzz(func(t *testing.T, seq uint32, back uint8, data []byte) {
		sender, receiver := pair[World](t)
		want := World{Tick: 1, Ships: []Ship{}, Scores: map[string]int{"a": 1}}
		_, err := receiver.Receive(next(t, sender, want))
		require.NoError(t, err)
		sender.Ack(receiver.Ack())
		if state, _ := receiver.Receive(snapshot.Update[World]{Seq: seq, Back: back, Data: data}); state != nil {
			return
		}
		// An update that is refused or ignored has changed nothing.
		require.Equal(t, []int{1, 1}, []int{int(receiver.Ack().Seq), receiver.Held()})
		want.Tick++
		state, err := receiver.Receive(next(t, sender, want))
		require.NoError(t, err)
		require.Equal(t, []any{want.Tick, want.Scores}, []any{state.Tick, state.Scores})
	})
}

func BenchmarkUpdate(b *testing.B) {
	sender, err := snapshot.NewSender[World]()
	check(err)
	receiver, err := snapshot.NewReceiver[World]()
	check(err)
	var world World
	r := rand.New(rand.NewPCG(1, 2))
	b.ReportAllocs()
	for range b.N {
		world.step(r)
		u, err := sender.Next(&world)
		check(err)
		_, err = receiver.Receive(u)
		check(err)
		sender.Ack(receiver.Ack())
	}
}
