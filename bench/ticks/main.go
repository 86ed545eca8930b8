//go:build unix

// Ticks times the server's tick of a large world. compare.sh builds this file against a past
// release too, so it uses only what every release has.
//
//	go run ./ticks [-entities n] [-learned] [-cpuprofile file]
//
// It prints the processor time of a tick in microseconds, the allocations of a tick, the bytes of
// a packet's Data, and the nanoseconds in which a client applies a packet. All ticks do the same work,
// so the time is the one that a tenth of them beat, which other programs disturb least.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"syscall"
	"time"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/replica"
)

type creature struct {
	ID       uint16     `pk:"key"`
	Position pk.Vector3 `pk:"min=-500,max=500,step=0.02,clamp"`
	Yaw      float32    `pk:"min=0,max=360,bits=9,wrap"`
	Health   uint8
	Kind     uint8 `pk:"bits=4"`
}

// A game is creatures, a quarter of which move, and clients that see some of them.
type game struct {
	random    *rand.Rand
	creatures []creature
	world     *replica.World[uint16, creature]
	clients   []client
	bytes     int
}

type client struct {
	sender  *replica.Sender[uint16, creature]
	visible []replica.Interest[uint16]
	lag     uint32 // of its acknowledgements, in ticks
}

// These are given each new game, sender and receiver. learned.go replaces them, and is left out
// of the build for a past release, which has no models.
var (
	prepareGame     = func(*game) {}
	prepareSender   = func(*replica.Sender[uint16, creature]) {}
	prepareReceiver = func(*replica.Receiver[uint16, creature]) {}
)

func main() {
	log.SetFlags(0)
	entities := flag.Int("entities", 2000, "the size of the world")
	clients := flag.Int("clients", 256, "how many clients there are")
	visible := flag.Int("visible", 240, "how many entities each client sees")
	ticks := flag.Int("ticks", 200, "how many ticks to time")
	profile := flag.String("cpuprofile", "", "write a CPU profile to this `file`")
	flag.Parse()

	g := newGame(*entities, *clients, *visible)
	for range 150 { // enough to fill the history
		g.tick()
	}
	if *profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}

	times := make([]time.Duration, *ticks)
	g.bytes = 0
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for i := range times {
		times[i] = g.tick()
	}
	runtime.ReadMemStats(&after)
	slices.Sort(times)
	allocations := (after.Mallocs - before.Mallocs) / uint64(*ticks)
	packetBytes := float64(g.bytes) / float64(*ticks**clients)
	fmt.Printf("%d %d %.1f %d\n", times[*ticks/10].Microseconds(), allocations, packetBytes, timeReceiver(g.record()).Nanoseconds())
}

// processorTime leaves out the time in which other programs run, and counts the collector's.
func processorTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func newGame(entities, clients, visible int) *game {
	g := &game{random: rand.New(rand.NewPCG(1, 2)), world: must(replica.NewWorld[uint16, creature]())}
	for id := range entities {
		position := pk.Vector3{X: 400 * g.random.Float32(), Y: 400 * g.random.Float32()}
		g.creatures = append(g.creatures, creature{uint16(id), position, 360 * g.random.Float32(), 100, uint8(g.random.IntN(16))})
	}
	prepareGame(g)
	for i := range clients {
		c := client{sender: g.newSender(), lag: uint32(2 + i%7)}
		for _, id := range slices.Sorted(slices.Values(g.random.Perm(entities)[:visible])) {
			c.visible = append(c.visible, replica.Interest[uint16]{Key: uint16(id), Priority: 1})
		}
		g.clients = append(g.clients, c)
	}
	return g
}

func (g *game) newSender() *replica.Sender[uint16, creature] {
	sender := must(g.world.NewSender())
	prepareSender(sender)
	return sender
}

func (g *game) move() {
	for i := 0; i < len(g.creatures); i += 4 {
		c := &g.creatures[i]
		c.Position.X += 0.2 * g.random.Float32()
		c.Position.Y -= 0.2 * g.random.Float32()
		c.Yaw += 3 * g.random.Float32()
	}
}

// tick returns how long it took to commit the world, and to make and acknowledge every packet.
func (g *game) tick() time.Duration {
	g.move()
	start := processorTime()
	check(g.world.Commit(g.creatures))
	for _, c := range g.clients {
		p := must(c.sender.Next(c.visible, 1<<20))
		c.sender.Ack(replica.Ack{Sender: p.Sender, Seq: p.Seq - min(p.Seq, c.lag)})
		g.bytes += len(p.Data)
	}
	return processorTime() - start
}

// record returns the packets of a new client.
func (g *game) record() []replica.Packet[creature] {
	const lag = 4
	sender, packets := g.newSender(), make([]replica.Packet[creature], 200)
	for i := range packets {
		g.move()
		check(g.world.Commit(g.creatures))
		p := must(sender.Next(g.clients[0].visible, 1<<20))
		sender.Ack(replica.Ack{Sender: p.Sender, Seq: p.Seq - min(p.Seq, lag)})
		p.Data = bytes.Clone(p.Data)
		packets[i] = p
	}
	return packets
}

// timeReceiver returns how long it takes to apply one of the packets, in the best of some rounds.
func timeReceiver(packets []replica.Packet[creature]) time.Duration {
	debug.FreeOSMemory() // which frees the game, so that a client's collections do not walk it
	times := make([]time.Duration, 10)
	for i := range times {
		receiver := must(replica.NewReceiver[uint16, creature](1 << 16))
		prepareReceiver(receiver)
		start := processorTime()
		for _, p := range packets {
			must(receiver.Receive(p))
		}
		times[i] = processorTime() - start
	}
	return slices.Min(times) / time.Duration(len(packets))
}

func check(err error) {
	if err != nil {
		log.Fatal("ticks: ", err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
