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
	codec := pk.MustCompile[snapshot.Update[[]T]]()
	senders := make([]*snapshot.Sender[[]T], clients)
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
	world := must(replica.NewWorld[K, T]())
	codec := pk.MustCompile[replica.Packet[T]]()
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

// heapOf returns the bytes that are live after f, less the bytes that were live before.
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
	worldRow(&t, 2000, 256, 240)
	worldRow(&t, 20_000, 256, 240)
	worldRow(&t, 2000, 2560, 240)
	worldRow(&t, 20_000, 256, 2400)

	sendSnapshots := bySnapshots[gamedata.Body](1)
	sendReplica := byReplica(1, func(b *gamedata.Body) uint16 { return b.Actor })
	snapshotBytes, replicaBytes := 0, 0
	for _, frame := range b.match() {
		views := [][]int{firstPlaces(len(frame.Bodies))}
		snapshotBytes += sendSnapshots(frame.Bodies, views)
		replicaBytes += sendReplica(frame.Bodies, views)
	}
	t.add("The match, 1, all||||%.2f||", float64(replicaBytes)/float64(snapshotBytes))
	t.print(b.out, "Large worlds")
}

func firstPlaces(n int) []int {
	places := make([]int, n)
	for i := range places {
		places[i] = i
	}
	return places
}

// A herd is creatures, a quarter of which move, and what each client sees of them.
type herd struct {
	random    *rand.Rand
	creatures []creature
	views     [][]int
}

func newHerd(entities, clients, visible int) *herd {
	r := rand.New(rand.NewPCG(1, 2))
	h := &herd{random: r, creatures: make([]creature, entities), views: make([][]int, clients)}
	for i := range h.creatures {
		position := pk.Vector3{X: 400 * r.Float32(), Y: 400 * r.Float32()}
		h.creatures[i] = creature{ID: uint16(i), Position: position, Yaw: 360 * r.Float32(), Health: 100, Kind: uint8(r.IntN(16))}
	}
	for i := range h.views {
		h.views[i] = slices.Sorted(slices.Values(r.Perm(entities)[:visible]))
	}
	return h
}

func (h *herd) move() {
	for i := 0; i < len(h.creatures); i += 4 {
		c := &h.creatures[i]
		c.Position.X += 0.2 * h.random.Float32()
		c.Position.Y -= 0.2 * h.random.Float32()
		c.Yaw += 3 * h.random.Float32()
	}
}

// A tickLog has the times and the bytes of one way's ticks.
type tickLog struct {
	times []time.Duration
	bytes int
}

func (l *tickLog) measure(send way[creature], h *herd) {
	start := time.Now()
	l.bytes += send(h.creatures, h.views)
	l.times = append(l.times, time.Since(start))
}

func (l *tickLog) medianMilliseconds() float64 {
	slices.Sort(l.times)
	return l.times[len(l.times)/2].Seconds() * 1e3
}

func worldRow(t *table, entities, clients, visible int) {
	h := newHerd(entities, clients, visible)
	var sendReplica way[creature]
	replicaTick := func() {
		h.move()
		sendReplica(h.creatures, h.views)
	}
	heap := heapOf(func() {
		sendReplica = byReplica(clients, func(c *creature) uint16 { return c.ID })
		for range 200 { // enough to fill the history
			replicaTick()
		}
	})

	const warmUp = 10 // ticks, until snapshots are deltas
	sendSnapshots := bySnapshots[creature](clients)
	for range warmUp {
		replicaTick()
		sendSnapshots(h.creatures, h.views)
	}
	var snapshots, replicas tickLog
	// A small world gets more ticks, so that a moment of noise is not its median.
	for range max(40, 15_000_000/(clients*visible)) - warmUp {
		h.move()
		snapshots.measure(sendSnapshots, h)
		replicas.measure(sendReplica, h)
	}

	sendReplica(h.creatures, h.views) // fills the pools that a collection has emptied
	allocs := allocations(repeat(replicaTick), 20)
	snapshotTime, replicaTime := snapshots.medianMilliseconds(), replicas.medianMilliseconds()
	t.add("%d, %d, %d|%.2f|%.2f|%.2f|%.2f|%.0f|%.0f", entities, clients, visible,
		snapshotTime, replicaTime, replicaTime/snapshotTime, float64(replicas.bytes)/float64(snapshots.bytes), allocs, heap/1e6)
}
