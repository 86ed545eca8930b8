package migrate_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/pipetest"
	"github.com/pkwire/pk/replica"
	"github.com/pkwire/pk/snapshot"
)

// arrivesAs returns what a whole message of v decodes to.
func arrivesAs[T any](t *testing.T, codec *pk.Codec[T], v T) (got T) {
	t.Helper()
	message, err := codec.Append(nil, &v)
	require.NoError(t, errors.Join(err, codec.Unmarshal(message, &got)))
	return got
}

func TestNoMigrationPutsSnapshotsOutOfStep(t *testing.T) {
	for name, m := range migrations {
		registry := registryWith(t, 2, m.Migration)
		old := []pk.Option{pk.WithRegistry(registry), pk.Version(1)}
		sender, senderErr := snapshot.NewSender[hero](old...)
		receiver, err := snapshot.NewReceiver[hero](old...)
		require.NoError(t, errors.Join(senderErr, err))
		r := rand.New(rand.NewPCG(1, 2))
		for tick := range 50 {
			state := randomHero(r)
			update, err := sender.Next(&state)
			require.NoError(t, err)
			got, err := receiver.Receive(update)
			require.NoError(t, err)
			require.Equal(t, arrivesAs(t, codecAt[hero](registry, 1), state), *got, name)
			require.Equal(t, tick == 0, len(update.Data) > len(longName), "%s: all but the first are patches", name)
			if tick%3 == 0 {
				sender.Ack(receiver.Ack())
			}
		}
	}
}

type (
	creature interface{}
	goblin   struct {
		ID   uint8 `pk:"key"`
		Hero hero
	}
	dragon struct {
		ID    uint8 `pk:"key"`
		Hoard uint32
	}
)

var errNoDragons = errors.New("no dragons")

func registerCreatures(t *testing.T, registry *pk.Registry) {
	t.Helper()
	require.NoError(t, pk.RegisterUnionIn[creature](registry, pk.Case[goblin](1), pk.Case[dragon](2).Since(2)))
}

// disguise turns a dragon into a goblin, unless its hoard is empty.
var disguise = pk.Migration[creature]{Down: func(c creature) (creature, error) {
	d, isDragon := c.(dragon)
	switch {
	case !isDragon:
		return c, nil
	case d.Hoard == 0:
		return nil, errNoDragons
	default:
		return goblin{d.ID, hero{Purse: purse{Gold: d.Hoard}}}, nil
	}
}}

func TestNoMigrationPutsAWorldOutOfStep(t *testing.T) {
	visible := []replica.Interest[uint8]{{Key: 1}, {Key: 2}}
	for name, m := range migrations {
		registry := registryWith(t, 2, m.Migration)
		registerCreatures(t, registry)
		require.NoError(t, pk.RegisterMigrationIn(registry, 2, disguise))
		world, err := replica.NewWorld[uint8, creature](pk.WithRegistry(registry))
		require.NoError(t, err)
		sender, senderErr := world.NewSender(pk.Version(1))
		receiver, err := replica.NewReceiver[uint8, creature](2, pk.WithRegistry(registry), pk.Version(1))
		require.NoError(t, errors.Join(senderErr, err))
		learner, err := replica.NewLearner[uint8, creature](pk.WithRegistry(registry), pk.Version(1))
		require.NoError(t, err)
		r := rand.New(rand.NewPCG(1, 2))
		for tick := range 50 {
			if tick == 25 {
				model, err := learner.Model()
				require.NoError(t, errors.Join(err, world.Use(model), receiver.Use(model), sender.Use(model)))
			}
			creatures := []creature{goblin{1, randomHero(r)}, dragon{2, 1 + r.Uint32N(300)}}
			require.NoError(t, errors.Join(world.Commit(creatures), learner.Observe(creatures)))
			packet, err := sender.Next(visible, 500)
			require.NoError(t, err)
			require.Equal(t, tick >= 25, packet.Coding != 0)
			_, err = receiver.Receive(packet)
			require.NoError(t, err)
			for i, c := range creatures {
				require.Equal(t, arrivesAs(t, codecAt[creature](registry, 1), c), *receiver.Get(uint8(i + 1)), name)
			}
			if tick%3 == 0 {
				sender.Ack(receiver.Ack())
			}
		}

		require.NoError(t, world.Commit([]creature{dragon{ID: 2}}), "only the old version fails")
		_, err = sender.Next(visible, 500)
		require.ErrorIs(t, err, errNoDragons)
		require.Equal(t, 1, sender.Stats().Unencodable)
	}
}

func TestAnOldClientOnAConnection(t *testing.T) {
	purses, pets := pipe.Define[purse]("purse", 1), snapshot.Define[creature]("pet", 2, 3)
	registry := registryWith(t, 2, widening)
	registerCreatures(t, registry)
	require.NoError(t, pk.RegisterMigrationIn(registry, 2, disguise))
	link := pipetest.NewLink(1, pipetest.Conditions{})
	defer link.Close()
	protocol := pipe.MustProtocol(pipe.List(purses, pets), pk.WithRegistry(registry), pk.Version(1))
	client, server, err := link.Connect(context.Background(), protocol, pipe.Config{})
	require.NoError(t, err)

	received := make(chan any, 2)
	require.NoError(t, errors.Join(
		purses.Attach(client, func(p purse) error { received <- p; return nil }),
		pets.Receive(client, func(c *creature) error { received <- *c; return nil })))
	go func() { _ = pipe.NewMux[struct{}](protocol).Serve(context.Background(), client, struct{}{}) }()
	require.NoError(t, errors.Join(purses.Send(server, purse{Gold: 300}), server.Flush()))
	require.Equal(t, purse{255, 255}, <-received)

	sender, err := pets.Sender(server)
	require.NoError(t, err)
	pet := creature(dragon{ID: 1})
	require.ErrorIs(t, sender.Send(&pet), errNoDragons)
	require.Equal(t, uint64(1), sender.Stats().Unencodable)
	pet = dragon{1, 7}
	require.NoError(t, errors.Join(sender.Send(&pet), server.Flush()))
	require.Equal(t, purse{7, 7}, (<-received).(goblin).Hero.Purse)
}

func TestAStateThatAnOldVersionLacksIsCounted(t *testing.T) {
	registry := pk.NewRegistry()
	registerCreatures(t, registry)
	sender, err := snapshot.NewSender[creature](pk.WithRegistry(registry), pk.Version(1))
	require.NoError(t, err)
	pet := creature(dragon{})
	_, err = sender.Next(&pet)
	require.ErrorIs(t, err, pk.ErrRange)
	require.Equal(t, uint64(1), sender.Stats().Unencodable)
}

func TestAWorldsKeyIsWidened(t *testing.T) {
	type unit struct {
		ShortID uint32 `pk:"uint8,key,until=2"`
		ID      uint32 `pk:"key,since=2"`
	}
	registry := registryWith(t, 2, pk.Migration[unit]{
		Up:   func(u *unit) error { u.ID = u.ShortID; return nil },
		Down: func(u unit) (unit, error) { u.ShortID = u.ID; return u, nil },
	})
	world, err := replica.NewWorld[uint32, unit](pk.WithRegistry(registry))
	require.NoError(t, err)
	sender, senderErr := world.NewSender(pk.Version(1))
	receiver, err := replica.NewReceiver[uint32, unit](3, pk.WithRegistry(registry), pk.Version(1))
	require.NoError(t, errors.Join(senderErr, err, world.Commit([]unit{{ID: 1}, {ID: 255}, {ID: 256}})))

	packet, err := sender.Next([]replica.Interest[uint32]{{Key: 1}, {Key: 255}, {Key: 256}}, 500)
	var tooWide *replica.KeyError[uint32]
	require.ErrorAs(t, err, &tooWide)
	require.Equal(t, uint32(256), tooWide.Key)
	_, err = receiver.Receive(packet)
	require.NoError(t, err)
	require.Equal(t, []*unit{{1, 1}, {255, 255}}, []*unit{receiver.Get(1), receiver.Get(255)})
}

// The game knows each entity by its new key, and fills in the old key of only one.
func TestAWorldsKeyIsWidenedWithNoMigration(t *testing.T) {
	type unit struct {
		ShortID uint32 `pk:"uint8,key,until=2"`
		ID      uint32 `pk:"key,since=2"`
	}
	world, err := replica.NewWorld[uint32, unit]()
	require.NoError(t, err)
	sender, senderErr := world.NewSender(pk.Version(1))
	receiver, err := replica.NewReceiver[uint32, unit](3, pk.Version(1))
	require.NoError(t, errors.Join(senderErr, err, world.Commit([]unit{{ID: 1000}, {ShortID: 7, ID: 7}, {ID: 1001}})))

	packet, err := sender.Next([]replica.Interest[uint32]{{Key: 7}, {Key: 1000}, {Key: 1001}}, 500)
	require.ErrorIs(t, err, pk.ErrRange)
	require.ErrorContains(t, err, "entity 1001: in the receiver's version, 1: value out of range: its key is 0 there")
	require.Equal(t, 2, sender.Stats().Unencodable)
	_, err = receiver.Receive(packet)
	require.NoError(t, err)
	require.Equal(t, 1, receiver.Len())
	require.NotNil(t, receiver.Get(7))
}

// No tag tells these versions apart, so they have one layout, and must still not share their states.
func TestAWorldChangesItsUnits(t *testing.T) {
	type unit struct {
		ID     uint8 `pk:"key"`
		Height uint16
	}
	registry := registryWith(t, 2, pk.Migration[unit]{Down: func(u unit) (unit, error) { u.Height /= 10; return u, nil }})
	require.NoError(t, pk.RegisterMigrationIn(registry, 3, pk.Migration[unit]{Down: func(u unit) (unit, error) { u.Height /= 2; return u, nil }}))
	world, err := replica.NewWorld[uint8, unit](pk.WithRegistry(registry))
	require.NoError(t, err)
	for version, want := range map[int]uint16{1: 90, 2: 900, 3: 1800} {
		sender, senderErr := world.NewSender(pk.Version(version))
		receiver, err := replica.NewReceiver[uint8, unit](1, pk.WithRegistry(pk.NewRegistry()))
		require.NoError(t, errors.Join(senderErr, err, world.Commit([]unit{{1, 1800}})))
		packet, senderErr := sender.Next([]replica.Interest[uint8]{{Key: 1}}, 500)
		_, err = receiver.Receive(packet)
		require.NoError(t, errors.Join(senderErr, err))
		require.Equal(t, want, receiver.Get(1).Height)
	}
}
