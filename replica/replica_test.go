package replica_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/gamedata"
	"github.com/pkwire/pk/internal/shapes"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/replica"
)

type Unit struct {
	ID   uint16 `pk:"key"`
	X    uint8
	Name string `pk:"omitzero"`
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A rig is a world with one client, who sees all that is committed.
type rig struct {
	*testing.T
	world    *replica.World[uint16, Unit]
	sender   *replica.Sender[uint16, Unit]
	receiver *replica.Receiver[uint16, Unit]
}

func newRig(t *testing.T) *rig {
	world := must(replica.NewWorld[uint16, Unit]())
	return &rig{t, world, must(world.NewSender()), must(replica.NewReceiver[uint16, Unit](1000))}
}

func seeing(units []Unit) (visible []replica.Interest[uint16]) {
	for _, u := range units {
		visible = append(visible, replica.Interest[uint16]{Key: u.ID, Priority: 1})
	}
	return visible
}

// tick returns the packet of one tick.
func (r *rig) tick(units ...Unit) replica.Packet[Unit] {
	require.NoError(r, r.world.Commit(units))
	p := must(r.sender.Next(seeing(units), 500))
	p.Data = bytes.Clone(p.Data)
	return p
}

// apply returns the events of p, as text.
func (r *rig) apply(p replica.Packet[Unit]) string {
	var events []string
	for _, e := range must(r.receiver.Receive(p)) {
		events = append(events, fmt.Sprintf("%c%d:%d", "+~-"[e.Change], e.Key, e.Entity.X))
	}
	return strings.Join(events, " ")
}

// sync is a tick that arrives, and is acknowledged.
func (r *rig) sync(units ...Unit) string {
	events := r.apply(r.tick(units...))
	r.sender.Ack(r.receiver.Ack())
	return events
}

func TestBytes(t *testing.T) {
	r := newRig(t)
	// The count 1 is 010, the gap 0 is 1, and a whole entity is 10. Its header has one bit.
	first := r.tick(Unit{ID: 7, X: 2})
	require.Equal(t, testutil.Hex("010000 00 01 05 1a 00 0700 02"), must(pk.Marshal(first))[4:])
	r.apply(first)
	r.sender.Ack(r.receiver.Ack())
	// A patch is 0. Its bits are 0 for ID, 1 for X, the size 100, the low bit 0, and 0 for Name.
	require.Equal(t, testutil.Hex("020000 01 02 02 0a 06"), must(pk.Marshal(r.tick(Unit{ID: 7, X: 3})))[4:])
	require.Equal(t, []byte{1}, r.tick(Unit{ID: 7, X: 3}).Data, "at rest, there is only the count 0")
}

func TestAValueGoesAndComesBackWhileUnacknowledged(t *testing.T) {
	inEachCoding(t, func(r *rig) {
		r.sync(Unit{ID: 1, X: 1})
		require.Equal(r, "~1:2", r.apply(r.tick(Unit{ID: 1, X: 2})))
		require.Equal(r, "~1:1", r.apply(r.tick(Unit{ID: 1, X: 1})))
	})
}

func TestALostRemovalIsSentAgain(t *testing.T) {
	inEachCoding(t, func(r *rig) {
		r.sync(Unit{ID: 1})
		r.tick()
		require.Equal(r, "-1:0", r.sync()+r.sync())
		require.Zero(r, r.sender.Slots())
	})
}

func TestALatePacketRevivesNothing(t *testing.T) {
	inEachCoding(t, func(r *rig) {
		r.sync(Unit{ID: 1})
		late := r.tick(Unit{ID: 1, X: 9})
		require.Equal(r, "-1:0", r.sync())
		require.Empty(r, r.apply(late))
		require.Nil(r, r.receiver.Get(1))
	})
}

func TestAKeyLeavesAndReturns(t *testing.T) {
	inEachCoding(t, func(r *rig) {
		r.sync(Unit{ID: 1, X: 1})
		require.Equal(r, "-1:1", r.apply(r.tick()))
		require.Equal(r, "+1:1", r.sync(Unit{ID: 1, X: 1}))
		r.tick() // this removal is lost
		require.Equal(r, "~1:5", r.sync(Unit{ID: 1, X: 5, Name: "another"}))
		require.Equal(r, "-1:5 +2:0", r.sync(Unit{ID: 2}))
		require.Equal(r, "+1:6", r.sync(Unit{ID: 2}, Unit{ID: 1, X: 6}))
	})
}

func TestOneBadEntityStopsNoOther(t *testing.T) {
	inEachCoding(t, func(r *rig) {
		units := []Unit{{ID: 1, Name: strings.Repeat("a", 600)}, {ID: 2}, {ID: 2, X: 1}}
		var named *replica.KeyError[uint16]
		err := r.world.Commit(units)
		require.ErrorAs(r, err, &named)
		require.Equal(r, &replica.KeyError[uint16]{Key: 2, Err: replica.ErrRepeated}, named)
		p, err := r.sender.Next(seeing(units), 500)
		require.ErrorIs(r, err, replica.ErrRepeated)
		require.ErrorIs(r, err, replica.ErrTooLarge)
		require.ErrorContains(r, err, "entity 1: ")
		require.Equal(r, "+2:0", r.apply(p))
	})
}

func TestANewSenderMeetsAnOldReceiver(t *testing.T) {
	r := newRig(t)
	r.sync(Unit{ID: 1}, Unit{ID: 2})
	late, oldAck := r.tick(Unit{ID: 1, X: 1}, Unit{ID: 2}), r.receiver.Ack()
	r.sender = must(r.world.NewSender())
	r.tick(Unit{ID: 2, X: 2})
	r.sender.Ack(oldAck)
	require.Equal(t, "-1:0 -2:0 +2:3", r.sync(Unit{ID: 2, X: 3}))
	require.Empty(t, r.apply(late))
}

func TestAnAckOfWhatWasNeverSentIsIgnored(t *testing.T) {
	inEachCoding(t, func(r *rig) {
		lost := r.tick(Unit{ID: 1})
		r.sender.Ack(replica.Ack{Sender: lost.Sender, Seq: 2})
		require.Equal(r, "+1:1", r.sync(Unit{ID: 1, X: 1}))
	})
}

func TestAClientThatNeverAcknowledgesCostsBoundedMemory(t *testing.T) {
	inEachCoding(t, func(r *rig) {
		for id := range uint16(3000) {
			units := []Unit{{ID: id}}
			require.NoError(r, r.world.Commit(units))
			must(r.sender.Next(seeing(units), 1000))
		}
		require.Equal(r, 1024+2+2, r.sender.Slots(), "the spare removals, two for the visible entity, and the last two admitted")
		for range 70 {
			r.sync(Unit{ID: 30_000})
		}
		require.Equal(r, []int{1, 1}, []int{r.sender.Slots(), r.receiver.Len()})
	})
}

func TestPriorityAddsUpSoNoneStarves(t *testing.T) { inEachCoding(t, testNoneStarves) }

func testNoneStarves(r *rig) {
	t, units, sent := r.T, make([]Unit, 80), map[uint16]int{}
	for tick := range 300 {
		for i := range units {
			units[i] = Unit{ID: uint16(i), X: uint8(tick * 77)}
		}
		visible := seeing(units)
		visible[0].Priority, visible[1].Priority = 50, 0.1
		require.NoError(t, r.world.Commit(units))
		for _, e := range must(r.receiver.Receive(must(r.sender.Next(visible, 24)))) {
			sent[e.Key]++
		}
		r.sender.Ack(r.receiver.Ack())
	}
	require.Len(t, sent, len(units))
	require.Equal(t, 300, sent[0])
	require.Less(t, 3*sent[1], sent[2])
}

func TestTheReceiverHasALimit(t *testing.T) {
	r := newRig(t)
	r.receiver = must(replica.NewReceiver[uint16, Unit](1))
	_, err := r.receiver.Receive(r.tick(Unit{ID: 1}, Unit{ID: 2}))
	require.ErrorIs(t, err, pk.ErrLimit)
	require.Equal(t, replica.Ack{}, r.receiver.Ack())
}

func TestAnEntityNeedsAKey(t *testing.T) {
	_, err := replica.NewWorld[string, Unit]()
	require.ErrorIs(t, err, pk.ErrType)
	_, err = replica.NewReceiver[uint16, pk.Vector2](1)
	require.ErrorContains(t, err, "tagged key")
}

func TestVersionsShareAWorld(t *testing.T) {
	type grown struct {
		ID     string `pk:"key"`
		Shield uint8  `pk:"since=2"`
	}
	world := must(replica.NewWorld[string, grown]())
	for version, want := range map[int]uint8{1: 0, 2: 9} {
		sender, receiver := must(world.NewSender(pk.Version(version))), must(replica.NewReceiver[string, grown](1, pk.Version(version)))
		require.NoError(t, world.Commit([]grown{{"a", 9}}))
		must(receiver.Receive(must(sender.Next([]replica.Interest[string]{{Key: "a"}}, 100))))
		require.Equal(t, want, receiver.Get("a").Shield)
	}
}

func TestASteadyServerDoesNotAllocate(t *testing.T) { inEachCoding(t, testNoAllocation) }

func testNoAllocation(r *rig) {
	units := make([]Unit, 100)
	for i := range units {
		units[i].ID = uint16(i)
	}
	visible, ticks := seeing(units), 0
	tick := func() {
		ticks++
		for i := range 25 {
			units[i].X++
		}
		_ = r.world.Commit(units)
		p, _ := r.sender.Next(visible[ticks%2:], 60)
		r.sender.Ack(replica.Ack{Sender: p.Sender, Seq: p.Seq - 4})
	}
	for range 2000 {
		tick()
	}
	testutil.RequireAllocs(r.T, 0, tick)
}

type (
	ship struct {
		ID    uint16        `pk:"key"`
		Stamp uint32        `pk:"uvarint"` // the tick of its last change
		Turn  pk.Quaternion `pk:"quat32"`
		Cargo []string
		Wear  shapes.Rough
	}
	rock struct {
		Stamp uint32
		ID    uint16  `pk:"key"`
		X     float32 `pk:"min=0,max=1,bits=9,omitzero"`
	}
)

func TestInvariant(t *testing.T) {
	registry := pk.NewRegistry()
	require.NoError(t, errors.Join(shapes.Register(registry), pk.RegisterUnionIn[any](registry, pk.Case[*ship](1), pk.Case[rock](2))))
	for seed := range uint64(12) {
		runInvariant(t, registry, rand.New(rand.NewPCG(seed, 0)), nil)
	}

	option := pk.WithRegistry(registry)
	models := []replica.Model{randomModel[any](t, 1, option), randomModel[any](t, 2, option)}
	for seed := range uint64(4) { // more than a receiver keeps
		r, entities := rand.New(rand.NewPCG(seed, 1)), make([]any, 5)
		models = append(models, train[uint16](t, 60, func(tick int) []any {
			for id := range entities {
				entities[id] = randomEntity(r, uint16(id), uint32(tick)<<(2*seed))
			}
			return entities
		}, option))
	}
	for seed := range uint64(12) {
		runInvariant(t, registry, rand.New(rand.NewPCG(seed, 0)), models)
	}
}

func randomEntity(r *rand.Rand, id uint16, tick uint32) any {
	if r.IntN(4) == 0 {
		return rock{tick, id, r.Float32() * float32(r.IntN(2)) / 300}
	}
	turn := pk.Quaternion{X: 0.5 + r.Float32()/500, Y: 0.5, Z: 0.5, W: 0.5}
	return &ship{id, tick, turn, []string{"ore", "ice", "gas"}[r.IntN(2):][:r.IntN(3)], shapes.NewRough(uint8(r.IntN(8) / 7 * 5))}
}

func stampOf(entity any) uint32 {
	if s, ok := entity.(*ship); ok {
		return s.Stamp
	}
	return entity.(rock).Stamp
}

// runInvariant changes among the given models, if there are any.
func runInvariant(t *testing.T, registry *pk.Registry, r *rand.Rand, models []replica.Model) {
	const busy, calm = 500, 250 // ticks
	option, budget := pk.WithRegistry(registry), 60+r.IntN(300)
	world, receiver := must(replica.NewWorld[uint16, any](option)), must(replica.NewReceiver[uint16, any](100, option))
	sender, codec := must(world.NewSender()), pk.MustCompile[any](option)
	sender.SkipTo(1<<24 - 200) // so that the numbers wrap
	network := gamedata.Network{Loss: r.IntN(40), Repeats: 10, Delay: r.IntN(5), Jitter: r.IntN(6), Rand: r}
	down, up := gamedata.Link[[]byte]{Network: network}, gamedata.Link[replica.Ack]{Network: network}
	live, hidden, decoded, mirror := map[uint16]any{}, map[uint16]bool{}, map[[2]uint32]any{}, map[uint16]any{}
	var visible []replica.Interest[uint16]
	codings := map[uint8]bool{}
	for tick := uint32(1); tick <= busy+calm; tick++ {
		if models != nil && tick%20 == 10 {
			model := models[r.IntN(len(models))]
			require.NoError(t, errors.Join(receiver.Use(model), sender.Use(model)))
		}
		for i := 0; i < 8 && tick <= busy; i++ {
			switch id := uint16(r.IntN(60)); r.IntN(8) {
			case 0:
				delete(live, id)
			case 1:
				hidden[id] = !hidden[id]
			default:
				var got any
				live[id] = randomEntity(r, id, tick)
				entity := live[id]
				require.NoError(t, codec.Unmarshal(must(codec.Append(nil, &entity)), &got))
				decoded[[2]uint32{uint32(id), tick}] = got
			}
		}
		var entities []any
		visible = nil
		for _, id := range slices.Sorted(maps.Keys(live)) {
			if entities = append(entities, live[id]); !hidden[id] {
				visible = append(visible, replica.Interest[uint16]{Key: id, Priority: float32(id % 4)})
			}
		}
		require.NoError(t, world.Commit(entities))
		message := must(registry.Marshal(must(sender.Next(visible, budget))))
		require.LessOrEqual(t, len(message), budget)
		if tick == busy {
			down.Loss, down.Jitter = 0, 0
		}
		if outage := tick > 100 && tick < 190; !outage {
			down.Send(message)
		}
		for _, message := range down.Tick() {
			var p replica.Packet[any]
			require.NoError(t, registry.Unmarshal(message, &p))
			codings[p.Coding] = true
			for _, e := range must(receiver.Receive(p)) {
				old, had := mirror[e.Key]
				require.Equal(t, had, e.Change != replica.Added)
				require.Equal(t, decoded[[2]uint32{uint32(e.Key), stampOf(*e.Entity)}], *e.Entity)
				require.True(t, !had || stampOf(old) <= stampOf(*e.Entity))
				if mirror[e.Key] = *e.Entity; e.Change == replica.Removed {
					delete(mirror, e.Key)
				}
			}
		}
		if outage := tick > 300 && tick < 400; !outage {
			up.Send(receiver.Ack())
		}
		for _, ack := range up.Tick() {
			sender.Ack(ack)
		}
	}
	require.Equal(t, models != nil, codings[1] && codings[2])
	require.Len(t, mirror, len(visible))
	require.Equal(t, len(visible), receiver.Len())
	for id, entity := range receiver.All() {
		require.False(t, hidden[id])
		require.Equal(t, decoded[[2]uint32{uint32(id), stampOf(live[id])}], *entity)
	}
}

func FuzzPacket(f *testing.F) {
	f.Add(uint8(1), testutil.Hex("0a 06"), uint64(0))
	f.Add(uint8(0), testutil.Hex("1a 00 0900 02"), uint64(1))
	f.Fuzz(func(t *testing.T, back uint8, data []byte, missed uint64) {
		r := newRig(t)
		r.sync(Unit{ID: 7, X: 2}, Unit{ID: 8, Name: "b"})
		before, p := r.receiver.Ack(), r.tick(Unit{ID: 7, X: 3})
		forged := p
		if forged.Back, forged.Data = back, data; func() error { _, err := r.receiver.Receive(forged); return err }() != nil {
			require.Equal(t, before, r.receiver.Ack())
			require.Equal(t, map[uint16]*Unit{7: {ID: 7, X: 2}, 8: {ID: 8, Name: "b"}}, maps.Collect(r.receiver.All()))
			require.EqualValues(t, 1, r.receiver.Tick())
			require.Equal(t, "~7:3 -8:0", r.apply(p))
		}
		r.sender.Ack(replica.Ack{Sender: p.Sender, Seq: uint32(back), Missed: missed})
		require.NotEmpty(t, r.tick().Data)
	})
}
