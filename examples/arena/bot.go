package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
)

// A witness checks what one bot is told against the scripts.
type witness struct {
	welcome      chan uint8
	at           [bots]pk.Vector2
	moves, chats [bots]int
	due          int // messages that have yet to come
	conn         *pipe.Conn
}

func (w *witness) welcomed(m Welcome) error {
	w.welcome <- m.Bot
	return nil
}

func (w *witness) moved(m Moved) error {
	bot := m.Bot % bots
	w.at[bot] = scriptedMove(bot, w.moves[bot]).from(w.at[bot])
	w.moves[bot]++
	return w.verify(m == Moved{bot, w.at[bot]}, m)
}

func (w *witness) heard(m Said) error {
	bot := m.Bot % bots
	w.chats[bot]++
	return w.verify(m == Said{bot, scriptedChat(bot, w.chats[bot])}, m)
}

func (w *witness) verify(right bool, message any) error {
	if !right {
		return fmt.Errorf("%+v is not in the script", message)
	}
	if w.due--; w.due == 0 {
		return w.conn.Close()
	}
	return nil
}

// play is one bot, from connecting to leaving.
func (m *match) play(ctx context.Context, address string) error {
	socket, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	conn, err := m.open(ctx, socket)
	if err != nil {
		return err
	}
	mux := pipe.NewMux[*witness](protocol)
	if err := errors.Join(pipe.Handle(mux, "welcome", (*witness).welcomed),
		pipe.Handle(mux, "moved", (*witness).moved), pipe.Handle(mux, "said", (*witness).heard)); err != nil {
		return err
	}
	w := &witness{welcome: make(chan uint8, 1), due: bots * (m.ticks + m.ticks/ticksPerChat), conn: conn}
	ended := make(chan error, 1)
	go func() { ended <- mux.Serve(ctx, conn, w) }()

	select {
	case err = <-ended:
	case number := <-w.welcome:
		err = errors.Join(m.act(conn, number), <-ended)
	}
	if err == nil && w.due > 0 {
		err = fmt.Errorf("%d messages never came", w.due)
	}
	return err
}

func (m *match) act(conn *pipe.Conn, number uint8) error {
	moves, chats := pipe.Get[Move](conn, "move"), pipe.Get[Chat](conn, "chat")
	for n := 1; n <= m.ticks; n++ {
		time.Sleep(m.tick)
		err := moves.Send(scriptedMove(number, n-1))
		if n%ticksPerChat == 0 {
			err = errors.Join(err, chats.Send(scriptedChat(number, n/ticksPerChat)))
		}
		if err != nil {
			return err
		}
		_ = conn.Flush() // Serve reports a connection that has failed
	}
	return nil
}
