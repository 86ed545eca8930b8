package corpus

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/shapes"
	"github.com/pkwire/pk/replica"
)

// A Walker is an entity with much in it.
type Walker struct {
	ID     uint16     `pk:"key"`
	At     pk.Vector2 `pk:"min=0,max=64,step=0.125"`
	Name   string     `pk:"maxlen=20"`
	Heat   float32
	Figure shapes.Figure
	Bag    map[uint8]int32
	Rough  shapes.Rough
}

func walker(r *rand.Rand, id int, w Walker) Walker {
	switch w.ID = uint16(id); r.IntN(6) {
	case 0:
		w.Name, w.Heat = anyOf(r, "", "ab\xffcdefghij1", "ab\xffcdefghij2", "Åda"), anyOf(r, 1, math.Float32frombits(0xffc00000), r.Float32())
	case 1:
		w.Figure, w.Rough = anyOf[shapes.Figure](r, nil, shapes.Disc{Radius: uint8(id)}, &shapes.Crate{Side: 2}), shapes.NewRough(uint8(r.IntN(9)))
	case 2:
		w.Bag = map[uint8]int32{uint8(r.IntN(3)): r.Int32N(9), 7: 1}
	default:
		w.At.X = float32(r.IntN(64))
	}
	return w
}

// A Lamp is an entity of a few bits, with a string for a key.
type Lamp struct {
	Name string `pk:"key"`
	On   bool
}

func lamp(r *rand.Rand, id int, _ *Lamp) *Lamp { return &Lamp{fmt.Sprint("é", id), r.IntN(2) == 0} }

// A world writes the packets of a lossy link, some of them damaged, with what Go's receiver makes of each.
type world[K comparable, T any] struct {
	*writer
	entity   *subject
	receiver *replica.Receiver[K, T]
}

func writeWorld[K comparable, T any](w *writer, packet *subject, change func(*rand.Rand, int, T) T, keyOf func(T) K) {
	const most = 30
	entities, source := make([]T, most+5), must(replica.NewWorld[K, T](w.option))
	for range 12 {
		x := world[K, T]{w, packet, must(replica.NewReceiver[K, T](most, w.option))}
		w.line("world", packet.name, most)
		sender, isSpoiled := must(source.NewSender()), false
		for tick := 0; tick < 200 && !isSpoiled; tick++ {
			var visible []replica.Interest[K]
			for i := range entities {
				if tick == 0 || w.r.IntN(3) == 0 {
					entities[i] = change(w.r, i, entities[i])
				}
				if (i+tick/9)%4 > 0 {
					visible = append(visible, replica.Interest[K]{Key: keyOf(entities[i]), Priority: 1})
				}
			}
			if check(source.Commit(entities)); tick == 150 {
				sender = must(source.NewSender())
			}
			p := must(sender.Next(visible, 60+w.r.IntN(300)))
			if damaged := p; len(p.Data) > 0 && w.r.IntN(40) == 0 {
				damaged.Data = shapes.Damage(w.r, p.Data)
				isSpoiled = x.deliver(damaged) // and what follows would have another base
			}
			for range anyOf(w.r, 0, 1, 1, 1, 2) {
				x.deliver(p)
			}
			if isOutage := tick > 60 && tick < 130; w.r.IntN(3) == 0 && !isOutage {
				sender.Ack(x.receiver.Ack())
			}
		}
	}
}

func (x world[K, T]) deliver(p replica.Packet[T]) (accepted bool) {
	events, err := x.receiver.Receive(p)
	data, ack := must(x.registry.Marshal(&p)), x.receiver.Ack()
	if err != nil {
		x.line("packet", hex(data), ack.Seq, ack.Missed, "refused")
		return false
	}
	tokens := []any{"packet", hex(data), ack.Seq, ack.Missed, len(events), x.receiver.Len()}
	for _, e := range events {
		change := map[replica.Change]string{replica.Added: "added", replica.Changed: "changed", replica.Removed: "removed"}[e.Change]
		tokens = append(tokens, change, e.Tick, x.spell(x.entity.state, reflect.ValueOf(e.Entity)).String())
	}
	x.line(tokens...)
	return true
}
