package replica_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/replica"
)

// march returns soldiers who each keep their own pace.
func march(tick int) (soldiers []Soldier) {
	for id := range 20 {
		distance := float32(tick*(1+id)) / 4
		soldiers = append(soldiers, Soldier{ID: uint16(id), At: pk.Vector2{X: distance, Y: distance}})
	}
	return soldiers
}

func ExampleLearner() {
	learner, err := replica.NewLearner[uint16, Soldier]()
	handle(err)
	for tick := range 100 {
		handle(learner.Observe(march(tick)))
	}
	model, err := learner.Model()
	handle(err)

	world, err := replica.NewWorld[uint16, Soldier]()
	handle(err)
	sender, err := world.NewSender()
	handle(err)
	receiver, err := replica.NewReceiver[uint16, Soldier](20)
	handle(err)
	play := func(first, end int) (bytes int) {
		for tick := first; tick < end; tick++ {
			soldiers := march(tick)
			var visible []replica.Interest[uint16]
			for _, s := range soldiers {
				visible = append(visible, replica.Interest[uint16]{Key: s.ID})
			}
			handle(world.Commit(soldiers))
			packet, err := sender.Next(visible, 500)
			handle(err)
			_, err = receiver.Receive(packet)
			handle(err)
			sender.Ack(receiver.Ack())
			bytes += len(packet.Data)
		}
		return bytes
	}

	before := play(100, 150)
	handle(receiver.Use(model)) // first the receiver,
	handle(sender.Use(model))   // and then its sender
	after := play(150, 200)
	fmt.Println(after < before/2, receiver.Get(1).At)
	// Output: true {99.5 99.5}
}

func ExampleDefinition_WithModels() {
	soldiers := replica.Define[uint16, Soldier]("soldiers", 1, 2).FromServer().WithModels(5, 6)
	_, err := pipe.NewProtocol(pipe.List(soldiers))
	fmt.Println(len(soldiers.Declarations()), err)
	// Output: 4 <nil>
}

func ExampleWorld_Learn() {
	ctx := context.Background()
	world, err := replica.NewWorld[uint16, Soldier]()
	handle(err)

	done := make(chan struct{})
	go func() {
		defer close(done)
		model, err := world.Learn(ctx, 300) // each client then changes over by itself
		handle(err)
		fmt.Println(len(model.Data) < 1000)
	}()

	for tick := 0; ; tick++ { // the game goes on meanwhile
		select {
		case <-done:
			return
		default:
			handle(world.Commit(march(tick % 200)))
		}
	}
	// Output: true
}

func ExampleWorld_Use() {
	world, err := replica.NewWorld[uint16, Soldier]()
	handle(err)

	var model replica.Model
	saved, err := os.ReadFile("soldiers.model") // as written from pk.Marshal(&model)
	if err == nil {
		err = pk.Unmarshal(saved, &model)
	}
	if err == nil {
		err = world.Use(model)
	}
	if err != nil {
		log.Print("starting with no model: ", err)
	}
}
