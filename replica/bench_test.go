package replica_test

import (
	"fmt"
	"testing"

	"github.com/pkwire/pk/replica"
)

// BenchmarkTick commits 2,000 entities, a quarter of which move, and makes a packet for
// each of 64 clients, who see 240 and acknowledge four ticks late.
func BenchmarkTick(b *testing.B) {
	for _, budget := range []int{1200, 60} {
		b.Run(fmt.Sprint("budget=", budget), func(b *testing.B) {
			world, units := must(replica.NewWorld[uint16, Unit]()), make([]Unit, 2000)
			for i := range units {
				units[i].ID = uint16(i)
			}
			senders, visible := make([]*replica.Sender[uint16, Unit], 64), seeing(units)
			for i := range senders {
				senders[i] = must(world.NewSender())
			}
			bytes := 0
			for n := range 200 + b.N {
				if n == 200 {
					b.ReportAllocs()
					b.ResetTimer()
					bytes = 0
				}
				for i := 0; i < len(units); i += 4 {
					units[i].X++
				}
				handle(world.Commit(units))
				for i, sender := range senders {
					p := must(sender.Next(visible[25*i:][:240], budget))
					sender.Ack(replica.Ack{Sender: p.Sender, Seq: p.Seq - min(p.Seq, 4)})
					bytes += len(p.Data)
				}
			}
			b.ReportMetric(float64(bytes)/float64(b.N*len(senders)), "B/packet")
		})
	}
}

// BenchmarkReceive applies a packet of 60 patches.
func BenchmarkReceive(b *testing.B) {
	world, units := must(replica.NewWorld[uint16, Unit]()), make([]Unit, 60)
	sender, receiver := must(world.NewSender()), must(replica.NewReceiver[uint16, Unit](60))
	var p replica.Packet[Unit]
	for x := range uint8(2) {
		for i := range units {
			units[i] = Unit{ID: uint16(i), X: x}
		}
		handle(world.Commit(units))
		p = must(sender.Next(seeing(units), 1200))
		must(receiver.Receive(p))
		sender.Ack(receiver.Ack())
	}
	b.ReportAllocs()
	b.ResetTimer()
	for range b.N {
		p.Seq = (p.Seq + 1) % (1 << 24) // each time, the same patches move the entities on
		must(receiver.Receive(p))
	}
}
