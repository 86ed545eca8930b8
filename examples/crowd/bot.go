package main

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/pipetest"
	"github.com/pkwire/pk/replica"
)

// A bot is both ends of one connection, and the link between them.
type bot struct {
	link      *pipetest.Link
	usualRate float64 // bytes a second in the first stage, with IP headers

	// These are the server's.
	conn     *pipe.Conn
	sender   *replica.ConnSender[uint16, Entity]
	followed atomic.Uint32 // the entity through whose eyes the bot sees
	visible  []replica.Interest[uint16]

	// These are the client's.
	receiver *replica.Receiver[uint16, Entity]
	verified atomic.Int64
}

// join starts both ends, which are served until ctx ends. If either fails, it calls fail.
func (b *bot) join(ctx context.Context, fail context.CancelCauseFunc, client, accepted *pipe.Conn, world *replica.World[uint16, Entity], followed uint16) (err error) {
	b.conn = accepted
	if b.sender, err = entities.Sender(accepted, world); err != nil {
		return err
	}
	if b.receiver, err = entities.Receive(client, population, b.verify); err != nil {
		return err
	}
	mux := pipe.NewMux[*bot](protocol)
	pipe.On(mux, follows, (*bot).follow)
	for _, end := range []*pipe.Conn{client, accepted} {
		go func() { fail(mux.Serve(ctx, end, b)) }()
	}
	return follows.SendNow(client, followed)
}

func (b *bot) follow(id uint16) error {
	if id >= population {
		return fmt.Errorf("there is no entity %d", id)
	}
	b.followed.Store(uint32(id))
	return nil
}

func (b *bot) verify(e replica.Event[uint16, Entity]) error {
	if e.Change != replica.Removed && *e.Entity != entityAt(e.Key, e.Tick) {
		return fmt.Errorf("%+v is not the entity of tick %d", *e.Entity, e.Tick)
	}
	b.verified.Add(1)
	return nil
}

func (b *bot) lacksModel() bool { return b.sender.Stats().Model == 0 }

// enter gives the bot's link the conditions of a stage.
func (b *bot) enter(s stage) {
	conditions := mobile
	conditions.Outage = s.outage
	b.link.SetUp(conditions)
	conditions.Rate = int(s.room * b.usualRate)
	b.link.SetDown(conditions)
}

// bytesSent returns what the server has sent so far, with the IP and UDP headers of datagrams.
func (b *bot) bytesSent() float64 {
	_, down := b.link.Stats()
	return float64(down.Bytes + 28*down.Datagrams)
}
