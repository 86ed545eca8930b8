// Crowd sends a world of 2,000 entities to 64 bots in 500 bytes a tick, over loopback
// connections with delay and loss. Each bot verifies every entity. Their links then fail,
// and later narrow, and it prints how far behind the bots were and how soon they recovered.
// Last, the world learns how its entities move, and it prints the bytes before and after.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/pipetest"
	"github.com/pkwire/pk/replica"
)

func main() {
	if err := run(os.Stdout, 64, connectByRelay, stages); err != nil {
		fmt.Fprintln(os.Stderr, "crowd:", err)
		os.Exit(1)
	}
}

// mobile is each bot's link while it is well.
var mobile = pipetest.Conditions{Delay: 30 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.05}

// A stage is some time in which the links have the same conditions.
type stage struct {
	name     string
	duration time.Duration
	outage   bool
	room     float64 // as a share of what a bot took in the first stage, or 0 for no limit
	learns   bool    // the world starts to learn, and the stage lasts until every bot has the model
}

var stages = []stage{
	{name: "good link", duration: 4 * time.Second},
	{name: "outage", duration: 3 * time.Second, outage: true},
	{name: "after the outage", duration: 5 * time.Second, room: 1.5},
	{name: "half the room", duration: 6 * time.Second, room: 0.5},
	{name: "wide again", duration: 5 * time.Second},
	{name: "learning", learns: true},
	{name: "with the model", duration: 4 * time.Second},
}

// limits allow a bot four times what it needs for one acknowledgement a tick.
var limits = pipe.Config{MaxMessageRate: 4 * ticksPerSecond, MaxByteRate: 4 * 40 * ticksPerSecond}

func run(out io.Writer, botCount int, connect connector, stages []stage) error {
	world, err := replica.NewWorld[uint16, Entity]()
	if err != nil {
		return err
	}
	server, err := pipe.NewServer(protocol, limits)
	if err != nil {
		return err
	}
	// The first connection that fails ends the run, with its error as the cause.
	ctx, fail := context.WithCancelCause(context.Background())
	g := &game{world: world, fail: fail, entities: make([]Entity, population), ticker: time.NewTicker(tickInterval)}
	defer func() {
		fail(nil)
		g.ticker.Stop()
		_ = server.Close() // the connections have just been cancelled
		for _, b := range g.bots {
			b.link.Close()
		}
	}()

	for i := range botCount {
		b := &bot{link: pipetest.NewLink(uint64(i), mobile)}
		g.bots = append(g.bots, b)
		client, accepted, err := connect(ctx, server, b.link)
		if err != nil {
			return err
		}
		if err := b.join(ctx, fail, client, accepted, world, uint16(4*i)); err != nil {
			return err
		}
	}

	results := make([]result, len(stages))
	for i, s := range stages {
		if results[i], err = g.play(ctx, s); err != nil {
			return err
		}
	}
	return report(out, g, stages, results)
}

// A connector returns both ends of a new connection to server, through link.
type connector func(ctx context.Context, server *pipe.Server, link *pipetest.Link) (client, accepted *pipe.Conn, err error)

// connectByRelay uses real TCP and UDP sockets.
func connectByRelay(ctx context.Context, server *pipe.Server, link *pipetest.Link) (client, accepted *pipe.Conn, err error) {
	address, err := server.ListenTCP("127.0.0.1:0", nil)
	if err != nil {
		return nil, nil, err
	}
	relay, err := link.Relay("127.0.0.1:0", address.String())
	if err != nil {
		return nil, nil, err
	}
	client, err = pipe.DialTCP(ctx, relay.String(), nil, protocol, pipe.Config{})
	if err != nil {
		return nil, nil, err
	}
	accepted, err = server.Accept(ctx)
	return client, accepted, err
}
