package replica_test

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/learn"
	"github.com/pkwire/pk/internal/learn/learntest"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/replica"
)

// train returns the model of so many ticks of a game.
func train[K comparable, T any](t testing.TB, ticks int, game func(tick int) []T, opts ...pk.Option) replica.Model {
	learner := must(replica.NewLearner[K, T](opts...))
	for tick := range ticks {
		require.NoError(t, learner.Observe(game(tick)))
	}
	return must(learner.Model())
}

// modelWith returns a model of T that has the given data.
func modelWith[T any](data []byte, opts ...pk.Option) replica.Model {
	return replica.Model{Fingerprint: pk.MustCompile[T](opts...).Fingerprint(), ID: learn.ID(data), Data: data}
}

func randomModel[T any](t testing.TB, seed uint64, opts ...pk.Option) replica.Model {
	forms := bindtest.Of[T](t, opts...).Divide().Forms
	return modelWith[T](learntest.RandomModel(rand.New(rand.NewPCG(seed, 0)), forms), opts...)
}

// unitModel returns the model of units that move by the same step in each tick.
func unitModel(t testing.TB, step int) replica.Model {
	return train[uint16](t, 30, func(tick int) []Unit { return []Unit{{ID: 1, X: uint8(tick * step)}} })
}

func unitModels(t testing.TB) []replica.Model {
	return []replica.Model{unitModel(t, 1), unitModel(t, 77), randomModel[Unit](t, 1)}
}

func (r *rig) use(model replica.Model) {
	require.NoError(r, errors.Join(r.receiver.Use(model), r.sender.Use(model)))
}

// inEachCoding runs a test with no model, and then with one.
func inEachCoding(t *testing.T, test func(r *rig)) {
	t.Run("ordinary", func(t *testing.T) { test(newRig(t)) })
	t.Run("learned", func(t *testing.T) {
		r := newRig(t)
		r.use(unitModel(t, 1))
		test(r)
	})
}

type Ship struct {
	ID    uint8 `pk:"key,bits=2"`
	X     uint8
	Speed int8 `pk:"bits=4"`
	Name  string
}

// workedModel has the bytes of docs/formats/learned-worlds.md.
func workedModel() replica.Model {
	return replica.Model{Fingerprint: pk.MustCompile[Ship]().Fingerprint(), ID: 0xebf5b001, Data: testutil.Hex(
		"03 33 43 41" + "01 01 01 02 04" +
			"00 00 00 00 00 00 00 00 00 00 01 02 22 22" +
			"00 00 03 02 01 00 00" + "01 00 01 04 02" + "08 31 53 55 66 66 66 66 66" + "08 44 44 44 44 44 44 44 44" +
			"08 08 00 00 00 00 00 00 00 00 01 04 33 33 33 33" +
			"00 00 00 00 00 00 00 00 00 00 00")}
}

// workedPackets has the packets of docs/formats/learned-worlds.md.
var workedPackets = []struct {
	tick   uint32
	coding uint8
	ship   Ship
	data   string
}{
	{10, 0, Ship{1, 100, -3, "Ada Lovelace"}, "1a 35 64 0c 416461204c6f76656c616365"},
	{12, 2, Ship{1, 95, -3, "Ada Lovelace"}, "01 b0 f5 eb aa"},
	{17, 1, Ship{1, 75, -1, "Ida Lovelace"}, "9f 6b 01 d8 91 49"},
}

func workedPacket(i int) replica.Packet[Ship] {
	w := workedPackets[i]
	return replica.Packet[Ship]{Sender: 1, Seq: uint32(i + 1), Back: uint8(min(i, 1)), Coding: w.coding, Tick: w.tick, Data: testutil.Hex(w.data)}
}

// workedReceiver returns a receiver that has the worked model, and so many of the worked packets.
func workedReceiver(t testing.TB, packets int) *replica.Receiver[uint8, Ship] {
	receiver := must(replica.NewReceiver[uint8, Ship](4))
	require.NoError(t, receiver.Use(workedModel()))
	for i := range packets {
		must(receiver.Receive(workedPacket(i)))
	}
	return receiver
}

// requireWorkedState requires that the receiver has had so many of the worked packets and
// nothing else, and that it can read the others.
func requireWorkedState(t *testing.T, receiver *replica.Receiver[uint8, Ship], packets int) {
	t.Helper()
	for i := packets - 1; i < len(workedPackets); i++ {
		if i >= packets {
			must(receiver.Receive(workedPacket(i)))
		}
		require.Equal(t, map[uint8]*Ship{1: &workedPackets[i].ship}, maps.Collect(receiver.All()))
		require.EqualValues(t, i+1, receiver.Ack().Seq)
	}
}

func TestTheWorkedExample(t *testing.T) {
	requireWorkedState(t, workedReceiver(t, 1), 1)

	world := must(replica.NewWorld[uint8, Ship]())
	sender := must(world.NewSender())
	require.NoError(t, sender.Use(workedModel()))
	tick := uint32(0)
	for i, worked := range workedPackets {
		for ; tick < worked.tick; tick++ {
			require.NoError(t, world.Commit([]Ship{worked.ship}))
		}
		p := must(sender.Next([]replica.Interest[uint8]{{Key: 1}}, 100))
		sender.Ack(replica.Ack{Sender: p.Sender, Seq: p.Seq})
		p.Sender = 1
		require.Equal(t, workedPacket(i), p)
	}
	require.Equal(t, workedModel().ID, sender.Stats().Model)
}

func TestForgedModelsAreRefused(t *testing.T) {
	const id, x, speed, name = 0, 1, 2, 3 // the marks
	type forgery struct {
		forge   func(s *learn.Spec, rules []learn.Rule)
		refusal string // or "" for the greatest that is allowed
	}
	for title, f := range map[string]forgery{
		"two leads":         {func(s *learn.Spec, _ []learn.Rule) { s.Leads = []byte{0x11} }, "fewer than 4 leads"},
		"four leads":        {func(s *learn.Spec, _ []learn.Rule) { s.Leads, s.Forms[0].Masks = []byte{0x22, 0x22}, nil }, ""},
		"a mask too many":   {func(s *learn.Spec, _ []learn.Rule) { s.Leads = []byte{0x22, 0x22} }, "a mask with no lead"},
		"too many words":    {func(s *learn.Spec, _ []learn.Rule) { s.Leads[0]-- }, "complete prefix code"},
		"too few words":     {func(s *learn.Spec, _ []learn.Rule) { s.Leads[0]++ }, "complete prefix code"},
		"a length of 0":     {func(_ *learn.Spec, r []learn.Rule) { r[id].Tables[0] = []byte{0x11, 0} }, "complete prefix code"},
		"no form":           {func(s *learn.Spec, _ []learn.Rule) { s.Forms = nil }, "0 forms"},
		"an empty form":     {func(s *learn.Spec, _ []learn.Rule) { s.Forms[0] = learn.FormSpec{} }, ""},
		"a long mask":       {func(s *learn.Spec, _ []learn.Rule) { s.Forms[0].Masks[0] = []byte{1, 0} }, "wrong length"},
		"the last mark":     {func(s *learn.Spec, _ []learn.Rule) { s.Forms[0].Masks[0][0] = 8 }, ""},
		"a mark too high":   {func(s *learn.Spec, _ []learn.Rule) { s.Forms[0].Masks[0][0] = 16 }, "past the last mark"},
		"a rule too few":    {func(s *learn.Spec, r []learn.Rule) { s.Forms[0].Rules = r[:name] }, "3 rules for 4 marks"},
		"the widest zero":   {func(_ *learn.Spec, r []learn.Rule) { r[speed].Zero = 15 }, ""},
		"a wide zero":       {func(_ *learn.Spec, r []learn.Rule) { r[speed].Zero = 16 }, ".Speed: its flip or its zero"},
		"a wide flip":       {func(_ *learn.Spec, r []learn.Rule) { r[speed].Flip = 16 }, ".Speed: its flip or its zero"},
		"a shift of 40":     {func(_ *learn.Spec, r []learn.Rule) { r[x].Shift = 40 }, ""},
		"a shift of 41":     {func(_ *learn.Spec, r []learn.Rule) { r[x].Shift = 41 }, "shift"},
		"an unknown kind":   {func(_ *learn.Spec, r []learn.Rule) { r[x].Guess.Kind = 6 }, "input"},
		"the last input":    {func(_ *learn.Spec, r []learn.Rule) { r[x].Context.Mark = name }, ""},
		"an input too high": {func(_ *learn.Spec, r []learn.Rule) { r[x].Context.Mark = name + 1 }, "input"},
		"an earlier miss":   {func(_ *learn.Spec, r []learn.Rule) { r[x].Guess = learn.Input{Kind: learn.Miss, Mark: id} }, ""},
		"its own miss":      {func(_ *learn.Spec, r []learn.Rule) { r[x].Guess = learn.Input{Kind: learn.Miss, Mark: x} }, "input"},
		"a table too few":   {func(_ *learn.Spec, r []learn.Rule) { r[x].Tables = r[x].Tables[:1] }, "1 tables, and needs 2"},
		"a patch's table":   {func(_ *learn.Spec, r []learn.Rule) { r[name].Tables = r[id].Tables }, "1 tables, and needs 0"},
		"a short table":     {func(_ *learn.Spec, r []learn.Rule) { r[speed].Tables = r[id].Tables }, "wrong length"},
	} {
		t.Run(title, func(t *testing.T) {
			var spec learn.Spec
			require.NoError(t, pk.Unmarshal(workedModel().Data, &spec))
			f.forge(&spec, spec.Forms[0].Rules)
			receiver := workedReceiver(t, 1)
			err := receiver.Use(modelWith[Ship](must(spec.Marshal())))
			if f.refusal == "" {
				require.NoError(t, err)
			} else {
				require.ErrorIs(t, err, pk.ErrInvalid)
				require.ErrorContains(t, err, f.refusal)
			}
			requireWorkedState(t, receiver, 1)
		})
	}
}

func TestEveryUseChecksItsModel(t *testing.T) {
	type grown struct {
		ID     uint16 `pk:"key"`
		X      uint8
		Name   string `pk:"omitzero"`
		Shield uint8  `pk:"since=2"`
	}
	world := must(replica.NewWorld[uint16, grown]())
	sender, receiver := must(world.NewSender()), must(replica.NewReceiver[uint16, grown](1))
	damaged := randomModel[grown](t, 1)
	damaged.ID++
	for _, use := range []func(replica.Model) error{world.Use, sender.Use, receiver.Use} {
		require.ErrorIs(t, use(replica.Model{}), pk.ErrType)
		require.ErrorIs(t, use(workedModel()), pk.ErrType)
		require.ErrorIs(t, use(damaged), pk.ErrInvalid)
		require.ErrorIs(t, use(modelWith[grown](make([]byte, 64_001))), pk.ErrLimit)
	}

	old := randomModel[grown](t, 1, pk.Version(1))
	require.NoError(t, world.Use(old), "a world serves every version")
	require.ErrorIs(t, sender.Use(old), pk.ErrType)
	require.ErrorIs(t, receiver.Use(old), pk.ErrType)
	require.Zero(t, sender.Stats().Model)
}

func TestForgedLearnedPacketsAreRefused(t *testing.T) {
	type packet = replica.Packet[Ship]
	data := func(text string) func(*packet) { return func(p *packet) { p.Data = testutil.Hex(text) } }
	for refusal, forge := range map[string]func(*packet){
		"needs model ebf5b002":           func(p *packet) { p.Coding, p.Data = 2, testutil.Hex("02 b0 f5 eb aa") },
		"from a packet that had none":    func(p *packet) { p.Back = 2 },
		"slot 0 is patched, and has no":  func(p *packet) { p.Coding, p.Back, p.Data = 2, 0, testutil.Hex("01 b0 f5 eb aa") },
		"slot 1 is patched, and has no":  data("24"),       // 0, the count 1, the gap 1, and lead 4
		"no mask for lead 5":             data("3f"),       // 1 1, and 1111
		"takes the slot or the key":      data("5f 04"),    // 1 1, 1110, a mask with ID, and a miss of 1
		"its data ends early":            data("9f 6b"),    // within the misses
		"something is left over":         data("03 00 00"), // 1 1, lead 4, and no miss
		"slot 0, from byte 3 of the dat": data("9f 6b 01 d8"),
	} {
		t.Run(refusal, func(t *testing.T) {
			receiver, forged := workedReceiver(t, 2), workedPacket(2)
			forge(&forged)
			_, err := receiver.Receive(forged)
			require.ErrorAs(t, err, new(*pk.Error))
			require.ErrorContains(t, err, refusal)
			requireWorkedState(t, receiver, 2)
		})
	}
}

func TestALearnedCodeIsCheckedAgainstItsTag(t *testing.T) {
	type slowShip struct {
		ID    uint8 `pk:"key,bits=2"`
		X     uint8 `pk:"min=0,max=200"`
		Speed int8  `pk:"bits=4"`
		Name  string
	}
	model := modelWith[slowShip](workedModel().Data)
	for x, isAllowed := range map[uint8]bool{199: true, 200: false} {
		world, receiver := must(replica.NewWorld[uint8, slowShip]()), must(replica.NewReceiver[uint8, slowShip](1))
		sender := must(world.NewSender())
		require.NoError(t, errors.Join(receiver.Use(model), world.Commit([]slowShip{{X: x}})))
		p := must(sender.Next([]replica.Interest[uint8]{{}}, 100))
		must(receiver.Receive(p))

		p.Seq, p.Back, p.Coding, p.Data = 2, 1, 2, workedPacket(1).Data // which adds 1 to X
		if _, err := receiver.Receive(p); isAllowed {
			require.NoError(t, err)
		} else {
			bindtest.RequireError(t, err, pk.ErrInvalid, "slowShip.X")
		}
		require.EqualValues(t, 200, receiver.Get(0).X)
	}
}

func TestAReceiverKeepsFourModels(t *testing.T) {
	for later, isKept := range map[uint64]bool{3: true, 4: false} {
		named, inherited := workedReceiver(t, 1), workedReceiver(t, 2)
		for seed := range later {
			model := randomModel[Ship](t, seed)
			require.NoError(t, errors.Join(named.Use(model), named.Use(model), inherited.Use(model)))
		}
		_, err := named.Receive(workedPacket(1))
		require.Equal(t, isKept, err == nil)
		requireWorkedState(t, inherited, 2)
	}
}

func TestAModelDoesNotMakeAnEntityTooLarge(t *testing.T) {
	inEachCoding(t, func(r *rig) {
		r.sync()
		units := []Unit{{ID: 1, Name: "twelve bytes"}}
		require.NoError(r, r.world.Commit(units))
		const needed = 10 + 1 + 4 + 1 + 12 // as in TestBudgetsAtTheirBounds
		p := must(r.sender.Next(seeing(units), needed))
		require.Len(r, must(pk.Marshal(p)), needed)
		require.Equal(r, "+1:0", r.apply(p))
	})
}

func TestStrangeTrafficCostsAFewBitsAnEntity(t *testing.T) {
	const ticks, count = 100, 40
	for name, stir := range map[string]func(r *rand.Rand, u *Unit){
		"leaps":    func(r *rand.Rand, u *Unit) { u.X += 1 + uint8(r.IntN(255)) },
		"names":    func(r *rand.Rand, u *Unit) { u.Name = strings.Repeat("n", (len(u.Name)+1+r.IntN(8))%10) },
		"arrivals": func(_ *rand.Rand, u *Unit) { u.ID += count },
	} {
		var sizes []int
		var entries int
		inEachCoding(t, func(r *rig) {
			random, units, size := rand.New(rand.NewPCG(1, 2)), unitsFrom(0, count), 0
			entries = 0
			for range ticks {
				for _, i := range random.Perm(count)[:count/3] {
					stir(random, &units[i])
				}
				p := r.tick(units...)
				size += len(p.Data)
				entries += len(must(r.receiver.Receive(p)))
				r.sender.Ack(r.receiver.Ack())
			}
			for _, u := range units {
				require.Equal(r, &u, r.receiver.Get(u.ID))
			}
			sizes = append(sizes, size)
		})
		require.LessOrEqual(t, 8*(sizes[1]-sizes[0]), 6*entries, name)
		t.Logf("%s cost %.1f bits more", name, float64(8*(sizes[1]-sizes[0]))/float64(entries))
	}
}

func FuzzModel(f *testing.F) {
	f.Add(workedModel().Data, workedPacket(1).Data[4:])
	f.Add(randomModel[Ship](f, 1).Data, []byte{0x0a, 0x55, 0x55})
	f.Fuzz(func(t *testing.T, data, packet []byte) {
		receiver, model := workedReceiver(t, 1), modelWith[Ship](data)
		var err error
		require.Less(t, testutil.Allocated(func() { err = receiver.Use(model) }), uint64(1<<20+200*len(data)))
		if err == nil {
			p := workedPacket(1)
			p.Data = slices.Concat(must(pk.Marshal(model.ID)), packet)
			_, err = receiver.Receive(p)
			requireShipsArrive(t, model)
		}
		if err != nil {
			requireWorkedState(t, receiver, 1)
		}
	})
}

// requireShipsArrive requires that both ends agree on a model, however odd it is.
func requireShipsArrive(t *testing.T, model replica.Model) {
	world, receiver := must(replica.NewWorld[uint8, Ship]()), must(replica.NewReceiver[uint8, Ship](1))
	sender := must(world.NewSender())
	require.NoError(t, errors.Join(receiver.Use(model), sender.Use(model)))
	for _, worked := range workedPackets {
		require.NoError(t, world.Commit([]Ship{worked.ship}))
		must(receiver.Receive(must(sender.Next([]replica.Interest[uint8]{{Key: 1}}, 100))))
		sender.Ack(receiver.Ack())
		require.Equal(t, &worked.ship, receiver.Get(1))
	}
}

func FuzzLearnedPacket(f *testing.F) {
	for i := range workedPackets {
		p := workedPacket(i)
		f.Add(p.Back, p.Coding, p.Tick, p.Data)
	}
	f.Fuzz(func(t *testing.T, back, coding uint8, tick uint32, data []byte) {
		receiver := workedReceiver(t, 2)
		forged := replica.Packet[Ship]{Sender: 1, Seq: 3, Back: back, Coding: coding, Tick: tick, Data: data}
		var err error
		require.Less(t, testutil.Allocated(func() { _, err = receiver.Receive(forged) }), uint64(1<<20+4000*len(data)))
		if err != nil {
			require.ErrorAs(t, err, new(*pk.Error))
			requireWorkedState(t, receiver, 2)
		}
		for _, ship := range receiver.All() {
			must(pk.Marshal(ship))
		}
	})
}
