package replica_test

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/replica"
	"github.com/pkwire/pk/snapshot"
)

type Soldier struct {
	ID uint16     `pk:"key"`
	At pk.Vector2 `pk:"min=0,max=1024,step=0.25"`
}

// Kit is what only its owner may know.
type Kit struct{ Ammunition uint8 }

var (
	Soldiers = replica.Define[uint16, Soldier]("soldiers", 1, 2).FromServer()
	Kits     = snapshot.Define[Kit]("kit", 3, 4).FromServer()
	Battle   = pipe.MustProtocol(pipe.List(Soldiers, Kits))
)

func handle(err error) {
	if err != nil {
		panic(err)
	}
}

func serveBattle(ctx context.Context, conn *pipe.Conn) {
	world, err := replica.NewWorld[uint16, Soldier]() // once
	handle(err)
	soldiers, err := Soldiers.Sender(conn, world) // for each client
	handle(err)

	kits, err := Kits.Sender(conn)
	handle(err)
	handle(kits.Send(&Kit{Ammunition: 30})) // each tick

	handle(world.Commit([]Soldier{{ID: 7}, {ID: 8}})) // each tick, and then for each client:
	handle(soldiers.Send([]replica.Interest[uint16]{{Key: 7, Priority: 1}}, 500))
	handle(conn.Flush())

	handle(pipe.NewMux[int](Battle).Serve(ctx, conn, 0))
}

func Example() {
	ctx := context.Background()
	near, far := net.Pipe()
	go func() {
		conn, err := pipe.Open(ctx, pipe.Stream(far), Battle, pipe.Config{AsServer: true})
		handle(err)
		serveBattle(ctx, conn)
	}()
	conn, err := pipe.Open(ctx, pipe.Stream(near), Battle, pipe.Config{})
	handle(err)
	done := errors.New("that is enough for an example")

	_, err = Soldiers.Receive(conn, 1000, func(e replica.Event[uint16, Soldier]) error {
		fmt.Println(e.Change == replica.Added, e.Key, e.Entity.At)
		return done
	})

	handle(errors.Join(err, Kits.Receive(conn, func(kit *Kit) error {
		fmt.Println(kit.Ammunition)
		return nil
	})))

	fmt.Println(errors.Is(pipe.NewMux[int](Battle).Serve(ctx, conn, 0), done))
	// Output:
	// 30
	// true 7 {0 0}
	// true
}
