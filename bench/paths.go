package main

import (
	"math/rand/v2"
	"slices"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/bench/matrix"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/replica"
)

// This file turns each fast path off in turn, to show what that path is worth.

// A switchable is some work, whose codec takes an option.
type switchable struct {
	name string
	work func(pk.Option) work
}

type fastPath struct {
	name string
	path bind.FastPath
}

func (b *bench) paths() {
	t := table{{"Without", "Slowest: time ÷ with", "On", "Shapes slower by 10%", "Shapes"}}
	messages := messageShapes()
	for _, p := range []fastPath{{"steps", bind.Steps}, {"flat", bind.Flat}, {"cells", bind.Cells}, {"batches", bind.Batches}, {"tuning", bind.Tuning}} {
		b.pathRow(&t, p, messages)
	}
	deltas := b.deltaShapes()
	for _, p := range []fastPath{{"likeness", bind.Likeness}, {"number runs", bind.NumberRuns}, {"copy first", bind.CopyFirst}} {
		b.pathRow(&t, p, deltas)
	}
	b.pathRow(&t, fastPath{"codes", bind.Codes}, []switchable{crowdShape()})
	t.print(b.out, "What each fast path is worth")
}

func (b *bench) pathRow(t *table, p fastPath, shapes []switchable) {
	var worst float64
	var worstName string
	var slower int
	for _, shape := range shapes {
		costs := race(b.rounds, shape.work(nil), shape.work(bind.Without(p.path)))
		ratio := costs[1].ns / costs[0].ns
		if ratio >= 1.1 {
			slower++
		}
		if ratio > worst {
			worst = ratio
			worstName = shape.name
		}
	}
	t.add("%s|%.2f|%s|%d|%d", p.name, worst, worstName, slower, len(shapes))
}

func messageShapes() []switchable {
	shapes := []switchable{
		messageShape("Tile", pool(smallPool, newTile)),
		messageShape("PhysicsState", pool(smallPool, newPhysicsState)),
		messageShape("Snapshot", pool(largePool, newSnapshot)),
		messageShape("Quantised Snapshot", pool(largePool, newQuantisedSnapshot)),
	}
	for _, m := range matrix.Messages() {
		shapes = append(shapes, poolShape(m.Name, m.Pool))
	}
	for _, row := range matrix.Rows() {
		shapes = append(shapes, poolShape(row.Name, row.Struct.Pool), poolShape("64 × "+row.Name, row.List.Pool))
	}
	return shapes
}

func bothWays(encode, decode work) work {
	return func(n int) {
		encode(n)
		decode(n)
	}
}

func poolShape(name string, makePool func() matrix.Pool) switchable {
	return switchable{name, func(option pk.Option) work {
		p := makePool()
		encode, decode, _ := coderWork(p, p.With(option))
		return bothWays(encode, decode)
	}}
}

func messageShape[T any](name string, values []T) switchable {
	return switchable{name, func(option pk.Option) work {
		codec := pk.MustCompile[T](option)
		// Some of these types round their floats, so a value must only decode as it usually does.
		decodesAsUsual := func(sent, got *T) bool {
			usual := new(T)
			check(pk.Unmarshal(must(pk.Marshal(sent)), usual))
			return equalValues(usual, got)
		}
		c := contenderWith(name, values, decodesAsUsual, codec.Append, codec.Unmarshal)
		must(c.verify())
		return bothWays(c.encode, c.decode)
	}}
}

func (b *bench) deltaShapes() []switchable {
	movingSnapshots := func(moving int) []Snapshot {
		return evolve(newSnapshot, func(s Snapshot, r *rand.Rand) Snapshot {
			s.Entities = slices.Clone(s.Entities)
			for i := range s.Entities {
				if percent(r, moving) {
					s.Entities[i].Position.X *= 0.999
				}
			}
			return s
		})
	}
	return []switchable{
		deltaShape("Match", b.match()),
		deltaShape("Snapshot, a quarter moving", movingSnapshots(25)),
		deltaShape("Snapshot, all moving", movingSnapshots(100)),
	}
}

// deltaShape is the work of writing and applying the delta from each frame to the next.
func deltaShape[T any](name string, frames []T) switchable {
	return switchable{name, func(option pk.Option) work {
		codec := pk.MustCompile[T](option)
		received := make([]T, len(frames))
		for i := range frames {
			check(codec.Unmarshal(must(codec.Append(nil, &frames[i])), &received[i]))
		}
		buffer, got := make([]byte, 0, 1<<16), new(T)
		return each(len(frames)-1, func(i int) {
			delta := must(codec.AppendDelta(buffer, &frames[i], &frames[i+1]))
			check(codec.UnmarshalDelta(delta, &received[i], got))
		})
	}}
}

// crowdShape is the server's tick of a world whose clients see all of it, each with its own delay.
func crowdShape() switchable {
	const clients = 4
	ticks := recordCrowd(126, clients).ticks // one round of each walker's circle
	visible := make([]replica.Interest[uint16], len(ticks[0]))
	for i, w := range ticks[0] {
		visible[i] = replica.Interest[uint16]{Key: w.ID, Priority: 1}
	}
	return switchable{"The crowd", func(option pk.Option) work {
		world := must(replica.NewWorld[uint16, walker](option))
		senders := make([]*replica.Sender[uint16, walker], clients)
		for i := range senders {
			senders[i] = must(world.NewSender())
		}
		return each(len(ticks), func(tick int) {
			check(world.Commit(ticks[tick]))
			for delay, sender := range senders {
				p := must(sender.Next(visible, 1<<20))
				sender.Ack(replica.Ack{Sender: p.Sender, Seq: p.Seq - min(p.Seq, uint32(delay))})
			}
		})
	}}
}
