package main

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/gamedata"
	"github.com/pkwire/pk/replica"
	"github.com/pkwire/pk/snapshot"
)

const ackDelay = 4 // ticks

type creature struct {
	ID       uint16     `pk:"key"`
	Position pk.Vector3 `pk:"min=-500,max=500,step=0.02,clamp"`
	Yaw      float32    `pk:"min=0,max=360,bits=9,wrap"`
	Health   uint8
	Kind     uint8 `pk:"bits=4"`
}

// A way is one method to send a world to its clients. It returns a tick's bytes.
// Each client sees the places in all that its view lists.
type way[T any] func(all []T, views [][]int) (bytes int)

func bySnapshots[T any](clients int) way[T] {
	senders, codec := make([]*snapshot.Sender[[]T], clients), pk.MustCompile[snapshot.Update[[]T]]()
	for i := range senders {
		senders[i] = must(snapshot.NewSender[[]T]())
	}
	var view []T
	var u snapshot.Update[[]T]
	buffer := make([]byte, 0, 1<<20)
	return func(all []T, views [][]int) (bytes int) {
		for i, sender := range senders {
			view = view[:0]
			for _, place := range views[i] {
				view = append(view, all[place])
			}
			u = must(sender.Next(&view))
			sender.Ack(snapshot.Ack{Seq: u.Seq - min(u.Seq, ackDelay)})
			bytes += len(must(codec.Append(buffer, &u)))
		}
		return bytes
	}
}

func byReplica[K comparable, T any](clients int, key func(*T) K) way[T] {
	world, codec := must(replica.NewWorld[K, T]()), pk.MustCompile[replica.Packet[T]]()
	senders := make([]*replica.Sender[K, T], clients)
	for i := range senders {
		senders[i] = must(world.NewSender())
	}
	var visible []replica.Interest[K]
	var p replica.Packet[T]
	buffer := make([]byte, 0, 1<<20)
	return func(all []T, views [][]int) (bytes int) {
		check(world.Commit(all))
		for i, sender := range senders {
			visible = visible[:0]
			for _, place := range views[i] {
				visible = append(visible, replica.Interest[K]{Key: key(&all[place]), Priority: 1})
			}
			p = must(sender.Next(visible, 1<<20))
			sender.Ack(replica.Ack{Sender: p.Sender, Seq: p.Seq - min(p.Seq, ackDelay)})
			bytes += len(must(codec.Append(buffer, &p)))
		}
		return bytes
	}
}

// heapOf returns the bytes that are live after f, less those before.
func heapOf(f func()) float64 {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	f()
	runtime.GC()
	runtime.ReadMemStats(&after)
	return float64(after.HeapAlloc) - float64(before.HeapAlloc)
}

func (b *bench) worlds() {
	t := table{{"Entities, clients, visible", "snapshot ms", "replica ms", "Time ratio", "Bytes ratio", "Allocations a tick", "replica MB"}}
	for _, size := range [][3]int{{2000, 256, 240}, {20_000, 256, 240}, {2000, 2560, 240}, {20_000, 256, 2400}} {
		worldRow(&t, size[0], size[1], size[2])
	}
	frames, bytes := b.match(), [2]int{}
	ways := []way[gamedata.Body]{bySnapshots[gamedata.Body](1), byReplica(1, func(b *gamedata.Body) uint16 { return b.Actor })}
	for _, frame := range frames {
		for i, send := range ways {
			bytes[i] += send(frame.Bodies, [][]int{firstPlaces(len(frame.Bodies))})
		}
	}
	t.add("The match, 1, all||||%.2f||", float64(bytes[1])/float64(bytes[0]))
	t.print(b.out, "Large worlds")
}

func firstPlaces(n int) []int {
	places := make([]int, n)
	for i := range places {
		places[i] = i
	}
	return places
}

func worldRow(t *table, entities, clients, visible int) {
	r, all, views := rand.New(rand.NewPCG(1, 2)), make([]creature, entities), make([][]int, clients)
	for i := range all {
		all[i] = creature{uint16(i), pk.Vector3{X: 400 * r.Float32(), Y: 400 * r.Float32()}, 360 * r.Float32(), 100, uint8(r.IntN(16))}
	}
	for i := range views {
		views[i] = slices.Sorted(slices.Values(r.Perm(entities)[:visible]))
	}
	move := func() {
		for i := 0; i < entities; i += 4 {
			c := &all[i]
			c.Position.X, c.Position.Y, c.Yaw = c.Position.X+0.2*r.Float32(), c.Position.Y-0.2*r.Float32(), c.Yaw+3*r.Float32()
		}
	}
	var ours way[creature]
	heap := heapOf(func() {
		ours = byReplica(clients, func(c *creature) uint16 { return c.ID })
		for range 200 {
			move()
			ours(all, views)
		}
	})
	ways, times, bytes := []way[creature]{bySnapshots[creature](clients), ours}, [2][]time.Duration{}, [2]int{}
	// A small world gets more ticks, so that a moment of noise is not its median.
	for tick := range max(40, 15_000_000/(clients*visible)) {
		move()
		for i, send := range ways {
			start := time.Now()
			if size := send(all, views); tick >= 10 {
				times[i], bytes[i] = append(times[i], time.Since(start)), bytes[i]+size
			}
		}
	}
	median := func(i int) float64 { return slices.Sorted(slices.Values(times[i]))[len(times[i])/2].Seconds() * 1e3 }
	ours(all, views) // fills the pools that a collection has emptied
	allocs := allocations(repeat(func() {
		move()
		ours(all, views)
	}), 20)
	t.add("%d, %d, %d|%.2f|%.2f|%.2f|%.2f|%.0f|%.0f", entities, clients, visible, median(0), median(1), median(1)/median(0), float64(bytes[1])/float64(bytes[0]), allocs, heap/1e6)
}
