package main

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
)

// A player is what the server knows of one bot. Its handlers alone touch it.
type player struct {
	number uint8
	at     pk.Vector2
}

// serve waits for all the bots, and relays what they do until they have left.
func (m *match) serve(ctx context.Context, listener net.Listener) error {
	conns := make([]*pipe.Conn, bots)
	for i := range conns {
		socket, err := listener.Accept()
		if err != nil {
			return err
		}
		if conns[i], err = m.open(ctx, socket); err != nil {
			return err
		}
	}

	mux := pipe.NewMux[*player](protocol)
	err := errors.Join(
		pipe.Handle(mux, "move", func(p *player, move Move) error {
			p.at = move.from(p.at)
			return pipe.Broadcast(conns, "moved", Moved{p.number, p.at})
		}),
		pipe.Handle(mux, "chat", func(p *player, chat Chat) error {
			return pipe.Broadcast(conns, "said", Said{p.number, chat})
		}))
	left := make(chan error, bots)
	for i, conn := range conns {
		err = errors.Join(err, pipe.Get[Welcome](conn, "welcome").SendNow(Welcome{uint8(i)}))
		go func() { left <- mux.Serve(ctx, conn, &player{number: uint8(i)}) }()
	}

	ticker := time.NewTicker(m.tick)
	defer ticker.Stop()
	for playing := bots; playing > 0 && err == nil; {
		select {
		case err = <-left:
			playing--
		case <-ticker.C:
			for _, conn := range conns {
				_ = conn.Flush() // Serve reports a connection that has failed
			}
		}
	}
	return err
}
