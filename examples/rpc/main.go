// Rpc runs a net/rpc server and its client on loopback, with pk as the codec.
package main

import (
	"fmt"
	"io"
	"net"
	"net/rpc"
	"os"

	"github.com/pkwire/pk/pkrpc"
)

// An Order asks for some of one item.
type Order struct {
	Item  string `pk:"oneof=sword|shield|potion"`
	Count int    `pk:"min=1,max=64,default=1"`
}

// A Receipt says what it cost.
type Receipt struct{ Gold int }

// Shop is the service.
type Shop struct{ prices map[string]int }

// Buy prices an order.
func (s Shop) Buy(order Order, receipt *Receipt) error {
	price, ok := s.prices[order.Item]
	if !ok {
		return fmt.Errorf("no %s in stock", order.Item)
	}
	receipt.Gold = price * order.Count
	return nil
}

func main() {
	if err := run(os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "rpc:", err)
		os.Exit(1)
	}
}

func run(out io.Writer) error {
	server := rpc.NewServer()
	if err := server.Register(Shop{map[string]int{"sword": 150, "potion": 20}}); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go server.ServeCodec(pkrpc.NewServerCodec(conn))
		}
	}()

	client, err := pkrpc.Dial("tcp", listener.Addr().String())
	if err != nil {
		return err
	}
	for _, order := range []Order{{"potion", 3}, {"shield", 1}, {"sword", 99}, {"sword", 1}} {
		var receipt Receipt
		if err := client.Call("Shop.Buy", order, &receipt); err != nil {
			fmt.Fprintf(out, "%v: %v\n", order, err)
		} else {
			fmt.Fprintf(out, "%v: %d gold\n", order, receipt.Gold)
		}
	}
	return client.Close()
}
