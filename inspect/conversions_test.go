package inspect_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/replica"
	"github.com/pkwire/pk/snapshot"
)

// A purse has only private state, so pk sees it through a stand-in.
type (
	purse        struct{ coins []struct{} }
	purseStandIn struct{ Coins uint16 }

	trader struct {
		ID    uint8 `pk:"key"`
		Purse purse
		Size  uint8
		Goods []uint16 `pk:"count=Size-1"`
	}
)

func TestConvertedAndCountedFieldsInACapture(t *testing.T) {
	registry := pk.NewRegistry()
	require.NoError(t, pk.RegisterConversionIn(registry,
		func(p purse) purseStandIn { return purseStandIn{uint16(len(p.coins))} },
		func(s purseStandIn) (purse, error) { return purse{make([]struct{}, s.Coins)}, nil }))
	own := pk.WithRegistry(registry)
	of := pipe.MustProtocol(pipe.List(replica.Define[uint8, trader]("traders", 1, 2).WithModels(3, 4), snapshot.Define[trader]("own", 5, 6)), own)
	traderAt := func(tick int) trader {
		return trader{ID: 7, Purse: purse{make([]struct{}, 300*tick)}, Size: 3, Goods: []uint16{5, uint16(tick / 4)}}
	}
	learner := must(replica.NewLearner[uint8, trader](own))
	for tick := range 100 {
		require.NoError(t, learner.Observe([]trader{traderAt(tick)}))
	}
	model := must(learner.Model())

	r, world := newRecording(t, of, 0), must(replica.NewWorld[uint8, trader](own))
	sender, receiver := must(world.NewSender(own)), must(replica.NewReceiver[uint8, trader](1, own))
	snapshots := must(snapshot.NewSender[trader](own))
	const ticks = 20
	for tick := 1; tick <= ticks; tick++ {
		if tick == ticks/2 {
			require.NoError(t, errors.Join(receiver.Use(model), sender.Use(model)))
			r.add(pipe.EventSent, packetOf(3, model))
		}
		state := traderAt(tick)
		require.NoError(t, world.Commit([]trader{state}))
		packet, update := must(sender.Next([]replica.Interest[uint8]{{Key: 7, Priority: 1}}, 500)), must(snapshots.Next(&state))
		must(receiver.Receive(packet))
		sender.Ack(receiver.Ack())
		snapshots.Ack(snapshot.Ack{Seq: update.Seq})
		r.add(pipe.EventSent, append([]byte{1}, must(registry.Marshal(&packet))...))
		r.add(pipe.EventSent, append([]byte{5}, must(registry.Marshal(&update))...))
		r.add(pipe.EventReceived, packetOf(2, receiver.Ack()))
	}

	entries, profile := messagesIn(t, r.end(), of)
	require.Empty(t, profile.Notes)
	seen, learned := map[string]int{}, 0
	for _, e := range entries {
		if e.Pipe != "traders" && e.Pipe != "own" {
			continue
		}
		seen[e.Pipe]++
		tick := seen[e.Pipe]
		require.Contains(t, e.String(), fmt.Sprint("Purse.Coins=", 300*tick))
		require.Equal(t, tick == 1 || tick%4 == 0, strings.Contains(e.String(), fmt.Sprint("Goods[1]=", tick/4)), e)
		for _, part := range e.Parts {
			if part.Path == "traders[7].Purse.Coins" && part.Value == "learned" {
				learned++
			}
		}
	}
	require.Equal(t, map[string]int{"traders": ticks, "own": ticks}, seen)
	require.Positive(t, learned)
}
