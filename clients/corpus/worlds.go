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

// walker returns w with one thing changed.
func walker(r *rand.Rand, id int, w Walker) Walker {
	w.ID = uint16(id)
	switch r.IntN(6) {
	case 0:
		w.Name = anyOf(r, "", "ab\xffcdefghij1", "ab\xffcdefghij2", "Åda")
		w.Heat = anyOf(r, 1, math.Float32frombits(0xffc00000), r.Float32())
	case 1:
		w.Figure = anyOf[shapes.Figure](r, nil, shapes.Disc{Radius: uint8(id)}, &shapes.Crate{Side: 2})
		w.Rough = shapes.NewRough(uint8(r.IntN(9)))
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
	packet *subject
	change func(*rand.Rand, int, T) T
	keyOf  func(T) K

	entities []T
	source   *replica.World[K, T]
	receiver *replica.Receiver[K, T]
	trained  replica.Model // if the world learns
	applied  int           // packets, as the receiver has announced them
}

func writeWorld[K comparable, T any](w *writer, packet *subject, change func(*rand.Rand, int, T) T, keyOf func(T) K) {
	x := &world[K, T]{writer: w, packet: packet, change: change, keyOf: keyOf}
	x.entities = make([]T, 35)
	x.source = must(replica.NewWorld[K, T](w.options...))
	if learns(packet.name) {
		x.trained = x.train()
		check(x.source.Commit(x.entities))
		x.writeOldModels()
		x.writeEachDamage()
	}
	for range 12 {
		x.writeLossyLink()
	}
	x.writeFullView()
	x.writeNeighbouringSenders()
	x.writeRetiredBases()
}

// begin starts a new receiver.
func (x *world[K, T]) begin(maxEntities int) {
	x.line("world", x.packet.name, maxEntities)
	x.receiver = must(replica.NewReceiver[K, T](maxEntities, x.options...))
	x.applied = 0
	x.receiver.OnApplied(func(uint32) error {
		x.applied++
		return nil
	})
}

// visible returns the entities whose indexes isVisible accepts.
func (x *world[K, T]) visible(isVisible func(i int) bool) (visible []replica.Interest[K]) {
	for i, entity := range x.entities {
		if isVisible(i) {
			visible = append(visible, replica.Interest[K]{Key: x.keyOf(entity), Priority: 1})
		}
	}
	return visible
}

// move changes some entities, or all in the first tick.
func (x *world[K, T]) move(tick int) {
	for i := range x.entities {
		if tick == 0 || x.r.IntN(3) == 0 {
			x.entities[i] = x.change(x.r, i, x.entities[i])
		}
	}
}

func (x *world[K, T]) writeLossyLink() {
	x.begin(30)
	sender := must(x.source.NewSender())
	for tick := range 200 {
		x.move(tick)
		check(x.source.Commit(x.entities))
		if tick == 150 {
			sender = must(x.source.NewSender())
		}
		if learns(x.packet.name) && tick%40 == 15 {
			x.changeModel(sender)
		}
		visible := x.visible(func(i int) bool { return (i+tick/9)%4 > 0 })
		p := must(sender.Next(visible, 60+x.r.IntN(300)))
		if x.r.IntN(40) == 0 {
			damaged := p
			damaged.Data = shapes.Damage(x.r, p.Data)
			if x.deliver(damaged) {
				return // the sender's baselines are no longer the receiver's
			}
		}
		for range anyOf(x.r, 0, 1, 1, 1, 2) {
			x.deliver(p)
		}
		isOutage := tick > 60 && tick < 130
		if x.r.IntN(3) == 0 && !isOutage {
			sender.Ack(x.receiver.Ack())
		}
	}
}

// writeFullView writes packets that pass the receiver's limit: before any loss, and then
// after a loss for longer than the receiver excuses that.
func (x *world[K, T]) writeFullView() {
	x.begin(2)
	sender := must(x.source.NewSender())
	x.deliver(must(sender.Next(x.visible(func(i int) bool { return i < 2 }), 1000)))
	p := must(sender.Next(x.visible(func(i int) bool { return i < 3 }), 1000))
	for range 135 {
		x.deliver(p)
		p.Seq++
	}
}

// writeNeighbouringSenders writes first packets whose senders are just before and after
// the receiver's, also where the numbers wrap.
func (x *world[K, T]) writeNeighbouringSenders() {
	sender := must(x.source.NewSender())
	p := must(sender.Next(x.visible(func(i int) bool { return i < 2 }), 1000))
	for _, present := range []uint32{7, 1 << 31, math.MaxUint32 - 1} {
		x.begin(2)
		for _, offset := range []int32{0, -1, -255, -256, 1} {
			p.Sender = present + uint32(offset)
			x.deliver(p)
		}
	}
}

// writeRetiredBases writes a packet that goes back to an earlier base than the packet before
// it had. No sender does that, so it is the packet of a second sender under the first's number.
func (x *world[K, T]) writeRetiredBases() {
	x.begin(len(x.entities))
	prompt, tardy := must(x.source.NewSender()), must(x.source.NewSender())
	for seq := 1; seq <= 4; seq++ {
		x.move(0)
		check(x.source.Commit(x.entities))
		visible := x.visible(func(int) bool { return true })
		p, late := must(prompt.Next(visible, 10000)), must(tardy.Next(visible, 10000))
		prompt.Ack(replica.Ack{Sender: p.Sender, Seq: p.Seq})
		tardy.Ack(replica.Ack{Sender: late.Sender, Seq: 1})
		if seq == 4 {
			late.Sender = p.Sender
			p = late
		}
		x.deliver(p)
	}
}

// deliver writes a packet with its outcome, and reports whether it was not refused.
func (x *world[K, T]) deliver(p replica.Packet[T]) (accepted bool) {
	events, err := x.receiver.Receive(p)
	data, ack := must(x.registry.Marshal(&p)), x.receiver.Ack()
	tokens := []any{"packet", hex(data), ack.Seq, ack.Missed, x.applied}
	if err != nil {
		x.line(append(tokens, "refused")...)
		return false
	}
	tokens = append(tokens, len(events), x.receiver.Len())
	for _, e := range events {
		tokens = append(tokens, e.Change.String(), e.Tick, x.spell(x.packet.state, reflect.ValueOf(e.Entity)).String())
	}
	x.line(tokens...)
	return true
}
