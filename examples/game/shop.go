package main

import (
	"context"
	"fmt"

	"github.com/pkwire/pk/examples/game/protocol"
	"github.com/pkwire/pk/pipe"
)

const colorPrice = 3 // coins

// buy paints a person's dot. The caller gets a receipt or a refusal, and everyone sees the new color in the world.
func (g *game) buy(_ context.Context, c *client, order protocol.Order) (protocol.Receipt, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	p := c.person
	switch {
	case !c.isPlaying():
		return protocol.Receipt{}, pipe.Refuse("You have not joined.")
	case p.Color == order.Color:
		// So a client that has lost its receipt can order again, and pays only once.
		return protocol.Receipt{}, pipe.Refuse("You have that color already.")
	case p.Coins < colorPrice:
		return protocol.Receipt{}, pipe.Refuse(fmt.Sprintf("A color costs %d coins, and you have %d. Catch some dots.", colorPrice, p.Coins))
	}
	p.Coins -= colorPrice
	p.Color = order.Color
	return protocol.Receipt{Paid: colorPrice}, nil
}
