package main

import (
	"context"
	"sync"
	"time"

	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/snapshot"
)

// An arena is the server's side of the game.
type arena struct {
	mu      sync.Mutex
	state   State
	players map[*player]bool
}

type player struct {
	conn   *pipe.Conn
	states *snapshot.ConnSender[State]
	bot    uint8
}

// serve runs the game until the server is closed.
func (a *arena) serve(ctx context.Context, server *pipe.Server) {
	mux := pipe.NewMux[*player](protocol)
	pipe.On(mux, logins, a.login)
	pipe.On(mux, inputs, a.steer)
	pipe.On(mux, chats, func(p *player, chat Chat) error { return chats.Send(p.conn, chat) })
	for {
		conn, err := server.Accept(ctx)
		if err != nil {
			return
		}
		go func() {
			p := &player{conn: conn}
			_ = mux.Serve(ctx, conn, p) // a bot that is cut off comes back by itself
			a.mu.Lock()
			defer a.mu.Unlock()
			delete(a.players, p)
		}()
	}
}

func (a *arena) login(p *player, login Login) (err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if p.states != nil {
		return &pipe.CloseError{Reason: "you have logged in already"}
	}
	p.bot = login.Bot
	p.states, err = states.Sender(p.conn)
	a.players[p] = err == nil
	return err
}

func (a *arena) steer(p *player, input Input) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.players[p] { // an unreliable message may overtake the login
		a.state.Bots[p.bot] = input
	}
	return nil
}

func (a *arena) tick(ctx context.Context, interval time.Duration) {
	for ticker := time.Tick(interval); ctx.Err() == nil; <-ticker {
		a.mu.Lock()
		for p, ready := range a.players {
			if ready && p.states.Send(&a.state) == nil {
				_ = p.conn.Flush() // Serve reports a connection that has failed
			}
		}
		a.mu.Unlock()
	}
}
