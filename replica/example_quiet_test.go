package replica_test

import (
	"fmt"

	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/replica"
)

func ExampleDefinition_Quiet() {
	soldiers := replica.Define[uint16, Soldier]("soldiers", 1, 2).FromServer().Quiet().RidingAcks()
	_, err := pipe.NewProtocol(pipe.List(soldiers))
	fmt.Println(err)
	// Output: <nil>
}

func ExampleSender_NextIfNeeded() {
	world := must(replica.NewWorld[uint16, Soldier]())
	sender := must(world.NewSender())
	receiver := must(replica.NewReceiver[uint16, Soldier](10))
	for _, x := range []float32{1, 1, 1, 2} {
		soldier := Soldier{ID: 7}
		soldier.At.X = x
		handle(world.Commit([]Soldier{soldier}))
		packet, isNeeded, err := sender.NextIfNeeded([]replica.Interest[uint16]{{Key: 7, Priority: 1}}, 500)
		handle(err)
		if isNeeded {
			_, err = receiver.Receive(packet)
			handle(err)
			sender.Ack(receiver.Ack())
		}
		fmt.Println(isNeeded, receiver.Get(7).At.X)
	}
	// Output:
	// true 1
	// false 1
	// false 1
	// true 2
}
