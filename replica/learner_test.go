package replica_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/gamedata"
	"github.com/pkwire/pk/replica"
)

// sizeOf returns the bytes of Data that a game takes, with acknowledgements four ticks late. It
// requires that the receiver ends with the game's last entities. model may be nil.
func sizeOf[T any](t *testing.T, model *replica.Model, ticks int, game func(tick int) []T, key func(T) uint16, opts ...pk.Option) (size int) {
	world, receiver := must(replica.NewWorld[uint16, T](opts...)), must(replica.NewReceiver[uint16, T](1000, opts...))
	sender := must(world.NewSender())
	if model != nil {
		require.NoError(t, receiver.Use(*model))
		require.NoError(t, sender.Use(*model))
	}
	var entities []T
	for tick := range ticks {
		entities = game(tick)
		require.NoError(t, world.Commit(entities))
		var visible []replica.Interest[uint16]
		for _, e := range entities {
			visible = append(visible, replica.Interest[uint16]{Key: key(e)})
		}
		p := must(sender.Next(visible, 1<<16))
		must(receiver.Receive(p))
		sender.Ack(replica.Ack{Sender: p.Sender, Seq: p.Seq - min(p.Seq, 3)})
		size += len(p.Data)
	}
	for _, e := range entities {
		require.Equal(t, e, *receiver.Get(key(e)))
	}
	return size
}

type (
	// A missile moves by its velocity, which is under a pointer, and its fuel is under a condition.
	missile struct {
		ID       uint16 `pk:"key"`
		At       [2]int32
		Velocity *[2]int16
		Burning  bool
		Fuel     uint64 `pk:"uvarint,if=Burning"`
		Owner    string
	}
	// A drifter has no velocity, so only its older state shows how it moves.
	drifter struct {
		ID uint16 `pk:"key"`
		X  int64  `pk:"varint"`
	}
)

func TestEachCaseOfAUnionIsLearned(t *testing.T) {
	registry := pk.NewRegistry()
	require.NoError(t, pk.RegisterUnionIn[any](registry, pk.Case[*missile](1), pk.Case[drifter](2)))
	option := pk.WithRegistry(registry)
	// Each function makes an entity from its key and its speed.
	cases := []func(id uint16, speed, tick int) any{
		func(id uint16, speed, tick int) any {
			at := [2]int32{int32(speed * tick), int32(-speed * tick / 2)}
			return &missile{id, at, &[2]int16{int16(speed), int16(-speed / 2)}, true, uint64(1e6 - 300*tick), "Ada"}
		},
		func(id uint16, speed, tick int) any { return drifter{id, int64(speed * tick)} },
	}
	game := func(seed uint64, cases ...func(id uint16, speed, tick int) any) func(int) []any {
		return func(tick int) (entities []any) {
			r := rand.New(rand.NewPCG(seed, 0))
			for id := range 20 {
				entities = append(entities, cases[id%len(cases)](uint16(id), r.IntN(2000), tick))
			}
			return entities
		}
	}
	key := func(e any) uint16 {
		if m, ok := e.(*missile); ok {
			return m.ID
		}
		return e.(drifter).ID
	}

	model := train[uint16](t, 60, game(1, cases...), option)
	for _, only := range cases {
		other := game(2, only)
		require.Less(t, 3*sizeOf(t, &model, 200, other, key, option), sizeOf(t, nil, 200, other, key, option))
	}
}

func TestTheSameObservationsGiveTheSameModel(t *testing.T) {
	frames := gamedata.GenerateMatch(100)
	model := train[uint16](t, len(frames), func(tick int) []gamedata.Body { return frames[tick].Bodies })
	// CI runs this on several CPUs, which must all agree. The number is no part of the
	// format, and is to be replaced whenever the trainer changes.
	require.Equal(t, uint32(0x771f5812), model.ID)
}

func TestALearnerNeedsAChange(t *testing.T) {
	learner := must(replica.NewLearner[uint16, Unit]())
	for range 2 {
		require.NoError(t, learner.Observe(unitsFrom(0, 3)))
		_, err := learner.Model()
		require.ErrorIs(t, err, pk.ErrRange)
	}
	require.ErrorIs(t, learner.Observe([]Unit{{X: 1}, {X: 2}}), replica.ErrRepeated)
	newRig(t).use(must(learner.Model()))
}

func TestALearnersMemoryIsBounded(t *testing.T) {
	learner, units := must(replica.NewLearner[uint16, Unit]()), unitsFrom(0, 70)
	heapAfter := func(ticks int) int64 {
		for tick := range ticks {
			for i := range units {
				units[i].X++
			}
			units[tick%len(units)].ID += uint16(len(units))
			require.NoError(t, learner.Observe(units))
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	empty, full := heapAfter(0), heapAfter(300)
	require.Less(t, heapAfter(1500)-full, (full-empty)/4)
	runtime.KeepAlive(learner)
}

func TestLearnEndsWithItsContext(t *testing.T) {
	world := must(replica.NewWorld[uint16, Unit]())
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	_, err := world.Learn(ctx, 1)
	require.ErrorIs(t, err, context.Canceled)
	_, err = world.Learn(context.Background(), 0)
	require.ErrorIs(t, err, pk.ErrRange)
}

func TestLearnServesASenderWithTagsOfItsOwn(t *testing.T) {
	registry := pk.NewRegistry()
	require.NoError(t, pk.RetagIn[Unit](registry, "X", "uvarint"))
	world := must(replica.NewWorld[uint16, Unit]())
	must(world.NewSender(pk.WithRegistry(registry)))

	learned := make(chan error, 1)
	go func() {
		_, err := world.Learn(context.Background(), 5)
		learned <- err
	}()
	for x := uint8(0); len(learned) == 0; x++ {
		require.NoError(t, world.Commit([]Unit{{X: x}}))
		runtime.Gosched()
	}
	require.NoError(t, <-learned)
}

func TestSeveralLessonsRunBesideTheGame(t *testing.T) {
	r, learned := newRig(t), make(chan error, 3)
	cancelled, cancel := context.WithCancel(context.Background())
	defer cancel()
	learn := func(ctx context.Context, ticks int) {
		model, err := r.world.Learn(ctx, ticks)
		if err == nil {
			err = errors.Join(r.receiver.Use(model), r.sender.Use(model))
		}
		learned <- err
	}
	go learn(context.Background(), 5)
	go learn(context.Background(), 20)
	go learn(cancelled, math.MaxInt)

	for x := uint8(0); len(learned) < cap(learned); x++ {
		r.sync(Unit{ID: 1, X: x})
		require.Equal(t, x, r.receiver.Get(1).X)
		if len(learned) == 2 {
			cancel()
		}
		runtime.Gosched()
	}
	require.NoError(t, errors.Join(<-learned, <-learned))
	require.ErrorIs(t, <-learned, context.Canceled)
	require.NotZero(t, r.tick(Unit{ID: 1}).Coding)
}

func TestAMigratedVersionIsLearned(t *testing.T) {
	type purse struct {
		ID       uint16 `pk:"key"`
		Hundreds uint16 `pk:"until=2"`
		Gold     uint32 `pk:"since=2"`
	}
	registry := pk.NewRegistry()
	require.NoError(t, pk.RegisterMigrationIn(registry, 2, pk.Migration[purse]{
		Up: func(p *purse) error {
			*p = purse{ID: p.ID, Gold: 100 * uint32(p.Hundreds)}
			return nil
		},
		Down: func(p purse) (purse, error) { return purse{ID: p.ID, Hundreds: uint16(p.Gold / 100)}, nil },
	}))
	game := func(tick int) (all []purse) {
		for id := range uint16(10) {
			all = append(all, purse{ID: id, Gold: uint32(tick) * 20_000})
		}
		return all
	}
	old, key := []pk.Option{pk.WithRegistry(registry), pk.Version(1)}, func(p purse) uint16 { return p.ID }
	model := train[uint16](t, 60, game, old...)
	require.Less(t, 2*sizeOf(t, &model, 100, game, key, old...), sizeOf(t, nil, 100, game, key, old...))
	require.NoError(t, must(replica.NewWorld[uint16, purse](pk.WithRegistry(registry))).Use(model))
}
