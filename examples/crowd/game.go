package main

import (
	"math"
	"time"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/replica"
)

// An Entity is anything in the world.
type Entity struct {
	ID     uint16     `pk:"key"`
	At     pk.Vector2 `pk:"min=0,max=1024,step=0.125"`
	Health uint8
}

var (
	entities = replica.Define[uint16, Entity]("entities", 1, 2).FromServer().WithModels(4, 5)
	follows  = pipe.Define[uint16]("follow", 3).FromClient().MaxBytes(2)
	protocol = pipe.MustProtocol(pipe.List(entities, follows), pk.Strict())
)

const (
	ticksPerSecond = 30
	tickInterval   = time.Second / ticksPerSecond

	population = 2000
	sight      = 200
	budget     = 500 // bytes a tick for each client, with pk's own headers
)

// entityAt is the whole simulation, so that a bot can verify what it is told.
// A quarter of the entities walk in circles.
func entityAt(id uint16, tick uint32) Entity {
	x := 40 + float64(int(id)*389%944)
	y := 40 + float64(int(id)*int(id)%947)
	if id%4 == 0 {
		angle := float64(tick)/20 + float64(id)
		x += 30 * math.Cos(angle)
		y += 30 * math.Sin(angle)
	}
	// Positions are rounded to their step, so that they arrive exactly.
	at := pk.Vector2{X: float32(math.Round(x*8) / 8), Y: float32(math.Round(y*8) / 8)}
	return Entity{ID: id, At: at, Health: uint8(id % 101)}
}

// visibleFrom appends what can be seen from a place. Nearer things matter more.
func visibleFrom(visible []replica.Interest[uint16], eye pk.Vector2, all []Entity) []replica.Interest[uint16] {
	for _, e := range all {
		dx, dy := e.At.X-eye.X, e.At.Y-eye.Y
		if far := (dx*dx + dy*dy) / (sight * sight); far < 1 {
			visible = append(visible, replica.Interest[uint16]{Key: e.ID, Priority: 2 - far})
		}
	}
	return visible
}
