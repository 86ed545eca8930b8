// Peer is built against each release, and played against today's code. It uses
// only what the first release has. Later releases add with_sessions.go.
//
// With an address it is a client. Without one it is a server, and prints its address.
package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/pkwire/pk/pipe"
)

type Note struct {
	N    int
	Text []byte
}

var (
	ctx   = context.Background()
	state = pipe.Declare[Note]("state", 2)

	listen = func(p *pipe.Protocol) (*pipe.Conn, error) {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		fmt.Println(listener.Addr())
		return pipe.Open(ctx, pipe.Stream(must(listener.Accept())), p, pipe.Config{})
	}
	dial = func(address string, p *pipe.Protocol) (*pipe.Conn, error) {
		return pipe.Open(ctx, pipe.Stream(must(net.Dial("tcp", address))), p, pipe.Config{})
	}
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Either role echoes everything, until a note with a negative number tells it to close.
func main() {
	p := pipe.MustProtocol([]pipe.Declaration{pipe.Declare[Note]("note", 1), state})
	var conn *pipe.Conn
	if len(os.Args) > 1 {
		conn = must(dial(os.Args[1], p))
	} else {
		conn = must(listen(p))
	}
	mux := pipe.NewMux[int](p)
	var err error
	for _, name := range []string{"note", "state"} {
		err = errors.Join(err, pipe.Handle(mux, name, func(_ int, n Note) error {
			if n.N < 0 {
				return conn.Close()
			}
			return pipe.Get[Note](conn, name).SendNow(n)
		}))
	}
	must(0, errors.Join(err, mux.Serve(ctx, conn, 0)))
}
