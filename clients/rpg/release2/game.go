// Package release2 widens the gold, gives heroes a speed, and retires the pipe "wave".
package release2

import (
	"errors"
	"fmt"
	"math"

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
type Purse struct {
	Small uint16 `pk:"until=2"`
	Gold  uint32 `pk:"since=2"`
}

// A Hero is a player.
type Hero struct {
	ID    uint8 `pk:"key"`
	Purse Purse
	Bag   []Item
	Speed uint8 `pk:"since=2,default=5"`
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

// Summary implements [rpg.Hero].
func (h Hero) Summary() string {
	return fmt.Sprintf("%d:%d:%s:%d:%d", h.ID, h.Purse.Gold, h.Bag[0].name(), h.Speed, h.Rank.Level)
}

func newHero(id uint8, version int) Hero {
	h := Hero{ID: id, Purse: Purse{Gold: 500}, Bag: []Item{Sword{Edge: 1}}, Speed: 7, Rank: rpg.Rank{Level: 200}}
	if version >= 2 {
		h.Purse.Gold = 100_000
	}
	return h
}

func register(r *pk.Registry) error {
	return errors.Join(
		pk.RegisterUnionIn[Item](r, pk.Case[Sword](1), pk.Case[Junk](2)),
		pk.RegisterMigrationIn(r, 2, pk.Migration[Purse]{Up: widen, Down: narrow}),
	)
}

func widen(p *Purse) error {
	p.Gold = uint32(p.Small)
	return nil
}

func narrow(p Purse) (Purse, error) {
	p.Small = uint16(min(p.Gold, math.MaxUint16))
	return p, nil
}

// Game is this release.
var Game = rpg.NewRelease(2, register, newHero, pipe.Declare[bool]("wave", 8).Until(2))
