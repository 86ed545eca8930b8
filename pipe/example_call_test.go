package pipe_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/pkwire/pk/pipe"
)

type (
	Order   struct{ Count uint8 }
	Receipt struct{ Gold uint32 }
	Player  struct{ Gold uint32 }
)

var (
	Buy  = pipe.DefineCall[Order, Receipt]("buy", 7, 8)
	Shop = pipe.MustProtocol(pipe.List(Buy))
)

// openShop returns a client's connection to a server that mux serves, and what ends both.
func openShop(mux *pipe.Mux[*Player]) (conn *pipe.Conn, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	server, err := pipe.NewServer(Shop, pipe.Config{})
	check(err)
	address, err := server.ListenTCP("127.0.0.1:0", nil)
	check(err)
	conn, err = pipe.DialTCP(ctx, address.String(), nil, Shop, pipe.Config{})
	check(err)
	accepted, err := server.Accept(ctx)
	check(err)

	go func() { _ = mux.Serve(ctx, accepted, &Player{Gold: 50}) }()
	// A caller is served too, since Serve is what receives replies.
	go func() { _ = pipe.NewMux[struct{}](Shop).Serve(ctx, conn, struct{}{}) }()
	return conn, func() {
		cancel()
		_ = server.Close()
	}
}

func ExampleDefineCall() {
	mux := pipe.NewMux[*Player](Shop)
	pipe.OnCall(mux, Buy, func(_ context.Context, p *Player, o Order) (Receipt, error) {
		price := 10 * uint32(o.Count)
		if price > p.Gold {
			return Receipt{}, pipe.Refuse("not enough gold")
		}
		p.Gold -= price
		return Receipt{Gold: price}, nil
	})
	mux.OnCallError(func(_ *Player, call string, err error) {
		slog.Error("a call failed", "call", call, "error", err)
	})

	conn, stop := openShop(mux)
	defer stop()
	ctx := context.Background()
	for range 2 {
		receipt, err := Buy.Call(ctx, conn, Order{Count: 3})
		var failure *pipe.CallError
		if errors.As(err, &failure) && failure.Code == pipe.CallRefused {
			fmt.Println("the shop says:", failure.Text)
			continue
		}
		check(err)
		fmt.Println("paid", receipt.Gold)
	}
	// Output:
	// paid 30
	// the shop says: not enough gold
}

// The game's own goroutine makes the sale, and the connection goes on meanwhile.
func ExampleOnSlowCall() {
	type sale struct {
		order   Order
		receipt chan Receipt
	}
	sales := make(chan sale)
	defer close(sales)
	go func() {
		for s := range sales { // A game would take these in its tick.
			s.receipt <- Receipt{Gold: 10 * uint32(s.order.Count)}
		}
	}()

	mux := pipe.NewMux[*Player](Shop)
	pipe.OnSlowCall(mux, Buy, func(ctx context.Context, _ *Player, o Order) (Receipt, error) {
		s := sale{order: o, receipt: make(chan Receipt, 1)}
		select {
		case sales <- s:
			return <-s.receipt, nil
		case <-ctx.Done():
			return Receipt{}, ctx.Err()
		}
	})

	conn, stop := openShop(mux)
	defer stop()
	receipt, err := Buy.Call(context.Background(), conn, Order{Count: 2})
	check(err)
	fmt.Println("paid", receipt.Gold)
	// Output: paid 20
}
