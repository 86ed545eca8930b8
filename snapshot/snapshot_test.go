package snapshot_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/gamedata"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/snapshot"
)

type World struct {
	Tick   int
	Ships  []Ship
	Scores map[string]int
}

type Ship struct {
	ID     int           `pk:"key"`
	At     pk.Vector2    `pk:"min=-1000,max=1000,step=0.1,clamp"`
	Facing pk.Quaternion `pk:"quat32"`
}

// step changes w in place, as a game does.
func (w *World) step(r *rand.Rand) {
	if w.Tick++; w.Scores == nil {
		w.Scores = map[string]int{}
	}
	w.Scores[fmt.Sprint(r.IntN(4))]++
	if len(w.Ships) < 5 {
		w.Ships = append(w.Ships, Ship{ID: w.Tick})
	} else if r.IntN(20) == 0 {
		w.Ships = w.Ships[1:]
	}
	ship := &w.Ships[r.IntN(len(w.Ships))]
	ship.At.X += r.Float32() - 0.5
	ship.Facing = pk.Quaternion{X: r.Float32(), Y: 0.7, W: 0.7} // often near a tie
}

func pair[T any](t *testing.T) (*snapshot.Sender[T], *snapshot.Receiver[T]) {
	t.Helper()
	sender, err := snapshot.NewSender[T]()
	require.NoError(t, err)
	receiver, err := snapshot.NewReceiver[T]()
	require.NoError(t, err)
	return sender, receiver
}

func next[T any](t *testing.T, sender *snapshot.Sender[T], v T) snapshot.Update[T] {
	t.Helper()
	u, err := sender.Next(&v)
	require.NoError(t, err)
	return u
}

func TestBytes(t *testing.T) {
	sender, _ := pair[uint16](t)
	requireBytes := func(hex string, v any) {
		data, err := pk.Marshal(v)
		require.NoError(t, err)
		require.Equal(t, testutil.Hex(hex), data)
	}
	requireBytes("010000 00 02 0700", next(t, sender, 7))
	requireBytes("020000 00 02 0700", next(t, sender, 7))
	sender.Ack(snapshot.Ack{Seq: 1})
	requireBytes("030000 02 01 00", next(t, sender, 7))
	requireBytes("030201", snapshot.Ack{Seq: 0x010203})
}

func TestLossyLinkWithAnOutageAcrossTheWrap(t *testing.T) {
	for seed := range uint64(5) {
		r := rand.New(rand.NewPCG(seed, 0))
		network := gamedata.Network{Loss: 20, Repeats: 10, Delay: 1, Jitter: 6, Rand: r}
		down, up := gamedata.Link[snapshot.Update[World]]{Network: network}, gamedata.Link[snapshot.Ack]{Network: network}
		sender, receiver := pair[World](t)
		sender.SkipTo(1<<24 - 300 - 400*uint32(seed))

		var world World
		truth, newest, states, deltas := map[int]World{}, 0, 0, 0
		for tick := range 3000 {
			world.step(r)
			whole, err := pk.Marshal(world)
			require.NoError(t, err)
			var decoded World
			require.NoError(t, pk.Unmarshal(whole, &decoded))
			truth[world.Tick] = decoded

			u := next(t, sender, world)
			outage := tick >= 1000 && tick < 1500 // of one direction or the other
			if !outage || seed%2 == 1 {
				down.Send(u)
			}
			if !outage || seed%2 == 0 {
				up.Send(receiver.Ack())
			}
			if tick == 1400 {
				require.Zero(t, u.Back, "nothing has been acknowledged for a long time")
			}
			for _, u := range down.Tick() {
				state, err := receiver.Receive(u)
				if require.NoError(t, err); state == nil {
					continue
				}
				require.Greater(t, state.Tick, newest)
				require.Equal(t, truth[state.Tick], *state)
				newest, states, deltas = state.Tick, states+1, deltas+min(int(u.Back), 1)
				state.step(r) // it is ours to change
			}
			for _, ack := range up.Tick() {
				sender.Ack(ack)
			}
			require.LessOrEqual(t, max(sender.Held(), receiver.Held()), snapshot.History)
		}
		require.Greater(t, newest, 2980)
		require.Greater(t, states, 1000)
		require.Greater(t, deltas, states*3/4)
	}
}

// The receiver repeats its last acknowledgement all the while.
func TestOutageOfAnyLength(t *testing.T) {
	for _, length := range []int{snapshot.History - 1, snapshot.History, snapshot.History + 1, 255, 256, 1 << 16} {
		sender, receiver := pair[int](t)
		u := next(t, sender, 0)
		_, err := receiver.Receive(u)
		require.NoError(t, err)
		for i := range length {
			sender.Ack(receiver.Ack())
			u = next(t, sender, i+1)
		}
		require.Equal(t, length <= snapshot.History, u.Back > 0)
		state, err := receiver.Receive(u)
		require.NoError(t, err)
		require.Equal(t, length, *state)
	}
}

func TestFailuresChangeNothing(t *testing.T) {
	type level struct {
		N int `pk:"min=0,max=9"`
	}
	sender, receiver := pair[level](t)
	_, err := sender.Next(&level{10})
	require.ErrorIs(t, err, pk.ErrRange)
	_, err = sender.Next(nil)
	require.ErrorIs(t, err, pk.ErrType)
	sender.Ack(snapshot.Ack{Seq: 1}) // not sent yet
	first := next(t, sender, level{3})
	require.Equal(t, snapshot.Update[level]{Seq: 1, Data: []byte{3}}, first)

	_, err = receiver.Receive(snapshot.Update[level]{Seq: 50, Data: []byte{10}})
	require.ErrorIs(t, err, pk.ErrInvalid)
	_, err = receiver.Receive(snapshot.Update[level]{Seq: 50, Back: 1, Data: []byte{0}})
	require.ErrorIs(t, err, snapshot.ErrNoBase)
	state, err := receiver.Receive(first)
	require.NoError(t, err)
	require.Equal(t, &level{3}, state)

	_, err = snapshot.NewSender[struct {
		V int `pk:"bits"`
	}]()
	require.ErrorIs(t, err, pk.ErrType)
}

func TestUpdateHasTheFingerprintAndVersionsOfItsState(t *testing.T) {
	type grown struct {
		Level uint8
		Speed uint8 `pk:"since=2"`
	}
	old := pk.MustCompile[snapshot.Update[struct{ Level uint8 }]]().Fingerprint()
	require.NotEqual(t, old, pk.MustCompile[snapshot.Update[grown]]().Fingerprint())
	require.Equal(t, old, pk.MustCompile[snapshot.Update[grown]](pk.Version(1)).Fingerprint())
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func Example() {
	type Race struct{ Laps [100]uint8 }
	sender, err := snapshot.NewSender[Race]()
	check(err)
	receiver, err := snapshot.NewReceiver[Race]()
	check(err)

	var race Race
	for range 2 {
		race.Laps[0]++
		update, err := sender.Next(&race)
		check(err)
		state, err := receiver.Receive(update) // at the other end of a link
		check(err)
		sender.Ack(receiver.Ack())
		fmt.Println("lap", state.Laps[0], "is a delta:", update.Back > 0)
	}
	// Output:
	// lap 1 is a delta: false
	// lap 2 is a delta: true
}

func Example_pipes() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	near, far := net.Pipe()

	protocol := pipe.MustProtocol([]pipe.Declaration{
		pipe.Declare[snapshot.Update[World]]("world", 1),
		pipe.Declare[snapshot.Ack]("ack", 2),
	})

	go func() { // the server
		conn, err := pipe.Open(ctx, pipe.Stream(far), protocol, pipe.Config{})
		check(err)
		sender, err := snapshot.NewSender[World](pk.Version(conn.Version()))
		check(err)
		mux := pipe.NewMux[*snapshot.Sender[World]](protocol)
		check(pipe.Handle(mux, "ack", func(s *snapshot.Sender[World], ack snapshot.Ack) error {
			s.Ack(ack)
			return conn.Close() // a game would go on
		}))

		update, err := sender.Next(&World{Tick: 7}) // once a tick
		check(errors.Join(err, pipe.Get[snapshot.Update[World]](conn, "world").SendNow(update)))
		check(mux.Serve(ctx, conn, sender))
	}()

	conn, err := pipe.Open(ctx, pipe.Stream(near), protocol, pipe.Config{})
	check(err)
	receiver, err := snapshot.NewReceiver[World](pk.Version(conn.Version()))
	check(err)
	mux := pipe.NewMux[*pipe.Conn](protocol)
	check(pipe.Handle(mux, "world", func(c *pipe.Conn, update snapshot.Update[World]) error {
		world, err := receiver.Receive(update)
		if world == nil {
			return err // nil for an update that came late
		}
		fmt.Println("tick", world.Tick)
		return pipe.Get[snapshot.Ack](c, "ack").Send(receiver.Ack())
	}))
	check(mux.Serve(ctx, conn, conn))
	// Output: tick 7
}

func TestANarrowerReceiverIsRightOrSaysSo(t *testing.T) {
	type state[F any] struct {
		V       F `pk:"float64"`
		Ballast [16]byte
	}
	sender, _ := pair[state[float64]](t)
	_, receiver := pair[state[float32]](t)
	for _, v := range []float64{0.7, 0, 0.5, 1e-3} {
		u := next(t, sender, state[float64]{V: v})
		if got, err := receiver.Receive(snapshot.Update[state[float32]]{Seq: u.Seq, Back: u.Back, Data: u.Data}); err != nil {
			require.ErrorIs(t, err, pk.ErrInvalid)
		} else {
			require.Equal(t, float32(v), got.V)
		}
		sender.Ack(receiver.Ack())
	}
}

func TestANewSenderMeetsAnOldReceiver(t *testing.T) {
	for _, before := range []int{1, 2, 3, 70, 100} {
		sender, receiver := pair[[8]int](t)
		frozen := 0
		for tick := range before + 200 {
			if tick == before {
				sender, _ = pair[[8]int](t)
			}
			sent := [8]int{0: tick / before, 3: tick}
			got, err := receiver.Receive(next(t, sender, sent))
			require.NoError(t, err)
			if sender.Ack(receiver.Ack()); got == nil {
				frozen++
			} else {
				require.Equal(t, sent, *got)
			}
		}
		require.LessOrEqual(t, frozen, 1, "after %d states", before)
	}
}
