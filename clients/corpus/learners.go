package corpus

import (
	"bytes"
	"math/rand/v2"
	"reflect"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/learn"
	"github.com/pkwire/pk/internal/learn/learntest"
	"github.com/pkwire/pk/internal/shapes"
	"github.com/pkwire/pk/replica"
)

// This file gives models to the worlds of real senders.

// A Being is an entity that is a union.
type Being interface{ key() uint16 }

// A Rocket is an entity that moves as a model can guess.
type Rocket struct {
	ID      uint16 `pk:"key"`
	X       int32  `pk:"min=-100000,max=100000"`
	Speed   int8
	Turn    pk.Quaternion `pk:"quat32"`
	Clock   uint64
	Burning bool
	Fuel    uint16 `pk:"if=Burning"`
	Guns    [2]*pk.Vector2
	Figure  shapes.Figure
}

func (r *Rocket) key() uint16 { return r.ID }
func (w Walker) key() uint16  { return w.ID }

// being returns b a tick later. Now and then it changes its case.
func being(r *rand.Rand, id int, b Being) Being {
	old, isRocket := b.(*Rocket)
	if isRocket == (r.IntN(20) == 0) && (isRocket || r.IntN(4) > 0) {
		w, _ := b.(Walker)
		return walker(r, id, w)
	}
	next := Rocket{ID: uint16(id), Clock: 1<<32 - 50}
	if isRocket {
		next = *old
	}
	next.X += int32(next.Speed)
	next.Speed += int8(r.IntN(3) - 1)
	next.Clock += 7
	next.Fuel--
	next.Turn = pk.Quaternion{Y: float32(next.X) / 300, W: 1}
	if r.IntN(8) == 0 {
		next.Burning = r.IntN(2) == 0
		next.Guns[r.IntN(2)] = anyOf(r, nil, &pk.Vector2{X: r.Float32()})
		next.Figure = anyOf[shapes.Figure](r, nil, shapes.Disc{Radius: uint8(r.IntN(3))}, &shapes.Crate{Side: 2})
	}
	return &next
}

// train returns a model of the world's own traffic.
func (x *world[K, T]) train() replica.Model {
	learner := must(replica.NewLearner[K, T](x.options...))
	for tick := range 60 {
		x.move(tick)
		check(learner.Observe(x.entities))
	}
	return must(learner.Model())
}

// changeModel gives the receiver some damaged models, and then both ends a sound one.
func (x *world[K, T]) changeModel(sender *replica.Sender[K, T]) {
	model := x.trained
	if x.r.IntN(2) == 0 {
		model.Data = learntest.RandomModel(x.r, x.bind(reflect.TypeFor[T]()).Divide().Forms)
		model.ID = learn.ID(model.Data)
	}
	for range 3 {
		_ = x.offerModel(damageModel(x.r, model), x.receiver.Use) // the outcome is written
	}
	check(x.offerModel(model, x.receiver.Use))
	check(sender.Use(model))
}

// writeOldModels writes packets that name the oldest model that a receiver keeps, and the one before that.
func (x *world[K, T]) writeOldModels() {
	x.begin(30)
	sender := must(x.source.NewSender())
	visible := x.visible(func(i int) bool { return i < 2 })
	x.deliver(must(sender.Next(visible, 1000)))
	sender.Ack(x.receiver.Ack())
	check(x.offerModel(x.trained, x.receiver.Use))
	check(sender.Use(x.trained))
	for range 5 {
		x.deliver(must(sender.Next(visible, 1000)))
		data := learntest.RandomModel(x.r, x.bind(reflect.TypeFor[T]()).Divide().Forms)
		other := replica.Model{Fingerprint: x.trained.Fingerprint, ID: learn.ID(data), Data: data}
		for range 2 { // a repeat takes no second place
			check(x.offerModel(other, x.receiver.Use))
		}
	}
}

// writeEachDamage changes each byte of a short model in turn, so that no check is left to chance.
func (x *world[K, T]) writeEachDamage() {
	if len(x.trained.Data) > 400 {
		return
	}
	x.begin(1)
	for i, b := range x.trained.Data {
		for _, other := range []byte{b - 1, b + 1, b ^ 0x10, b ^ 0x80, byte(learn.Miss), byte(learn.Miss) + 1, learn.MaxShift, learn.MaxShift + 1} {
			m := x.trained
			m.Data = bytes.Clone(m.Data)
			m.Data[i] = other
			m.ID = learn.ID(m.Data)
			_ = x.offerModel(m, x.receiver.Use) // the outcome is written
		}
	}
}
