// Package release1 is the game at its launch.
package release1

import (
	"fmt"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/clients/rpg"
	"github.com/pkwire/pk/pipe"
)

// An Item is what a hero carries.
type Item interface{ name() string }

// A Sword is an item.
type Sword struct{ Edge uint8 }

// Junk is an item that is good for nothing.
type Junk struct{ Weight uint8 }

func (Sword) name() string { return "Sword" }
func (Junk) name() string  { return "Junk" }

// A Purse holds gold.
type Purse struct{ Gold uint16 }

// A Hero is a player.
type Hero struct {
	ID    uint8 `pk:"key"`
	Purse Purse
	Bag   []Item
	Rank  rpg.Rank
	Steps uint32
}

// Key implements [rpg.Hero].
func (h Hero) Key() uint8 { return h.ID }

// Stepped implements [rpg.Hero].
func (h Hero) Stepped() Hero {
	h.Steps++
	return h
}

// Summary implements [rpg.Hero]. Every hero has a speed of 5.
func (h Hero) Summary() string {
	return fmt.Sprintf("%d:%d:%s:5:%d", h.ID, h.Purse.Gold, h.Bag[0].name(), h.Rank.Level)
}

func newHero(id uint8, _ int) Hero {
	return Hero{ID: id, Purse: Purse{Gold: 500}, Bag: []Item{Sword{Edge: 1}}, Rank: rpg.Rank{Level: 200}}
}

func register(r *pk.Registry) error {
	return pk.RegisterUnionIn[Item](r, pk.Case[Sword](1), pk.Case[Junk](2))
}

// Game is this release.
var Game = rpg.NewRelease(1, register, newHero, pipe.Declare[bool]("wave", 8))
