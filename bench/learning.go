package main

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"time"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/gamedata"
	"github.com/pkwire/pk/replica"
)

const learningLoss = 0.05 // each way

// A recording is the entities of a game, tick by tick.
type recording[T comparable] struct {
	name  string
	ticks [][]T
	key   func(T) uint16

	// clients is how many clients there are, and sees says what each is sent.
	clients int
	sees    func(client int, all []T, entity T) bool
}

func seesAll[T any](int, []T, T) bool { return true }

func (b *bench) learning() {
	t := table{{"Game", "Ordinary bytes", "Learned bytes", "Ratio", "Model bytes", "Training s", "Apply time ratio"}}
	match := recording[gamedata.Body]{name: "The match", key: func(b gamedata.Body) uint16 { return b.Actor }, clients: 1, sees: seesAll[gamedata.Body]}
	for _, frame := range b.match() {
		match.ticks = append(match.ticks, frame.Bodies)
	}
	match.addRow(&t, b.rounds)
	if b.data != "" {
		recordMotion(filepath.Join(b.data, "rotations.csv.gz")).addRow(&t, b.rounds)
	}
	recordCrowd(600, 8).addRow(&t, b.rounds)
	t.print(b.out, "Worlds that learn")
}

type joint struct {
	ID   uint16        `pk:"key,bits=5"`
	Turn pk.Quaternion `pk:"quat32"`
}

func recordMotion(path string) recording[joint] {
	r := recording[joint]{name: "Motion capture", key: func(j joint) uint16 { return j.ID }, clients: 1, sees: seesAll[joint]}
	check(gamedata.ReadCSV(path, []string{"joint", "qx", "qy", "qz", "qw"}, func(row gamedata.Row) error {
		if row[0] == 0 {
			r.ticks = append(r.ticks, nil)
		}
		turn := pk.Quaternion{X: float32(row[1]), Y: float32(row[2]), Z: float32(row[3]), W: float32(row[4])}
		last := len(r.ticks) - 1
		r.ticks[last] = append(r.ticks[last], joint{uint16(row[0]), turn})
		return nil
	}))
	return r
}

type walker struct {
	ID     uint16     `pk:"key"`
	At     pk.Vector2 `pk:"min=0,max=1024,step=0.125"`
	Health uint8
}

// recordCrowd has the entities of examples/crowd, and what its bots see.
func recordCrowd(ticks, bots int) recording[walker] {
	const population, sight = 2000, 200
	r := recording[walker]{name: "The crowd", key: func(w walker) uint16 { return w.ID }, clients: bots}
	r.sees = func(bot int, all []walker, w walker) bool {
		eye := all[4*bot].At
		return math.Hypot(float64(w.At.X-eye.X), float64(w.At.Y-eye.Y)) < sight
	}
	for tick := range ticks {
		all := make([]walker, population)
		for id := range all {
			x, y := 40+float64(id*389%944), 40+float64(id*id%947)
			if id%4 == 0 {
				angle := float64(tick)/20 + float64(id)
				x += 30 * math.Cos(angle)
				y += 30 * math.Sin(angle)
			}
			all[id] = walker{uint16(id), pk.Vector2{X: float32(x), Y: float32(y)}, uint8(id % 101)}
		}
		r.ticks = append(r.ticks, all)
	}
	return r
}

// addRow trains on the first half of r, and measures on the second.
func (r recording[T]) addRow(t *table, rounds int) {
	start := time.Now()
	model := r.train()
	training := time.Since(start)

	ordinary, learned := r.play(nil), r.play(&model)
	costs := race(rounds, replay(ordinary.arrived, nil), replay(learned.arrived, &model))
	t.add("%s|%.1f|%.1f|%.3f|%d|%.1f|%.2f", r.name, ordinary.meanBytes, learned.meanBytes, learned.meanBytes/ordinary.meanBytes,
		len(must(pk.Marshal(&model))), training.Seconds(), costs[1].ns/costs[0].ns)
}

func (r recording[T]) train() replica.Model {
	learner := must(replica.NewLearner[uint16, T]())
	for _, all := range r.ticks[:len(r.ticks)/2] {
		check(learner.Observe(all))
	}
	return must(learner.Model())
}

// A playing is what was sent of the second half of a recording.
type playing[T any] struct {
	meanBytes float64             // of a packet's Data
	arrived   []replica.Packet[T] // at the first client
}

// play sends the second half of r, and verifies all that arrives. The model may be nil.
func (r recording[T]) play(model *replica.Model) (result playing[T]) {
	ticks := r.ticks[len(r.ticks)/2:]
	for client := range r.clients {
		world, receiver := must(replica.NewWorld[uint16, T]()), newReceiver[T](model)
		sender := must(world.NewSender())
		if model != nil {
			check(sender.Use(*model))
		}
		loss, acks := rand.New(rand.NewPCG(uint64(client), 5)), map[int]replica.Ack{}
		for tick, all := range ticks {
			if ack, ok := acks[tick-ackDelay]; ok {
				sender.Ack(ack)
			}
			check(world.Commit(all))
			p := must(sender.Next(r.visibleTo(client, all), 1<<16))
			result.meanBytes += float64(len(p.Data)) / float64(len(ticks)*r.clients)
			if loss.Float64() < learningLoss {
				continue
			}
			check(r.verify(must(receiver.Receive(p)), all))
			if client == 0 {
				p.Data = bytes.Clone(p.Data)
				result.arrived = append(result.arrived, p)
			}
			if loss.Float64() >= learningLoss {
				acks[tick] = receiver.Ack()
			}
		}
	}
	return result
}

func (r recording[T]) visibleTo(client int, all []T) (visible []replica.Interest[uint16]) {
	for _, entity := range all {
		if r.sees(client, all, entity) {
			visible = append(visible, replica.Interest[uint16]{Key: r.key(entity), Priority: 1})
		}
	}
	return visible
}

// verify checks that each entity which has arrived is what its own message decodes to.
func (r recording[T]) verify(events []replica.Event[uint16, T], all []T) (err error) {
	places := make(map[uint16]int, len(all))
	for place, entity := range all {
		places[r.key(entity)] = place
	}
	for _, e := range events {
		if e.Change == replica.Removed {
			continue
		}
		var want T
		check(pk.Unmarshal(must(pk.Marshal(&all[places[e.Key]])), &want))
		if *e.Entity != want {
			err = errors.Join(err, fmt.Errorf("%+v arrived as %+v", want, *e.Entity))
		}
	}
	return err
}

func newReceiver[T any](model *replica.Model) *replica.Receiver[uint16, T] {
	receiver := must(replica.NewReceiver[uint16, T](1 << 16))
	if model != nil {
		check(receiver.Use(*model))
	}
	return receiver
}

// replay returns the work of applying one packet. After the last, it starts again as a new sender.
func replay[T any](packets []replica.Packet[T], model *replica.Model) work {
	receiver, sender := newReceiver[T](model), uint32(0)
	return each(len(packets), func(i int) {
		if i == 0 {
			sender++
		}
		p := packets[i]
		p.Sender = sender
		must(receiver.Receive(p))
	})
}
