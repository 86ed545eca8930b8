package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/pkwire/pk/pipe"
)

const stepsPerChat = 10

// A bot follows its script, and checks all that it is told against the scripts.
type bot struct {
	number      uint8
	step, steps uint16
	interval    time.Duration

	last          State
	finished      atomic.Bool // it has seen every bot's last step
	states, lines int         // that it has verified
	joins         int
	stats         pipe.Stats // of its last connection
}

var errWrong = errors.New("the server's word is not in the script")

// play connects again whenever the connection is lost.
func (b *bot) play(ctx context.Context, address string) error {
	for !b.finished.Load() {
		conn, err := pipe.DialTCP(ctx, address, nil, protocol, pipe.Config{PingInterval: 100 * time.Millisecond})
		if err != nil {
			return err
		}
		b.joins++
		if err := b.visit(ctx, conn); errors.Is(err, errWrong) {
			return err
		}
	}
	return nil
}

func (b *bot) visit(ctx context.Context, conn *pipe.Conn) error {
	// Each line comes back, in order.
	said, mux := make(chan Chat, b.steps), pipe.NewMux[*bot](protocol)
	pipe.On(mux, chats, func(b *bot, echo Chat) error {
		if b.lines++; len(said) == 0 || echo != <-said {
			return fmt.Errorf("%w: %q", errWrong, echo.Text)
		}
		return nil
	})
	err := errors.Join(states.Receive(conn, b.verify), logins.SendNow(conn, Login{b.number}))
	ended := make(chan error, 1)
	go func() { ended <- mux.Serve(ctx, conn, b) }()

	for ticker := time.Tick(b.interval); err == nil && (len(said) > 0 || !b.finished.Load()); <-ticker {
		if b.step < b.steps {
			if b.step++; b.step%stepsPerChat == 0 {
				said <- scriptedChat(b.number, b.step)
				err = chats.Send(conn, scriptedChat(b.number, b.step))
			}
		}
		err = errors.Join(err, inputs.SendNow(conn, scriptedInput(b.number, b.step)))
	}
	b.stats = conn.Stats()
	return errors.Join(err, conn.Close(), <-ended)
}

func (b *bot) verify(state *State) error {
	finished := true
	for i, input := range state.Bots {
		if input != scriptedInput(uint8(i), input.Step) || input.Step < b.last.Bots[i].Step {
			return fmt.Errorf("%w: bot %d at %+v", errWrong, i, input)
		}
		finished = finished && input.Step == b.steps
	}
	b.last, b.states = *state, b.states+1
	b.finished.Store(finished)
	return nil
}
