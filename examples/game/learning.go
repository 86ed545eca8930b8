package main

import (
	"context"
	"log"

	"github.com/pkwire/pk/examples/game/protocol"
)

// lessonTicks is how long the game watches itself before it trains a model.
const lessonTicks = 10 * ticksPerSecond

// learn makes every zone's packets smaller. It waits for the first person, so that the model
// knows how people move too. A real game would save the model, and use it from its next start.
func (g *game) learn(ctx context.Context) {
	select {
	case <-ctx.Done():
		return
	case <-g.firstJoin:
	}
	model, err := g.worlds[protocol.ZoneMeadow].Learn(ctx, lessonTicks)
	if err == nil {
		// With one model for both zones, a traveller needs no other.
		err = g.worlds[protocol.ZoneCave].Use(model)
	}
	if err != nil && ctx.Err() == nil {
		log.Printf("learning: %v", err)
	}
}
